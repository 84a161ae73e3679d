"""The `recall` command."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from gitmem.cli.frame import TEXT, Run, command
from gitmem.cli.output import count, hint, print_table, print_text, say, style
from gitmem.cli.recall import mode_option, wordy

if TYPE_CHECKING:
    from gitmem.features.recalling.turns import Recalled


@wordy
@command("recall", "gitmem recall how do we deploy\ngitmem recall --explain fix the flaky import")
@click.argument("prompt", type=TEXT, nargs=-1)
@click.option("--conversation", type=TEXT, metavar="ID", help="Give nothing twice under this id.")
@click.option("--project", type=TEXT, help="The project; by default that of the current folder.")
@click.option("--agent", type=TEXT, metavar="ID", help="Add this agent's own memory and rules.")
@mode_option
@click.option("--explain", is_flag=True, help="Say why each page was given or left out.")
@click.option("--preview", is_flag=True, help="Leave the conversation and the record as they are.")
def recall(
    run: Run,
    prompt: tuple[str, ...],
    conversation: str | None,
    project: str | None,
    agent: str | None,
    mode: str | None,
    explain: bool,
    preview: bool,
) -> None:
    """Give what memory has for a prompt, which is often nothing.

    With no PROMPT, give what a conversation starts with.
    """

    def for_people(found: Recalled) -> None:
        if found.context:
            print_text(found.context + "\n")
        elif not explain:
            hint("memory has nothing for this; --explain shows the near misses")
        if explain:
            _explain(found)
        for notice in found.notices:
            say(style(notice, "yellow"), err=True)

    found = run.kb.recall(
        " ".join(prompt),
        conversation=conversation,
        project=run.project_here(project),
        agent=agent,
        mode=mode,
        preview=preview or (explain and not conversation),
    )
    run.show(found, for_people)


def _explain(found: Recalled) -> None:
    place = f"in project {found.project}" if found.project else "in no project"
    say(style("Given", bold=True), style(f"({count(found.size, 'byte')}, {place})", dim=True))
    print_table(([one.path, one.kind, one.why] for one in found.given), "  ")
    say(style("Left out", bold=True), style(f"({len(found.left_out)})", dim=True))
    print_table(([one.path, one.reason] for one in found.left_out), "  ")
