"""The `review` command."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from gitmem.cli.frame import TEXT, Run, command
from gitmem.cli.output import count, hint, print_diff, print_text, print_written, say, style
from gitmem.errors import Code, GitmemError

if TYPE_CHECKING:
    from gitmem.core.session import Written
    from gitmem.features.review.items import Review, ReviewItem

_SKIP = "s"
_QUIT = "q"


@command("review", "gitmem review\ngitmem review --step")
@click.argument("id", type=TEXT, required=False)
@click.argument("action", type=TEXT, required=False)
@click.argument("pages", type=TEXT, nargs=-1, metavar="[PATH@VERSION]...")
@click.option(
    "--step/--list",
    default=None,
    help="Settle the items one by one, or only list them. A terminal steps by default.",
)
@click.option("--limit", type=int, default=200, show_default=True, help="The most items to show.")
def review(
    run: Run,
    id: str | None,
    action: str | None,
    pages: tuple[str, ...],
    step: bool | None,
    limit: int,
) -> None:
    """List duplicates, contradictions and whatever else needs you.

    That includes pages whose code has moved on, conflicts and proposals. Each item comes with the
    commands that settle it, which are this one with ID, ACTION and the pages as they were shown.
    """
    if id and not action:
        raise click.UsageError("give the whole command that `gitmem review --list` shows")
    if id and action:
        versions = {path: version for path, _, version in (p.rpartition("@") for p in pages)}
        run.show(run.kb.settle(id, action, versions), _print_settled)
        return
    if step is None:
        step = sys.stdin.isatty() and sys.stdout.isatty()
    found = run.kb.review(limit=limit)
    run.show(found, (lambda shown: _step_through(run, shown)) if step else _print_list)


def _print_list(found: Review) -> None:
    for item in found.items:
        _print_item(item)
        for way in item.ways:
            say(f"  {way.label}:")
            say("   ", style(way.command, dim=True))
        say()
    _print_total(found)


def _step_through(run: Run, found: Review) -> None:
    _print_total(found)
    for item in found.items:
        say()
        _print_item(item)
        _print_texts(item)
        ways = {str(number): way for number, way in enumerate(item.ways, 1)}
        for number, way in ways.items():
            say(f"  {number}. {way.label}")
        choices = click.Choice([*ways, _SKIP, _QUIT])
        answer = click.prompt("A number, s to skip, or q to quit", _SKIP, type=choices)
        if answer == _QUIT:
            return
        if answer == _SKIP:
            continue
        try:
            _print_settled(run.kb.settle(item.id, ways[answer].action, ways[answer].versions))
        except GitmemError as error:
            # An earlier answer may have changed the same page.
            if error.code is not Code.VERSION_MISMATCH:
                raise
            say(style(error.message, "yellow"))


def _print_item(item: ReviewItem) -> None:
    say(style(f"{item.kind}:", bold=True), item.reason)
    for side in item.sides:
        say(" ", side.path, style(side.date, dim=True))


def _print_texts(item: ReviewItem) -> None:
    """What the reason does not quote."""
    if item.kind == "proposal":
        print_diff(item.sides[0].text)
    elif item.kind in ("conflict", "stale"):
        for side in item.sides:
            say(style(f"{side.title}:", dim=True))
            print_text(side.text + "\n")


def _print_total(found: Review) -> None:
    say(f"{count(found.total, 'item')} to review" if found.total else "Nothing to review")
    if found.total > len(found.items):
        hint(f"these are the first {len(found.items):,}; --limit shows more")
    for notice in found.notices:
        say(style(notice, "yellow"), err=True)


def _print_settled(written: Written) -> None:
    print_written(written, "Settled")
