"""Choosing what a prompt is given. The usual answer is nothing."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from gitmem.index.document import label_code
from gitmem.index.segment import Array
from gitmem.model import layout
from gitmem.model.fields import STATUSES
from gitmem.model.paths import join
from gitmem.recall.corpus import Corpus
from gitmem.recall.disagreements import later_denials, newer_first
from gitmem.recall.items import Item, Shown, item_of, render
from gitmem.recall.lifecycle import ACTIVE, SUPERSEDED
from gitmem.recall.packing import size_of
from gitmem.recall.relevance import Verdict, judge
from gitmem.recall.scope import applying_in, givable, of_project
from gitmem.recall.semantic_score import Similarity

BUDGET = 2400
_MOST_PAGES = 5
"""Unless more are named."""
_MOST_NAMED = 10
_MOST_PASSAGES = 3
_MOST_LEFT_OUT = 10
OVER_BUDGET = "over the budget"


@dataclass(frozen=True)
class Request:
    prompt: str
    project: str = ""
    agent: str = ""
    given: Mapping[str, str] = field(default_factory=dict)
    """The version of each page that the conversation has, by path."""
    max_bytes: int = BUDGET


@dataclass(frozen=True)
class LeftOut:
    """A near miss."""

    path: str
    reason: str


@dataclass(frozen=True)
class Selection:
    items: list[Item]
    left_out: list[LeftOut]

    @property
    def paths(self) -> list[str]:
        return [item.path for item in self.items]

    @property
    def text(self) -> str:
        """The items, fenced. Empty if there are none."""
        return render(self.items)


def select(corpus: Corpus, request: Request, similarity: Similarity | None = None) -> Selection:
    """The pages that bear on a prompt and that the conversation lacks, and the near misses.

    A page that was given keeps its place in the choice and is dropped last. Otherwise a repeated
    prompt would be given ever worse pages.
    """
    wanted = givable(corpus, request.project, request.agent)
    verdicts = judge(corpus, request.prompt, _pools(corpus, request.project, wanted), similarity)
    relevant = _with_corrections(corpus, request, verdicts, wanted)
    chosen, reasons = _choose(corpus, relevant)
    items = _fit(corpus, newer_first(corpus, chosen), request.max_bytes)
    for verdict in chosen:
        if verdict.row not in items:
            reasons[verdict.row] = OVER_BUDGET
    for row, item in items.items():
        if request.given.get(item.path) == item.version:
            reasons[row] = "already given"
    new = [item for row, item in items.items() if row not in reasons]
    for verdict in verdicts:
        if wanted[verdict.row] and not verdict.is_relevant and verdict.row not in items:
            reasons.setdefault(verdict.row, verdict.why)
        elif verdict.is_relevant and not wanted[verdict.row]:
            reasons[verdict.row] = _why_barred(corpus, request, verdict.row)
    rows = sorted(reasons, key=lambda row: reasons[row] == OVER_BUDGET)[:_MOST_LEFT_OUT]
    return Selection(new, [LeftOut(corpus.path(row), reasons[row]) for row in rows])


def _pools(corpus: Corpus, project: str, wanted: Array) -> list[Array]:
    """The project's pages, what else was remembered, and the rest, such as a folder of docs."""
    ours = of_project(corpus, project)
    remembered = corpus.trust == layout.trust_rank("agent")
    for repo, folder in itertools.product(corpus.repos, (layout.MEMORY, layout.REMEMBERED)):
        remembered |= corpus.under(join(repo.prefix, folder))
    others = wanted & ~ours
    return [wanted & ours, others & remembered, others & ~remembered]


def _with_corrections(
    corpus: Corpus, request: Request, verdicts: list[Verdict], wanted: Array
) -> list[Verdict]:
    """The relevant pages that may be given, with what has replaced or contradicted one."""
    relevant = [verdict for verdict in verdicts if verdict.is_relevant]
    own = {verdict.row: verdict for verdict in relevant}
    found: dict[int, Verdict] = {}
    for place, verdict in enumerate(relevant):
        corrections = list(_successors(corpus, request, verdict))
        if wanted[verdict.row] and place < _MOST_PASSAGES:
            why = f"it contradicts {corpus.path(verdict.row)}, and is newer"
            denials = later_denials(corpus, verdict.row, wanted)
            corrections += [Verdict(row, True, why) for row in denials]
        for each in (*corrections, verdict):
            if wanted[each.row]:
                found.setdefault(each.row, own.get(each.row, each))
    return list(found.values())


def _successors(corpus: Corpus, request: Request, verdict: Verdict) -> Iterator[Verdict]:
    row = verdict.row
    if corpus.status[row] == SUPERSEDED and applying_in(corpus, request.project)[row]:
        for head in corpus.life.heads.get(int(corpus.life.entry[row]), ()):
            yield replace(verdict, row=head, unit=None, why=f"it supersedes {corpus.path(row)}")


def _choose(corpus: Corpus, relevant: list[Verdict]) -> tuple[list[Verdict], dict[int, str]]:
    """The first few that differ, and why each other one is left out."""
    chosen: dict[str, Verdict] = {}
    reasons = {}
    for verdict in relevant:
        if len(chosen) >= (_MOST_NAMED if verdict.is_named else _MOST_PAGES):
            reasons[verdict.row] = OVER_BUDGET
            continue
        text = Shown(corpus, verdict.row, verdict.unit).body or corpus.path(verdict.row)
        first = chosen.setdefault(" ".join(text.casefold().split()), verdict)
        if first is not verdict:
            reasons[verdict.row] = f"says the same as {corpus.path(first.row)}"
    return list(chosen.values()), reasons


def _fit(corpus: Corpus, verdicts: list[Verdict], size: int) -> dict[int, Item]:
    """By row. Each page gets one line while there is room, and then its text while there is."""
    items: dict[int, Item] = {}
    fuller: dict[int, str] = {}

    def put(row: int, item: Item) -> None:
        if size_of(render(list((items | {row: item}).values()))) <= size:
            items[row] = item

    for place, verdict in enumerate(verdicts):
        shown = Shown(corpus, verdict.row, verdict.unit, verdict.words)
        text = shown.text()
        line = min(text, shown.line(), key=size_of)
        put(verdict.row, item_of(corpus, verdict.row, line, verdict.why))
        if shown.is_short or (place < _MOST_PASSAGES and not verdict.is_aside):
            fuller[verdict.row] = text
    for row, text in fuller.items():
        if row in items:
            put(row, replace(items[row], text=text))
    return items


def _why_barred(corpus: Corpus, request: Request, row: int) -> str:
    """Which of `givable`'s conditions the page fails."""
    if not applying_in(corpus, request.project)[row]:
        return f"another project's ({corpus.view.record(row).project})"
    owner = corpus.view.column("agent")[row]
    if owner not in (0, label_code(request.agent)) and not corpus.mounted[row]:
        return "another agent's"
    if corpus.status[row] == SUPERSEDED and (current := corpus.card_at(row).current):
        return f"superseded by {current[0]}"
    if corpus.status[row] != ACTIVE:
        return STATUSES[corpus.status[row]]
    return "a procedure that no person has approved"
