"""`conflicts` and `resolve`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from gitmem.cli.frame import PAGE, Run, command
from gitmem.cli.inputs import edited, file_option, given_bytes, given_text, text_option
from gitmem.cli.output import (
    hint,
    local_time,
    print_diff,
    print_table,
    print_written,
    say,
    style,
    who,
)
from gitmem.errors import Code, GitmemError

if TYPE_CHECKING:
    from gitmem.core.session import Written
    from gitmem.features.conflicts import Conflict, ConflictListing, ConflictSide

_KEEPS = click.Choice(["current", "copy", "both"])


@command("conflicts", "gitmem conflicts\ngitmem conflicts runbooks/deploy.md")
@click.argument("path", type=PAGE, required=False)
def conflicts(run: Run, path: str | None) -> None:
    """List the pages of which sync kept two versions.

    With PATH, also shows how the two differ.
    """

    def for_people(listing: ConflictListing) -> None:
        for conflict in listing.conflicts:
            _print_conflict(conflict, with_diff=path is not None)
        if listing.conflicts:
            hint("settle one with `gitmem resolve PATH --keep current|copy|both`, or --edit")
        else:
            say("No conflicts")

    run.show(run.kb.conflicts(path, details=True), for_people)


@command("resolve", "gitmem resolve runbooks/deploy.md --keep both\ngitmem resolve notes/x --edit")
@click.argument("path", type=PAGE)
@click.option("--keep", type=_KEEPS, help="The version at PATH, the conflict copy, or both.")
@click.option("--edit", is_flag=True, help="Open both versions in $EDITOR, between markers.")
@text_option
@file_option
def resolve(
    run: Run, path: str, keep: str | None, edit: bool, text: str | None, file: str | None
) -> None:
    """Settle a conflict, and remove its copy.

    PATH is the page, or one of its copies. What is dropped stays in history.
    """
    ways = sum(way is not None for way in (keep, edit or None, text, file))
    if ways > 1:
        raise click.UsageError("give only one of --keep, --edit, --text and --file")
    if not ways and sys.stdin.isatty() and not run.json:
        _print_conflict(run.kb.conflicts(path).conflicts[0], with_diff=True)
        answer = click.prompt("Keep", type=click.Choice([*_KEEPS.choices, "edit"]))
        keep, edit = (None, True) if answer == "edit" else (answer, False)
    elif not ways:
        raise click.UsageError("say how: --keep current|copy|both, --edit, --text or --file")
    if edit:
        written = _edit(run, path)
    elif keep:
        written = run.kb.resolve(path, keep)
    else:
        written = run.kb.resolve(path, text=given_bytes(None, file) if file else given_text(text))
    run.show(written, lambda done: print_written(done, "Resolved"))


def _edit(run: Run, path: str) -> Written:
    from gitmem.merge.both import with_markers

    conflict = run.kb.conflicts(path).conflicts[0]
    current, copy = conflict.current, conflict.copy
    if copy.text is None or (current and current.text is None):
        message = f"{conflict.path} is not text, so it cannot be edited here"
        raise GitmemError(Code.INVALID_ARGUMENT, message, "use --keep, or --file")
    with edited(with_markers(current.text or "", copy.text) if current else copy.text) as text:
        return run.kb.resolve(copy.path, text=text, if_version=current.version if current else None)


def _print_conflict(conflict: Conflict, *, with_diff: bool) -> None:
    current, copy = conflict.current, conflict.copy
    say(style(conflict.path, bold=True))
    print_table([_row("current", current), _row("copy", copy)], indent="  ")
    if with_diff and current and current.text is not None and copy.text is not None:
        from gitmem.merge.unified import unified_diff

        print_diff(unified_diff(current.text, copy.text, f"a/{current.path}", f"b/{copy.path}"))


def _row(label: str, side: ConflictSide | None) -> list[str]:
    if side is None:
        return [label, "(no file)", "", ""]
    time = local_time(side.time) if side.time else ""
    return [
        label,
        side.path,
        style(who(side.actor or "", side.person), dim=True),
        style(time, dim=True),
    ]
