"""The second half of hybrid search: how near each passage is to the query in meaning."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from gitmem.index.document import Field
from gitmem.index.folder import FORMAT
from gitmem.index.passages import SIZE, cut_passages
from gitmem.index.segment import Array, Segment
from gitmem.model.changes import Progress, no_progress
from gitmem.model.text import one_line
from gitmem.recall.corpus import Corpus
from gitmem.recall.encoder import encoder_for
from gitmem.recall.query import line_families
from gitmem.recall.semantic_score import SemanticScore
from gitmem.recall.snippets import passage_text
from gitmem.recall.vectors import VectorCache, content_id

# A search embeds this many new passages itself, in about two seconds. The rest wait for `complete`.
_PASSAGES_IN_A_SEARCH = 200
_BATCH = 1024
_SAVE_EVERY = 64
# Of a long query, so many pieces are embedded from its start and from its end.
_FIRST_PIECES, _LAST_PIECES = 3, 5


class _Table:
    """One segment's vectors: one for each passage, and one for a page that has none."""

    def __init__(self, segment: Segment, dimension: int) -> None:
        self.sizes = np.maximum(segment.unit_counts - Field.BODY, 1)
        self.firsts = np.cumsum(self.sizes) - self.sizes
        self.vectors = np.zeros((int(self.sizes.sum()), dimension), np.int8)
        self.scales = np.zeros(len(self.vectors))
        self.done = np.zeros(len(segment), bool)
        self.ids = np.zeros(len(segment), np.int64)

    def put(self, row: int, data: bytes) -> None:
        """Take a page's vectors, if they are all there."""
        span = slice(self.firsts[row], self.firsts[row] + self.sizes[row])
        if len(data) == self.vectors[span].size:
            self.vectors[span] = np.frombuffer(data, np.int8).reshape(self.sizes[row], -1)
            vectors = self.vectors[span].astype(float)
            self.scales[span] = 1 / np.sqrt((vectors * vectors).sum(axis=1)).clip(1)
            self.done[row] = True

    def cosines(self, query: Array) -> Array:
        """For each passage, that with the nearest of the query's vectors."""
        # Sums of products of bytes are exact in float32, so every machine gets the same.
        starts = range(0, len(self.vectors), _BATCH)
        dots = [self.vectors[at : at + _BATCH].astype(np.float32) @ query.T for at in starts]
        lengths = np.sqrt((query.astype(float) ** 2).sum(axis=1)).clip(1)
        cosines: Array = (np.concatenate(dots) / lengths).max(axis=1) * self.scales
        return cosines


def pieces_of(query: str) -> list[str]:
    """The texts that stand for a query. The model reads 256 tokens, and averages over them.

    A question is most often the first or last line around what was pasted, so each stands alone.
    """
    if len(query) <= SIZE:
        return [query]
    lines = [family[0] for family in line_families(query) if family[0].strip()] or [""]
    middle = "\n".join(lines[1:-1])
    pieces = [
        text[start:end]
        for text in (lines[0], middle, lines[-1])
        for start, end in cut_passages(text, 0, len(text))
    ]
    last = re.split(r"(?<=[.!?]) ", lines[-1].strip()[-SIZE:])[-1]
    questions = [last] if last.endswith("?") else []
    return list(
        dict.fromkeys([query, *pieces[:_FIRST_PIECES], *pieces[-_LAST_PIECES:], *questions])
    )


class Semantic:
    """Raises `GitmemError` when made, if the model cannot be had."""

    def __init__(self, folder: Path, model: str) -> None:
        self._encoder = encoder_for(model)
        self._cache = VectorCache(folder, self._encoder)

    @property
    def dimension(self) -> int:
        return self._encoder.dimension

    def __call__(self, corpus: Corpus, text: str, allowed: Array) -> SemanticScore:
        pending = self._load(corpus, allowed)
        sizes = np.maximum(corpus.view.unit_counts[pending] - Field.BODY, 1)
        for row, total in zip(pending, np.cumsum(sizes), strict=True):
            if total <= _PASSAGES_IN_A_SEARCH:
                self._embed(corpus, row)
        query = np.array(
            [self._encoder.encode_query(piece) for piece in pieces_of(text)], np.float32
        )
        tables = list(map(self._table, corpus.view.segments))
        known = np.concatenate([np.zeros(0, bool), *(table.done for table in tables)])
        cosines = [table.cosines(query) for table in tables]
        pairs = zip(tables, cosines, strict=True)
        nearness = [np.maximum.reduceat(each, table.firsts) for table, each in pairs]

        def passages(row: int) -> Array:
            number, at = corpus.view.locate(row)
            first: int = tables[number].firsts[at]
            return cosines[number][first : first + tables[number].sizes[at]]

        return SemanticScore(np.concatenate([np.zeros(0), *nearness]), known, passages)

    def complete(
        self, corpus: Corpus, progress: Progress = no_progress, stopped: Callable[[], bool] = bool
    ) -> int:
        """Embed the pages that lack vectors, and count them. What is done stays done."""
        pending = self._load(corpus, corpus.recalled)
        for done, row in enumerate(pending):
            if stopped() or not self._embed(corpus, row, stopped):
                return done
            progress("Embedding", done + 1, len(pending))
        return len(pending)

    def _table(self, segment: Segment) -> _Table:
        return segment.memo.get(self._encoder, lambda: _Table(segment, self._encoder.dimension))

    def _load(self, corpus: Corpus, wanted: Array) -> list[int]:
        """Take what the cache has for these rows, and give the rest, shortest first."""
        pending: list[int] = []
        for segment, first in zip(corpus.view.segments, corpus.view.row_starts, strict=False):
            table = self._table(segment)
            rows = np.flatnonzero(wanted[first : first + len(segment)] & ~table.done)
            for row in rows[table.ids[rows] == 0].tolist():
                record = segment.record(row)
                # Quotes are listed as they move the cuts, and only some paths have them. The size
                # tells a PDF whose text has been read from one that is known by its name.
                key = f"{FORMAT} {record.version} {record.size} {len(record.quotes)} {record.title}"
                table.ids[row] = content_id(key)
            for at in range(0, len(rows), _BATCH):
                batch = rows[at : at + _BATCH]
                found = self._cache.load(table.ids[batch].tolist())
                for row, page in zip(batch.tolist(), table.ids[batch].tolist(), strict=True):
                    table.put(row, found.get(page, b""))
            pending += (rows[~table.done[rows]] + first).tolist()
        return sorted(pending, key=lambda row: (corpus.view.unit_counts[row], corpus.path(row)))

    def _embed(self, corpus: Corpus, row: int, stopped: Callable[[], bool] = bool) -> bool:
        view, content = corpus.view, corpus.content(row)
        record = view.record(row)
        spans = (view.passage(unit) for unit in view.units(row)[Field.BODY :])
        passages = [passage_text(content, start, end) for start, end, _ in spans]
        texts = [one_line(f"{record.title[:200]}. {text}") for text in passages or [record.summary]]
        for at in range(0, len(texts) - _SAVE_EVERY, _SAVE_EVERY):
            self._cache.embed(texts[at : at + _SAVE_EVERY])
            if stopped():
                return False
        number, at = view.locate(row)
        table = self._table(view.segments[number])
        table.put(at, self._cache.embed(texts, int(table.ids[at])))
        return True
