"""Switching to a history from which something was erased, and destroying all of the old one."""

from __future__ import annotations

import contextlib
import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from gitmem import disk
from gitmem.errors import Code, GitmemError
from gitmem.git.ancestry import is_ancestor
from gitmem.lock import locked
from gitmem.model.paths import encode_path
from gitmem.replica.branch_updater import BranchUpdater
from gitmem.replica.locks import git_is_busy
from gitmem.replica.path_events import Behind
from gitmem.replica.working_copy import CACHE, WorkingCopy

_INDEX_LOCK = "MAIN_WRITELOCK"
"""As in `index.folder`, which is too slow to import for a name."""
_WAIT_SECONDS = 600


@dataclass(frozen=True)
class Switch:
    """All that changes with the branch. It outlasts a crash, so it holds nothing erased."""

    old: str
    new: str
    refs: dict[str, str] = field(default_factory=dict)
    """Where each other ref of this history belongs, also if it stays. Its log is dropped."""
    files: dict[str, str] = field(default_factory=dict)
    """The text of files to write, by their full paths within `.git`."""


class Purge:
    """The caller holds the writer's lock."""

    def __init__(self, working_copy: WorkingCopy, updater: BranchUpdater) -> None:
        self._working_copy = working_copy
        self._repository = working_copy.repository
        self._updater = updater
        self._file = working_copy.local / "purge.json"

    def is_due(self) -> bool:
        return os.path.exists(self._file)

    def announce(self, switch: Switch) -> None:
        """Before the branch moves. From that move on, whoever writes next calls `finish`."""
        self._repository.objects.flush()
        disk.replace(self._file, json.dumps(vars(switch)).encode())

    def finish(self) -> None:
        """Do the rest if the branch has moved, once its files have followed. Safe to repeat."""
        switch = Switch(**json.loads(self._file.read_bytes()))
        head = self._working_copy.head()
        is_stored = self._repository.has_commit(switch.new)
        if is_stored and is_ancestor(self._repository, switch.new, head):
            self._move_refs(switch)
            self._destroy(switch)
        disk.remove(self._file)

    def _move_refs(self, switch: Switch) -> None:
        refs = self._repository.refs
        for name, commit in switch.refs.items():
            if refs.read(name) != commit:
                self._updater.set_ref(name, commit)
            if refs.read(name) != commit:
                raise git_is_busy(refs.lock_path(name))

    def _destroy(self, switch: Switch) -> None:
        from gitmem.git import purging

        working_copy = self._working_copy
        repository = self._repository
        purging.drop_traces(repository, [f"refs/heads/{working_copy.branch}", *switch.refs])
        for name, text in switch.files.items():
            disk.replace(repository.common_dir / name, encode_path(text))
        with self._updater.git_kept_out():
            working_copy.staging.update({})  # Drops its extensions, which can name old files.
            for folder in (repository.git_dir, working_copy.local):
                for unfinished in folder.glob(".*.tmp"):
                    disk.remove(unfinished)
            purging.drop_unreachable(repository)
        for name in working_copy.folder.scratch_files():
            disk.remove(working_copy.folder.kept(name))
        working_copy.seen.scrub(keeping=Behind)
        working_copy.note_purge()
        drop_caches(working_copy)


def drop_caches(working_copy: WorkingCopy) -> None:
    """Delete all that is rebuilt unasked, whatever it is, but for what a writer is using."""
    _empty(working_copy.cache)
    if working_copy.is_nested:
        # The shared repository keeps the vectors and the conversations of every source.
        _empty(working_copy.root.parent / ".git" / CACHE)


def _empty(folder: Path) -> None:
    with contextlib.ExitStack() as stack:
        # Or a process that is storing the old index would finish afterwards.
        lock = folder / _INDEX_LOCK
        if lock.exists() and not stack.enter_context(locked(lock, _WAIT_SECONDS)):
            raise GitmemError(Code.BUSY, "the index is being stored", "try again")
        for path in folder.glob("*"):
            if path.name in (_INDEX_LOCK, "scratch") or path.name.startswith("seen.sqlite"):
                continue
            if path.is_dir() and not path.is_symlink():
                _empty(path)
            else:
                disk.remove(path)
