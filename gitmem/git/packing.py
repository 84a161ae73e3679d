"""Writing packs, as a stream or into an object store.

dulwich's search for deltas is too slow to use, and without deltas each commit in a large folder
costs that folder's whole tree. So an object is stored as an edit of the last one that began with
the same bytes, which is nearly always its neighbour in history.
"""

from __future__ import annotations

import hashlib
import os
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from dulwich.object_format import SHA1
from dulwich.objects import RawObjectID
from dulwich.pack import OFS_DELTA, pack_object_header, write_pack_index

from gitmem import disk, system
from gitmem.git.objects import BLOB, COMMIT, TAG, TREE, Raw
from gitmem.model import steps
from gitmem.model.limits import KIB, MIB

LOOSE_BELOW = 100
"""Fewer objects than this are stored loose, as by git, so that small syncs leave no packs."""
_WORDS = {COMMIT: b"commit", TREE: b"tree", BLOB: b"blob", TAG: b"tag"}
_SMALLEST_BASE = 256
_LONGEST_CHAIN = 40
_BASES_BYTES = 32 * MIB
_CHUNK = 64 * KIB

IndexEntry = tuple[RawObjectID, int, int]
"""An object's binary id, its offset in the pack, and the CRC of its record."""


class _Base(NamedTuple):
    content: bytes
    offset: int
    depth: int


class PackStream:
    """A pack's bytes. Once they have all been taken, `entries` and `checksum` describe it."""

    def __init__(self, objects: Iterable[Raw], count: int, *, deltas: bool = True) -> None:
        self._objects = objects
        self._count = count
        self._deltas = deltas
        self._bases: dict[tuple[int, bytes], _Base] = {}
        self._bases_bytes = 0
        self.entries: list[IndexEntry] = []
        self.checksum = b""

    def __iter__(self) -> Iterator[bytes]:
        chunk = bytearray(b"PACK" + struct.pack(">II", 2, self._count))
        digest = hashlib.sha1(usedforsecurity=False)
        sent = 0
        for kind, content in steps.step_of(self._count, "Copying", self._objects):
            offset = sent + len(chunk)
            record = self._record(kind, content, offset)
            self.entries.append((binary_id(kind, content), offset, zlib.crc32(record)))
            chunk += record
            if len(chunk) >= _CHUNK:
                digest.update(chunk)
                sent += len(chunk)
                yield bytes(chunk)
                chunk.clear()
        digest.update(chunk)
        self.checksum = digest.digest()
        yield bytes(chunk) + self.checksum

    def _record(self, kind: int, content: bytes, offset: int) -> bytes:
        if not self._deltas or kind == COMMIT or len(content) < _SMALLEST_BASE:
            return _encode(kind, None, content)
        # A tree is known by its first name, without the id that follows it.
        key = (kind, content[:48].partition(b"\0")[0] if kind == TREE else content[:48])
        base = self._bases.pop(key, None)
        edit = delta(base.content, content) if base and base.depth < _LONGEST_CHAIN else None
        self._bases_bytes += len(content) - (len(base.content) if base else 0)
        self._bases[key] = _Base(content, offset, base.depth + 1 if base and edit else 0)
        while self._bases_bytes > _BASES_BYTES:
            self._bases_bytes -= len(self._bases.pop(next(iter(self._bases))).content)
        if base and edit:
            return _encode(OFS_DELTA, offset - base.offset, edit)
        return _encode(kind, None, content)


def binary_id(kind: int, content: bytes) -> RawObjectID:
    digest = hashlib.sha1(b"%s %d\0" % (_WORDS[kind], len(content)), usedforsecurity=False)
    digest.update(content)
    return RawObjectID(digest.digest())


def delta(base: bytes, target: bytes) -> bytes | None:
    """Git's delta that keeps the common start and end; `None` if it would save less than half."""
    start = _common_length(base, target)
    end = _common_length(base[: start - 1 if start else None : -1], target[start:][::-1])
    if (start + end) * 2 < len(target):
        return None
    middle = target[start : len(target) - end]
    pieces = (middle[at : at + 127] for at in range(0, len(middle), 127))
    inserts = b"".join(bytes([len(piece)]) + piece for piece in pieces)
    sizes = _varint(len(base)) + _varint(len(target))
    return sizes + _copy(0, start) + inserts + _copy(len(base) - end, end)


@contextmanager
def temporary_file(objects_dir: Path) -> Iterator[BinaryIO]:
    """A file under a name that `git fsck` passes and housekeeping clears, gone unless renamed."""
    (objects_dir / "pack").mkdir(exist_ok=True)
    path = objects_dir / "pack" / f"tmp_pack_{disk.unique_name()}"
    try:
        with open(path, "x+b") as file:
            yield file
    finally:
        disk.remove(path)


def store_pack(objects_dir: Path, stream: PackStream) -> Path:
    """Write and flush a pack with its index, and return the pack's path."""
    with temporary_file(objects_dir) as pack:
        pack.writelines(stream)
        return install_pack(objects_dir, pack, stream.entries, stream.checksum)


def install_pack(
    objects_dir: Path, pack: BinaryIO, entries: Iterable[IndexEntry], checksum: bytes
) -> Path:
    path = objects_dir / "pack" / f"pack-{checksum.hex()}.pack"
    with temporary_file(objects_dir) as index:
        write_pack_index(index, sorted(entries), checksum, version=2)
        # The index comes last: readers take it as proof that the pack is whole.
        for file, suffix in ((pack, ".pack"), (index, ".idx")):
            file.flush()
            os.chmod(file.name, os.fstat(file.fileno()).st_mode & system.READ_ONLY)
            os.fsync(file.fileno())
            file.close()
            system.rename(file.name, path.with_suffix(suffix))
    disk.flush_path(path.parent)
    return path


def _encode(kind: int, distance: int | None, content: bytes) -> bytes:
    header = pack_object_header(kind, distance, len(content), SHA1)
    return bytes(header) + zlib.compress(content, 1)


def _common_length(first: bytes, second: bytes) -> int:
    view = memoryview(second)
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        if first.startswith(view[low:middle], low):
            low = middle
        else:
            high = middle - 1
    return low


def _copy(offset: int, size: int) -> bytes:
    end = offset + size
    starts = range(offset, end, 0xFFFF)
    return b"".join(struct.pack("<BIH", 0xBF, at, min(0xFFFF, end - at)) for at in starts)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
