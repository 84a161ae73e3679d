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
_LONGEST_WORD = 30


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
        return _tidy(self.passages).strip()

    @property
    def quote(self) -> str:
        """The best passage alone."""
        return _tidy([self.passages[self.best]]).strip()

    def within(self, size: int) -> str:
        """At most `size` bytes, with an ellipsis where text is left out."""
        if len(self.whole.encode()) <= size:
            return self.whole
        room = size - 2 * len(f"{_ELLIPSIS} ".encode())
        before, rest = _tidy(self.passages[: self.best]), _tidy(self.passages[self.best :])
        if (spare := room - len(self.passages[self.best].encode())) < 0:
            at = first_match(rest[: len(self.passages[self.best])], self.terms)
            before, rest, spare = before + rest[:at], rest[at:], room // 2
        # What follows a match tends to explain it, so that side gets more.
        lead = _end_of(before, max(spare // 3, room - len(rest.encode())))
        tail = _start_of(rest, room - len(lead.encode()))
        is_cut = bool(before[: len(before) - len(lead)].strip()), bool(rest[len(tail) :].strip())
        return " ".join([*[_ELLIPSIS] * is_cut[0], (lead + tail).strip(), *[_ELLIPSIS] * is_cut[1]])


def _tidy(passages: list[str]) -> str:
    return strip_bookkeeping("".join(passages))


def _start_of(text: str, size: int) -> str:
    """At most `size` bytes, ending with a word if one ends near."""
    kept = cut_bytes(text, size)
    space = max(kept.rfind(" "), kept.rfind("\n"))
    return kept[:space] if kept != text and space >= max(len(kept) - _LONGEST_WORD, 0) else kept


def _end_of(text: str, size: int) -> str:
    return _start_of(text[::-1], size)[::-1]
