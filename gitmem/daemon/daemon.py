"""The daemon: commits hand edits, keeps the index current, syncs, and runs scheduled jobs.

Each of these has a thread of its own, so that a hung remote or a slow model delays no other.
"""

from __future__ import annotations

import contextlib
import os
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager

from gitmem.config.core import SyncSettings, WatchSettings
from gitmem.daemon.loop import Loop, log
from gitmem.errors import GitmemError
from gitmem.kb import mounts
from gitmem.kb.knowledge_base import KnowledgeBase
from gitmem.kb.recalling import embed_pending
from gitmem.kb.syncing import exchange
from gitmem.model import layout
from gitmem.model.paths import is_hidden, is_page, printable

_POLL_SECONDS = 2.0
_LONGEST_DEBOUNCE_SECONDS = 2.0
_DELETION_QUIET_SECONDS = 0.5
_LONGEST_BACKOFF_SECONDS = 300.0
_JOB_SECONDS = 60.0
_STOP_SECONDS = 3.0


class Daemon:
    """With `standby`, it takes no claim on the base, and works only while no other daemon does."""

    def __init__(
        self,
        kb: KnowledgeBase,
        command: str = "watch",
        *,
        interval: float | None = None,
        standby: bool = False,
    ) -> None:
        self._kb = kb
        self._session = kb._session
        self._session.require_operator("run the daemon")
        self._base = self._session.base
        self._command = command
        self._interval = interval
        self._standby = standby
        self._edits = Loop("edits", self._take_edits)
        self._sync = Loop("sync", self._exchange)
        self._upkeep = Loop("upkeep", self._keep_up)
        self._jobs = Loop("jobs", self._run_jobs)
        self._is_watching = False
        self._heads: dict[str, str | None] = {}
        self._held: set[str] = set()
        self._deleted: set[str] = set()
        self._failures = 0
        self._last_event = self._last_deletion = self._last_rescan = 0.0
        self._last_refresh = self._next_sync = float("-inf")

    @contextmanager
    def running(self) -> Iterator[None]:
        base, loops = self._base, (self._edits, self._sync, self._upkeep, self._jobs)
        claim = base.presence.claimed(self._command, base.clock())
        with contextlib.nullcontext() if self._standby else claim:
            self._watch()
            base.listeners.append(self._edits.wake)
            for loop in loops:
                loop.start()
            try:
                yield
            finally:
                base.listeners.remove(self._edits.wake)
                for loop in loops:
                    loop.stop()
                self._edits.join(60)
                deadline = time.monotonic() + _STOP_SECONDS
                for loop in loops:
                    loop.join(max(deadline - time.monotonic(), 0))
                with contextlib.suppress(GitmemError):
                    if not self._is_idle():
                        self._commit()

    def sync_soon(self) -> None:
        """Sync now, whatever the interval or the back-off: the remote is said to have news."""
        self._next_sync = 0
        self._sync.wake()

    def _watch(self) -> None:
        polls = self._session.settings.of(WatchSettings).poll
        watcher = None if polls else self._base.shared.replica.survey.watch()
        if watcher:
            watcher.listener = self._on_event
        elif not polls:
            log.warning("the system cannot watch this folder, so it is scanned on a timer")
        self._is_watching, self._last_rescan = watcher is not None, time.monotonic()

    def _on_event(self, path: str) -> None:
        if path.startswith(layout.MOUNT_PREFIX):
            return
        if not is_hidden(path):
            self._last_event = time.monotonic()
            if is_page(path) and self._is_gone(path):
                self._deleted.add(path)
                self._last_deletion = self._last_event
        self._edits.wake()

    def _is_idle(self) -> bool:
        return self._standby and self._base.presence.daemon() is not None

    def _take_edits(self) -> float:
        settings = self._session.settings.of(WatchSettings)
        self._wait_for_quiet(settings.debounce)
        if self._is_idle():
            return _POLL_SECONDS
        started = time.monotonic()
        if started - self._last_rescan >= settings.rescan:
            self._last_rescan = started
            for store in self._base.writable_stores():
                store.replica.survey.doubt()
        self._commit()
        self._edits.complain("")
        heads = {store.prefix: store.head() for store in self._base.writable_stores()}
        if heads != self._heads:
            self._heads = heads
            for loop in (self._upkeep, self._sync, self._jobs):
                loop.wake()
        if not self._is_watching:
            return max(_POLL_SECONDS, 20 * (time.monotonic() - started))
        return max(self._last_rescan + settings.rescan - time.monotonic(), 0)

    def _wait_for_quiet(self, debounce: float) -> None:
        """A save is several events. And a mass deletion must be seen whole to be held."""
        started = time.monotonic()
        while not self._edits.is_stopping():
            due = min(self._last_event + debounce, started + _LONGEST_DEBOUNCE_SECONDS)
            if any(map(self._is_gone, list(self._deleted))):
                due = max(due, self._last_deletion + _DELETION_QUIET_SECONDS)
            if due <= time.monotonic():
                break
            self._edits.pause(due - time.monotonic())
        self._deleted.clear()

    def _is_gone(self, path: str) -> bool:
        return not os.path.lexists(self._base.shared.site.folder.locate(path))

    def _commit(self) -> None:
        committed = self._kb.commit()
        if committed.paths:
            names = ", ".join(map(printable, committed.paths[:3]))
            log.info("committed %s%s", names, " and more" if committed.paths[3:] else "")
        held = {problem.message: problem for problem in committed.held}
        for message in held.keys() - self._held:
            log.warning("held %s", held[message])
        self._held = set(held)

    def _exchange(self) -> float:
        settings = self._session.settings.of(SyncSettings)
        interval, now = self._interval or settings.interval, time.monotonic()
        stores = [store for store in self._base.writable_stores() if store.syncer.upstream.url]
        has_news = any(store.head() != store.syncer.upstream.merged() for store in stores)
        if self._is_idle() or (now < self._next_sync and (self._failures or not has_news)):
            return max(self._next_sync - now, 0) or interval
        self._next_sync = planned = now + interval
        errors = []
        for store in stores:
            try:
                if any(moved := exchange(self._session, store)):
                    log.info("synced %s: pulled %d, pushed %d", store.prefix or "shared", *moved)
            except GitmemError as error:
                errors.append(error)
        self._failures = self._failures + 1 if errors else 0
        if now - self._last_refresh >= settings.mounts:
            self._last_refresh = now
            for failure in mounts.refresh_all(self._base):
                log.warning("%s", failure.message)
        self._sync.complain(f"{errors[0].message}; {errors[0].hint}" if errors else "")
        if self._next_sync == planned:
            self._next_sync = time.monotonic() + self._backoff(interval)
        return max(self._next_sync - time.monotonic(), 0)

    def _backoff(self, interval: float) -> float:
        """Doubling from a second, with jitter, so that machines do not all return at once."""
        if not self._failures:
            return interval
        longest = max(interval, min(8 * interval, _LONGEST_BACKOFF_SECONDS))
        return min(2.0 ** min(self._failures - 1, 20), longest) * random.uniform(0.75, 1)

    def _keep_up(self) -> float:
        if not self._is_idle():
            for store in self._base.writable_stores():
                store.keep_up()
                store.site.history.log(store.head(), None, 1)
            embed_pending(self._session, self._upkeep.is_stopping)
            # Writes come in bursts, and one round serves them all.
            self._upkeep.pause(0.5)
        return 10 * _JOB_SECONDS

    def _run_jobs(self) -> float:
        if not self._is_idle():
            self._kb.jobs.run_due()
            self._jobs.pause(0.5)
        return _JOB_SECONDS
