"""Finding the files that differ from what was last seen."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from gitmem import system
from gitmem.checks.admission import path_refusals, size_refusals
from gitmem.model import layout, steps
from gitmem.model.changes import EXECUTABLE, REGULAR, Entry, blob_id
from gitmem.model.paths import decode_path, encode_path, printable
from gitmem.model.problems import Problem
from gitmem.worktree.folder import UNKNOWN, Folder, lasting_signature, signature
from gitmem.worktree.listings import Lister, RememberingLister
from gitmem.worktree.seen import Mark, Seen

EVERYTHING = ("",)


class Rules(Protocol):
    """What git's ignore and attribute files say."""

    def ignored(self, path: str, is_dir: bool = False) -> bool: ...
    def normalises_eol(self, path: str, data: bytes) -> bool: ...
    def as_checked_out(self, path: str, data: bytes) -> bytes: ...
    def filter_of(self, path: str) -> str | None: ...


@dataclass(frozen=True)
class Edit:
    """A file that is not as it was last seen. `after` is `None` if it is gone."""

    path: str
    before: Entry | None
    after: Entry | None = None
    data: bytes | None = None
    signature: int = UNKNOWN
    obstacle: Problem | None = None
    """Why it could not be read as a file, in which case `after` says nothing."""


class Scanner:
    """One look at the folder. Make a new one for the next, as the rules may have changed."""

    def __init__(
        self,
        folder: Folder,
        seen: Seen,
        rules: Rules,
        *,
        has_modes: bool,
        takes: Callable[[str], bool] | None,
        is_in_lfs: Callable[[str, Entry, int], bool],
    ) -> None:
        """`takes` picks the files whose edits count, if not all do. `is_in_lfs` tells whether a
        file of that size is the one that an entry points to.
        """
        self._takes = takes
        self._is_in_lfs = is_in_lfs
        self._folder = folder
        folder.forget_spellings()
        self._seen = seen
        self.rules = rules
        self._has_modes = has_modes
        self.unchanged: dict[str, Mark] = {}
        """Files that were touched and are still the same, with their new signatures."""

    def suspects(self, scope: Iterable[str]) -> list[str]:
        """The paths at or below those in `scope` that may have changed, judged by status alone."""
        found: set[bytes] = set()
        for path in steps.step("Looking at files", list(scope)):
            if not layout.is_nested_source(path):
                found.update(self._suspects_under(path, Lister(self._folder.root)))
        return self._taken(found)

    def glance(self) -> list[str]:
        """The suspects in the whole folder, trusting that an untouched folder has no new names."""
        lister = RememberingLister(self._folder.root, self._seen)
        found = self._taken(set(self._suspects_under("", lister)))
        lister.keep()
        return found

    def takes(self, path: str) -> bool:
        """Whether an edit to this file is gitmem's to commit."""
        return self._takes is None or self._takes(path)

    def edit(self, path: str) -> Edit | None:
        """How the file differs from what was seen, if it does."""
        known = self._seen.get(path)
        found = self.look(path, known)
        if found.obstacle or found.after != found.before:
            return found
        if known and found.signature not in (UNKNOWN, known.signature):
            self.unchanged[path] = Mark(known.entry, found.signature)
        return None

    def look(self, path: str, known: Mark | None) -> Edit:
        """The file as it is now, changed or not. It is read only if its status has changed."""
        before = known.entry if known else None
        if why := self._folder.why_no_name(path):
            nameless = Problem(printable(path), 1, "invalid_path", f"{why}; rename it")
            return Edit(path, before, obstacle=nameless)
        try:
            status = self._folder.status(path)
            if status is None or (known and stat.S_ISDIR(status.st_mode)):
                return Edit(path, before)
            if known and known.signature == signature(status):
                return Edit(path, before, before, signature=known.signature)
            if before and (lasting := self._signature_in_lfs(path, before, status)) is not None:
                return Edit(path, before, before, signature=lasting)
            if problem := self._refusal(path, status):
                return Edit(path, before, obstacle=problem)
            return Edit(path, before) if stat.S_ISDIR(status.st_mode) else self._read(path, before)
        except OSError as error:
            why = f"it cannot be read ({error.strerror}); check its permissions"
            if system.is_in_use(error):
                why += ", or close the program that has it open"
            return Edit(path, before, obstacle=Problem(printable(path), 1, "unreadable", why))

    def _taken(self, names: set[bytes]) -> list[str]:
        return sorted(filter(self.takes, map(decode_path, names)))

    def _signature_in_lfs(self, path: str, before: Entry, status: os.stat_result) -> int | None:
        """`None` unless the file is under Git LFS, and is the one that its pointer names."""
        if not stat.S_ISREG(status.st_mode) or self.rules.filter_of(path) != "lfs":
            return None
        lasting = lasting_signature(status, time.time_ns())
        return lasting if self._is_in_lfs(path, before, status.st_size) else None

    def _read(self, path: str, before: Entry | None) -> Edit:
        if not (read := self._folder.read(path)):
            return Edit(path, before)
        data, status, lasting = read
        blob = blob_id(data)
        is_new = before is None or before.blob != blob
        if is_new and b"\r\n" in data and self.rules.normalises_eol(path, data):
            data = data.replace(b"\r\n", b"\n")
            blob = blob_id(data)
        mode = EXECUTABLE if status.st_mode & 0o100 else REGULAR
        if not self._has_modes:
            mode = before.mode if before else REGULAR
        return Edit(path, before, Entry(blob, mode), data, lasting)

    def _refusal(self, path: str, status: os.stat_result) -> Problem | None:
        if stat.S_ISDIR(status.st_mode):
            os.scandir(self._folder.locate(path)).close()
            if not os.path.lexists(self._folder.locate(path) + b"/.git"):
                return None
            what = "another git repository; mount it with `gitmem source mount`"
        elif not stat.S_ISREG(status.st_mode):
            what = "a symbolic link or special file; replace it with a copy"
        else:
            return next(iter(path_refusals(path) or size_refusals(path, status.st_size)), None)
        message = f"it is {what}, or list it in .gitignore"
        return Problem(printable(path), 1, "unsupported_file", message)

    def _suspects_under(self, path: str, lister: Lister) -> Iterator[bytes]:
        known, name = self._seen.signatures(path), encode_path(path)
        try:
            status = self._folder.status(path) if path else os.stat(self._folder.root)
        except OSError:
            status = None
        if status and stat.S_ISDIR(status.st_mode):
            if not path or not self.rules.ignored(path, True):
                yield from self._walk(name, known, lister)
        elif status and name in known:
            if known.pop(name) != signature(status):
                yield name
        elif status and not self.rules.ignored(path) and not self._in_nested_repository(path):
            yield name
        # What the walk did not meet is gone, or is tracked inside an ignored folder.
        yield from known

    def _in_nested_repository(self, path: str) -> bool:
        return "/" in path and "repository" in (self._folder.obstacle(path) or "")

    def _walk(self, top: bytes, known: dict[bytes, int], lister: Lister) -> Iterator[bytes]:
        """Takes each file that it meets out of `known`. Folders end in a slash here."""
        tracked = {name[: name.rfind(b"/") + 1] for name in known}
        todo, root = [top and top + b"/"], self._folder.root
        listed = 0
        while todo:
            steps.report("Listing folders", listed, listed + len(todo))
            listed += 1
            folder = todo.pop()
            try:
                names = lister.list_folder(folder)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                yield folder[:-1]
                continue
            if folder and folder not in tracked and (b".git/" in names or b".git" in names):
                yield folder[:-1]
                continue
            for name in names:
                path = folder + name
                if path in known:
                    if known.pop(path) != _signature_of(root + path):
                        yield path
                elif name.endswith(b"/"):
                    if path in tracked or self._is_wanted(path[:-1], is_dir=True):
                        todo.append(path)
                elif self._is_wanted(path, is_dir=False):
                    yield path

    def _is_wanted(self, name: bytes, *, is_dir: bool) -> bool:
        path = decode_path(name)
        if path.rpartition("/")[2] == ".git" or layout.is_nested_source(path):
            return False
        return not self.rules.ignored(path, is_dir)


def _signature_of(file: bytes) -> int | None:
    try:
        return signature(os.lstat(file))
    except OSError:
        return None
