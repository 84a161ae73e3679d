"""note, inbox, consolidate, sweep and jobs."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from gitmem.cli.frame import PAGE, TEXT, Run, command, group
from gitmem.cli.inputs import file_option, given_text, text_option
from gitmem.cli.output import count, hint, print_table, print_unmended, print_written, say, style

if TYPE_CHECKING:
    from gitmem.features.inbox.commands import Consolidated, Curated, InboxListing, Swept
    from gitmem.features.jobs import JobListing
    from gitmem.model.problems import Problem


@command("note", 'gitmem note --title "Cold cache" --text "Warm the cache before the peak."')
@text_option
@file_option
@click.option("--title", type=TEXT, help="Else its heading, or its first sentence.")
@click.option("--project", type=TEXT, help="The project that it is about.")
@click.option("--category", type=TEXT, help="Where to file it; else its words decide.")
@click.option("--tag", "tags", type=TEXT, multiple=True, help="A tag; may be repeated.")
@click.option("--supersedes", type=PAGE, help="The note or page that it corrects.")
@click.option("--author", type=TEXT, help="Pass it on as this agent's note.")
def note(run: Run, text: str | None, file: str | None, tags: tuple[str, ...], **about: str) -> None:
    """Drop a finding in the inbox."""
    run.show(run.kb.note(given_text(text, file), tags=tags, **about), print_written)


def _list_by_default() -> None:
    context = click.get_current_context()
    if not context.invoked_subcommand:
        context.invoke(inbox_ls)


inbox = group("inbox", "List and curate the notes that wait to be filed.", "gitmem inbox")
inbox.callback, inbox.invoke_without_command, inbox.no_args_is_help = _list_by_default, True, False


@command("ls", "gitmem inbox ls", inbox)
def inbox_ls(run: Run) -> None:
    """List the waiting notes."""
    run.show(run.kb.inbox.ls(), _print_inbox)


@command("pin", "gitmem inbox pin cold-cache", inbox)
@click.argument("name", type=PAGE)
def inbox_pin(run: Run, name: str) -> None:
    """Keep a note in the inbox."""
    run.show(run.kb.inbox.pin(name), lambda written: print_written(written, "Pinned"))


@command("unpin", "gitmem inbox unpin cold-cache", inbox)
@click.argument("name", type=PAGE)
def inbox_unpin(run: Run, name: str) -> None:
    """Let a note be consolidated again."""
    run.show(run.kb.inbox.unpin(name), lambda written: print_written(written, "Unpinned"))


@command("persist", "gitmem inbox persist cold-cache", inbox)
@click.argument("name", type=PAGE)
def inbox_persist(run: Run, name: str) -> None:
    """Copy a note, whole, into notes.md."""
    run.show(run.kb.inbox.persist(name), _print_curated)


@command("promote", "gitmem inbox promote cold-cache conventions", inbox)
@click.argument("name", type=PAGE)
@click.argument("category", type=TEXT)
def inbox_promote(run: Run, name: str, category: str) -> None:
    """File a note, whole, in a category of knowledge/."""
    run.show(run.kb.inbox.promote(name, category), _print_curated)


@command("consolidate", "gitmem consolidate --force")
@click.option("--force", is_flag=True, help="Do not wait for the inbox's threshold.")
def consolidate(run: Run, force: bool) -> None:
    """File the inbox's notes, in one commit."""
    run.show(run.kb.consolidate(force=force), _print_consolidated)


@command("sweep", "gitmem sweep --dry-run")
@click.option("--dry-run", is_flag=True, help="Only say what would be swept.")
def sweep(run: Run, dry_run: bool) -> None:
    """Expire repeated, routine and old pages in knowledge/."""
    run.show(run.kb.sweep(dry_run=dry_run), _print_swept)


@command("jobs", "gitmem jobs\ngitmem jobs --run")
@click.option("--run", "run_due", is_flag=True, help="First run those that are due, as for cron.")
def jobs(run: Run, run_due: bool) -> None:
    """Show the daemon's scheduled jobs."""
    failed = run_due and any(job.error for job in run.kb.jobs.run_due())
    run.show(run.kb.jobs.ls(), _print_jobs)
    if failed:
        run.fail()


def print_warnings(problems: Iterable[Problem], model_error: str | None = None) -> None:
    for problem in problems:
        say(
            style("warning:", "yellow"),
            f"{problem.path}:{problem.line}:",
            problem.message,
            err=True,
        )
    if model_error:
        say(style("warning:", "yellow"), f"{model_error}, so it was not used", err=True)


def _print_inbox(listing: InboxListing) -> None:
    print_table(
        (style(note.name, bold=True), "pinned" if note.pinned else note.category, note.title)
        for note in listing.notes
    )
    if listing.notes:
        say(f"{count(listing.eligible, 'note')} to file; the threshold is {listing.threshold}.")
    elif not listing.problems:
        say("The inbox is empty.")
    print_warnings(listing.problems)


def _print_curated(curated: Curated) -> None:
    say("Filed", curated.title, "in", style(curated.path, bold=True))
    print_unmended(curated.unmended)


def _print_consolidated(result: Consolidated) -> None:
    print_table(
        (style(path, bold=True),) for path in dict.fromkeys(n.entry for n in result.filed) if path
    )
    duplicates = sum(note.duplicate for note in result.filed)
    if result.filed:
        collapsed = f", collapsing {count(duplicates, 'duplicate')}" if duplicates else ""
        say(f"Consolidated {count(len(result.filed), 'note')}{collapsed}.")
    elif result.waiting:
        say(f"Nothing was filed: the inbox has {result.waiting} of {result.threshold} notes.")
        hint("`gitmem consolidate --force` files them now")
    else:
        say("There are no notes to file.")
    print_unmended(result.unmended)
    print_warnings(result.problems, result.model_error)


def _print_swept(result: Swept) -> None:
    print_table(
        (page.reason, style(page.path, bold=True), f"-> {page.into}" if page.into else "")
        for page in result.swept
    )
    verb = "Would sweep" if result.dry_run else "Swept"
    say(f"{verb} {count(len(result.swept), 'page')}." if result.swept else "Nothing to sweep.")
    if result.changed:
        hint("`gitmem restore PATH` brings one back for good")
    print_warnings([], result.model_error)


def _print_jobs(listing: JobListing) -> None:
    print_table(
        (
            style(job.name, bold=True),
            job.schedule if job.enabled else "off",
            job.last_run or "never run",
            style(job.error, "red") if job.error else job.warning or "",
        )
        for job in listing.jobs
    )
    if not listing.enabled:
        hint("`gitmem config jobs.enabled true` lets the daemon run them")
