"""The commands `person` and `backup`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from gitmem.cli.frame import TEXT, Run, command, group
from gitmem.cli.output import count, hint, print_problems, print_table, say, style

if TYPE_CHECKING:
    from gitmem.features.backup import Backup
    from gitmem.features.people import Departure, PersonList

person = group("person", "List the people, or remove one who leaves.", "gitmem person ls")


@command("ls", "gitmem person ls", person)
def ls(run: Run) -> None:
    """List everyone who has a token, a source or rights here."""
    run.show(run.kb.person.ls(), _print_people)


@command("rm", "gitmem person rm ann --to bo --export ~/for-ann", person)
@click.argument("name", type=TEXT)
@click.option("--to", type=TEXT, metavar="NAME", help="Who gets their sources; else the operators.")
@click.option("--export", type=click.Path(), metavar="DIR", help="Move their private source here.")
@click.option("--delete-private", is_flag=True, help="Delete their private source, for good.")
@click.option("--dry-run", is_flag=True, help="Say what would change.")
def rm(
    run: Run, name: str, to: str | None, export: str | None, delete_private: bool, dry_run: bool
) -> None:
    """Revoke a person's access and their agents', and hand over what they own."""
    people = run.kb.person
    gone = people.rm(name, to=to, export=export, delete_private=delete_private, dry_run=dry_run)
    run.show(gone, _print_departure)


@command("backup", "gitmem backup /mnt/backup/memory")
@click.argument("folder", metavar="DIR", type=click.Path())
def backup(run: Run, folder: str) -> None:
    """Write every repository, private ones too, as verified git bundles."""
    with run.progress() as progress:
        made = run.kb.backup(folder, progress=progress)
    run.show(made, _print_backup)


def _print_people(found: PersonList) -> None:
    if not found.people:
        say("No one has a token, a source or rights here.")
        hint("`gitmem token create NAME --role member --git` lets a colleague in")
    print_table(
        (
            style(each.name, bold=True),
            each.role,
            count(len(each.tokens), "token"),
            f"used {each.last_used[:10]}" if each.last_used else "",
            _listed("agents", each.agents),
            _listed("owns", each.owns),
            _listed("private", each.private),
        )
        for each in found.people
    )


def _listed(label: str, names: list[str]) -> str:
    return f"{label}: {', '.join(names)}" if names else ""


def _print_departure(gone: Departure) -> None:
    say("Would remove" if gone.dry_run else "Removed", style(gone.name, bold=True))
    fate = f"moved to {gone.exported_to}" if gone.exported_to else "deleted"
    if gone.dry_run and not gone.exported_to:
        fate = "to be exported or deleted"
    lines = (
        _listed("tokens revoked", gone.revoked),
        _listed("tokens that lose this user", gone.narrowed),
        _listed(f"sources handed to {gone.heir}", gone.handed_over),
        _listed(f"private sources {fate}", gone.private),
        "taken off the setting `operators`" if gone.unlisted else "",
    )
    for line in filter(None, lines):
        say(f"  {line}")
    hint("their clones keep what they have, and a git host's own accounts are for you to close")


def _print_backup(made: Backup) -> None:
    for bundle in made.bundles:
        state = "written and verified" if bundle.source in made.written else "unchanged and intact"
        say(style(bundle.file_name, bold=True), state)
    print_problems("Held, and so not backed up", made.held)
    if made.left_over:
        hint(f"the base no longer has {', '.join(made.left_over)}; delete what you do not need")
    hint(f"to restore: gitmem init NEW --from {made.folder}")
