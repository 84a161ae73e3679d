"""Whoosh's table of terms, written all at once and read a whole posting list at a time.

Whoosh's own writer and matchers handle one posting per Python call. Its format also allows a list
to stand inline, beside its term, as a pickle. Here every such pickle has the same fixed bytes
around two packed arrays, so NumPy lays out the whole table, and gitmem never has to unpickle it.
"""

from __future__ import annotations

import itertools
import pickle
import struct
import threading
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from gitmem.index.checksummed_file import ChecksummedFile
from gitmem.index.postings import NO_POSTINGS, Inverted, Postings
from gitmem.index.strings import Array, Strings, blocks_of, ranges, starts_of, windows
from gitmem.index.terms import LONGEST, key_term

T = TypeVar("T")

FIELD = "text"
_FIELD_CODE = zlib.crc32(b"\0\0")
# The file's kind, that keys are hashed by CRC-32, and two unused numbers.
_HEADER = b"HSH3\1" + bytes(8)

# An entry is `_HEAD`, the term, `_INFO`, the units, `_MIDDLE`, the counts and `_TAIL`. From
# `opening` on, that is the pickle of `(array("i", units), counts, None)`.
_HEAD = np.dtype([("key_size", ">i4"), ("value_size", ">i4"), ("field", ">u2")])
_OPENING, _BETWEEN, _CLOSING = b"carray\narray\nVi\nB", b"\x86RB", b"N\x87."
_INFO = np.dtype(
    [
        *(("is_inline", "u1"), ("total", ">f4"), ("units", ">u4"), ("lengths", ">u2")),
        *(("peak", ">f4"), ("first", ">u4"), ("last", ">u4")),
        *(("opening", f"S{len(_OPENING)}"), ("size", "<u4")),
    ]
)
_MIDDLE = np.dtype([("between", f"S{len(_BETWEEN)}"), ("size", "<u4")])
_TAIL = np.dtype(f"S{len(_CLOSING)}")
_FIXED = _INFO.itemsize + _MIDDLE.itemsize + _TAIL.itemsize
_SIZES = struct.Struct("!ii")
_UNIT = np.dtype(np.int32)
_POSTINGS_AT_ONCE = 1 << 16

# Then come 256 hash tables, where each of those is, some facts, and where each entry is.
_POINTER = np.dtype([("code", ">u4"), ("position", ">i8")])
_BUCKET = np.dtype([("position", ">i8"), ("slots", ">i4")])
_BUCKETS = 256
_READ_POINTER = struct.Struct("!Iq").unpack


def code_of(term: str) -> int:
    """The hash of a term's key in the table."""
    return zlib.crc32(term.encode(errors="replace"), _FIELD_CODE)


def key_codes(start: str, ends: Sequence[str]) -> list[int]:
    """`code_of(key_term(start + end))` for each end. `start` is short, and ASCII."""
    code, room = code_of(key_term(start)), LONGEST - len(start)
    return [
        zlib.crc32(end.encode(), code)
        if len(end) <= room and end.isascii()
        else code_of(key_term(start + end))
        for end in ends
    ]


def codes_of(terms: Strings) -> Array:
    return terms.checksums(_FIELD_CODE)


class _Layout:
    """Where each piece of each entry lies."""

    def __init__(self, term_sizes: Array, unit_counts: Array) -> None:
        self._unit_counts = unit_counts
        self.value_sizes = _FIXED + 5 * unit_counts.astype(np.int64)
        sizes = _HEAD.itemsize + term_sizes + self.value_sizes
        self.heads = len(_HEADER) + starts_of(sizes)
        self.end = len(_HEADER) + int(sizes.sum())
        self.terms = self.heads + _HEAD.itemsize
        self.infos = self.terms + term_sizes
        self.middles = self.infos + _INFO.itemsize + 4 * unit_counts
        self.tails = self.middles + _MIDDLE.itemsize + unit_counts

    def postings(self) -> Iterator[tuple[slice, Array, Array]]:
        """Some of the postings at a time, and where each one's unit and count are."""
        bounds = np.append(0, np.cumsum(self._unit_counts))
        cuts = np.searchsorted(bounds, np.arange(0, bounds[-1], _POSTINGS_AT_ONCE)).tolist()
        for first, end in itertools.pairwise([*cuts, len(self.heads)]):
            sizes = self._unit_counts[first:end]
            count_starts = self.middles[first:end] + _MIDDLE.itemsize
            counts = ranges(count_starts, sizes)
            units = 4 * counts
            units += np.repeat(self.infos[first:end] + _INFO.itemsize - 4 * count_starts, sizes)
            yield slice(bounds[first], bounds[end]), units, counts


