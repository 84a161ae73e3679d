"""fact and today."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from gitmem.cli.frame import TEXT, Run, command, group
from gitmem.cli.output import print_table, print_written, say, style

if TYPE_CHECKING:
    from gitmem.features.facts import FactListing
    from gitmem.features.today import Today

fact = group("fact", "Set and look up single facts.", "gitmem fact set infra db port 5432")
_project_option = click.option("--project", type=TEXT, help="The one project in which it holds.")


@command("set", "gitmem fact set infra db port 5432 --confidence 0.9", fact)
@click.argument("namespace", type=TEXT)
@click.argument("subject", type=TEXT)
@click.argument("predicate", type=TEXT)
@click.argument("value", type=TEXT)
@click.option("--source", type=TEXT, help="Where it was learned.")
@click.option("--note", type=TEXT, help="A remark.")
@click.option("--confidence", type=float, help="From 0 to 1.")
@click.option("--tag", "tags", type=TEXT, multiple=True, help="A tag; may be repeated.")
@_project_option
def fact_set(run: Run, project: str | None, **given: Any) -> None:
    """Set a fact, superseding its former value."""
    kb = run.kb.in_project(project and run.project_here(project))
    run.show(kb.fact.set(**given), print_written)


# A value such as -5 is no option.
fact_set.ignore_unknown_options = True


@command("ls", "gitmem fact ls infra", fact)
@click.argument("namespace", type=TEXT, required=False)
@click.argument("subject", type=TEXT, required=False)
def fact_ls(run: Run, namespace: str | None, subject: str | None) -> None:
    """List the facts."""
    run.show(run.kb.fact.ls(namespace, subject), _print_facts)


@command("search", "gitmem fact search db port", fact)
@click.argument("query", type=TEXT, nargs=-1, required=True)
@click.option("--namespace", type=TEXT, help="Only in this namespace.")
def fact_search(run: Run, query: tuple[str, ...], namespace: str | None) -> None:
    """Find facts by any of their words."""
    run.show(run.kb.fact.search(" ".join(query), namespace), _print_facts)


@command("rm", "gitmem fact rm infra db port", fact)
@click.argument("namespace", type=TEXT)
@click.argument("subject", type=TEXT)
@click.argument("predicate", type=TEXT)
@_project_option
def fact_rm(run: Run, project: str | None, **name: str) -> None:
    """Remove a fact."""
    kb = run.kb.in_project(project and run.project_here(project))
    removed = kb.fact.rm(**name)
    run.show(removed, lambda written: print_written(written, "Removed it from"))


@command("today", "gitmem today --date 2026-06-13")
@click.option("--date", type=TEXT, help="Another day.")
def today(run: Run, date: str | None) -> None:
    """Show the roadmap's due rows and the active projects."""
    run.show(run.kb.today(date), _print_today)


def _print_facts(listing: FactListing) -> None:
    print_table(
        (
            *(found.namespace, found.subject, found.predicate),
            style(found.value, bold=True),
            style(f"in {found.project}", dim=True) if found.project else "",
            style(f"also set to {', '.join(found.contested)}", "yellow") if found.contested else "",
        )
        for found in listing.facts
    )
    if not listing.facts:
        say("No facts found.")


def _print_today(day: Today) -> None:
    say(style(f"Due by {day.date}", bold=True) if day.due else f"Nothing is due by {day.date}.")
    rows = [
        (
            style(row.date, "red" if row.overdue else None),
            row.tag,
            row.text,
            style(row.goal, dim=True),
        )
        for row in day.due
    ]
    print_table(rows, "  ")
    say(style("Active projects", bold=True) if day.projects else "No project is active.")
    print_table(((project.title, style(project.path, dim=True)) for project in day.projects), "  ")
