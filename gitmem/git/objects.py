"""The object store: reads that are safe between threads, and writes that survive a crash."""

from __future__ import annotations

import contextlib
import hashlib
import io
import threading
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from dulwich.errors import ChecksumMismatch, FileFormatException
from dulwich.object_store import PackBasedObjectStore
from dulwich.objects import ObjectID
from dulwich.pack import write_pack_header, write_pack_index, write_pack_object

from gitmem import disk, system
from gitmem.errors import Code, GitmemError
from gitmem.model import steps
from gitmem.model.limits import MIB

COMMIT, TREE, BLOB, TAG = 1, 2, 3, 4
_NAMES = {COMMIT: b"commit", TREE: b"tree", BLOB: b"blob", TAG: b"tag"}
_KINDS = {name: kind for kind, name in _NAMES.items()}
_PACK_FROM = 20
"""A pack takes three flushes in all, and a loose object two of its own."""
_FIRST_SPILL, _LARGEST_SPILL = 32 * MIB, 256 * MIB
"""A large change is written in packs of growing size, since each pack slows every read."""
_FAST = 1
_DAMAGE = (AssertionError, ChecksumMismatch, FileFormatException, ValueError, zlib.error)

Raw = tuple[int, bytes]
"""An object's kind and content."""


class Objects:
    """All objects of one repository, and those added since the last `flush`."""

    def __init__(self, store: PackBasedObjectStore, folder: Path, git_dir: Path) -> None:
        self._store = store
        self._git_dir = git_dir
        self._folder = folder
        self._pending: dict[str, Raw] = {}
        self._pending_size = 0
        self._spill_at = _FIRST_SPILL
        # dulwich shares one file position among the readers of a pack.
        self.reading = threading.Lock()
        self._writing = threading.RLock()
        self._closer = system.Closer()

    def get(self, name: str) -> Raw:
        found = self.find(name) or self._fetch(name)
        if found is None:
            raise GitmemError(
                Code.CORRUPT_REPOSITORY,
                f"git object {name} is missing or damaged",
                "run `gitmem doctor`; if the remote has the object, clone again",
            )
        return found

    def find(self, name: str) -> Raw | None:
        # Twice, because a repack may move the object between two looks.
        return self._look(name) or self._look(name)

    def add(self, kind: int, content: bytes) -> str:
        """Add an object. It can be read at once, and lasts once `flush` has returned."""
        digest = hashlib.sha1(_header(kind, content), usedforsecurity=False)
        digest.update(content)
        name = digest.hexdigest()
        with self._writing:
            self._pending[name] = (kind, content)
            self._pending_size += len(content)
            if self._pending_size > self._spill_at:
                next_spill = min(2 * self._spill_at, _LARGEST_SPILL)
                self.flush()
                self._spill_at = next_spill
        return name

    def flush(self) -> None:
        """Write what was added, and flush it and its folders.

        dulwich's own writers flush no folder, trust an object that a crash left empty, and leave
        a lock behind when killed.
        """
        with self._writing:
            if len(self._pending) >= _PACK_FROM:
                self._write_pack(self._pending)
            else:
                folders = {
                    folder for item in self._pending.items() for folder in self._write_loose(*item)
                }
                for folder in folders:
                    disk.flush_path(folder)
            self.discard()

    def discard(self) -> None:
        """Forget what was added since the last flush."""
        with self._writing:
            self._pending, self._pending_size = {}, 0
            self._spill_at = _FIRST_SPILL

    @contextlib.contextmanager
    def discarded_on_error(self) -> Iterator[None]:
        """If the block raises, forget what it added, and keep what was added before."""
        earlier = set(self._pending)
        try:
            yield
        except BaseException:
            with self._writing:
                for name in self._pending.keys() - earlier:
                    self._pending_size -= len(self._pending.pop(name)[1])
            raise

    def close_packs_soon(self) -> None:
        """For whoever holds `reading`."""
        self._closer.soon(self._close_packs)

    def _close_packs(self) -> None:
        """They open again when they are needed."""
        with self.reading:
            # The store's own method would also forget the objects of a push under way.
            PackBasedObjectStore.close(self._store)

    def _fetch(self, name: str) -> Raw | None:
        """In a partial clone an absent object is no damage: its remote has it."""
        from gitmem.git import partial_clone

        partial_clone.complete(self._git_dir, ["HEAD"], [name])
        return self.find(name)

    def _look(self, name: str) -> Raw | None:
        if found := self._pending.get(name) or self._read_loose(name):
            return found
        with self.reading, contextlib.suppress(KeyError, FileNotFoundError, *_DAMAGE):
            self.close_packs_soon()
            # The store's own method looks for a multi-pack index on disk at every call.
            return PackBasedObjectStore.get_raw(self._store, ObjectID(name.encode()))
        return None

    def _read_loose(self, name: str) -> Raw | None:
        data = disk.read(f"{self._folder}/{name[:2]}/{name[2:]}")
        if not data:
            return None
        try:
            header, _, content = zlib.decompress(data).partition(b"\0")
            return _KINDS[header.partition(b" ")[0]], content
        except (zlib.error, KeyError):
            return None

    def _write_loose(self, name: str, raw: Raw) -> list[Path]:
        """Returns the folders that gained a name. An object is written even if it seems present."""
        folder = self._folder / name[:2]
        data = zlib.compress(_header(*raw) + raw[1], _FAST)
        try:
            _install(folder / name[2:], data, "tmp_obj_")
        except FileNotFoundError:
            # The folder is new, or `git gc` has just pruned it.
            folder.mkdir(exist_ok=True)
            _install(folder / name[2:], data, "tmp_obj_")
            return [folder, self._folder]
        return [folder]

    def _write_pack(self, objects: Mapping[str, Raw]) -> None:
        pack, index, entries = io.BytesIO(), io.BytesIO(), []
        write_pack_header(pack.write, len(objects))
        for name, (kind, content) in steps.step("Storing", objects.items()):
            offset = pack.tell()
            checksum = write_pack_object(
                pack.write, kind, [content], self._store.object_format, compression_level=_FAST
            )
            entries.append((bytes.fromhex(name), offset, checksum))
        digest = hashlib.sha1(pack.getbuffer(), usedforsecurity=False).digest()
        pack.write(digest)
        write_pack_index(index, sorted(entries), digest, version=2)
        folder = self._folder / "pack"
        folder.mkdir(exist_ok=True)
        # The index comes last: readers take it as proof that the pack is whole.
        _install(folder / f"pack-{digest.hex()}.pack", pack.getvalue(), "tmp_pack_")
        _install(folder / f"pack-{digest.hex()}.idx", index.getvalue(), "tmp_idx_")
        disk.flush_path(folder)


def _header(kind: int, content: bytes) -> bytes:
    return b"%s %d\0" % (_NAMES[kind], len(content))


def _install(path: Path, data: bytes, prefix: str) -> None:
    """Git knows temporary files by these prefixes: `fsck` passes them and `gc` clears them."""
    temporary = path.with_name(prefix + disk.unique_name())
    disk.write_new(temporary, data, mode=system.READ_ONLY)
    try:
        system.rename(temporary, path)
    except OSError:
        disk.remove(temporary)
        raise
