"""pinned."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from gitmem.cli.frame import TEXT, Run, command, group
from gitmem.cli.inputs import file_option, given_text, text_option
from gitmem.cli.output import print_written, say, style

if TYPE_CHECKING:
    from gitmem.features.pinned import PinnedListing

_COLOURS = {"warning": "yellow", "critical": "red"}

pinned = group("pinned", "Keep notices that go into every prompt.", "gitmem pinned ls")
title_argument = click.argument("name", metavar="[TITLE]", type=TEXT, required=False)
title_option = click.option("--title", type=TEXT, help="The notice's title.")
version_option = click.option("--if-version", help="Only the notice that is at this version.")


@command("add", 'gitmem pinned add --title Freeze --text "No deploys until Monday."', pinned)
@title_argument
@title_option
@text_option
@file_option
@click.option("--level", type=TEXT, default="info", help="info (the default), warning or critical.")
def pinned_add(
    run: Run, name: str | None, title: str | None, text: str | None, file: str | None, level: str
) -> None:
    """Add a notice."""
    written = run.kb.pinned.add(_title(name, title), given_text(text, file), level=level)
    run.show(written, print_written)


@command("ls", "gitmem pinned ls", pinned)
def pinned_ls(run: Run) -> None:
    """List the notices."""
    run.show(run.kb.pinned.ls(), _print_pinned)


@command("update", 'gitmem pinned update Freeze --text "No deploys until Tuesday."', pinned)
@title_argument
@title_option
@click.option("--new-title", type=TEXT, help="A new title.")
@click.option("--text", "-t", type=TEXT, help="A new text.")
@click.option("--level", type=TEXT, help="info, warning or critical.")
@version_option
def pinned_update(
    run: Run, name: str | None, title: str | None, if_version: str | None, **changes: str | None
) -> None:
    """Change a notice."""
    if name and title and not changes["new_title"]:
        title, changes["new_title"] = None, title
    if all(change is None for change in changes.values()):
        raise click.UsageError("give --new-title, --text or --level")
    written = run.kb.pinned.update(_title(name, title), if_version=if_version, **changes)
    run.show(written, print_written)


@command("rm", "gitmem pinned rm Freeze", pinned)
@title_argument
@title_option
@version_option
def pinned_rm(run: Run, name: str | None, title: str | None, if_version: str | None) -> None:
    """Remove a notice."""
    written = run.kb.pinned.rm(_title(name, title), if_version=if_version)
    run.show(written, lambda written: print_written(written, "Removed it from"))


def _title(argument: str | None, option: str | None) -> str:
    if (argument is None) == (option is None):
        raise click.UsageError("give the title once, as an argument or with --title")
    return argument or option or ""


def _print_pinned(listing: PinnedListing) -> None:
    if listing.other_text:
        say(listing.other_text + "\n")
    for item in listing.pinned:
        say(style(item.title, bold=True), style(item.level, _COLOURS.get(item.level), dim=True))
        say(item.text + "\n")
    if not listing.pinned and not listing.other_text:
        say("Nothing is pinned.")
