"""The `import` command."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from gitmem.cli.frame import PAGE, Run, command
from gitmem.cli.output import count, print_problems, say, style

if TYPE_CHECKING:
    from gitmem.features.importing import Imported

_EXAMPLES = """\
gitmem import ~/old-wiki --into wiki
gitmem import CLAUDE.md
gitmem import ~/.claude/projects --dry-run"""
_MOST_PATHS_SHOWN = 20


@command("import", _EXAMPLES)
@click.argument("folder", metavar="PATH", type=click.Path())
@click.option("--into", type=PAGE, default="", help="The folder of the base to put pages in.")
@click.option("--project", metavar="ID", help="Their project; by default, the one they come from.")
@click.option("--dry-run", is_flag=True, help="Say what would be imported, and write nothing.")
def import_(run: Run, folder: str, into: str, project: str | None, dry_run: bool) -> None:
    """Bring in pages, or what another tool has stored. Safe to repeat.

    PATH is a file or a folder: pages, CLAUDE.md, AGENTS.md, Cursor rules, Claude Code's memory,
    Claude Code or Codex transcripts, a ChatGPT or Claude export, mem0's JSON or basic-memory notes.

    A page that has been edited or deleted here since the last import is left as it is.
    """
    from gitmem.features.importing.report import UNREADABLE

    if project is not None:
        project = run.project_here(project) or ""
    with run.progress() as progress:
        imported = run.kb.import_(
            folder, into=into, project=project, dry_run=dry_run, progress=progress
        )
    run.show(imported, _for_people)
    if any(problem.code == UNREADABLE for problem in imported.skipped):
        run.fail()


def _for_people(imported: Imported) -> None:
    files = count(len(imported.paths), "file")
    if not imported.paths:
        say(
            "Nothing new" if imported.unchanged or not imported.passed_over else "Nothing to import"
        )
    elif imported.dry_run:
        say(f"Would import {files}")
        for path in imported.paths[:_MOST_PATHS_SHOWN]:
            say(f"  {path}")
        if rest := imported.paths[_MOST_PATHS_SHOWN:]:
            say(style(f"  and {len(rest):,} more; --json lists them all", dim=True))
    else:
        say(f"Imported {files}")
    if imported.formats.keys() - {"pages"}:
        read = ", ".join(f"{number:,} from {name}" for name, number in imported.formats.items())
        say(f"Read {read}; {imported.unchanged:,} here already")
    for notice in imported.notices:
        say(notice)
    if imported.passed_over:
        say()
        say(style("Passed over", bold=True))
    for kind, number in imported.passed_over.items():
        say(f"  {kind}: {number:,}")
    print_problems("Left out", imported.skipped)
