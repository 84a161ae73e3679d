"""Many short byte strings in one buffer, sorted and hashed with no Python call for each."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Strings are compared a 64-bit key at a time: this many of their bytes, then how many were left.
_STEP = 7
_KEPT = np.array([(1 << 64) - (1 << 64 - 8 * min(size, _STEP)) for size in range(9)], np.uint64)
BLOCK = np.dtype("V16")
"""Strings are copied this many bytes at a time."""
_IS_WITHIN = np.tri(BLOCK.itemsize + 1, BLOCK.itemsize, -1, bool)
_CRC_TABLE = np.array([zlib.crc32(bytes([n]), 2**32 - 1) ^ 2**32 - 1 for n in range(256)], "u4")


@dataclass(frozen=True)
class Strings:
    """Spans of `data`, which may overlap."""

    data: Array
    starts: Array
    sizes: Array

    @classmethod
    def of(cls, items: Sequence[bytes]) -> Strings:
        sizes = np.fromiter(map(len, items), np.int32, len(items))
        return cls.packed(np.frombuffer(b"".join(items), np.uint8), sizes)

    @classmethod
    def of_lines(cls, text: bytes) -> Strings:
        """Each line that ends in a line end, without it."""
        data = np.frombuffer(text, np.uint8)
        ends = np.flatnonzero(data == ord("\n")).astype(np.int32)
        sizes = np.diff(ends, prepend=np.int32(-1)) - 1
        return cls(data, ends - sizes, sizes)

    @classmethod
    def between_spaces(cls, text: bytes) -> Strings:
        """The words of a text. Their buffer has a space before it, and 16 after."""
        data = np.frombuffer(b"".join([b" ", text, b" " * 16]), np.uint8)
        is_space = data == ord(" ")
        edges = np.flatnonzero(is_space[1:] != is_space[:-1])
        return cls(data, edges[::2] + 1, edges[1::2] - edges[::2])

    @classmethod
    def packed(cls, data: Array, sizes: Array) -> Strings:
        """Strings that stand end to end."""
        return cls(data, starts_of(sizes), sizes)

    @classmethod
    def joined(cls, lists: Sequence[Strings]) -> Strings:
        firsts = starts_of(np.array([len(one.data) for one in lists], np.int32))
        return cls(
            np.concatenate([one.data for one in lists]),
            np.concatenate([one.starts + first for one, first in zip(lists, firsts, strict=True)]),
            np.concatenate([one.sizes for one in lists]),
        )

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, number: int) -> bytes:
        start = self.starts.item(number)
        return self.data[start : start + self.sizes.item(number)].tobytes()

    def pick(self, chosen: Array) -> Strings:
        """Those of a mask, or with these numbers."""
        return Strings(self.data, self.starts[chosen], self.sizes[chosen])

    def pack(self) -> Strings:
        """The same strings, end to end in a buffer of their own."""
        places, sizes = blocks_of(self.starts, self.sizes)
        data = self.blocks_at(places).view(np.uint8)
        return Strings.packed(data[_IS_WITHIN.take(sizes, axis=0, mode="clip").ravel()], self.sizes)

    def lines(self) -> bytes:
        """Each string, followed by a line end."""
        longer = Strings(self.data, self.starts, self.sizes + 1).pack()
        longer.data[longer.starts + self.sizes] = ord("\n")
        return longer.data.tobytes()

    def blocks_at(self, places: Array) -> Array:
        """The `BLOCK` that starts at each of some places in the buffer."""
        padded = np.append(self.data, np.zeros(BLOCK.itemsize, np.uint8))
        blocks: Array = windows(padded, BLOCK)[places]
        return blocks

    def byte(self, at: int | Array) -> Array:
        """Each string's byte at an offset; 0 where it is too short."""
        if not len(self.data):
            return np.zeros(len(self), np.uint8)
        places: Array = self.starts + at
        found: Array = self.data.take(places, mode="clip") * (self.sizes > at)
        return found

    def sorted(self) -> tuple[Strings, Array]:
        """The distinct strings in order, and for each of these the number of its equal there."""
        order, is_first = self._order()
        ranks = np.empty(len(self), np.int32)
        ranks[order] = np.cumsum(is_first, dtype=np.int32) - 1
        return self.pick(order[is_first]), ranks

    def hashes(self) -> Array:
        """64 bits from each string's size and start, of which the highest are the best mixed."""
        keys = _keys(self._words(), self.starts, self.sizes)
        keys ^= keys >> np.uint64(29)
        keys += self.sizes.astype(np.uint64)
        keys *= np.uint64(0x9E3779B97F4A7C15)
        return keys

    def checksums(self, start: int) -> Array:
        """`zlib.crc32(string, start)` of each, worked out for all of them a byte at a time."""
        codes = np.full(len(self), start ^ 2**32 - 1, np.uint32)
        longest_first = np.argsort(-self.sizes.astype(np.int16), kind="stable")
        places = self.starts[longest_first].astype(np.intp)
        for ended in np.cumsum(np.bincount(self.sizes))[:-1].tolist():
            running = codes[: len(self) - ended]
            mixed = running.astype(np.uint8) ^ self.data.take(places[: len(running)])
            running >>= 8
            running ^= _CRC_TABLE.take(mixed)
            places[: len(running)] += 1
        found = np.empty_like(codes)
        found[longest_first] = ~codes
        return found

    def _words(self) -> Array:
        return windows(np.append(self.data, np.zeros(8, np.uint8)), np.dtype("<u8"))

    def _order(self) -> tuple[Array, Array]:
        """The strings' numbers in sorted order, and which of those differ from the one before."""
        words = self._words()
        keys = _keys(words, self.starts, self.sizes)
        order = np.argsort(keys)
        keys.sort()
        is_first = is_new(keys)
        tied = np.flatnonzero(_is_undecided(keys, is_first))
        depth = _STEP
        while len(tied):
            members = order[tied]
            keys = _keys(words, self.starts[members] + depth, self.sizes[members] - depth)
            inner = np.lexsort((keys, np.cumsum(is_first[tied])))
            order[tied], keys = members[inner], keys[inner]
            is_first[tied] |= is_new(keys)
            tied = tied[_is_undecided(keys, is_first[tied])]
            depth += _STEP
        return order, is_first


