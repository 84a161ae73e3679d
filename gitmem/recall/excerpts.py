"""As much of a page as fits, around its best passage."""

from __future__ import annotations

from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property

from gitmem.index.document import Field
from gitmem.index.passages import strip_bookkeeping
from gitmem.model.paths import cut_bytes
from gitmem.recall.corpus import Corpus
from gitmem.recall.snippets import first_match

_ELLIPSIS = "…"
# No budget holds more passages than this on either side.
_REACH = 300


@dataclass(frozen=True)
class Excerpt:
    """The passages that may be shown, of which number `best` must be."""

    passages: list[str]
    best: int
    terms: Set[str]

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        row: int,
        unit: int | None,
        muted: Set[int] = frozenset(),
        terms: Set[str] = frozenset(),
    ) -> Excerpt:
        if unit is None:
            return cls([""], 0, terms)
        units = corpus.view.units(row)[Field.BODY :]
        near = range(max(unit - _REACH, units.start), min(unit + _REACH, units.stop))
        shown = [other for other in near if other not in muted]
        content = corpus.content(row)
        passages = [content[start:end] for start, end, _ in map(corpus.view.passage, shown)]
        return cls(passages, shown.index(unit), terms)

    @cached_property
    def whole(self) -> str:
        return self._text(0, len(self.passages) - 1)

    @property
    def quote(self) -> str:
        """The best passage alone."""
        return self._text(self.best, self.best)

    def within(self, size: int) -> str:
        """At most `size` bytes, with an ellipsis where text is left out."""
        if len(self.whole.encode()) <= size:
            return self.whole
        room = size - 2 * len(f"{_ELLIPSIS} ".encode())
        sizes = [len(passage.encode()) for passage in self.passages]
        first = last = self.best
        if (left := room - sizes[first]) < 0:
            return self._around_match(room)
        while True:
            before = first, last
            if last + 1 < len(sizes) and sizes[last + 1] <= left:
                last, left = last + 1, left - sizes[last + 1]
            if first and sizes[first - 1] <= left:
                first, left = first - 1, left - sizes[first - 1]
            if before == (first, last):
                return _elided(self._text(first, last), first > 0, last + 1 < len(sizes))

    def _text(self, first: int, last: int) -> str:
        return strip_bookkeeping("".join(self.passages[first : last + 1])).strip()

    def _around_match(self, room: int) -> str:
        text = self.quote
        start = max(first_match(text, self.terms) - room // 8, 0)
        if start and (space := text.find(" ", start, start + room // 8)) >= 0:
            start = space + 1
        kept = cut_bytes(text[start:], room)
        if len(kept) < len(text) - start and " " in kept[-20:]:
            kept = kept.rpartition(" ")[0]
        return _elided(kept, start > 0 or self.best > 0, True) if kept else ""


def _elided(text: str, before: bool, after: bool) -> str:
    return " ".join([*[_ELLIPSIS] * before, text, *[_ELLIPSIS] * after])
