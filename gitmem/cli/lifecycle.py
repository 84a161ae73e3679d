"""Commands that change whether, or in which version, a page counts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from gitmem.cli import inputs
from gitmem.cli.frame import PAGE, TEXT, Run, command
from gitmem.cli.output import count, print_written, say, style

if TYPE_CHECKING:
    from gitmem.core.session import Written


@command("revert", "gitmem revert lessons/deploy HEAD~1")
@click.argument("path", type=PAGE)
@click.argument("when", type=TEXT)
@click.option("--change-only", is_flag=True, help="Undo just that commit, and keep later changes.")
@inputs.source_option
@inputs.message_option
def revert(run: Run, **options: Any) -> None:
    """Bring back a page's earlier version, as a new commit.

    WHEN is a commit, a date or `3 days ago`.
    """
    run.show(run.kb.revert(**options), lambda written: print_written(written, "Reverted"))


@command("retract", "gitmem retract notes/old-port -m 'It never was 8080'")
@click.argument("path", type=PAGE)
@inputs.source_option
@inputs.message_option
def retract(run: Run, **options: Any) -> None:
    """Mark a page as wrong, which takes it out of recall."""
    run.show(run.kb.retract(**options), lambda written: print_written(written, "Retracted"))


@command("restore", "gitmem restore notes/old-port")
@click.argument("path", type=PAGE)
@inputs.source_option
@inputs.message_option
def restore(run: Run, **options: Any) -> None:
    """Undo a retraction, an expiry or a deletion.

    PATH may be a deleted folder, which comes back as it last stood.
    """

    def for_people(written: Written) -> None:
        if written.changed and len(written.paths) > 1:
            commit = style((written.commit or "")[:8], dim=True)
            say("Restored", count(len(written.paths), "file"), commit)
        else:
            print_written(written, "Restored")

    run.show(run.kb.restore(**options), for_people)


@command("pin", "gitmem pin knowledge/conventions/logging")
@click.argument("path", type=PAGE)
@inputs.source_option
@inputs.message_option
def pin(run: Run, **options: Any) -> None:
    """Vouch for a page: human trust, top importance, never swept.

    For text that goes into every prompt, see `gitmem pinned`.
    """
    run.show(run.kb.pin(**options), lambda written: print_written(written, "Pinned"))
