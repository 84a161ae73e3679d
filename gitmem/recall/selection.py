"""Choosing what a prompt is given. The usual answer is nothing."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from gitmem.index.document import Flag, label_code
from gitmem.index.segment import Array
from gitmem.model import layout
from gitmem.model.fields import STATUSES
from gitmem.recall.context import _is_given_elsewhere
from gitmem.recall.corpus import Corpus
from gitmem.recall.items import Item, item_of, render, shown_text
from gitmem.recall.lifecycle import ACTIVE
from gitmem.recall.relevance import judge
from gitmem.recall.semantic_score import Similarity

BUDGET = 2400
_PAGE_BYTES = 700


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
    """The pages that bear on a prompt and that the conversation lacks, and the near misses."""
    items: list[Item] = []
    left_out = []
    for verdict in judge(corpus, request.prompt, corpus.recalled, similarity):
        row, path = verdict.row, corpus.path(verdict.row)
        if _is_given_elsewhere(corpus.view.path(row)):
            continue
        reason = _bar(corpus, request, row) if verdict.is_relevant else "too little coverage"
        if not reason:
            text = shown_text(corpus, row, verdict.unit, verdict.terms, _PAGE_BYTES)
            item = item_of(corpus, row, text, verdict.why)
            if len(render([*items, item]).encode()) <= request.max_bytes:
                items.append(item)
                continue
        left_out.append(LeftOut(path, reason or "over the budget"))
    return Selection(items, left_out)


def _bar(corpus: Corpus, request: Request, row: int) -> str:
    """Why a relevant page is not given; empty if nothing stands in its way."""
    agent = corpus.view.column("agent")[row]
    if not _in_project(corpus, request.project)[row]:
        return "another project's"
    if agent not in (0, label_code(request.agent)) and not corpus.mounted[row]:
        return "another agent's"
    if corpus.status[row] != ACTIVE:
        return STATUSES[corpus.status[row]]
    if corpus.flagged(Flag.PROCEDURAL)[row] and corpus.trust[row] < layout.trust_rank("system"):
        return "a procedure that no person has approved"
    if request.given.get(corpus.path(row)) == corpus.view.record(row).version:
        return "already given"
    return ""


def _in_project(corpus: Corpus, project: str) -> Array:
    codes = corpus.view.column("project")
    whole, last = label_code(project), label_code(project.rpartition("/")[2])
    mask: Array = (codes == 0) | (codes == whole) | (codes == last) | corpus.mounted
    return mask