def write_table(table: Inverted) -> bytes:
    terms, unit_counts = table.terms, np.diff(table.bounds)
    layout = _Layout(terms.sizes, unit_counts)
    rest = [*_hash_tables(codes_of(terms), layout), *_facts(layout)]
    data = np.empty(layout.end + sum(piece.nbytes for piece in rest), np.uint8)
    np.concatenate([piece.view(np.uint8) for piece in rest], out=data[layout.end :])
    data[: len(_HEADER)] = list(_HEADER)
    # A term's last block runs over into its `_INFO`, so that has to come after.
    blocks = terms.blocks_at(blocks_of(terms.starts, terms.sizes)[0])
    _put(data, blocks_of(layout.terms, terms.sizes)[0], blocks)
    _put(data, layout.infos, _infos(table, unit_counts))
    _put(data, layout.heads, _records(_HEAD, terms.sizes + 2, layout.value_sizes, 0))
    _put(data, layout.middles, _records(_MIDDLE, _BETWEEN, unit_counts))
    _put(data, layout.tails, np.array([_CLOSING], _TAIL))
    for some, units, counts in layout.postings():
        windows(data, _UNIT)[units] = table.postings.units[some]
        data[counts] = table.postings.counts[some]
    return data.tobytes()


def read_table(file: bytes) -> Inverted:
    data = np.frombuffer(file, np.uint8)
    count = int(_directory(file)["slots"].sum()) // 2
    heads = windows(data, _HEAD)[np.frombuffer(file, ">u4", count, len(file) - 4 - 4 * count)]
    term_sizes, unit_counts = heads["key_size"] - 2, (heads["value_size"] - _FIXED) // 5
    layout, bounds = _Layout(term_sizes, unit_counts), np.append(0, np.cumsum(unit_counts))
    postings = Postings(np.empty(bounds[-1], np.int32), np.empty(bounds[-1], np.uint8))
    for some, units, counts in layout.postings():
        postings.units[some] = windows(data, _UNIT)[units]
        postings.counts[some] = data[counts]
    return Inverted(Strings(data, layout.terms, term_sizes).pack(), bounds, postings)


def _infos(table: Inverted, unit_counts: Array) -> Array:
    """What Whoosh's `W3TermInfo` holds, and the start of the pickle."""
    units, counts = table.postings
    starts, ends = table.bounds[:-1], table.bounds[1:]
    totals = np.diff(np.cumsum(counts, dtype=np.uint32)[ends - 1], prepend=np.uint32(0))
    peaks = np.maximum.reduceat(counts, starts)
    first, last = units[starts], units[ends - 1]
    return _records(_INFO, 1, totals, unit_counts, 0, peaks, first, last, _OPENING, 4 * unit_counts)


def _records(kind: np.dtype[Any], *columns: Array | bytes | int) -> Array:
    records = np.empty(np.broadcast(*columns).shape, kind)
    for name, column in zip(kind.names or (), columns, strict=True):
        records[name] = column
    return records


def _put(data: Array, places: Array, records: Array) -> None:
    # As plain bytes, which NumPy copies whole and not field by field.
    kind = np.dtype(f"V{records.itemsize}")
    windows(data, kind)[places] = records.view(kind)


