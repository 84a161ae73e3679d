"""Commands that find things."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import click

from gitmem.cli import inputs
from gitmem.cli.frame import PAGE, TEXT, Run, command
from gitmem.cli.output import count, hint, print_table, print_text, say, style

if TYPE_CHECKING:
    from gitmem.features.runs import ContextRuns
    from gitmem.features.search import PageList, Reindexed
    from gitmem.recall.context import Context
    from gitmem.recall.corpus import Card
    from gitmem.recall.graph import Graph
    from gitmem.recall.search import Explanation, Hit, SearchResult
    from gitmem.recall.think import Citation, Thought

Function = Callable[..., None]
_DASHED_WORDS = re.compile(r"-[^\W\dCn].+|-[Cn][^\W\d]\w*$|-[^=]*\s|-\W+$", re.DOTALL)
_POSITIVE = click.IntRange(min=1)

at_option = click.option("--at", type=TEXT, metavar="WHEN", help="As of a commit or a time.")
tag_option = click.option("--tag", "tags", type=TEXT, multiple=True, help="Only pages so tagged.")
sources_option = click.option("--source", type=TEXT, multiple=True, help="Only this source.")
where_option = click.option(
    "--where", type=TEXT, multiple=True, metavar="KEY=VALUE", help="Only pages with this key."
)
mode_option = click.option(
    "--mode",
    type=click.Choice(["keyword", "hybrid"]),
    help="By default hybrid, if that is enabled.",
)


def status_option(default: str) -> Callable[[Function], Function]:
    help = "active, superseded, retracted, expired or any."
    return click.option("--status", type=TEXT, default=default, show_default=True, help=help)


class _Wordy(click.Command):
    """Its words may start with a dash, as `-staging` does, without passing for options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = [f" {arg}" if arg != "--" and _DASHED_WORDS.match(arg) else arg for arg in args]
        for at, word in enumerate(words[:-1]):
            # As in `kubectl get pods -n billing`, where `-n` is not our limit.
            if word == "-n" and words[at + 1][:1].isalpha():
                words[at] = " -n"
        return super().parse_args(ctx, words)


def wordy(made: click.Command) -> click.Command:
    details = {name: getattr(made, name) for name in ("callback", "params", "help", "epilog")}
    return _Wordy(made.name, **details)


@wordy
@command("search", "gitmem search how do we deploy\ngitmem search '\"drain the queue\" -staging'")
@click.argument("query", type=TEXT, nargs=-1, required=True)
@click.option("--limit", "-n", type=_POSITIVE, default=10, show_default=True, help="Hits to show.")
@at_option
@status_option("active")
@tag_option
@sources_option
@where_option
@click.option("--folder", "below", type=TEXT, help="Only pages below this folder.")
@click.option("--project", type=TEXT, help="Prefer this project's pages in near ties.")
@mode_option
@click.option("--explain", is_flag=True, help="Show why each page ranks where it does.")
def search(run: Run, query: tuple[str, ...], below: str | None, **options: Any) -> None:
    """Find pages, by keywords or by a question."""

    def for_people(found: SearchResult) -> None:
        for number, hit in enumerate(found.hits):
            if number:
                say()
            _print_hit(hit)
        if not found.hits:
            say(f"Nothing found; {found.searched}.")
        _print_notices(found.notices)

    run.show(run.kb.search(" ".join(query), folder=below, **options), for_people)


@wordy
@command("think", "gitmem think why did we leave Redis")
@click.argument("question", type=TEXT, nargs=-1, required=True)
@click.option("--limit", "-n", type=_POSITIVE, default=8, show_default=True, help="Pages to read.")
@at_option
@tag_option
@sources_option
@mode_option
def think(run: Run, question: tuple[str, ...], **options: Any) -> None:
    """Answer a question with cited passages."""

    def for_people(thought: Thought) -> None:
        if thought.answer is not None:
            say(thought.answer, "\n", sep="")
        _print_citations(thought.citations)
        if thought.search_fallback:
            say(style("Also found, and not in the answer:\n", bold=True))
            _print_citations(thought.search_fallback)
        _print_notices(thought.notices)

    run.show(run.kb.think(" ".join(question), **options), for_people)


@wordy
@command("context", 'gitmem context "add a retry to the importer" --agent ada --project atlas')
@click.argument("task", type=TEXT, nargs=-1)
@click.option("--agent", type=TEXT, metavar="ID", help="Add this agent's own memory and lessons.")
@click.option("--project", type=TEXT, help="Add this project's pages.")
@click.option("--max-bytes", type=int, help="The budget of Relevant Memory.")
@click.option("--top-k", type=int, help="The most pages in it.")
@click.option("--total-bytes", type=_POSITIVE, help="The budget of the whole block.")
@at_option
@mode_option
@click.option(
    "--runs", type=_POSITIVE, metavar="N", help="Show this machine's last N runs instead."
)
def context(run: Run, task: tuple[str, ...], runs: int | None, **options: Any) -> None:
    """Print the block of memory to put in a prompt."""

    def for_people(block: Context) -> None:
        print_text(block.context + "\n" * bool(block.context))
        _print_notices(block.notices)

    def list_runs(record: ContextRuns) -> None:
        print_table(
            [
                *(one.time, one.mode, one.agent, count(one.size, "byte"), ", ".join(one.retrieved)),
                style("; ".join(f"not {out.path}: {out.reason}" for out in one.left_out), dim=True),
            ]
            for one in record.runs
        )

    if runs:
        run.show(run.kb.context_runs(runs), list_runs)
    else:
        run.show(run.kb.context(" ".join(task), **options), for_people)


