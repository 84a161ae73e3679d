"""Git's staging area, `.git/index`, kept in step so that a person's git sees a clean folder.

Changed entries are spliced into the file as bytes, by our own code. dulwich parses and rewrites
every entry, which takes two seconds at 100,000 files, and installs a truncated index if it is
interrupted. `git update-index` would do, but gitmem must write where git is not installed.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import struct
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from gitmem import disk
from gitmem.errors import Code, GitmemError
from gitmem.model.changes import Entry
from gitmem.model.paths import decode_path, encode_path

# An entry is padded with NULs to a multiple of 8 bytes, and its name has none.
_RECORD = re.compile(
    rb"(?:.{60}[\x40-\x7f\xc0-\xff].{3}|.{56})(?>.{7}[^\0])*+.{7}\0", flags=re.DOTALL
)
_EXTENDED, _STAGE, _SKIP_WORKTREE = 0x40, 0x30, 0x40
_NO_STATUS = bytes(36)
_MODE_AT = 24

Staged = tuple[Entry, bytes | None]
"""An entry, and its file's `packed` status where the file is known to match it."""


class Staging:
    """Not for two threads at once: the replica's lock guards it."""

    def __init__(self, root: Path, git_dir: Path) -> None:
        self._root = root
        self._file = git_dir / "index"
        self._records: list[bytes] = []
        self._version = 2
        self._stamp: tuple[int, ...] | None = None
        self._is_sound = False
        self.has_conflicts = False

    def load(self) -> bool:
        """Read the file if it has changed. False if it is missing or damaged."""
        if (stamp := _stamp(self._file)) != self._stamp:
            records = self._read()
            self._records, self._stamp, self._is_sound = records or [], stamp, records is not None
            self.has_conflicts = any(record[60] & _STAGE for record in self._records)
        return self._is_sound

    def has_changed(self) -> bool:
        """Whether something else has written the file since it was loaded."""
        return _stamp(self._file) != self._stamp

    def entry(self, path: str) -> Entry | None:
        record = self._record(path)
        return _entry(record) if record else None

    def entries(self) -> dict[str, Entry]:
        return {decode_path(_name(record)): _entry(record) for record in self._records}

    def is_left_out(self, path: str) -> bool:
        """Whether a sparse checkout keeps this file off the disk."""
        record = self._record(path)
        return bool(record and record[60] & _EXTENDED and record[62] & _SKIP_WORKTREE)

    def update(self, files: Mapping[str, Staged | None], left_out: Collection[str] = ()) -> None:
        """Set or remove entries. The caller holds `index.lock`.

        `left_out` are those that a sparse checkout keeps off the disk, before and after.
        """
        records, done = [], 0
        sparse = set(map(encode_path, left_out))
        for name, staged in sorted((encode_path(path), item) for path, item in files.items()):
            at = bisect_left(self._records, name, done, key=_name)
            records += self._records[done:at]
            done = at + (at < len(self._records) and _name(self._records[at]) == name)
            if staged:
                records.append(_format(name, *staged, is_left_out=name in sparse))
        records += self._records[done:]
        if sparse:
            self._version = 3  # The first that has the flag.
        # Extensions are left out: they are caches, which git rebuilds.
        data = b"".join([struct.pack(">4sII", b"DIRC", self._version, len(records)), *records])
        disk.replace(self._file, data + hashlib.sha1(data, usedforsecurity=False).digest())
        self._records, self._stamp, self._is_sound = records, _stamp(self._file), True

    def _record(self, path: str) -> bytes | None:
        name = encode_path(path)
        at = bisect_left(self._records, name, key=_name)
        found = at < len(self._records) and _name(self._records[at]) == name
        return self._records[at] if found else None

    def _read(self, *, may_convert: bool = True) -> list[bytes] | None:
        data = disk.read(self._file) or b""
        digest = hashlib.sha1(memoryview(data)[:-20], usedforsecurity=False).digest()
        if len(data) < 32 or data[:4] != b"DIRC" or data[-20:] not in (digest, bytes(20)):
            return None
        version, count = struct.unpack_from(">II", data, 4)
        records: list[bytes] = _RECORD.findall(data, 12)[:count] if version < 4 else []
        extensions = _extensions(data, 12 + sum(map(len, records)))
        if version < 4 and all(name[:1].isupper() for name in extensions):
            self._version = version
            return records
        if not may_convert:
            raise GitmemError(
                Code.UNSUPPORTED_FORMAT,
                ".git/index is split, sparse or of version 4, and git could not convert it",
                "run `git update-index --no-split-index --index-version 2`",
            )
        self._convert()
        return self._read(may_convert=False)

    def _convert(self) -> None:
        """Only git writes the other layouts, so git is there to turn one into the plain one."""
        import subprocess

        plain = ["-c", "core.splitIndex=false", "-c", "index.sparse=false"]
        rewrite = ["--no-split-index", "--index-version", "2", "--force-write-index"]
        with contextlib.suppress(OSError):
            command = ["git", *plain, "update-index", *rewrite]
            subprocess.run(command, cwd=self._root, capture_output=True, check=False)


def _stamp(file: Path) -> tuple[int, ...] | None:
    try:
        stat = os.stat(file)
    except FileNotFoundError:
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def _extensions(data: bytes, offset: int) -> Iterator[bytes]:
    while offset + 8 <= len(data) - 20:
        name, size = struct.unpack_from(">4sI", data, offset)
        yield name
        offset += 8 + size


def _name(record: bytes) -> bytes:
    return record[64 if record[60] & _EXTENDED else 62 :].rstrip(b"\0")


def _entry(record: bytes) -> Entry:
    return Entry(record[40:60].hex(), int.from_bytes(record[24:28]))


def packed(stat: os.stat_result) -> bytes:
    """What git keeps of a file's status. It takes a tenth of the memory, which `init` needs."""
    numbers = (
        *divmod(stat.st_ctime_ns, 10**9),
        *divmod(stat.st_mtime_ns, 10**9),
        *(stat.st_dev, stat.st_ino, stat.st_uid, stat.st_gid, stat.st_size),
    )
    return struct.pack(">9I", *(number & 0xFFFFFFFF for number in numbers))


def _format(name: bytes, entry: Entry, status: bytes | None, *, is_left_out: bool) -> bytes:
    status = status or _NO_STATUS
    fixed = status[:_MODE_AT] + entry.mode.to_bytes(4) + status[_MODE_AT:]
    flags = min(len(name), 0xFFF).to_bytes(2)
    if is_left_out:
        flags = bytes([flags[0] | _EXTENDED, flags[1], _SKIP_WORKTREE, 0])
    record = fixed + bytes.fromhex(entry.blob) + flags + name
    return record + bytes(8 - len(record) % 8)
