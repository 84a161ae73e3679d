"""An immutable index of some pages. It is the same bytes in memory as on disk."""

from __future__ import annotations

import bisect
import functools
import json
import zlib
from array import array
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gitmem import disk
from gitmem.index.document import PAGE_COLUMNS, Document, Field, PageRecord
from gitmem.index.inverter import Inverter
from gitmem.index.languages import MARK
from gitmem.index.memo import Memo
from gitmem.index.postings import NO_POSTINGS, Postings, TermTable, write_terms
from gitmem.index.terms import WRITTEN
from gitmem.model.links import Link

Array = NDArray[Any]

UNIT_COLUMNS = np.dtype([("start", "<i4"), ("length", "<i4"), ("section", "<i4")])
_ARRAYS: dict[str, np.dtype[Any]] = {
    "columns": PAGE_COLUMNS,
    "unit_counts": np.dtype("<i4"),
    "units": UNIT_COLUMNS,
    "bounds": np.dtype("<i8"),
    **dict.fromkeys(("paths", "records", "words", "stems", "bloom"), np.dtype("u1")),
}
_TYPICAL_PAGE = 4000
_ENCODER, _DECODER = json.JSONEncoder(separators=(",", ":")), json.JSONDecoder()


class Segment:
    """Pages are numbered in order of path, and units in order of page."""

    def __init__(self, name: str, pages: bytes, terms: TermTable) -> None:
        self.name = name
        self.pages = pages
        """All but the terms, packed."""
        self.terms = terms
        self.memo = Memo(32)
        self._arrays = _unpack(pages)
        self.columns = self._arrays["columns"]
        self.unit_counts = self._arrays["unit_counts"]
        self.units = self._arrays["units"]
        self.lengths = self.units["length"]
        self.paths = _lines(self._arrays["paths"])
        self._bloom = self._arrays["bloom"].data
        self._records = self._arrays["records"].data
        self._bounds = self._arrays["bounds"]
        self._postings = functools.lru_cache(1024)(terms.get)

    def __len__(self) -> int:
        return len(self.paths)

    def postings(self, term: str) -> Postings:
        # Most look-ups of keys miss, and the Bloom filter answers 19 in 20 of those without a read.
        bit = code_of(term) % (8 * len(self._bloom))
        return self._postings(term) if self._bloom[bit >> 3] >> (bit & 7) & 1 else NO_POSTINGS

    def may_have(self, codes: Array) -> Array:
        """The Bloom filter's answer for many terms at once, given the `code_of` each."""
        bits = codes % (8 * len(self._bloom))
        found: Array = (self._arrays["bloom"][bits >> 3] >> (bits & 7) & 1).astype(bool)
        return found

    def row_of(self, path: str) -> int | None:
        row = bisect.bisect_left(self.paths, path)
        return row if row < len(self.paths) and self.paths[row] == path else None

    def rows_under(self, folder: str) -> slice:
        if not folder:
            return slice(0, len(self))
        # "0" is the character after "/".
        first, last = (bisect.bisect_left(self.paths, folder + end) for end in "/0")
        return slice(first, last)

    def record(self, row: int) -> PageRecord:
        return PageRecord(*self._stored(2 * row))

    def links(self, row: int) -> list[Link]:
        return [Link(*link) for link in self._stored(2 * row + 1)]

    def _stored(self, number: int) -> Any:
        """Each page has two values: its record, and its links."""
        start, end = self._bounds[number], self._bounds[number + 1]
        return _DECODER.raw_decode(str(self._records[start:end], "ascii"))[0]

    @functools.cached_property
    def words(self) -> list[str]:
        """The terms that a misspelling may be corrected to, sorted."""
        return sorted(_lines(self._arrays["words"]))

    @functools.cached_property
    def stems(self) -> str:
        """The terms of languages other than English, sorted, each between line ends."""
        return self._arrays["stems"].tobytes().decode()

    @functools.cached_property
    def weight(self) -> int:
        """The work of building it again, in typical pages."""
        return max(len(self), int(self.lengths.sum()) // _TYPICAL_PAGE)

    @functools.cached_property
    def first_units(self) -> Array:
        ends: Array = np.cumsum(self.unit_counts, dtype=np.int32)
        return ends - self.unit_counts

    @functools.cached_property
    def unit_fields(self) -> Array:
        found = np.full(len(self.lengths), Field.BODY, np.uint8)
        for field in range(Field.BODY):
            found[self.first_units + field] = field
        return found

    @functools.cached_property
    def field_lengths(self) -> Array:
        """Characters by page and field."""
        bounds = self.first_units[:, None] + np.arange(len(Field))
        # A page with no passage has an empty body, which `reduceat` cannot express.
        running = np.concatenate([[0], np.cumsum(self.lengths, dtype=np.int64)])
        edges = np.column_stack([bounds, self.first_units + self.unit_counts])
        lengths: Array = np.diff(running[edges]).astype(np.int32)
        return lengths


def build_segment(documents: Iterable[Document]) -> Segment:
    """Index pages that come in order of path."""
    inverter = Inverter()
    paths, columns, unit_counts = [], [], []
    records: list[bytes] = []
    units = array("i")
    for document in documents:
        inverter.add(document.texts, document.keys, document.languages)
        paths.append(document.path)
        records += (_ENCODER.encode(value).encode() for value in (document.record, document.linked))
        columns.append(document.columns)
        unit_counts.append(len(document.texts))
        starts, sections = ([-1] * Field.BODY + of for of in (document.starts, document.sections))
        for unit in zip(starts, map(len, document.texts), sections, strict=True):
            units.extend(unit)
    terms, bounds, postings = inverter.finish()
    words = [term for term in terms if len(term) > 2 and term.removeprefix(WRITTEN).isalpha()]
    stems = [f"\n{term}" for term in terms if term[2:3] == MARK and term[0].isalpha()]
    pages = _pack(
        columns=np.array(columns, PAGE_COLUMNS).tobytes(),
        unit_counts=np.array(unit_counts, "<i4").tobytes(),
        units=np.array(units, "<i4").tobytes(),
        bounds=np.cumsum([0, *map(len, records)], dtype="<i8").tobytes(),
        paths="\n".join(paths).encode(),
        bloom=_bloom(terms),
        records=b"".join(records),
        words="\n".join(words).replace(WRITTEN, "").encode(),
        stems="".join([*stems, "\n"]).encode(),
    )
    return Segment(disk.unique_name(), pages, TermTable(write_terms(terms, bounds, postings)))


def code_of(term: str) -> int:
    return zlib.crc32(term.encode(errors="replace"))


def _bloom(terms: list[str]) -> bytes:
    bits = np.zeros(24 * len(terms), bool)
    bits[np.fromiter(map(code_of, terms), np.int64) % len(bits)] = True
    return np.packbits(bits, bitorder="little").tobytes()


def _pack(**arrays: bytes) -> bytes:
    """Each array after its size, padded so that the next is aligned."""
    pieces = []
    for data in map(arrays.__getitem__, _ARRAYS):
        pieces += [len(data).to_bytes(8, "little"), data, bytes(-len(data) % 8)]
    return b"".join(pieces)


def _unpack(data: bytes) -> dict[str, Array]:
    arrays, at = {}, 0
    for name, kind in _ARRAYS.items():
        size = int.from_bytes(data[at : at + 8], "little")
        arrays[name] = np.frombuffer(data, kind, size // kind.itemsize, at + 8)
        at += 8 + size + -size % 8
    return arrays


def _lines(text: Array) -> list[str]:
    return text.tobytes().decode().split("\n") if len(text) else []
