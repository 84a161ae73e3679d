"""Which units hold each term, as arrays in memory."""

from __future__ import annotations

import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gitmem.index.strings import Array, Strings, is_new

PAIR = np.dtype([("unit", "<i4"), ("term", "<i4")])
"""Read as one 64-bit number, so that one sort orders by term and then by unit."""


class Postings(NamedTuple):
    """The units that hold a term, in order, and how often each does."""

    units: NDArray[np.int32]
    counts: NDArray[np.uint8]


NO_POSTINGS = Postings(np.zeros(0, np.int32), np.zeros(0, np.uint8))


@dataclass(frozen=True)
class Inverted:
    """Sorted terms, end to end, of which number `n` owns `postings[bounds[n] : bounds[n + 1]]`."""

    terms: Strings
    bounds: Array
    postings: Postings

    def get(self, term: bytes) -> Postings:
        number = bisect.bisect_left(self.terms, term)
        if number == len(self.terms) or self.terms[number] != term:
            return NO_POSTINGS
        own = slice(self.bounds[number], self.bounds[number + 1])
        return Postings(self.postings.units[own], self.postings.counts[own])


def count_pairs(terms: Strings, pairs: Array) -> Inverted:
    """From a `PAIR` for each time that a unit holds one of the sorted `terms`. It reorders them."""
    keys = pairs.view("<i8")
    keys.sort()
    is_first = is_new(keys)
    counts = np.diff(np.flatnonzero(np.append(is_first, True))).clip(max=255).astype(np.uint8)
    return _from_sorted(terms, keys[is_first].view(PAIR), counts)


def merge(tables: Sequence[Inverted], numbers: Sequence[Array]) -> Inverted:
    """Several tables as one. `numbers` has each table's units' new numbers, or -1 to drop one."""
    terms, ranks = Strings.joined([table.terms for table in tables]).sorted()
    renumbered = zip(numbers, tables, strict=True)
    units = np.concatenate([new.take(table.postings.units) for new, table in renumbered])
    kept = units >= 0
    pairs = np.empty(np.count_nonzero(kept), PAIR)
    pairs["unit"] = units[kept]
    sizes = np.concatenate([np.diff(table.bounds) for table in tables])
    pairs["term"] = np.repeat(ranks, sizes)[kept]
    counts = np.concatenate([table.postings.counts for table in tables])[kept]
    # Each table is in order already, which this kind of sort makes use of.
    order = np.argsort(pairs.view("<i8"), kind="stable")
    return _from_sorted(terms, pairs.take(order), counts.take(order))


def _from_sorted(terms: Strings, pairs: Array, counts: Array) -> Inverted:
    """A term that no unit holds is left out, so that a deleted page leaves no word behind."""
    firsts = np.flatnonzero(is_new(pairs["term"]))
    used = terms.pick(pairs["term"][firsts]).pack()
    return Inverted(used, np.append(firsts, len(pairs)), Postings(pairs["unit"].copy(), counts))
