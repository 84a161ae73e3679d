"""lessons."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from gitmem.cli.frame import TEXT, Run, command, group
from gitmem.cli.inbox import print_warnings
from gitmem.cli.inputs import given_text, text_option
from gitmem.cli.output import count, hint, print_table, print_written, say, style

if TYPE_CHECKING:
    from gitmem.core.session import Written
    from gitmem.features.lessons.commands import LessonListing, LessonsFolded

lessons = group("lessons", "Turn feedback into lessons for every prompt.", "gitmem lessons ls")


@command("signal", 'gitmem lessons signal --text "Quote prices in euros." --via corrected', lessons)
@text_option
@click.option("--kind", type=TEXT, help="preference, correction, do-more, do-less or constraint.")
@click.option(
    "--via",
    type=TEXT,
    default="explicit",
    help="explicit (the default), corrected, replied, self-critique or ignored.",
)
@click.option("--agent", type=TEXT, help="For this agent alone.")
@click.option("--everyone", is_flag=True, help="As an agent, propose it as a lesson for all.")
@click.option("--key", type=TEXT, help="Makes a retry with the same key count once.")
@click.option("--project", type=TEXT, help="For this project alone; `auto` is the current one.")
def lessons_signal(run: Run, text: str | None, project: str | None, **details: Any) -> None:
    """Record a piece of feedback."""
    kb = run.kb.in_project(project and run.project_here(project))
    run.show(kb.lessons.signal(given_text(text), **details), _print_signal)


@command("fold", "gitmem lessons fold", lessons)
def lessons_fold(run: Run) -> None:
    """Count the pending signals into lessons, and prune."""
    run.show(run.kb.lessons.fold(), _print_folded)


@command("ls", "gitmem lessons ls --agent ada", lessons)
@click.option("--agent", type=TEXT, help="Only the lessons that reach this agent.")
def lessons_ls(run: Run, agent: str | None) -> None:
    """List the rules, and the lessons with their evidence."""
    run.show(run.kb.lessons.ls(agent), _print_lessons)


def _print_signal(written: Written) -> None:
    print_written(written, "Recorded")
    if written.changed:
        hint("it counts at the nightly fold, or after `gitmem lessons fold`")


def _print_folded(result: LessonsFolded) -> None:
    for text in result.pruned:
        say(style("pruned:", dim=True), text)
    for text in result.replaced:
        say(style("replaced:", dim=True), text)
    say(f"Folded {count(result.signals, 'signal')}." if result.changed else "Nothing to fold.")
    print_warnings(result.problems)


def _print_lessons(listing: LessonListing) -> None:
    print_table(
        (
            lesson.agent or "all",
            lesson.project or "everywhere",
            lesson.kind,
            f"ev={lesson.evidence:g}",
            style(f"{lesson.text} (provisional)", dim=True) if lesson.provisional else lesson.text,
        )
        for lesson in listing.lessons
    )
    if not listing.lessons:
        say("There are no lessons yet.")
        hint("`gitmem lessons signal`, then `gitmem lessons fold`, makes one")
