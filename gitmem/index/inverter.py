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
from gitmem.index.chunk_numbers import END, ChunkNumbers
from gitmem.index.languages import stem_terms
from gitmem.index.postings import PAIR, Inverted, count_pairs
from gitmem.index.strings import Array, Strings, ranges, starts_of
from gitmem.model.languages import ENGLISH

# Work is done in pieces that stay in the processor's cache.
_BYTES_AT_ONCE = 1 << 17
_CHUNKS_AT_ONCE = 1 << 15
_BETWEEN = b" " + END + b" "


class _Found(NamedTuple):
    """Terms, and the number of the chunk that each is of."""

    terms: Strings
    owners: Array


class _Source(NamedTuple):
    """Terms of some kind, and each place where a chunk stands that may have them."""

    found: list[_Found]
    chunks: Array
    units: Array


class Inverter:
    def __init__(self) -> None:
        self._numbers = ChunkNumbers()
        self._waiting = bytearray()
        self._stream = [np.zeros(0, np.int32)]
        """The number of every chunk, in order, with an `END` after each unit."""
        self._units = 0
        self._keys: dict[str, int] = defaultdict(itertools.count().__next__)
        self._key_numbers: list[int] = []
        self._key_units: list[int] = []
        self._units_in: dict[str, list[tuple[int, int]]] = defaultdict(list)
        """For each language but English, the first unit and the end of each of its pages."""

    def add(self, texts: Sequence[str], keys: Sequence[str], languages: Sequence[str] = ()) -> None:
        """Take a page's units. Its keys go with the first."""
        self._key_numbers += map(self._keys.__getitem__, keys)
        self._key_units += [self._units] * len(keys)
        for language in languages:
            if language != ENGLISH:
                self._units_in[language].append((self._units, self._units + len(texts)))
        self._units += len(texts)
        for text in texts:
            self._waiting += text.encode(errors="replace") + _BETWEEN
            if len(self._waiting) >= _BYTES_AT_ONCE:
                self._number_waiting()

    def finish(self) -> Inverted:
        return count_pairs(*_pairs([self._key_source(), *self._text_sources()]))

    def _number_waiting(self) -> None:
        self._stream.append(self._numbers.of(bytes(self._waiting)))
        self._waiting.clear()

    def _key_source(self) -> _Source:
        keys = Strings.of([terms.key_term(key).encode() for key in self._keys])
        numbers, units = np.array([self._key_numbers, self._key_units], np.int32)
        return _Source([_Found(keys, np.arange(len(keys)))], numbers, units)

    def _text_sources(self) -> Iterator[_Source]:
        self._number_waiting()
        stream = np.concatenate(self._stream)
        self._stream.clear()
        units = np.cumsum(stream == 0, dtype=np.int32)
        chunks = self._numbers.take_chunks()
        chunks[0] = b""
        found = list(_chunk_terms(chunks))
        yield _Source(found, stream, units)
        for language, pages in self._units_in.items():
            firsts, ends = np.searchsorted(units, np.array(pages, np.int32).T)
            places = ranges(firsts, ends - firsts)
            stems = _stems(chunks, found, stream[places], language)
            yield _Source([stems], stream[places], units[places])


def _pairs(sources: list[_Source]) -> tuple[Strings, Array]:
    """The distinct terms in order, and a `PAIR` for each time that a unit holds one."""
    every = [found.terms for source in sources for found in source.found]
    distinct, ranks = Strings.joined(every).sorted()
    tables = []
    for source in sources:
        owners = np.concatenate([found.owners for found in source.found])
        own, ranks = np.split(ranks, [len(owners)])
        sizes = np.bincount(owners, minlength=source.chunks.max(initial=0) + 1).astype(np.int32)
        tables.append((own.take(np.argsort(owners, kind="stable")), sizes, source))
    pairs = np.empty(sum(sizes[source.chunks].sum() for _, sizes, source in tables), PAIR)
    done = 0
    for by_chunk, sizes, source in tables:
        starts = starts_of(sizes)
        for at in range(0, len(source.chunks), _CHUNKS_AT_ONCE):
            chunks = source.chunks[at : at + _CHUNKS_AT_ONCE].astype(np.intp)
            counts = sizes.take(chunks)
            piece = pairs[done : done + counts.sum()]
            piece["unit"] = np.repeat(source.units[at : at + _CHUNKS_AT_ONCE], counts)
            piece["term"] = by_chunk.take(ranges(starts.take(chunks), counts))
            done += len(piece)
    return distinct, pairs


def _chunk_terms(chunks: list[bytes]) -> Iterator[_Found]:
    """What `chunk_terms` gives for each."""
    is_plain = np.fromiter(map(bool, map(terms.PLAIN_WORD, chunks)), bool, len(chunks))
    for chosen, find in ((is_plain, _plain_terms), (~is_plain, _other_terms)):
        owners = np.flatnonzero(chosen).astype(np.int32)
        yield from find(list(itertools.compress(chunks, chosen.tolist())), owners)


def _plain_terms(words: list[bytes], owners: Array) -> Iterator[_Found]:
    """Each word's stem, and the word itself if that differs."""
    folded = b" ".join(words).lower().replace(b".", b"").split()
    roots = terms.stems(folded)
    yield _Found(Strings.of(roots), owners)
    differs = list(map(bytes.__ne__, folded, roots))
    written = list(map(terms.WRITTEN.encode().__add__, itertools.compress(folded, differs)))
    yield _Found(Strings.of(written), owners[np.array(differs, bool)])


def _other_terms(chunks: list[bytes], owners: Array) -> Iterator[_Found]:
    found = list(map(terms.terms_and_runs, chunks))
    yield _listed([own for own, _ in found], owners)
    runs = [own for _, own in found]
    if any(runs):
        yield from _run_terms(_listed(runs, owners))


def _stems(chunks: list[bytes], found: list[_Found], met: Array, language: str) -> _Found:
    """What the chunks `met` gain by being in a language. One that has no terms gains none."""
    has_terms, is_met = np.zeros((2, len(chunks)), bool)
    is_met[met] = True
    for one in found:
        has_terms[one.owners] = True
    owners = np.flatnonzero(has_terms & is_met)
    stems = [stem_terms(chunks[number].decode(), [language]) for number in owners.tolist()]
    return _listed(stems, owners)


def _listed(lists: list[list[str]], owners: Array) -> _Found:
    text = "\n".join(itertools.chain.from_iterable([*lists, [""]])).encode()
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
