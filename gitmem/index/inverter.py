"""From the text of each unit to the units of each term.

A text is cut into chunks, and each chunk is only given a number. Terms are worked out at the end,
once for each distinct chunk, and the commonest kinds of chunk all together.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gitmem.index import terms
from gitmem.index.languages import stem_terms
from gitmem.index.postings import PAIR, Inverted, count_pairs
from gitmem.index.strings import Array, Strings, ranges, starts_of
from gitmem.model.languages import ENGLISH

# No UTF-8 has this byte, so it can be the chunk that ends a unit. Its number is 0.
_END = b"\xff"
_CHUNKS_AT_ONCE = 1 << 16


class _Found(NamedTuple):
    """Terms, and the number of the chunk that each is of."""

    terms: Strings
    owners: Array


class Inverter:
    def __init__(self) -> None:
        self._next_number = itertools.count(1).__next__
        self._keys: dict[str, int] = defaultdict(self._next_number)
        self._chunks: dict[tuple[str, ...], dict[bytes, int]] = {}
        """The chunks' numbers, apart for each set of languages."""
        self._stream = bytearray()
        """The number of every key and chunk, in order."""

    def add(self, texts: Sequence[str], keys: Sequence[str], languages: Sequence[str] = ()) -> None:
        """Take a page's units. Its keys go with the first."""
        others = tuple(code for code in languages if code != ENGLISH)
        if others not in self._chunks:
            self._chunks[others] = defaultdict(self._next_number, {_END: 0})
        encoded = [text.encode(errors="replace") for text in texts]
        chunks = terms.chunks_in((b" " + _END + b" ").join([*encoded, b""]))
        numbers = itertools.chain(
            map(self._keys.__getitem__, keys), map(self._chunks[others].__getitem__, chunks)
        )
        self._stream += np.fromiter(numbers, np.int32, len(keys) + len(chunks)).data

    def finish(self) -> Inverted:
        found = [_key_terms(self._keys)]
        while self._chunks:
            found += _chunk_terms(*self._chunks.popitem())
        distinct, ranks = Strings.joined([one.terms for one in found]).sorted()
        owners = np.concatenate([one.owners for one in found])
        del found
        by_chunk = ranks.take(np.argsort(owners, kind="stable"))
        sizes = np.bincount(owners, minlength=self._next_number()).astype(np.int32)
        return count_pairs(distinct, self._pairs(by_chunk, sizes))

    def _pairs(self, by_chunk: Array, sizes: Array) -> Array:
        """`by_chunk` has the terms of each chunk in turn, and `sizes` how many each has."""
        stream, starts = np.frombuffer(self._stream, np.int32), starts_of(sizes)
        pairs = np.empty(sizes[stream].sum(), PAIR)
        done = unit = 0
        # In pieces that stay in the processor's cache.
        for at in range(0, len(stream), _CHUNKS_AT_ONCE):
            chunks = stream[at : at + _CHUNKS_AT_ONCE].astype(np.intp)
            counts = sizes.take(chunks)
            units = unit + np.cumsum(chunks == 0, dtype=np.int32)
            piece = pairs[done : done + counts.sum()]
            piece["unit"] = np.repeat(units, counts)
            piece["term"] = by_chunk.take(ranges(starts.take(chunks), counts))
            done, unit = done + len(piece), int(units[-1])
        return pairs


def _key_terms(keys: dict[str, int]) -> _Found:
    found = Strings.of([terms.key_term(key).encode() for key in keys])
    return _Found(found, np.fromiter(keys.values(), np.int32, len(keys)))


def _chunk_terms(languages: tuple[str, ...], numbers: dict[bytes, int]) -> Iterator[_Found]:
    del numbers[_END]
    chunks = list(numbers)
    owners = np.fromiter(numbers.values(), np.int32, len(chunks))
    numbers.clear()
    words = list(map(terms.PLAIN_WORD, chunks))
    is_plain = np.fromiter(map(bool, words), bool, len(chunks))
    yield from _plain_terms(list(itertools.compress(chunks, words)), owners[is_plain], languages)
    others = list(itertools.compress(chunks, (~is_plain).tolist()))
    yield from _other_terms(others, owners[~is_plain], languages)


def _plain_terms(words: list[bytes], owners: Array, languages: tuple[str, ...]) -> Iterator[_Found]:
    """What `chunk_terms` gives for a plain word: its stem, and itself if that differs."""
    folded = b" ".join(words).lower().replace(b".", b"").split()
    roots = terms.stems(folded)
    yield _Found(Strings.of(roots), owners)
    differs = list(map(bytes.__ne__, folded, roots))
    written = list(map(terms.WRITTEN.encode().__add__, itertools.compress(folded, differs)))
    yield _Found(Strings.of(written), owners[np.array(differs, bool)])
    if languages:
        yield _listed([stem_terms(word.decode(), languages) for word in words], owners)


def _other_terms(
    chunks: list[bytes], owners: Array, languages: tuple[str, ...]
) -> Iterator[_Found]:
    spaced: list[list[str]] = []
    runs: list[list[str]] = []
    for chunk in chunks:
        own_terms, own_runs = terms.terms_and_runs(chunk)
        if languages and (own_terms or own_runs):
            own_terms += stem_terms(chunk.decode(), languages)
        spaced.append(own_terms)
        runs.append(own_runs)
    yield _listed(spaced, owners)
    if any(runs):
        yield from _run_terms(_listed(runs, owners))


def _listed(lists: list[list[str]], owners: Array) -> _Found:
    text = "\n".join(itertools.chain(*lists, [""])).encode()
    sizes = np.fromiter(map(len, lists), np.intp, len(lists))
    return _Found(Strings.of_lines(text), np.repeat(owners, sizes))


def _run_terms(runs: _Found) -> Iterator[_Found]:
    """Each character of some unspaced runs, and each pair of them. A line end follows each run."""
    data = runs.terms.data
    starts = np.flatnonzero(data & 0xC0 != 0x80).astype(np.int32)
    sizes = np.diff(starts, append=np.int32(len(data)))
    is_end = data.take(starts) == ord("\n")
    owners = runs.owners.take(np.cumsum(is_end) - is_end)
    singles = ~is_end
    yield _Found(Strings(data, starts[singles], sizes[singles]), owners[singles])
    pairs = np.flatnonzero(singles[:-1] & singles[1:])
    yield _Found(Strings(data, starts[pairs], sizes[pairs] + sizes[pairs + 1]), owners[pairs])
