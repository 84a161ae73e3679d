"""Commands for sources and proposals."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from gitmem.cli import inputs
from gitmem.cli.frame import PAGE, TEXT, Run, command, group
from gitmem.cli.output import hint, print_diff, print_table, print_written, say, style
from gitmem.cli.sync import print_remote

if TYPE_CHECKING:
    from gitmem.features.proposals import ProposalList
    from gitmem.features.sources import Source

source = group("source", "List, declare and mount sources.", "gitmem source ls")
proposal = group("proposal", "Review the writes that wait for an owner.", "gitmem proposal ls")
_description = click.option("--description", type=TEXT, default="", help="What it holds.")
_tags = click.option("--tag", "tags", type=TEXT, multiple=True, help="A tag. Repeat for more.")


@command("ls", "gitmem source ls", source)
def list_sources(run: Run) -> None:
    """List the sources that the caller may read."""
    run.show(run.kb.source.ls(), lambda found: _print_sources(found.sources))


@command("add", "gitmem source add runbooks --owner ann", source)
@click.argument("name", type=TEXT)
@click.argument("folder", type=PAGE, required=False)
@click.option("--path", type=PAGE, help="Its folder, if not given after NAME; by default NAME.")
@click.option("--owner", type=TEXT, help="The person who approves writes to it.")
@click.option("--approval/--no-approval", default=None, help="Whether agents must ask first.")
@_description
@_tags
def add(run: Run, folder: str | None, path: str | None, **options: Any) -> None:
    """Make a folder a named source, or change one."""
    run.show(run.kb.source.add(path=path or folder, **options), lambda one: _print_sources([one]))


@command(
    "mount", "gitmem source mount handbook https://example.com/handbook.git --ref main", source
)
@click.argument("label", type=TEXT)
@click.argument("url", required=False)
@click.option("--ref", help="A branch, tag or commit; by default the remote's own branch.")
@_description
@_tags
def mount(run: Run, **options: Any) -> None:
    """Mount a git URL or a folder, read-only.

    With no URL, it accepts on this machine a mount that arrived by sync.
    """
    run.show(run.kb.source.mount(**options), lambda one: _print_sources([one]))


@command("rm", "gitmem source rm handbook", source)
@click.argument("name", type=TEXT)
def remove(run: Run, name: str) -> None:
    """Forget a named source, keeping its pages; or unmount a wiki."""
    run.show(run.kb.source.rm(name), lambda found: _print_sources(found.sources))


@command("remote", "gitmem source remote user-ann git@example.com:ann/private.git", source)
@click.argument("name", type=TEXT)
@click.argument("url", required=False)
@click.option("--unset", is_flag=True, help="Stop syncing it.")
def set_remote(run: Run, **options: Any) -> None:
    """Show or set a private source's own remote."""
    run.show(run.kb.source.remote(**options), print_remote)


@command("ls", "gitmem proposal ls", proposal)
def list_proposals(run: Run) -> None:
    """Show each waiting write as a diff."""

    def for_people(found: ProposalList) -> None:
        for each in found.proposals:
            say(style(each.id, "yellow"), style(each.message, bold=True))
            say(f"by {each.writer} at {each.created}, for {each.owner} to decide")
            if each.stale:
                say(style("The page has changed since, so this can only be rejected.", "red"))
            print_diff(each.diff)
            say()
        if not found.proposals:
            say("No proposals are waiting")

    run.show(run.kb.proposal.ls(), for_people)


@command("approve", "gitmem proposal approve 87327efc1395622d", proposal)
@click.argument("id")
def approve(run: Run, id: str) -> None:
    """Store exactly what was shown."""
    run.show(run.kb.proposal.approve(id), lambda written: print_written(written, "Approved"))


@command("reject", "gitmem proposal reject 87327efc1395622d -m 'Not our policy'", proposal)
@click.argument("id")
@inputs.message_option
def reject(run: Run, id: str, message: str) -> None:
    """Drop it."""
    run.show(run.kb.proposal.reject(id, message=message), lambda _: say("Rejected", id))


def _print_sources(sources: list[Source]) -> None:
    heads = ("SOURCE", "PAGES", "OWNER", "UPDATED", "TAGS", "DESCRIPTION")
    rows = [
        (s.name, f"{s.pages:,}", s.owner, (s.updated or "")[:10], ",".join(s.tags), s.description)
        for s in sources
    ]
    print_table([[style(head, dim=True) for head in heads], *rows])
    for each in sources:
        if not each.accepted:
            hint(f"{each.name} is not fetched until `gitmem source mount {each.label}`: {each.url}")
