"""From the text of each unit to the units of each term."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gitmem.index.languages import stem_terms
from gitmem.index.postings import Postings
from gitmem.index.terms import chunk_terms, chunks_of, key_term
from gitmem.model.languages import ENGLISH


class _Numbers(dict[str, bytes]):
    """Each term's number, packed."""

    def __missing__(self, term: str) -> bytes:
        self[term] = number = len(self).to_bytes(4, "little")
        return number


class _Chunks(dict[bytes, bytes]):
    """Maps each chunk to its packed term numbers, so that no Python code runs for a known word."""

    def __init__(self, numbers: _Numbers, languages: tuple[str, ...]) -> None:
        self._numbers = numbers
        self._languages = languages

    def __missing__(self, chunk: bytes) -> bytes:
        terms = chunk_terms(chunk)
        if self._languages and terms:
            terms += stem_terms(chunk.decode(), self._languages)
        self[chunk] = packed = b"".join(map(self._numbers.__getitem__, terms))
        return packed


class Inverter:
    def __init__(self) -> None:
        self._numbers = _Numbers()
        self._chunks = functools.lru_cache(16)(functools.partial(_Chunks, self._numbers))
        self._units: list[bytes] = []

    def add(self, texts: Sequence[str], keys: Sequence[str], languages: Sequence[str] = ()) -> None:
        """Take a page's units. Its keys go with the first."""
        packed = self._chunks(tuple(code for code in languages if code != ENGLISH)).__getitem__
        units = [b"".join(map(packed, chunks_of(text))) for text in texts]
        units[0] += b"".join(self._numbers[key_term(key)] for key in keys)
        self._units += units

    def finish(self) -> tuple[list[str], NDArray[np.intp], Postings]:
        """The sorted terms, where each one's postings start, and all the postings."""
        self._chunks.cache_clear()
        terms = sorted(self._numbers)
        ranks = np.empty(len(terms), "<i4")
        ranks[np.frombuffer(b"".join(map(self._numbers.pop, terms)), "<i4")] = range(len(terms))
        sizes = [len(unit) // 4 for unit in self._units]
        # Each pair of unit and term is one 64-bit number, so one sort orders by both.
        pairs = np.empty((sum(sizes), 2), "<i4")
        pairs[:, 0] = np.repeat(np.arange(len(sizes), dtype="<i4"), sizes)
        pairs[:, 1] = ranks[np.frombuffer(b"".join(self._units), "<i4")]
        self._units.clear()
        keys = pairs.view("<i8").ravel()
        keys.sort()
        edges = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1], [True]]))
        counts = np.diff(edges).clip(max=255).astype(np.uint8)
        bounds = np.searchsorted(pairs[edges[:-1], 1], np.arange(len(terms) + 1, dtype="<i4"))
        return terms, bounds, Postings(pairs[edges[:-1], 0].astype(np.int32, copy=False), counts)
