"""journal and episode."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from gitmem.cli.frame import TEXT, Run, command, group
from gitmem.cli.inputs import file_option, given_text, text_option
from gitmem.cli.output import count, print_written, say, style

if TYPE_CHECKING:
    from gitmem.features.episodes import Recorded
    from gitmem.features.journal import JournalListing, RolledUp

journal = group("journal", "Add to the append-only journal.", 'gitmem journal add -t "Shipped."')
episode = group(
    "episode", "Record how a task ended.", 'gitmem episode add --outcome failed -t "..."'
)


@command("add", 'gitmem journal add --text "Shipped 4.12." --key release-4.12', journal)
@text_option
@file_option
@click.option("--title", type=TEXT, help="`Weekly 2026-W23` makes it a retrospective.")
@click.option("--key", type=TEXT, help="Makes a retry with the same key harmless.")
def journal_add(run: Run, text: str | None, file: str | None, title: str, key: str) -> None:
    """Append a dated entry."""
    written = run.kb.journal.add(given_text(text, file), title=title, key=key)
    run.show(written, lambda written: print_written(written, "Added to"))


@command("ls", "gitmem journal ls --limit 3", journal)
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True, help="How many.")
def journal_ls(run: Run, limit: int) -> None:
    """Show the last entries."""
    run.show(run.kb.journal.ls(limit), _print_entries)


@command("rollup", "gitmem journal rollup", journal)
def journal_rollup(run: Run) -> None:
    """Drop repeated and outdated retrospectives."""
    run.show(run.kb.journal.rollup(), _print_rollup)


@command("add", 'gitmem episode add --outcome failed --work-item W-7 -t "It timed out."', episode)
@click.option("--outcome", type=TEXT, required=True, help="success, partial or failed.")
@click.option("--text", "--summary", "-t", type=TEXT, help="The summary; else stdin, or $EDITOR.")
@click.option("--work-item", type=TEXT, help="The task's id or name.")
@click.option("--agent", type=TEXT, help="The agent that did it.")
@click.option("--project", type=TEXT, help="The project.")
@click.option("--pr", type=TEXT, help="Its pull request.")
@click.option("--failure-class", type=TEXT, help="The kind of failure.")
@click.option("--changed", "files", type=TEXT, multiple=True, help="A file changed; repeatable.")
@click.option("--test", "tests", type=TEXT, multiple=True, help="A test run; repeatable.")
@click.option("--injected", is_flag=True, help="The report was flagged, so skip it.")
@click.option("--nonce", type=TEXT, help="The nonce in the report.")
@click.option("--expected-nonce", type=TEXT, help="The nonce that the task was given.")
def episode_add(run: Run, outcome: str, text: str | None, **details: Any) -> None:
    """Record a task's outcome, with secrets redacted."""
    run.show(run.kb.episode.add(outcome, given_text(text), **details), _print_recorded)


def _print_entries(listing: JournalListing) -> None:
    for entry in listing.entries:
        say(style(entry.title, bold=True), entry.text + "\n", sep="\n")
    if not listing.entries:
        say("The journal is empty.")


def _print_rollup(result: RolledUp) -> None:
    dropped = f"Dropped {count(len(result.dropped), 'retrospective')}: {', '.join(result.dropped)}"
    say(dropped if result.dropped else "Nothing to roll up.")


def _print_recorded(result: Recorded) -> None:
    if result.skipped:
        say(style("Not stored:", "yellow"), result.skipped)
    else:
        say("Recorded" if result.changed else "Already recorded:", style(result.path, bold=True))
