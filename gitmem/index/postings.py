"""Whoosh's table of terms, written and read a whole posting list at a time.

Whoosh's own writer and matchers handle one posting per Python call. Its format also allows a list
to stand inline, beside its term, as any picklable sequence; packed arrays go in and out at once.
"""

from __future__ import annotations

import hashlib
import io
import pickle
import struct
import threading
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from whoosh.filedb.filetables import OrderedHashReader, OrderedHashWriter
from whoosh.filedb.structfile import StructFile

from gitmem.index.checksummed_file import ChecksummedFile

T = TypeVar("T")

FIELD = "text"
_FIELD_ID = b"\0\0"
_LENGTHS = struct.Struct("!ii")
# As `W3TermInfo` packs it: inline, total weight, count, two lengths, top weight, first and last id.
_TERM_INFO = struct.Struct("!BfIBBfII")
_POINTER = np.dtype([("code", ">u4"), ("position", ">i8")])
# Below this length a list pickles smaller and faster than an array.
_SHORT_LIST = 24


class Postings(NamedTuple):
    """The units that hold a term, in order, and how often each does."""

    units: NDArray[np.int32]
    counts: NDArray[np.uint8]


NO_POSTINGS = Postings(np.zeros(0, np.int32), np.zeros(0, np.uint8))


class Buffer(io.BytesIO):
    """A file in memory whose bytes outlive Whoosh's closing it."""

    def close(self) -> None:
        pass


class _TableWriter(OrderedHashWriter):  # type: ignore[misc]
    """Whoosh's own `add` and `close` take several Python calls for each term."""

    def add_sorted(self, keys: list[bytes], values: Iterable[bytes]) -> None:
        pairs = zip(keys, values, strict=True)
        entries = [_LENGTHS.pack(len(key), len(value)) + key + value for key, value in pairs]
        sizes = np.fromiter(map(len, entries), np.int64, len(entries))
        self._pointers = np.zeros(len(entries), _POINTER)
        self._pointers["position"] = self.dbfile.tell() + np.cumsum(sizes) - sizes
        digests = b"".join([hashlib.md5(key, usedforsecurity=False).digest() for key in keys])
        self._pointers["code"] = np.frombuffer(digests, ">u4")[3::4]
        self.index.array = array("I", self._pointers["position"].astype(np.uint32).tobytes())
        self.dbfile.write(b"".join(entries))

    def _write_hashes(self) -> None:
        """256 tables, each half empty. A pointer is in its own slot, or in the next free one."""
        buckets = (self._pointers["code"] & 255).astype(np.intp)
        sizes = 2 * np.bincount(buckets, minlength=256)
        starts = np.cumsum(sizes) - sizes
        slots = (self._pointers["code"] >> 8).astype(np.intp)
        table = np.zeros(sizes.sum(), _POINTER)
        waiting = np.arange(len(buckets))
        while len(waiting):
            bucket = buckets[waiting]
            places = starts[bucket] + slots[waiting] % sizes[bucket]
            is_free = table["position"][places] == 0
            table[places[is_free]] = self._pointers[waiting[is_free]]
            waiting = waiting[table["position"][places] != self._pointers["position"][waiting]]
            slots[waiting] += 1
        positions = self.dbfile.tell() + starts * _POINTER.itemsize
        self.directory = list(zip(positions.tolist(), sizes.tolist(), strict=True))
        self.dbfile.write(table.tobytes())


def write_terms(terms: Sequence[str], bounds: NDArray[np.intp], postings: Postings) -> bytes:
    """The table for sorted `terms`, of which number `n` owns `postings[bounds[n]:bounds[n+1]]`."""
    buffer = Buffer()
    file = StructFile(buffer)
    file.write = buffer.write
    table = _TableWriter(file)
    table.extras["fieldmap"] = {FIELD: 0}
    table.add_sorted([_FIELD_ID + term.encode() for term in terms], _term_infos(bounds, postings))
    table.close()
    return buffer.getvalue()


def _term_infos(bounds: NDArray[np.intp], postings: Postings) -> Iterator[bytes]:
    starts, ends = bounds[:-1].tolist(), bounds[1:].tolist()
    totals = np.add.reduceat(postings.counts, bounds[:-1], dtype=np.uint32).tolist()
    peaks = np.maximum.reduceat(postings.counts, bounds[:-1]).tolist()
    units, counts = array("i", postings.units.tobytes()), postings.counts.tobytes()
    for start, end, total, peak in zip(starts, ends, totals, peaks, strict=True):
        ids = units[start:end]
        inline = (ids.tolist() if end - start < _SHORT_LIST else ids, counts[start:end], None)
        info = _TERM_INFO.pack(True, total, end - start, 0, 0, peak, ids[0], ids[-1])
        yield info + pickle.dumps(inline, 3)


class TermTable:
    """Safe to share between threads. A damaged file is replaced by what `repair` gives."""

    def __init__(self, data: bytes | ChecksummedFile, repair: Callable[[], bytes] = bytes) -> None:
        self._data = data
        self._repair = repair
        self._repairing = threading.Lock()
        self._reader: OrderedHashReader | None = None

    @property
    def is_in_memory(self) -> bool:
        return isinstance(self._data, bytes)

    def get(self, term: str) -> Postings:
        value = self._checked(lambda: self._open().get(_FIELD_ID + term.encode(errors="replace")))
        if value is None:
            return NO_POSTINGS
        units, counts, _ = pickle.loads(memoryview(value)[_TERM_INFO.size :])
        return Postings(np.asarray(units, np.int32), np.frombuffer(counts, np.uint8))

    def whole(self) -> bytes:
        return self._checked(lambda: self._data[:])

    def _checked(self, read: Callable[[], T]) -> T:
        try:
            return read()
        except OSError:
            with self._repairing:
                if not self.is_in_memory:
                    self._data = self._repair()
            return read()

    def _open(self) -> OrderedHashReader:
        data, reader = self._data, self._reader
        if reader is None or reader.dbfile.data is not data:
            self._reader = reader = OrderedHashReader(_SlicedFile(data), len(data))
        return reader


class _SlicedFile(StructFile):  # type: ignore[misc]
    """Look-ups use `get` alone, which has no position for threads to disturb."""

    def __init__(self, data: bytes | ChecksummedFile) -> None:
        super().__init__(io.BufferedReader(_Stream(data)))
        self.data = data

    def get(self, position: int, length: int) -> bytes:
        return self.data[position : position + length]


class _Stream(io.RawIOBase):
    def __init__(self, data: bytes | ChecksummedFile) -> None:
        self._data = data
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, len(self._data))[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._data[self._position : self._position + len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
