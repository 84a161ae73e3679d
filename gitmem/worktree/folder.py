"""The files of a base on disk. Names go to the system as UTF-8, whatever the locale."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
import time
from functools import cached_property
from pathlib import Path

from gitmem import system
from gitmem import disk
from gitmem.model.changes import EXECUTABLE
from gitmem.model.paths import ancestors, decode_path, encode_path, folder_of, name_of, nfc

UNKNOWN = 0
"""The signature of a file that has to be read to be known."""

_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000
_SAVE_SECONDS = 0.05


def signature(status: os.stat_result) -> int:
    """Changes whenever the file does."""
    return hash((status.st_mtime_ns, system.changed_ns(status), status.st_size, status.st_ino))


def lasting_signature(status: os.stat_result, read_at_ns: int) -> int:
    """`UNKNOWN` if the file was so new when read that another write could leave the same times."""
    tick = _TICK_NS if status.st_mtime_ns % 10**9 else _COARSE_TICK_NS
    return UNKNOWN if abs(read_at_ns - status.st_mtime_ns) < tick else signature(status)


class Folder:
    def __init__(self, root: Path, scratch: Path) -> None:
        self.root = os.fsencode(root) + b"/"
        self._usual_scratch = scratch
        self._unflushed: set[bytes] = set()

    def locate(self, path: str) -> bytes:
        return self.root + encode_path(path)

    def status(self, path: str) -> os.stat_result | None:
        """What stands at `path`, following no link. Raises if that cannot be told."""
        found = None
        for step in (*ancestors(path), path):
            if found and not stat.S_ISDIR(found.st_mode):
                return None
            try:
                found = os.lstat(self.locate(step))
            except (FileNotFoundError, NotADirectoryError):
                return None
        return found if not self._folds_names or self._is_spelt_so(path) else None

    def read(self, path: str) -> tuple[bytes, os.stat_result, int] | None:
        """A regular file's bytes, status and lasting signature; `None` if it has gone."""
        for last_try in (False, False, True):
            try:
                descriptor = system.open_file(self.locate(path), os.O_RDONLY | system.PLAIN_FILE)
                with open(descriptor, "rb", buffering=0) as file:
                    now, before = time.time_ns(), os.fstat(file.fileno())
                    data = file.read()
                    steady = signature(os.fstat(file.fileno())) == signature(before)
            except (FileNotFoundError, NotADirectoryError):
                return None
            # An editor that saves in place empties the file first.
            mid_save = not data and abs(now - before.st_mtime_ns) < _SAVE_SECONDS * 1e9
            if last_try or (steady and not mid_save):
                break
            time.sleep(_SAVE_SECONDS / 2)
        return data, before, lasting_signature(before, now) if steady else UNKNOWN

    def obstacle(self, path: str) -> str | None:
        """Why a file cannot be put at `path` without harming something else."""
        for step in (*ancestors(path), path):
            try:
                mode = os.lstat(self.locate(step)).st_mode
            except FileNotFoundError:
                return None
            if stat.S_ISLNK(mode):
                return f"{step} is a symbolic link"
            if step != path and not stat.S_ISDIR(mode):
                return f"{step} is a file, not a folder"
            if step != path and os.path.lexists(self.locate(step) + b"/.git"):
                return f"{step} is another git repository"
            if self._folds_names and not self._is_spelt_so(step):
                return f"{step} is on this disk in another letter case"
        is_empty = stat.S_ISDIR(mode) and not any(w[2] for w in os.walk(self.locate(path)))
        return None if stat.S_ISREG(mode) or is_empty else f"{path} is a folder or special file"

    def prepare(self, data: bytes, mode: int, *, flush: bool) -> bytes:
        """Write a file aside, for `create` or `replace` to move into place."""
        temporary = self._scratch_name()
        disk.write_new(temporary, data, mode=0o777 if mode == EXECUTABLE else 0o666, flush=flush)
        # Dated a tick back, so that any later write shows in its signature.
        earlier = time.time_ns() - 2 * _TICK_NS
        os.utime(temporary, ns=(earlier, earlier))
        return temporary

    def create(self, path: str, prepared: bytes) -> None:
        """Put a file where there is none. Raises `FileExistsError` if one has just appeared."""
        target = self.locate(path)
        for step in ancestors(path):
            with contextlib.suppress(FileExistsError):
                os.mkdir(self.locate(step))
                self._unflushed.add(self.locate(folder_of(step)))
        if os.path.isdir(target):
            for empty, _, _ in os.walk(target, topdown=False):
                os.rmdir(empty)
        if link(prepared, target):
            os.unlink(prepared)
        else:
            os.rename(prepared, target)
        self._unflushed.add(self.locate(folder_of(path)))

    def replace(self, path: str, prepared: bytes | None, was: os.stat_result) -> str | None:
        """Replace a file, or delete it if `prepared` is `None`, unless it no longer is as it `was`.

        Returns the name under which the old file is kept, since a program that has it open may
        yet write to it. Raises `FileExistsError` if it has changed.
        """
        target, kept = self.locate(path), self._scratch_name()
        if prepared:
            runs = os.stat(prepared).st_mode & 0o100
            rights = was.st_mode & 0o666
            os.chmod(prepared, rights | (rights & 0o444) >> 2 if runs else rights)
        is_kept = link(target, kept)
        now = os.lstat(target)
        if (now.st_ino, now.st_mtime_ns, now.st_size) != (was.st_ino, was.st_mtime_ns, was.st_size):
            raise FileExistsError(errno.EEXIST, "the file has just been edited", path)
        if prepared:
            os.replace(prepared, target)
        else:
            os.unlink(target)
        self._unflushed.add(self.locate(folder_of(path)))
        if not prepared:
            self._prune(path)
        return os.fsdecode(os.path.basename(kept)) if is_kept else None

    def flush(self, *, everything: bool) -> None:
        """Make the new names last."""
        folders, self._unflushed = self._unflushed, set()
        if everything:
            os.sync()
            return
        for folder in folders:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                disk.flush_path(folder)

    def kept(self, name: str) -> Path:
        return self._scratch / name

    def scratch_files(self) -> dict[str, os.stat_result]:
        try:
            return {entry.name: entry.stat() for entry in os.scandir(self._scratch)}
        except FileNotFoundError:
            return {}

    def _scratch_name(self) -> bytes:
        if not self._scratch.is_dir():
            self._scratch.mkdir(parents=True, exist_ok=True)
        return os.fsencode(self._scratch / disk.unique_name())

    def _prune(self, path: str) -> None:
        with contextlib.suppress(OSError):
            for step in reversed(ancestors(path)):
                os.rmdir(self.locate(step))
                self._unflushed.add(self.locate(folder_of(step)))

    @cached_property
    def _scratch(self) -> Path:
        """Files are renamed from here into place, so it must be on the same disk as they are."""
        above = next(place for place in self._usual_scratch.parents if place.exists())
        is_near = above.stat().st_dev == os.stat(self.root).st_dev
        return self._usual_scratch if is_near else Path(os.fsdecode(self.root), ".gitmem-scratch")

    @cached_property
    def _folds_names(self) -> bool:
        return os.path.lexists(self.root + b".GIT")

    def _is_spelt_so(self, path: str) -> bool:
        return all(
            nfc(name_of(step))
            in {nfc(decode_path(name)) for name in os.listdir(self.locate(folder_of(step)))}
            for step in (*ancestors(path), path)
            if step
        )


def link(source: disk.AnyPath, target: disk.AnyPath) -> bool:
    """False where the file system has no hard links."""
    try:
        os.link(source, target)
    except (FileExistsError, FileNotFoundError):
        raise
    except OSError:
        return False
    return True
