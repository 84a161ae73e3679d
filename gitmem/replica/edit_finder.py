"""Where hand edits are, for readers, who take no lock."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from gitmem.checks.admission import refusals
from gitmem.config.core import WatchSettings
from gitmem.errors import GitmemError
from gitmem.git.staging import Staging
from gitmem.model.paths import is_page
from gitmem.replica.snapshot import is_loss, why_hold
from gitmem.replica.working_copy import WorkingCopy
from gitmem.worktree.scan import EVERYTHING, Edit

if TYPE_CHECKING:
    from gitmem.worktree.watcher import Watcher

SMALL = 400
"""A scan of so few files takes about as long as asking a watcher."""
_SCANS_BEFORE_WATCHING = 2


class EditFinder:
    """Scans everything at first. In a process that keeps asking, a watcher narrows the scan."""

    def __init__(self, working_copy: WorkingCopy) -> None:
        self._working_copy = working_copy
        self._lock = threading.Lock()
        # Not the writer's, which only the holder of its lock may load.
        self._staging = Staging(working_copy.root, working_copy.repository.git_dir)
        self._scans = 0
        self._is_large = False
        self._watcher: Watcher | None = None

    @property
    def is_small(self) -> bool:
        """It has never yet been found large."""
        if not self._is_large:
            with contextlib.suppress(OSError):
                self._is_large = self._working_copy.seen.count(SMALL + 1) > SMALL
        return not self._is_large

    def watch(self) -> Watcher | None:
        """Start the watcher. `None` if the system cannot watch this folder."""
        from gitmem.worktree.watcher import Watcher

        with self._lock, contextlib.suppress(OSError):
            self._working_copy.cache.mkdir(exist_ok=True)
            if self._watcher and self._watcher.is_partial:
                # Watches may have come free since.
                self._watcher.close()
                self._watcher = None
            self._watcher = self._watcher or Watcher(
                self._working_copy.root, self._working_copy.repository.git_dir
            )
        return self._watcher

    def suspects(self, scope: Sequence[str] | None = None, *, to_read: bool = False) -> list[str]:
        """Every path that may hold a hand edit, or those at or below the paths in `scope`."""
        if scope is not None:
            return self._working_copy.scanner().suspects(scope) if scope else []
        if self.is_small:
            return self._working_copy.scanner().suspects(EVERYTHING)
        self._scans += 1
        watcher = self.watch() if self._scans == _SCANS_BEFORE_WATCHING + 1 else self._watcher
        if watcher is None:
            scanner = self._working_copy.scanner()
            may_glance = to_read and not self._working_copy.settings().of(WatchSettings).poll
            return scanner.glance() if may_glance else scanner.suspects(EVERYTHING)
        scope, mark = watcher.hints()
        found = self._working_copy.scanner().suspects(scope) if scope else []
        watcher.clear(mark, found)
        return found

    def doubt(self) -> None:
        """Make the next scan a whole one: `seen` has changed though no file has."""
        if self._watcher:
            self._watcher.doubt()

    def edits(self, paths: Iterable[str], *, with_held: bool) -> dict[str, bytes | None]:
        """The text of those pages that are saved and not committed; `None` for a deleted one."""
        working_copy, scanner = self._working_copy, self._working_copy.scanner()
        found = filter(None, map(scanner.edit, paths))
        edits = [edit for edit in found if is_page(edit.path) and not edit.obstacle]
        left_out = self._left_out([edit.path for edit in edits if edit.after is None])
        edits = [edit for edit in edits if edit.path not in left_out]
        if scanner.unchanged:
            with contextlib.suppress(OSError):
                working_copy.seen.refresh(scanner.unchanged)
        if why_hold(working_copy, _lost(edits)):
            edits = [edit for edit in edits if not is_loss(edit)]
        settings = working_copy.settings()
        return {
            edit.path: edit.data
            for edit in edits
            if with_held or edit.data is None or not refusals(edit.path, edit.data, settings)
        }

    def refused(self, path: str) -> bytes | None:
        """The file as it is saved, if it is held for what it contains."""
        scanner = self._working_copy.scanner()
        edit = scanner.edit(path) if path in scanner.suspects([path]) else None
        if edit and edit.data and refusals(path, edit.data, self._working_copy.settings()):
            return edit.data
        return None

    def close(self) -> None:
        with self._lock:
            if self._watcher:
                self._watcher.close()
            self._watcher, self._scans = None, 0

    def _left_out(self, missing: list[str]) -> set[str]:
        """Those that a sparse checkout keeps off the disk. They are not deleted."""
        if missing:
            with self._lock, contextlib.suppress(GitmemError):
                self._staging.load()
                return set(filter(self._staging.is_left_out, missing))
        return set()


def _lost(edits: list[Edit]) -> list[str]:
    kept = {edit.after for edit in edits if edit.before is None}
    return [edit.path for edit in edits if is_loss(edit) and edit.before not in kept]
