"""Commands that show a page and its past."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from gitmem.cli import inputs
from gitmem.cli.frame import PAGE, TEXT, Run, command
from gitmem.cli.output import hint, print_diff, print_table, print_text, say, style, who

if TYPE_CHECKING:
    from gitmem.features.history import Version, Versions
    from gitmem.features.pages.reading import Document

_LOG_LENGTH = 50


@command("get", 'gitmem get lessons/deploy --at "3 days ago"')
@click.argument("path", type=PAGE)
@click.option("--at", type=TEXT, metavar="WHEN", help="A commit, a date or `3 days ago`.")
@inputs.source_option
def get(run: Run, path: str, **options: Any) -> None:
    """Print a page."""

    def for_people(page: Document) -> None:
        print_text(page.text)
        if page.status != "active":
            successors = f" by {', '.join(page.current)}" if page.current else ""
            hint(f"this page is {page.status}{successors}")
        if page.conflict:
            hint("two versions of this page clashed; see `gitmem conflicts`")

    run.show(run.kb.get(path, **options), for_people)


@command("history", "gitmem history decisions/queue")
@click.argument("path", type=PAGE, required=False)
@click.option("--limit", "-n", type=click.IntRange(min=1), help="Show only the newest so many.")
@click.option("--offset", type=click.IntRange(min=0), default=0, help="Skip the newest so many.")
@click.option("--person", type=TEXT, help="Only what this person and their agents did.")
@click.option("--actor", type=TEXT, help="Only this actor, such as agent:ada.")
@click.option("--action", type=TEXT, help="Only this action, such as memoize.")
@click.option("--since", type=TEXT, metavar="WHEN", help="Only from this date, time or commit on.")
@inputs.source_option
def history(run: Run, path: str | None, limit: int | None, **options: Any) -> None:
    """Show who changed what, across renames and supersession."""
    shown = limit or (None if path or run.json else _LOG_LENGTH)

    def for_people(found: Versions) -> None:
        if len(found.chain) > 1:
            say(style(" supersedes ".join(found.chain), bold=True))
        print_table(map(_row, found.versions))
        if not limit and len(found.versions) == shown:
            hint("--limit shows more")

    run.show(run.kb.history(path, limit=shown, **options), for_people)


@command("diff", "gitmem diff lessons/deploy\ngitmem diff lessons/deploy 2026-03-01 HEAD")
@click.argument("path", type=PAGE)
@click.argument("old", metavar="[FROM", type=TEXT, required=False)
@click.argument("new", metavar="[TO]]", type=TEXT, required=False)
@inputs.source_option
def diff(run: Run, path: str, **options: Any) -> None:
    """Compare a page with its last version, or the page it replaced."""
    run.show(run.kb.diff(path, **options), lambda found: print_diff(found.diff))


def _row(version: Version) -> list[str]:
    time = datetime.fromisoformat(version.time).astimezone()
    subject = version.message.partition("\n")[0]
    where = f" ({version.path})" if len(version.paths) == 1 and version.path not in subject else ""
    return [
        style(version.commit[:8], "yellow"),
        f"{time:%Y-%m-%d %H:%M}",
        style(who(version.actor, version.person, version.client), "cyan"),
        style(version.action, dim=True),
        subject + where,
    ]
