"""The index as of one commit: some segments, and which of their pages are in that commit."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gitmem.index.document import PageRecord
from gitmem.index.memo import Memo
from gitmem.index.postings import NO_POSTINGS, Postings
from gitmem.index.segment import Array, Segment
from gitmem.index.term_table import code_of, key_codes
from gitmem.index.terms import key_term
from gitmem.model.links import Link


class Part(NamedTuple):
    """A segment, and which of its rows belong to a view."""

    segment: Segment
    live: Array


class Passage(NamedTuple):
    """Offsets in a page's content."""

    start: int
    end: int
    section: int
    """Where the heading above it starts, or -1."""


def _no_data(path: str, record: PageRecord) -> bytes:
    raise KeyError(path)


class View:
    """Immutable. Rows and units are numbered through all segments, dead ones included."""

    def __init__(
        self,
        commit: str | None,
        parts: Sequence[Part],
        data: Callable[[str, PageRecord], bytes],
        unsaved: Mapping[str, bytes] | None = None,
    ) -> None:
        self.commit = commit
        self.parts = tuple(parts)
        self.memo = Memo(16)
        """What others derive from it. A value that referred to it would keep it in memory."""
        self.identity = object()
        self._data = data
        self._unsaved = unsaved or {}
        self.segments = [part.segment for part in parts]
        self.row_starts = [0, *itertools.accumulate(map(len, self.segments))]
        self._unit_starts = [0, *itertools.accumulate(len(s.lengths) for s in self.segments)]
        self._columns: dict[str, Array] = {}

    @classmethod
    def joined(cls, views: Sequence[View]) -> View:
        """Several repositories numbered as one, for scoring. Ask each itself for a page's bytes."""
        return cls(None, [part for view in views for part in view.parts], _no_data)

    def __len__(self) -> int:
        """The number of pages."""
        return int(np.count_nonzero(self.live))

    def row_of(self, path: str) -> int | None:
        for (segment, live), first in zip(self.parts, self.row_starts, strict=False):
            if (row := segment.row_of(path)) is not None and live[row]:
                return first + row
        return None

    def locate(self, row: int) -> tuple[int, int]:
        """The number of a row's segment, and its row there."""
        number = bisect.bisect_right(self.row_starts, row) - 1
        return number, row - self.row_starts[number]

    def path(self, row: int) -> str:
        number, at = self.locate(row)
        return self.segments[number].paths[at]

    def record(self, row: int) -> PageRecord:
        number, at = self.locate(row)
        return self.segments[number].record(at)

    def links(self, row: int) -> list[Link]:
        number, at = self.locate(row)
        return self.segments[number].links(at)

    def data(self, row: int) -> bytes:
        record = self.record(row)
        if record.version in self._unsaved:
            return self._unsaved[record.version]
        return self._data(self.path(row), record)

    def units(self, row: int) -> range:
        return range(self.first_units.item(row), self.first_units.item(row + 1))

    def content(self, row: int) -> str | None:
        """What a page's passages are spans of, if the index has a copy."""
        number, at = self.locate(row)
        return self.segments[number].texts.content(at).decode() or None

    def passage(self, unit: int) -> Passage:
        start, length, section, _, _ = self._unit(unit)
        return Passage(start, start + length, section)

    def passage_text(self, row: int, unit: int) -> str | None:
        """A passage's span of the page's `content`, read alone."""
        _, length, _, start_byte, _ = self._unit(unit)
        return self._text_at(row, start_byte, length)

    def section_text(self, row: int, unit: int, length: int) -> str | None:
        """Likewise, so many characters from the heading over a passage. It must have one."""
        return self._text_at(row, self._unit(unit)[-1], length)

    def _unit(self, unit: int) -> Any:
        """Its `UNIT_COLUMNS`."""
        number = bisect.bisect_right(self._unit_starts, unit) - 1
        return self.segments[number].units.item(unit - self._unit_starts[number])

    def _text_at(self, row: int, byte: int, length: int) -> str | None:
        number, at = self.locate(row)
        texts = self.segments[number].texts
        data = texts.content(at, byte, length)
        # The last character may have been cut.
        text = data.decode(errors="ignore")
        if len(text) < len(data):
            enough = len(data) + 4 * (length - len(text))
            text = texts.content(at, byte, enough).decode(errors="ignore")
        return text[:length] or None

    def may_have_phrase(self, codes: Array, row: int) -> bool:
        """False only if a page lacks the words with these `word_codes`, in that order."""
        number, at = self.locate(row)
        return self.segments[number].texts.may_have(codes, at)

    def which_may_have_phrase(self, codes: Array) -> Array:
        """The same of every row, as a mask."""
        return self.join(lambda segment: segment.texts.which_may_have(codes), bool)

    def postings(self, term: str) -> Postings:
        code, units, counts = code_of(term), [], []
        for segment, first in zip(self.segments, self._unit_starts, strict=False):
            if (found := segment.postings(term, code)) is not NO_POSTINGS:
                units.append(found.units + first if first else found.units)
                counts.append(found.counts)
        if len(units) > 1:
            return Postings(np.concatenate(units), np.concatenate(counts))
        return Postings(units[0], counts[0]) if units else NO_POSTINGS

    def rows_with(self, key: str) -> Array:
        """The rows that have a key for exact look-up, live or not."""
        units = self.postings(key_term(key)).units
        return self.unit_rows.take(units) if len(units) else units

    def may_have(self, starts: Sequence[str], ends: Sequence[str]) -> Array:
        """A mask of the keys that are worth looking up, of each start joined to each end."""
        codes = np.array([code for start in starts for code in key_codes(start, ends)], np.int64)
        mask = np.zeros(len(codes), bool)
        for segment in self.segments:
            mask |= segment.may_have(codes)
        return mask

    def under(self, folder: str) -> Array:
        """A mask of the rows at any depth below a folder."""
        mask = np.zeros(self.row_starts[-1], bool)
        for segment, first in zip(self.segments, self.row_starts, strict=False):
            mask[first:][segment.rows_under(folder)] = True
        return mask

    def column(self, name: str) -> Array:
        if name not in self._columns:
            self._columns[name] = self.join(lambda segment: segment.columns[name], np.uint8)
        return self._columns[name]

    def join(self, array_of: Callable[[Segment], Array], empty: type) -> Array:
        """One array from each segment, end to end. `empty` is its type where there are none."""
        arrays = [array_of(segment) for segment in self.segments]
        return np.concatenate(arrays) if arrays else np.zeros(0, empty)

    @cached_property
    def live(self) -> Array:
        return np.concatenate([np.zeros(0, bool), *(part.live for part in self.parts)])

    @cached_property
    def unit_counts(self) -> Array:
        return self.join(lambda segment: segment.unit_counts, np.int32)

    @cached_property
    def first_units(self) -> Array:
        """Each row's first unit, and then the number of units."""
        return np.concatenate([[0], np.cumsum(self.unit_counts)])

    @cached_property
    def unit_rows(self) -> Array:
        return np.repeat(np.arange(len(self.unit_counts), dtype=np.int32), self.unit_counts)

    @cached_property
    def unit_fields(self) -> Array:
        return self.join(lambda segment: segment.unit_fields, np.uint8)

    @cached_property
    def field_lengths(self) -> Array:
        """The characters in each row's fields, flat: row by row, then field by field."""
        return self.join(lambda segment: segment.field_lengths.ravel(), np.int32)
