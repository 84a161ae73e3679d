"""Reading parts of a large file that may be damaged at any time, even while it is open."""

from __future__ import annotations

import os
import weakref
import zlib
from array import array
from pathlib import Path

from gitmem import system

_BLOCK = 2048


class DamagedError(OSError):
    """The bytes read are not those that were written."""


def checksums(data: bytes) -> array[int]:
    view = memoryview(data)
    return array("I", [zlib.crc32(view[at : at + _BLOCK]) for at in range(0, len(data), _BLOCK)])


class ChecksummedFile:
    """Sliced as bytes are, by any number of threads, and still there after it is deleted.

    It is not mapped into memory, as truncating a mapped file would kill the process.
    """

    def __init__(self, path: Path, size: int, sums: bytes) -> None:
        self._descriptor = system.open_to_keep(path)
        self.path = path
        self.close = weakref.finalize(self, os.close, self._descriptor)
        """After this, it reads as damaged."""
        if system.WINDOWS:
            _open_files.add(self)
        self._size = size
        self._sums = array("I", sums)
        self._last = (0, b"")

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, span: slice) -> bytes:
        start, end, _ = span.indices(self._size)
        if start >= end:
            return b""
        offset, data = self._last
        if start < offset or end > offset + len(data):
            first, last = start // _BLOCK, -(-end // _BLOCK)
            offset = first * _BLOCK
            if not self.close.alive:
                raise DamagedError
            data = system.read_at(self._descriptor, last * _BLOCK - offset, offset)
            if last == first + 1:
                is_sound = zlib.crc32(data) == self._sums[first]
            else:
                is_sound = checksums(data) == self._sums[first:last]
            if not is_sound:
                raise DamagedError
            self._last = (offset, data)
        return data[start - offset : end - offset]


_open_files: weakref.WeakSet[ChecksummedFile] = weakref.WeakSet()


def release_folder(folder: Path) -> None:
    """Before a folder is removed. Windows refuses while an old view has a file there open."""
    for file in list(_open_files):
        if file.path.is_relative_to(folder):
            file.close()