@command("ls", "gitmem ls decisions --status active --tag ops")
@click.argument("below", metavar="[FOLDER]", type=PAGE, required=False)
@at_option
@status_option("any")
@tag_option
@sources_option
@where_option
@click.option("--one-level", "-1", is_flag=True, help="Show folders, and not what is in them.")
@click.option("--limit", "-n", type=_POSITIVE, help="Show only the first so many.")
@click.option("--offset", type=click.IntRange(min=0), default=0, help="Skip the first so many.")
def ls(run: Run, below: str | None, **options: Any) -> None:
    """List pages."""

    def for_people(found: PageList) -> None:
        rows = [[style(f"{f.path}/", "blue"), count(f.pages, "page"), ""] for f in found.folders]
        rows += ([page.path, page.title, style(_marks(page), "yellow")] for page in found.pages)
        print_table(rows)
        if not rows:
            hint("no page matches")

    run.show(run.kb.ls(below, **options), for_people)


@command("graph", "gitmem graph decisions/queue")
@click.argument("path", type=PAGE)
@at_option
@inputs.source_option
def graph(run: Run, path: str, **options: Any) -> None:
    """Show a page's links and backlinks."""

    def for_people(found: Graph) -> None:
        say(style(found.path, "cyan"), style(found.titles[found.path], bold=True))
        for heading, paths in (("Links", found.links), ("Backlinks", found.backlinks)):
            say(style(f"\n{heading}", bold=True), style(f"({len(paths):,})", dim=True))
            print_table(([path, found.titles[path]] for path in paths), "  ")
        if found.unresolved:
            say(style("\nLinks to no page", bold=True))
            print_table(([target] for target in found.unresolved), "  ")

    run.show(run.kb.graph(path, **options), for_people)


@command("reindex", "gitmem reindex")
def reindex(run: Run) -> None:
    """Rebuild the index, and finish embedding."""

    def for_people(done: Reindexed) -> None:
        embedded = f", and embedded {done.embedded:,}" if done.embedded else ""
        say(f"Indexed {count(done.pages, 'page')}{embedded}")
        _print_notices(done.notices)

    with run.progress() as progress:
        done = run.kb.reindex(progress=progress)
    run.show(done, for_people)


def _print_hit(hit: Hit) -> None:
    title = hit.title + (f" › {hit.heading}" if hit.heading not in ("", hit.title) else "")
    marks = [style(text, "yellow") for text in [_marks(hit)] if text]
    say(style(hit.path, "cyan"), style(title, bold=True), *marks, sep="  ")
    say("  ", *_highlighted(hit), sep="")
    if hit.explain:
        _print_explanation(hit.score, hit.explain)


def _highlighted(hit: Hit) -> Iterator[str]:
    done = 0
    for start, end in hit.highlights:
        yield from (hit.snippet[done:start], style(hit.snippet[start:end], "green", bold=True))
        done = end
    yield hit.snippet[done:]


def _print_explanation(score: float, why: Explanation) -> None:
    signals = " + ".join(f"{name} {value:.2f}" for name, value in why.signals.items())
    boosts = "".join(f", {name} {share:+.1%}" for name, share in why.boosts.items())
    say(style(f"  score {score:.2f} = {signals}{boosts}", dim=True))
    rows = [
        [
            term.word,
            f"weight {term.weight:.2f}",
            f"in {count(term.pages, 'page')}",
            ", ".join(f"{field} ×{times}" for field, times in term.fields.items()) or "not here",
        ]
        for term in why.terms
    ]
    print_table(([style(cell, dim=True) for cell in row] for row in rows), "    ")


def _marks(card: Card) -> str:
    successors = f" by {', '.join(card.current)}" if card.current else ""
    marks = [card.status + successors] * (card.status != "active")
    marks += ["contested"] * card.contested + ["in conflict"] * card.conflict
    return f"[{'; '.join(marks)}]" if marks else ""


def _print_citations(citations: list[Citation]) -> None:
    for one in citations:
        marks = [style("[contested]", "yellow")] * one.contested
        say(f"[{one.number}]", style(one.path, "cyan"), style(one.title, bold=True), *marks)
        say(textwrap.indent(one.quote, "    "), "\n", sep="")


def _print_notices(notices: list[str]) -> None:
    for notice in notices:
        say(style(notice, "yellow"), err=True)
