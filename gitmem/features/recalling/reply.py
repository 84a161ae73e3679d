"""One turn's text as it is put together, and what the conversation has once it is sent."""

from __future__ import annotations

import copy
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gitmem.features.cited.staleness import Stale, Staleness
from gitmem.recall.conversations import Known
from gitmem.recall.corpus import Corpus
from gitmem.recall.items import Item, render
from gitmem.recall.packing import GAP, size_of
from gitmem.recall.scope import givable
from gitmem.recall.selection import OVER_BUDGET, LeftOut
from gitmem.recall.telemetry import Given

# Claude Code takes 10,000 characters from a hook. The rest is for the envelope and the user's line.
_MOST_BYTES = 9_200


@dataclass(frozen=True)
class Part:
    text: str
    given: Sequence[Given]
    pieces: Sequence[str]
    """For each of `given`, its share of the text, in order. Empty if the text cannot be divided."""


class Reply:
    """Only what fits is noted as known, so a later turn can give the rest."""

    def __init__(
        self, corpus: Corpus, known: Known, project: str, agent: str, staleness: Staleness
    ) -> None:
        self.corpus = corpus
        self.known = copy.deepcopy(known)
        self.project = project
        self.agent = agent
        self.givable = givable(corpus, project, agent)
        self.paths: list[str] = []
        self.given: list[Given] = []
        self.left_out: list[LeftOut] = []
        self.stale: list[Stale] = []
        self._staleness = staleness
        self.parts: list[Part] = []

    @property
    def text(self) -> str:
        return GAP.join(part.text for part in self.parts)

    @property
    def room(self) -> int:
        return _MOST_BYTES - cost_of(self.text + GAP)

    def givable_row(self, path: str) -> int | None:
        """The page's row, if this conversation may be given it."""
        row = self.corpus.row(path)
        return row if row is not None and self.givable[row] else None

    def add(self, text: str, given: Sequence[Given], pieces: Sequence[str] = ()) -> bool:
        """Add a part whole, if there is room for it."""
        if cost_of(text) > self.room:
            return False
        self.parts.append(Part(text, given, pieces))
        self.given += given
        return True

    def add_pages(self, items: Sequence[Item], kind: str) -> None:
        """Add as many pages as fit, in one fence."""
        kept: list[Item] = []
        reasons = {item.path: self._why_stale(item.path) for item in items}
        for item in items:
            if reason := reasons[item.path]:
                item = replace(item, remarks=(*item.remarks, f"stale: {reason}"))
            if cost_of(render([*kept, item])) <= self.room:
                kept.append(item)
            else:
                self.left_out.append(LeftOut(item.path, OVER_BUDGET))
        if not kept:
            return
        given = [Given(one.path, kind, one.why, size_of(one.render()), one.version) for one in kept]
        self.add(render(kept), given, [item.render() for item in kept])
        for item in kept:
            self.paths.append(item.path)
            self.known.pages[item.path] = item.version
            if reasons[item.path]:
                self.stale.append(Stale(item.path, reasons[item.path]))

    def _why_stale(self, path: str) -> str:
        row = self.corpus.row(path)
        return "" if row is None else self._staleness.reason(self.corpus, row)


def cost_of(text: str) -> int:
    """Its size with JSON's escapes, as it reaches every client."""
    return size_of(json.dumps(text, ensure_ascii=False))
