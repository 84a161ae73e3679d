"""Giving each distinct chunk of a long text a number."""

from __future__ import annotations

import itertools
from collections import defaultdict

import numpy as np

from gitmem.index.strings import Array, Strings, windows
from gitmem.index.terms import spaced

END = b"\xff"
"""The chunk whose number is 0. No UTF-8 has this byte, so it can mark the end of a text."""

_WIDTH = 16
_KEY = np.dtype(f"V{_WIDTH}")
_KEPT = np.tri(_WIDTH + 1, _WIDTH, -1, np.uint8) * np.uint8(255)
_SLOT_BITS = 17
_SCATTER = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
# Below this, the table costs more than it saves.
_SHORT_TEXT = 1 << 15


class ChunkNumbers:
    """A dictionary, behind a table of recent short chunks in which NumPy finds nine in ten."""

    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = defaultdict(itertools.count(1).__next__, {END: 0})
        self._keys = np.zeros(0, _KEY)
        self._values = np.zeros(0, np.int32)

    def take_chunks(self) -> list[bytes]:
        """The chunks, in order of number. Nothing can be numbered after this."""
        chunks = list(self._numbers)
        self._numbers.clear()
        return chunks

    def of(self, data: bytes) -> Array:
        """The number of each chunk of a text."""
        if len(data) < _SHORT_TEXT:
            return self._look_up(spaced(data))
        if not len(self._keys):
            self._keys = np.zeros(1 << _SLOT_BITS, _KEY)
            self._values = np.zeros(1 << _SLOT_BITS, np.int32)
        chunks = Strings.between_spaces(spaced(data))
        keys = windows(chunks.data, _KEY)[chunks.starts]
        low, high = _halves(keys)
        # No chunk holds a zero byte, so zeros can fill a key up.
        keys.view(np.uint8)[:] &= _KEPT.take(chunks.sizes, axis=0, mode="clip").ravel()
        hashes: Array = low * _SCATTER[0] + high * _SCATTER[1]
        slots = (hashes >> np.uint64(64 - _SLOT_BITS)).view(np.int64)
        known_low, known_high = _halves(self._keys.take(slots))
        numbers: Array = self._values.take(slots)
        missed = np.flatnonzero((known_low != low) | (known_high != high) | (chunks.sizes > _WIDTH))
        numbers[missed] = self._look_up(chunks.pick(missed).lines())
        short = missed[chunks.sizes[missed] <= _WIDTH]
        new_slots, firsts = np.unique(slots[short], return_index=True)
        self._keys[new_slots] = keys[short[firsts]]
        self._values[new_slots] = numbers[short[firsts]]
        return numbers

    def _look_up(self, text: bytes) -> Array:
        chunks = text.split()
        return np.fromiter(map(self._numbers.__getitem__, chunks), np.int32, len(chunks))


def _halves(keys: Array) -> tuple[Array, Array]:
    words = keys.view(np.uint64)
    return words[::2], words[1::2]
