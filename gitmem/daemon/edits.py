"""Committing hand edits once they have come to rest. Events only say when to look."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from gitmem.config.core import WatchSettings
from gitmem.core.base import Base
from gitmem.core.store import Store
from gitmem.daemon.loop import RETRY_SECONDS, Loop, log
from gitmem.daemon.yielding import wait_for_git
from gitmem.model import layout
from gitmem.model.paths import printable
from gitmem.model.problems import Problem
from gitmem.replica.notices import open_notices

if TYPE_CHECKING:
    from gitmem.worktree.watcher import Watcher

Look = dict[str, tuple[int, int]]
"""The size and time of each file that may have changed; zeros if it is gone."""

_POLL_SECONDS = 2.0
_REST_PER_SCAN = 30
_SHORTEST_PAUSE_SECONDS = 0.01
_LONGEST_UNREST_SECONDS = 2.0
_LOSS_QUIET_SECONDS = 1.0
_GROWING_LOSS_QUIET_SECONDS = 3.0


class Edits:
    """`moved` is told of each new commit, whoever made it."""

    def __init__(self, base: Base, moved: Callable[[], None]) -> None:
        self.loop = Loop("edits", self._step, last=self._finish)
        self._base = base
        self._moved = moved
        self._watcher: Watcher | None = None
        self._heads: dict[str, str | None] = {}
        self._held: dict[str, list[Problem]] = {}
        self._settled: Look = {}
        self._next_rescan = float("-inf")
        self._scan_seconds = 0.0

    def _step(self) -> float:
        settings = self._base.settings().of(WatchSettings)
        is_rescan = time.monotonic() >= self._next_rescan
        if is_rescan:
            self._watch(settings)
            self._doubt()
            self._next_rescan = time.monotonic() + settings.rescan
        if self._watcher and self._watcher.is_partial:
            log.warning("the system has no watches left, so this folder is scanned on a timer")
            self._watcher = None
        has_moved = self._notice_commits()
        look = self._settle(settings.debounce)
        if look is not None and (look or self._settled or has_moved or is_rescan or self._waits()):
            self._commit(look)
        # A busy folder that git ignores sends events without end.
        self.loop.pause(_SHORTEST_PAUSE_SECONDS + self._scan_seconds)
        if not self._watcher:
            return max(_POLL_SECONDS, _REST_PER_SCAN * self._scan_seconds)
        return RETRY_SECONDS if self._waits() else self._next_rescan - time.monotonic()

    def _finish(self) -> None:
        if self._watcher:
            self._watcher.listener = lambda path: None
        if self._look():
            self._commit(self._settled)

    def _watch(self, settings: WatchSettings) -> None:
        is_first = self._next_rescan == float("-inf")
        self._watcher = None if settings.poll else self._base.shared.replica.edit_finder.watch()
        if self._watcher:
            self._watcher.listener = self._on_event
        elif is_first and not settings.poll:
            log.warning("the system cannot watch this folder, so it is scanned on a timer")

    def _on_event(self, path: str) -> None:
        if not path.startswith(layout.MOUNT_PREFIX):
            self.loop.wake()

    def _settle(self, debounce: float) -> Look | None:
        """Wait for two looks to agree, as a save takes several steps. `None` if stopped first.

        Files that are gone or empty get longer: an editor is about to put one back, and a mass
        deletion has to be seen whole to be held.
        """
        started = losses_end = time.monotonic()
        known = _lost(self._settled)
        before: Look = {}
        look, lost = self._look(), set(known)
        while look:
            now = time.monotonic()
            if _lost(look) - lost:
                is_growing = lost != known
                quiet = _GROWING_LOSS_QUIET_SECONDS if is_growing else _LOSS_QUIET_SECONDS
                lost, losses_end = lost | _lost(look), now + quiet
            is_at_rest = look == before or now - started > max(_LONGEST_UNREST_SECONDS, debounce)
            if is_at_rest and (now >= losses_end or _lost(look) <= known):
                break
            self.loop.pause(max(debounce, _SHORTEST_PAUSE_SECONDS))
            if self.loop.stopping.is_set():
                return None
            before, look = look, self._look()
        return look

    def _look(self) -> Look:
        started = time.thread_time()
        if not self._watcher:
            self._doubt()
        look: Look = {}
        for store in self._base.writable_stores():
            look |= _look_at(store)
        self._scan_seconds = time.thread_time() - started
        return look

    def _doubt(self) -> None:
        for store in self._base.writable_stores():
            store.replica.edit_finder.doubt()

    def _waits(self) -> bool:
        """Whether an edit is held up by something whose end may send no event."""
        is_staged = any(held.code == "staged" for some in self._held.values() for held in some)
        stores = self._base.writable_stores()
        return is_staged or any(self.loop.is_troubled(store.prefix or "shared") for store in stores)

    def _commit(self, look: Look) -> None:
        for store in self._base.writable_stores():
            with self.loop.attempt(store.prefix or "shared"):
                if look:
                    wait_for_git(self.loop, store)
                outcome = store.replica.commit_settled_edits(partial(_is_as_in, look, store))
                if outcome is None:
                    self.loop.wake()
                    continue
                if outcome.changes:
                    self._base.changed(store)
                    self._log_commit(store, [change.path for change in outcome.changes])
                self._log_holds(store, outcome.held)
        self._settled = look
        self._notice_commits()

    def _notice_commits(self) -> bool:
        heads = {store.prefix: store.head() for store in self._base.writable_stores()}
        has_moved, self._heads = heads != self._heads, heads
        if has_moved:
            self._moved()
        return has_moved

    def _log_commit(self, store: Store, paths: list[str]) -> None:
        """A private page's name is private too, and logs are read by others."""
        names = ", ".join(map(printable, paths[:3])) + " and more" * bool(paths[3:])
        log.info("committed %s", f"edits in {store.prefix}" if store.prefix else names)
        for notice in [] if store.prefix else open_notices(store.working_copy, ""):
            if notice.path in paths:
                log.warning("%s", notice)

    def _log_holds(self, store: Store, held: list[Problem]) -> None:
        known = {(problem.path, problem.code) for problem in self._held.get(store.prefix, [])}
        new = [problem for problem in held if (problem.path, problem.code) not in known]
        for problem in {problem.message: problem for problem in new}.values():
            log.warning("held %s", f"a file in {store.prefix}" if store.prefix else problem)
        self._held[store.prefix] = held


def _is_as_in(look: Look, store: Store, path: str) -> bool:
    """Files may go after the last look, as while the lock is awaited."""
    return look.get(store.full(path)) == _size_and_time(store.working_copy.folder.locate(path))


def _look_at(store: Store) -> Look:
    paths, folder = store.replica.edit_finder.suspects(), store.working_copy.folder
    return {store.full(path): _size_and_time(folder.locate(path)) for path in paths}


def _size_and_time(file: bytes) -> tuple[int, int]:
    try:
        status = os.lstat(file)
    except OSError:
        return 0, 0
    return status.st_size, status.st_mtime_ns


def _lost(look: Look) -> set[str]:
    return {path for path, (size, _) in look.items() if not size}
