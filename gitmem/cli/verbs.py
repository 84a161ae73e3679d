"""The `remember` and `forget` commands."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

import click

from gitmem.cli import inputs
from gitmem.cli.frame import PAGE, TEXT, Run, command
from gitmem.cli.output import hint, print_table, print_written, say, style
from gitmem.model.projects import scope_name

if TYPE_CHECKING:
    from gitmem.features.similar import Similar
    from gitmem.features.verbs.replies import Forgotten, Remembered

project_option = click.option(
    "--project", type=TEXT, help="The project; by default that of the current folder."
)


@command(
    "remember",
    'gitmem remember "Staging listens on port 8443"\ngitmem remember --rule "Never push to main"',
)
@click.argument("text", type=TEXT, nargs=-1)
@click.option("--rule", is_flag=True, help="Give it to the agent in every conversation.")
@click.option("--everywhere", is_flag=True, help="For all projects, not just this one.")
@click.option("--replaces", type=PAGE, metavar="PATH", help="The page or rule that it corrects.")
@click.option("--agent", type=TEXT, metavar="ID", help="The agent whose rule it is; `*` for all.")
@click.option("--cites", type=TEXT, multiple=True, metavar="FILE", help="A file that it is about.")
@project_option
def remember(
    run: Run,
    text: tuple[str, ...],
    rule: bool,
    everywhere: bool,
    replaces: str | None,
    agent: str | None,
    cites: tuple[str, ...],
    project: str | None,
) -> None:
    """Store a finding or a rule. It needs no path or title.

    With no TEXT, it is read from stdin. The same thing again stores nothing new.
    """
    words = inputs.given_text(" ".join(text) if text else None)
    kb = run.kb.in_project(run.project_here(project))
    reply = kb.remember(
        words, rule=rule, everywhere=everywhere, replaces=replaces, agent=agent, cites=cites
    )
    run.show(reply, _print_remembered)


@command("forget", 'gitmem forget "the staging port"\ngitmem forget notes/old-port -m "Never was"')
@click.argument("path_or_text", type=TEXT, nargs=-1, required=True)
@project_option
@inputs.message_option
def forget(run: Run, path_or_text: tuple[str, ...], project: str | None, message: str) -> None:
    """Take a page, note, fact or rule out of recall.

    Text that fits several lists them, changes nothing and exits with 1. `restore` undoes it.
    """
    kb = run.kb.in_project(run.project_here(project))
    reply = kb.forget(" ".join(path_or_text), message=message)
    run.show(reply, _print_forgotten)
    if not reply.path:
        run.fail()


def _print_remembered(reply: Remembered) -> None:
    where = scope_name(reply.project)
    if reply.superseded_by:
        say("Not stored:", f"{reply.path} said this, and {reply.superseded_by} has replaced it.")
        hint(f"to go back to it, add --replaces {shlex.quote(reply.superseded_by)}")
    elif not reply.changed and not reply.proposal:
        say("Already remembered:", style(reply.path, bold=True))
    elif reply.rule:
        whose = reply.agent or "all agents"
        print_written(reply, f"Remembered as a rule for {whose}, {where}:")
    else:
        print_written(reply, f"Remembered {where}:")
    _print_list("It would replace:" if reply.proposal else "It replaces:", reply.replaced)
    _print_list("It resembles:", reply.similar)
    if reply.similar and not (reply.proposal or reply.superseded_by):
        hint(f"to replace one, repeat this with --replaces {shlex.quote(reply.similar[0].path)}")


def _print_forgotten(reply: Forgotten) -> None:
    if not reply.path:
        _print_list("Nothing was forgotten, as it is not clear which you mean:", reply.matches)
        hint("repeat this with the path of one, or the whole text of a fact or a lesson")
        return
    print_written(reply, "Forgot")
    if reply.changed:
        for match in reply.matches:
            say(" ", match.title)
        for path in reply.revived:
            say(f"{path}, which it had replaced, counts again.")
        hint(f"`gitmem restore {shlex.quote(reply.path)}` undoes it")


def _print_list(heading: str, listed: list[Similar]) -> None:
    if listed:
        say(heading)
        print_table(((one.path, style(one.date, dim=True), one.title) for one in listed), "  ")
