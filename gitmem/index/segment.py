"""An immutable index of some pages."""

from __future__ import annotations

import bisect
import functools
import json
from array import array
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gitmem import disk
from gitmem.index.document import PAGE_COLUMNS, Document, Field, PageRecord
from gitmem.index.inverter import Inverter
from gitmem.index.languages import MARK
from gitmem.index.memo import Memo
from gitmem.index.page_texts import PageTexts, StoredBytes, TextsBuilder, pieces_of
from gitmem.index.postings import NO_POSTINGS, Inverted, Postings, merge
from gitmem.index.strings import Array as Array
from gitmem.index.strings import Strings, ranges, starts_of
from gitmem.index.term_table import TermTable, codes_of
from gitmem.index.terms import WRITTEN
from gitmem.model.limits import MIB
from gitmem.model.links import Link

SEGMENT_BYTES = 40 * MIB
"""A segment ends once the `cost_of` its pages is this. Building it takes about ten times that."""
UNIT_COLUMNS = np.dtype(
    [(name, "<i4") for name in ("start", "length", "section", "start_byte", "section_byte")]
)
_ARRAYS: dict[str, np.dtype[Any]] = {
    "columns": PAGE_COLUMNS,
    "unit_counts": np.dtype("<i4"),
    "units": UNIT_COLUMNS,
    "bounds": np.dtype("<i8"),
    "text_bounds": np.dtype("<i8"),
    **dict.fromkeys(("paths", "records", "words", "stems", "bloom"), np.dtype("u1")),
}
_TYPICAL_PAGE = 4000
_IS_SIGN = bytes(byte < 128 and not chr(byte).isalpha() for byte in range(256))
_STARTS_A_CHARACTER = bytes(byte & 0xC0 != 0x80 for byte in range(256))
_NOWHERE = [-1] * Field.BODY
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)
_DECODER = json.JSONDecoder()


class Segment:
    """Pages are numbered in order of path, and units in order of page."""

    def __init__(self, name: str, pages: bytes, terms: TermTable, texts: StoredBytes) -> None:
        self.name = name
        self.pages = pages
        """All but the terms and the texts, packed."""
        self.terms = terms
        self.memo = Memo(32)
        self._arrays = _unpack(pages)
        self.texts = PageTexts(texts, self._arrays["text_bounds"])
        self.columns = self._arrays["columns"]
        self.unit_counts = self._arrays["unit_counts"]
        self.units = self._arrays["units"]
        self.lengths = self.units["length"]
        self.paths = _lines(self._arrays["paths"])
        self._bloom = self._arrays["bloom"].data
        self._records = self._arrays["records"].data
        self._bounds = self._arrays["bounds"]
        self._postings = functools.lru_cache(1024)(terms.get)

    @classmethod
    def in_memory(cls, pages: bytes, terms: Inverted, texts: bytes) -> Segment:
        return cls(disk.unique_name(), pages, TermTable(terms), StoredBytes(texts))

    def __len__(self) -> int:
        return len(self.paths)

    def postings(self, term: str, code: int) -> Postings:
        """`code` is the `code_of` the term."""
        # Most look-ups of keys miss, and the Bloom filter answers 49 in 50 of those with no read.
        bits = _bloom_bits(code)
        is_possible = self._bloom[code % len(self._bloom)] & bits == bits
        return self._postings(term) if is_possible else NO_POSTINGS

    def may_have(self, codes: Array) -> Array:
        """The Bloom filter's answer for many terms at once, given the `code_of` each."""
        bits = _bloom_bits(codes)
        found: Array = self._arrays["bloom"][codes % len(self._bloom)] & bits == bits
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
        return _DECODER.raw_decode(str(self.value(number), "ascii"))[0]

    def value(self, number: int) -> memoryview:
        """Each page has two values of JSON: its record, and its links."""
        return self._records[self._bounds.item(number) : self._bounds.item(number + 1)]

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
        """Its size, in typical pages."""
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


def cost_of(size: int) -> int:
    """What a page of this many bytes counts for towards `SEGMENT_BYTES`."""
    return size + 500


def build_segment(documents: Iterable[Document]) -> Segment:
    """Index pages that come in order of path."""
    inverter, texts = Inverter(), TextsBuilder()
    paths, columns, unit_counts = [], [], []
    values: list[bytes] = []
    units = [array("i") for _ in UNIT_COLUMNS.names or ()]
    for document in documents:
        inverter.add(document.texts, document.keys, document.languages)
        paths.append(document.path)
        values += (_ENCODER.encode(value).encode() for value in (document.record, document.linked))
        columns.append(document.columns)
        unit_counts.append(len(document.texts))
        texts.add(document.record.title, document.content)
        for column, numbers in zip(units, _unit_columns(document), strict=True):
            column.fromlist(numbers)
    return _assemble(
        inverter.finish(),
        texts.finish(),
        paths,
        values,
        columns=np.array(columns, PAGE_COLUMNS),
        unit_counts=np.array(unit_counts, "<i4"),
        units=np.array(units, "<i4").T,
    )


