"""The `erase` command."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from gitmem.cli.frame import PAGE, TEXT, Run, command
from gitmem.cli.output import count, hint, print_table, say, style

if TYPE_CHECKING:
    from gitmem.features.erasing import Erased, Occurrence

_WHAT = {
    "page": "goes whole",
    "proposal": "goes whole, as a proposal cannot be edited",
    "attachment": "goes whole, as it is not plain text",
    "quotation": "quotes an erased note",
    "text": "has the text",
    "name": "has the text in its name",
    "message": "commit messages",
    "author": "commits' authors",
}


@command(
    "erase",
    "gitmem erase customers/acme.md --dry-run\n"
    'gitmem erase --text "Acme Corp" -m "The customer asked for it"',
)
@click.argument("paths", metavar="[PATH]...", type=PAGE, nargs=-1)
@click.option("--text", type=TEXT, multiple=True, help="Text to replace by a mark, in any case.")
@click.option("-m", "--message", type=TEXT, default="", help="Why, for the record.")
@click.option("--dry-run", is_flag=True, help="Only show where it occurs.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def erase(
    run: Run, paths: tuple[str, ...], text: tuple[str, ...], message: str, dry_run: bool, yes: bool
) -> None:
    """Destroy pages or a text in all of history, on every machine.

    It cannot be undone; `forget` can. The other machines follow at their next sync.
    """
    if len(text) > 1:
        raise click.UsageError("give one --text at a time")

    def call(*, dry_run: bool, yes: bool) -> Erased:
        with run.progress() as progress:
            return run.kb.erase(
                paths,
                text=text[0] if text else None,
                message=message,
                dry_run=dry_run,
                yes=yes,
                progress=progress,
            )

    if dry_run or yes or run.json:
        run.show(call(dry_run=dry_run, yes=yes), _print_erased)
        return
    preview = call(dry_run=True, yes=False)
    _print_places(preview)
    if preview.occurrences and sys.stdin.isatty():
        yes = click.confirm("Erase all of this? It cannot be undone", err=True)
        if not yes:
            run.fail()
    _print_outcome(call(dry_run=False, yes=yes))


def _print_erased(erased: Erased) -> None:
    _print_places(erased)
    _print_outcome(erased)


def _print_places(erased: Erased) -> None:
    print_table(map(_row, erased.occurrences))
    if erased.spellings:
        say("Found as:", ", ".join(erased.spellings))


def _row(found: Occurrence) -> tuple[str, str, str]:
    unit = "version" if found.kind not in ("message", "author") else "commit"
    return found.path, _WHAT[found.kind], style(count(found.count, unit), dim=True)


def _print_outcome(erased: Erased) -> None:
    if erased.changed:
        rewritten = count(erased.rewritten, "commit")
        say(f"Erased, and rewrote {rewritten}. The erasure is", style(erased.mark, bold=True))
    elif erased.occurrences:
        say("Nothing was erased, as this is a dry run.")
    else:
        say("It is nowhere in this history.")
    for notice in erased.notices:
        hint(notice)