def starts_of(sizes: Array) -> Array:
    """Where each of some pieces starts, if they stand end to end."""
    starts: Array = np.cumsum(sizes, dtype=sizes.dtype) - sizes
    return starts


def ranges(starts: Array, sizes: Array) -> Array:
    """`range(start, start + size)` for each pair, end to end."""
    found = np.repeat(starts - starts_of(sizes), sizes)
    found += np.arange(len(found), dtype=found.dtype)
    return found


def blocks_of(starts: Array, sizes: Array) -> tuple[Array, Array]:
    """Where each `BLOCK` of some spans starts, and how much of its span is left from there."""
    if sizes.max(initial=0) <= BLOCK.itemsize:
        return starts, sizes
    counts = -(-sizes // BLOCK.itemsize)
    offsets = ranges(np.zeros_like(counts), counts) * BLOCK.itemsize
    return np.repeat(starts, counts) + offsets, np.repeat(sizes, counts) - offsets


def is_new(values: Array) -> Array:
    """Which values differ from the one before."""
    found = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=found[1:])
    return found


def windows(data: Array, kind: np.dtype[Any]) -> Array:
    """A view of some bytes that has a value of this type starting at each of them."""
    return np.ndarray(max(len(data) - kind.itemsize + 1, 0), kind, data, strides=(1,))


def _keys(words: Array, starts: Array, sizes: Array) -> Array:
    left = sizes.clip(max=_STEP + 1).astype(np.uint8)
    keys: Array = words[starts].byteswap(inplace=True)
    keys &= _KEPT.take(left)
    keys |= left
    return keys


def _is_undecided(keys: Array, is_first: Array) -> Array:
    """Which strings equal a neighbour so far, and go on."""
    is_alone = is_first.copy()
    is_alone[:-1] &= is_first[1:]
    found: Array = ~is_alone & (keys.astype(np.uint8) > _STEP)
    return found