def _hash_tables(codes: Array, layout: _Layout) -> tuple[Array, Array]:
    """Each is half empty. A pointer is in its own slot, or in the next free one."""
    buckets = codes.astype(np.uint8)
    sizes = 2 * np.bincount(buckets, minlength=_BUCKETS).astype(np.int32)
    starts = starts_of(sizes)
    # Each slot has the number of its term, or -1.
    slots = np.full(2 * len(codes), -1, np.int32)
    waiting, wanted = np.arange(len(codes), dtype=np.int32), (codes >> 8).astype(np.int32)
    while len(waiting):
        places = starts.take(buckets) + wanted % sizes.take(buckets)
        is_free = slots.take(places) < 0
        slots[places[is_free]] = waiting[is_free]
        failed = np.flatnonzero(slots.take(places) != waiting)
        waiting, wanted, buckets = waiting[failed], wanted[failed] + 1, buckets[failed]
    pointers = _records(_POINTER, np.append(codes, 0), np.append(layout.heads, 0))
    positions = layout.end + _POINTER.itemsize * starts.astype(np.int64)
    return pointers.take(slots), _records(_BUCKET, positions, sizes)


def _facts(layout: _Layout) -> tuple[Array, Array, Array]:
    facts = {"fieldmap": {FIELD: 0}, "indextype": "I", "indexlen": len(layout.heads)}
    pickled, index = np.frombuffer(pickle.dumps(facts, 2), np.uint8), layout.heads.astype(">u4")
    return pickled, index, np.array([pickled.nbytes + index.nbytes], ">i4")


def _directory(file: bytes | ChecksummedFile) -> Array:
    end = len(file) - 4 - int.from_bytes(file[len(file) - 4 :])
    return np.frombuffer(file[end - _BUCKETS * _BUCKET.itemsize : end], _BUCKET)


class _StoredTable:
    def __init__(self, file: ChecksummedFile) -> None:
        self.file = file
        self._buckets: list[tuple[int, int]] = []

    def get(self, term: bytes) -> Postings:
        self._buckets = self._buckets or _directory(self.file).tolist()
        code = zlib.crc32(term, _FIELD_CODE)
        start, slots = self._buckets[code % _BUCKETS]
        for slot in range(code >> 8, (code >> 8) + slots):
            at = start + slot % slots * _POINTER.itemsize
            other, position = _READ_POINTER(self.file[at : at + _POINTER.itemsize])
            if not position:
                break
            if other == code and (postings := self._entry(position, term)):
                return postings
        return NO_POSTINGS

    def _entry(self, position: int, term: bytes) -> Postings | None:
        key_size, value_size = _SIZES.unpack(self.file[position : position + _SIZES.size])
        start, value = position + _HEAD.itemsize, key_size - 2
        entry = self.file[start : start + value + value_size]
        if entry[:value] != term:
            return None
        count = (value_size - _FIXED) // 5
        units = np.frombuffer(entry, np.int32, count, value + _INFO.itemsize)
        counts = np.frombuffer(entry, np.uint8, count, len(entry) - _TAIL.itemsize - count)
        return Postings(units, counts)


class TermTable:
    """Safe to share between threads. A damaged file is replaced by what `repair` gives."""

    def __init__(
        self, source: Inverted | ChecksummedFile, repair: Callable[[], Inverted] | None = None
    ) -> None:
        self._table = source if isinstance(source, Inverted) else _StoredTable(source)
        self._repair = repair
        self._repairing = threading.Lock()

    @property
    def is_in_memory(self) -> bool:
        return isinstance(self._table, Inverted)

    def get(self, term: str) -> Postings:
        return self._checked(lambda: self._table.get(term.encode(errors="replace")))

    def whole(self) -> Inverted:
        def read() -> Inverted:
            table = self._table
            return table if isinstance(table, Inverted) else read_table(table.file[:])

        return self._checked(read)

    def _checked(self, read: Callable[[], T]) -> T:
        try:
            return read()
        except OSError:
            with self._repairing:
                if self._repair and not self.is_in_memory:
                    self._table = self._repair()
            return read()
