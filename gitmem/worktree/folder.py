"""The files of a base on disk. Names go to the system as UTF-8, whatever the locale."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
import time
from functools import cached_property
from pathlib import Path

from gitmem import disk, system
from gitmem.model.changes import EXECUTABLE
from gitmem.model.paths import (
    ancestors,
    decode_path,
    encode_path,
    fold,
    folder_of,
    join,
    name_of,
    nfc,
)

UNKNOWN = 0
"""The signature of a file that has to be read to be known."""

_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000
_SAVE_SECONDS = 0.05
_IN_USE_SECONDS = 0.5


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
        self._root_name = str(root)
        self._names: dict[str, set[str]] = {}
        """Where letter case is ignored: how some names in each folder are known to be spelt."""

    def locate(self, path: str) -> bytes:
        return self.root + encode_path(path)

    def status(self, path: str) -> os.stat_result | None:
        """What stands at `path`, following no link. Raises if that cannot be told."""
        if self.why_no_name(path):
            return None
        found = None
        for step in (*ancestors(path), path):
            if found and not stat.S_ISDIR(found.st_mode):
                return None
            try:
                found = os.lstat(self.locate(step))
            except (FileNotFoundError, NotADirectoryError):
                return None
        if self._folds_names and not all(map(self._is_spelt_so, (*ancestors(path), path))):
            return None
        return found

    @property
    def limits_names(self) -> bool:
        """Whether a tree can hold files that this disk cannot."""
        return system.HAS_WINDOWS_NAMES or self._folds_names

    def why_no_name(self, path: str) -> str | None:
        """Why no file can have this path here. Never ask the disk then: `CON.md` is a device."""
        return system.why_no_file(self._root_name, path)

    def why_no_room(self, path: str) -> str | None:
        """Why this disk cannot hold a file at `path`, at all or beside the ones that it has."""
        if twin := self.other_spelling(path):
            return f"{twin} is on this disk, which ignores letter case"
        return self.why_no_name(path)

    def other_spelling(self, path: str) -> str | None:
        """The file or folder that answers to `path`, or to a folder above it, by another name."""
        if not self._folds_names or self.why_no_name(path):
            return None
        for step in (*ancestors(path), path):
            if not os.path.lexists(self.locate(step)):
                return None
            if not self._is_spelt_so(step):
                names, wanted = self._list(folder_of(step)), fold(name_of(step))
                name = next((name for name in names if fold(name) == wanted), name_of(step))
                return join(folder_of(step), name)
        return None

    def forget_spellings(self) -> None:
        """Before each new look, as a person may have changed a name's letter case."""
        self._names = {}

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
        if why := self.why_no_room(path):
            return why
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
        is_empty = stat.S_ISDIR(mode) and not any(w[2] for w in os.walk(self.locate(path)))
        return None if stat.S_ISREG(mode) or is_empty else f"{path} is a folder or special file"

    def prepare(self, data: bytes, mode: int, *, flush: bool) -> bytes:
        """Write a file aside, for `create` or `replace` to move into place."""
        temporary = self._scratch_name()
        disk.write_new(temporary, data, mode=0o777 if mode == EXECUTABLE else 0o666, flush=flush)
        # Dated a tick back, so that any later write shows in its signature.
        earlier = time.time_ns() - 2 * _TICK_NS
        system.patiently(lambda: os.utime(temporary, ns=(earlier, earlier)))
        return temporary

    def create(self, path: str, prepared: bytes) -> None:
        """Put a file where there is none. Raises `FileExistsError` if one has just appeared."""
        target = self.locate(path)
        for step in ancestors(path):
            with contextlib.suppress(FileExistsError):
                os.mkdir(self.locate(step))
                self._note_name(step, is_there=True)
        if os.path.isdir(target):
            for empty, _, _ in os.walk(target, topdown=False):
                os.rmdir(empty)
        # On Windows a rename never replaces a file.
        if not system.WINDOWS and link(prepared, target):
            os.unlink(prepared)
        else:
            system.patiently(lambda: os.rename(prepared, target))
        self._note_name(path, is_there=True)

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

        def attempt() -> None:
            if content_stamp(os.lstat(target)) != content_stamp(was):
                raise FileExistsError(errno.EEXIST, "the file has just been edited", path)
            if prepared:
                system.rename(prepared, target, 0)
            else:
                system.unlink(target, 0)

        system.patiently(attempt, _IN_USE_SECONDS)
        self._note_name(path, is_there=bool(prepared))
        if not prepared:
            self._prune(path)
        return os.fsdecode(os.path.basename(kept)) if is_kept else None

    def flush(self, *, everything: bool) -> None:
        """Make the new names last."""
        folders, self._unflushed = self._unflushed, set()
        if everything:
            system.flush_everything()
            return
        for folder in folders:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                disk.flush_path(folder)

    def kept(self, name: str) -> Path:
        return self._scratch / name

    def scratch_files(self) -> dict[str, os.stat_result]:
        # On Windows a listing's own sizes and times are old for a file with two names.
        found = {}
        with contextlib.suppress(FileNotFoundError):
            for name in os.listdir(self._scratch):
                with contextlib.suppress(FileNotFoundError, PermissionError):
                    found[name] = os.stat(self._scratch / name)
        return found

    def _scratch_name(self) -> bytes:
        if not self._scratch.is_dir():
            self._scratch.mkdir(parents=True, exist_ok=True)
        return os.fsencode(self._scratch / disk.unique_name())

    def _prune(self, path: str) -> None:
        with contextlib.suppress(OSError):
            for step in reversed(ancestors(path)):
                os.rmdir(self.locate(step))
                self._note_name(step, is_there=False)

    def _note_name(self, path: str, *, is_there: bool) -> None:
        self._unflushed.add(self.locate(folder_of(path)))
        names = self._names.get(folder_of(path), set())
        if is_there:
            names.add(nfc(name_of(path)))
        else:
            names.discard(nfc(name_of(path)))

    @cached_property
    def _scratch(self) -> Path:
        """Files are renamed from here into place, so it must be on the same disk as they are."""
        above = next(place for place in self._usual_scratch.parents if place.exists())
        is_near = above.stat().st_dev == os.stat(self.root).st_dev
        return self._usual_scratch if is_near else Path(os.fsdecode(self.root), ".gitmem-scratch")

    @cached_property
    def _folds_names(self) -> bool:
        return os.path.lexists(self.locate(".GIT"))

    def _is_spelt_so(self, path: str) -> bool:
        """Of the last name in a path that exists. A folder is listed once for all its files."""
        known, folder, name = self._names, folder_of(path), nfc(name_of(path))
        if name and name not in known.get(folder, ()):
            known[folder] = set(map(nfc, self._list(folder)))
        return not name or name in known[folder]

    def _list(self, folder: str) -> list[str]:
        return list(map(decode_path, os.listdir(self.locate(folder))))


def content_stamp(status: os.stat_result) -> tuple[int, int, int]:
    """Stays the same when a file is renamed or gets a second name."""
    return status.st_ino, status.st_mtime_ns, status.st_size


def link(source: disk.AnyPath, target: disk.AnyPath) -> bool:
    """False where the file system has no hard links."""
    try:
        os.link(source, target)
    except (FileExistsError, FileNotFoundError):
        raise
    except OSError:
        return False
    return True
