"""Whoosh's table of terms, written and read a whole posting list at a time.

Whoosh's own writer and matchers handle one posting per Python call. Its format also allows a list
to stand inline, beside its term, as any picklable sequence; packed arrays go in and out at once.
"""

from __future__ import annotations

import io
import pickle
import struct
from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from whoosh.filedb.filetables import OrderedHashReader, OrderedHashWriter
from whoosh.filedb.structfile import BufferFile, StructFile

FIELD = "text"
_FIELD_ID = b"\0\0"
# As `W3TermInfo` packs it: inline, total weight, count, two lengths, top weight, first and last id.
_TERM_INFO = struct.Struct("!BfIBBfII")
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


def write_terms(terms: Sequence[str], bounds: NDArray[np.intp], postings: Postings) -> bytes:
    """The table for sorted `terms`, of which number `n` owns `postings[bounds[n]:bounds[n+1]]`."""
    buffer = Buffer()
    table = OrderedHashWriter(StructFile(buffer))
    table.extras["fieldmap"] = {FIELD: 0}
    starts, ends = bounds[:-1].tolist(), bounds[1:].tolist()
    totals = np.add.reduceat(postings.counts, bounds[:-1], dtype=np.uint32).tolist()
    peaks = np.maximum.reduceat(postings.counts, bounds[:-1]).tolist()
    units, counts = array("i", postings.units.tobytes()), postings.counts.tobytes()
    for term, start, end, total, peak in zip(terms, starts, ends, totals, peaks, strict=True):
        ids = units[start:end]
        info = _TERM_INFO.pack(True, total, len(ids), 0, 0, peak, ids[0], ids[-1])
        inline = (ids.tolist() if len(ids) < _SHORT_LIST else ids, counts[start:end], None)
        table.add(_FIELD_ID + term.encode(), info + pickle.dumps(inline, 3))
    table.close()
    return buffer.getvalue()


class TermTable:
    """Reads a table whose checksum has been verified. Safe to share between threads."""

    def __init__(self, data: bytes) -> None:
        self._table = OrderedHashReader(BufferFile(data), len(data))

    def get(self, term: str) -> Postings:
        value = self._table.get(_FIELD_ID + term.encode())
        if value is None:
            return NO_POSTINGS
        units, counts, _ = pickle.loads(memoryview(value)[_TERM_INFO.size :])
        return Postings(np.asarray(units, np.int32), np.frombuffer(counts, np.uint8))