def _unit_columns(document: Document) -> list[list[int]]:
    """In the order of `UNIT_COLUMNS`."""
    starts, sections = _NOWHERE + document.starts, _NOWHERE + document.sections
    found = [starts, list(map(len, document.texts)), sections]
    if document.content.isascii():
        return [*found, starts, sections]
    in_bytes, done, size = {-1: -1}, 0, 0
    for at in sorted({*starts, *sections} - {-1}):
        size += len(document.content[done:at].encode())
        in_bytes[at], done = size, at
    return [*found, [in_bytes[at] for at in starts], [in_bytes[at] for at in sections]]


def join_segments(parts: Sequence[tuple[Segment, Array]]) -> Segment:
    """The rows of some segments that their masks choose, as one. No page is read again."""
    segments = [segment for segment, _ in parts]
    pages = sorted(
        (segment.paths[row], number, row)
        for number, (segment, live) in enumerate(parts)
        for row in np.flatnonzero(live).tolist()
    )
    # Rows and units are numbered through all the segments.
    first_rows = starts_of(np.array([len(segment) for segment in segments]))
    rows = np.array([first_rows[number] + row for _, number, row in pages], np.intp)
    unit_counts = np.concatenate([segment.unit_counts for segment in segments])
    units = ranges(starts_of(unit_counts)[rows], unit_counts[rows])
    new_units = np.full(unit_counts.sum(), -1, np.int32)
    new_units[units] = np.arange(len(units))
    by_segment = np.split(new_units, np.cumsum([len(segment.units) for segment in segments[:-1]]))
    return _assemble(
        merge([segment.terms.whole() for segment in segments], by_segment),
        pieces_of([(segments[number].texts, row) for _, number, row in pages]),
        [path for path, _, _ in pages],
        [segments[number].value(2 * row + half) for _, number, row in pages for half in (0, 1)],
        columns=np.concatenate([segment.columns for segment in segments])[rows],
        unit_counts=unit_counts[rows],
        units=np.concatenate([segment.units for segment in segments])[units],
    )


def _assemble(
    table: Inverted,
    texts: Sequence[bytes | memoryview],
    paths: list[str],
    values: Sequence[bytes | memoryview],
    **arrays: Array,
) -> Segment:
    pages = _pack(
        **{name: array.tobytes() for name, array in arrays.items()},
        bounds=np.cumsum([0, *map(len, values)], dtype="<i8").tobytes(),
        text_bounds=np.cumsum([0, *map(len, texts)], dtype="<i8").tobytes(),
        paths="\n".join(paths).encode(),
        bloom=_bloom(table.terms),
        records=b"".join(values),
        words=_words(table.terms),
        stems=_stems(table.terms),
    )
    return Segment.in_memory(pages, table, b"".join(texts))


def _words(terms: Strings) -> bytes:
    """The terms that are all letters, three at least."""
    is_written = terms.byte(0) == ord(WRITTEN)
    signs, characters = (_count(terms, kind) for kind in (_IS_SIGN, _STARTS_A_CHARACTER))
    is_word, is_ascii = (characters > 2) & (signs == is_written), characters == terms.sizes
    bare = Strings(terms.data, terms.starts + is_written, terms.sizes - is_written)
    others = bare.pick(is_word & ~is_ascii).lines().decode().split("\n")
    lines = "".join([f"{word}\n" for word in others if word.isalpha()]).encode()
    return (bare.pick(is_word & is_ascii).lines() + lines)[:-1]


def _count(terms: Strings, kind: bytes) -> Array:
    """How many of each term's bytes have a 1 in a table."""
    ones = np.frombuffer(terms.data.tobytes().translate(kind), np.uint8)
    counts: Array = np.add.reduceat(ones, terms.starts, dtype=np.uint8)
    return counts


def _stems(terms: Strings) -> bytes:
    first = terms.byte(0)
    has_code = (first >= ord("a")) & (first <= ord("z")) & (terms.byte(2) == ord(MARK))
    return b"\n" + terms.pick(has_code).lines()


def _bloom(terms: Strings) -> bytes:
    codes, bloom = codes_of(terms), np.zeros(4 * len(terms) + 1, np.uint8)
    places, bits = codes % len(bloom), _bloom_bits(codes).astype(np.uint8)
    # Of the terms that share a byte, only one sets its bits in each round.
    while len(places):
        bloom[places] |= bits
        unset = np.flatnonzero(bloom.take(places) & bits != bits)
        places, bits = places[unset], bits[unset]
    return bloom.tobytes()


def _bloom_bits(code: Any) -> Any:
    """The three bits, all of one byte, that stand for a code or for each of an array."""
    return 1 << (code >> 29) | 1 << (code >> 26 & 7) | 1 << (code >> 23 & 7)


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
