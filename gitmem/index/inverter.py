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
from gitmem.index.languages import MARK, plain_stems, stem_terms
from gitmem.index.postings import PAIR, Inverted, count_pairs
from gitmem.index.strings import Array, Strings, ranges, starts_of
from gitmem.model.languages import ENGLISH

# Work is done in pieces that stay in the processor's cache.
_BYTES_AT_ONCE = 1 << 17
_CHUNKS_AT_ONCE = 1 << 15
_NINE = ord("9")
_BETWEEN = b" " + END + b" "


class _Found(NamedTuple):
    """Terms, and the number of the chunk that each is of."""

    terms: Strings
    owners: Array
    which: Array | slice = slice(None)
    """For each owner, the number of its term, if the terms are not simply one for each."""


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
        is_plain = np.fromiter(map(bool, map(terms.PLAIN_WORD, chunks)), bool, len(chunks))
        found = [*_plain_terms(*_words(chunks, is_plain)), *_other_terms(*_some(chunks, ~is_plain))]
        yield _Source(found, stream, units)
        for language, pages in self._units_in.items():
            firsts, ends = np.searchsorted(units, np.array(pages, np.int32).T)
            places = ranges(firsts, ends - firsts)
            # A chunk that has no terms gains none by its language.
            has_terms, is_met = np.zeros((2, len(chunks)), bool)
            is_met[stream[places]] = True
            for one in found:
                has_terms[one.owners] = True
            stems = [
                _plain_stems(*_words(chunks, is_met & is_plain), language),
                _other_stems(*_some(chunks, is_met & has_terms & ~is_plain), language),
            ]
            yield _Source(stems, stream[places], units[places])


def _pairs(sources: list[_Source]) -> tuple[Strings, Array]:
    """The distinct terms in order, and a `PAIR` for each time that a unit holds one."""
    every = [found.terms for source in sources for found in source.found]
    distinct, ranks = Strings.joined(every).sorted()
    tables = []
    for source in sources:
        owners = np.concatenate([found.owners for found in source.found])
        *each, ranks = np.split(ranks, np.cumsum([len(found.terms) for found in source.found]))
        own = np.concatenate([its[one.which] for its, one in zip(each, source.found, strict=True)])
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


def _some(chunks: list[bytes], chosen: Array) -> tuple[list[bytes], Array]:
    """The chunks of a mask, and their numbers."""
    numbers = np.flatnonzero(chosen).astype(np.int32)
    return list(itertools.compress(chunks, chosen.tolist())), numbers


def _words(chunks: list[bytes], chosen: Array) -> tuple[bytes, Array]:
    """The same for plain words, as lines, and without their full stops."""
    words, numbers = _some(chunks, chosen)
    return b"\n".join([*words, b""]).replace(b".", b""), numbers


def _plain_terms(lines: bytes, owners: Array) -> Iterator[_Found]:
    """What `chunk_terms` gives: a stem, the word if that differs, and `word` for `word12`."""
    lines = lines.lower()
    words = lines.split()
    roots = terms.stems(words)
    yield _Found(Strings.of(roots), owners)
    differs = np.fromiter(map(bytes.__ne__, words, roots), bool, len(words))
    folded = Strings.of_lines(lines)
    yield _Found(_with_start(terms.WRITTEN, folded.pick(differs)), owners[differs])
    is_numbered = (folded.byte(0) > _NINE) & (folded.byte(folded.sizes - 1) <= _NINE)
    is_numbered &= folded.byte(2) > _NINE
    names = folded.pick(is_numbered).lines().translate(None, b"0123456789").split()
    yield _Found(Strings.of(terms.stems(names)), owners[is_numbered])


def _plain_stems(lines: bytes, owners: Array, language: str) -> _Found:
    roots = Strings.of(plain_stems(lines, language))
    has_root = roots.sizes > 0
    return _Found(_with_start(language + MARK, roots.pick(has_root)), owners[has_root])


def _with_start(start: str, strings: Strings) -> Strings:
    lines = strings.lines().replace(b"\n", b"\n" + start.encode())
    return Strings.of_lines(start.encode() + lines)


def _other_terms(chunks: list[bytes], owners: Array) -> Iterator[_Found]:
    found = list(map(terms.terms_and_runs, chunks))
    yield _listed([own for own, _ in found], owners)
    runs = [own for _, own in found]
    if any(runs):
        yield from _run_terms(_listed(runs, owners))


def _other_stems(chunks: list[bytes], owners: Array, language: str) -> _Found:
    return _listed([stem_terms(chunk.decode(), [language]) for chunk in chunks], owners)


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
    # Few characters are distinct, so those are found by their codes and not by sorting.
    codes = np.frombuffer(data.tobytes().decode().encode("utf-32-le"), "<i4")[singles]
    is_used = np.bincount(codes) > 0
    characters = Strings.of([chr(code).encode() for code in np.flatnonzero(is_used).tolist()])
    yield _Found(characters, owners[singles], (np.cumsum(is_used, dtype=np.int32) - 1).take(codes))
    pairs = np.flatnonzero(singles[:-1] & singles[1:])
    yield _Found(Strings(data, starts[pairs], sizes[pairs] + sizes[pairs + 1]), owners[pairs])
