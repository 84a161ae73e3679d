"""Syncing each repository soon after a change, and on an interval."""

from __future__ import annotations

import random
import time
from collections import defaultdict
from dataclasses import dataclass

from gitmem.config.core import SyncSettings
from gitmem.core.store import Store
from gitmem.daemon.loop import RETRY_SECONDS, Loop, log
from gitmem.daemon.yielding import wait_for_git
from gitmem.errors import GitmemError
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.model.paths import conflict_original, printable

_LONGEST_BACKOFF_SECONDS = 300.0
# Writes come in bursts, and one round serves them all.
_SHORTEST_GAP_SECONDS = 0.25


@dataclass
class _Turn:
    """Each repository has its own, so that one whose remote is away holds up no other."""

    due: float = float("-inf")
    failures: int = 0
    is_urgent: bool = False


class SyncLoop:
    def __init__(self, kb: KnowledgeBase, interval: float | None) -> None:
        self.loop = Loop("sync", self._step, last=self._finish)
        self._internal = Internal(kb)
        self._base = self._internal.base_for_daemon()
        self._interval = interval
        self._turns: defaultdict[str, _Turn] = defaultdict(_Turn)

    def hurry(self) -> None:
        for turn in list(self._turns.values()):
            turn.is_urgent = True
        self.loop.wake()

    def _step(self) -> float:
        interval = self._interval or self._base.settings().of(SyncSettings).interval
        next_due = time.monotonic() + interval
        for store in self._stores():
            turn = self._turns[store.prefix]
            if store.working_copy.pause():
                turn.due = time.monotonic() + RETRY_SECONDS
            elif turn.is_urgent or time.monotonic() >= turn.due or self._has_news(store):
                turn.is_urgent = False
                turn.failures = 0 if self._sync(store) else turn.failures + 1
                turn.due = time.monotonic() + delay(interval, turn.failures)
                self.loop.pause(min(_SHORTEST_GAP_SECONDS, interval))
            next_due = min(next_due, turn.due)
        return next_due - time.monotonic()

    def _finish(self) -> None:
        """What was written in a conversation's last moment should not wait for the next one."""
        for store in filter(self._has_news, self._stores()):
            self._sync(store)

    def _stores(self) -> list[Store]:
        stores = self._base.writable_stores()
        return [store for store in stores if store.syncer.upstream.url]

    def _has_news(self, store: Store) -> bool:
        """Never during a back-off, unless someone else's sync has gone well since."""
        upstream = store.syncer.upstream
        is_failing = self._turns[store.prefix].failures and upstream.report().error
        return not is_failing and store.head() != upstream.merged()

    def _sync(self, store: Store) -> bool:
        name = store.prefix or "shared"
        with self.loop.attempt(name):
            wait_for_git(self.loop, store)
            before = store.head()
            try:
                moved = self._internal.sync_store(store)
            except GitmemError as error:
                if not store.prefix:
                    raise
                # The message may name a private page, and logs are read by others.
                hint = "its owner can see more in `gitmem status`"
                raise GitmemError(error.code, error.code.meaning.rstrip("."), hint) from None
            if moved.pulled or moved.pushed:
                log.info("synced %s: pulled %d, pushed %d", name, moved.pulled, moved.pushed)
            for notice in moved.notices:
                log.warning("%s", notice)
            if moved.pulled:
                _log_conflicts(store, before)
        return not self.loop.is_troubled(name)


def _log_conflicts(store: Store, before: str | None) -> None:
    for copy in sorted(store.working_copy.paths_containing(".conflict-")):
        if (path := conflict_original(copy)) and not store.repository.entry(before, copy):
            page = f"a page of {store.prefix}" if store.prefix else printable(path)
            log.warning("conflict in %s: both versions are kept; see `gitmem conflicts`", page)


def delay(interval: float, failures: int) -> float:
    """After a failure it doubles from a second, with jitter, lest all machines return at once."""
    if not failures:
        return interval
    longest = max(interval, min(8 * interval, _LONGEST_BACKOFF_SECONDS))
    return min(2.0 ** min(failures - 1, 20), longest) * random.uniform(0.75, 1)
