"""All of a daemon's work, from when it takes a base on until it gives it up.

Each job has a thread of its own, so that a hung remote or a slow model delays no other.
"""

from __future__ import annotations

import time

from gitmem.config.core import SyncSettings
from gitmem.config.memory import JobSettings
from gitmem.daemon.callers import Callers, Serve
from gitmem.daemon.edits import Edits
from gitmem.daemon.listener import Listener
from gitmem.daemon.loop import Loop, log
from gitmem.daemon.sync_loop import SyncLoop
from gitmem.features import mounts
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase

_JOB_SECONDS = 60.0
_RECORD_SECONDS = 10.0
_CACHE_SECONDS = 600.0
# Writes come in bursts, and one round serves them all.
_BURST_SECONDS = 0.5
_LAST_COMMIT_SECONDS = 60.0
_STOP_SECONDS = 3.0


class Workers:
    def __init__(self, kb: KnowledgeBase, interval: float | None, serve: Serve) -> None:
        self._kb = kb
        self._base = Internal(kb).base_for_daemon()
        self._is_warm = False
        self.sync_loop = SyncLoop(kb, interval)
        self._edits = Edits(self._base, self._on_commit).loop
        self._caches = Loop("caches", self._keep_up)
        self._jobs = Loop("jobs", self._run_jobs)
        self._mounts = Loop("mounts", self._refresh_mounts)
        self._records = Loop("records", self._store_due, last=Internal(kb).store_conversations)
        self._distilling = Loop("distilling", self._distil)
        self._callers = Callers(serve)
        self._followers = (self.sync_loop.loop, self._caches, self._jobs)
        self._others = (
            Listener(kb.root, self._callers.serve).loop,
            *self._followers,
            self._mounts,
            self._records,
            self._distilling,
        )

    def start(self) -> None:
        self._base.listeners.append(self._edits.wake)
        for loop in (self._edits, *self._others):
            loop.start()

    def stop(self) -> None:
        """Commit what was saved, and push it if the remote is quick."""
        self._callers.close(_LAST_COMMIT_SECONDS)
        self._base.listeners.remove(self._edits.wake)
        self._edits.stop()
        self._edits.join(_LAST_COMMIT_SECONDS)
        for loop in self._others:
            loop.stop()
        deadline = time.monotonic() + _STOP_SECONDS
        for loop in self._others:
            loop.join(deadline - time.monotonic())

    def _on_commit(self) -> None:
        for loop in self._followers:
            loop.wake()

    def _keep_up(self) -> float:
        for store in self._base.writable_stores():
            store.keep_up(in_background=True)
        if not self._is_warm:
            # So that the first prompt's hook does not pay for loading the code and the index.
            self._kb.acting_as("agent:default").search("memory", mode="keyword")
            self._is_warm = True
        Internal(self._kb).embed_pending(self._caches.stopping.is_set)
        self._caches.pause(_BURST_SECONDS)
        return _CACHE_SECONDS

    def _run_jobs(self) -> float:
        if not self._base.shared.working_copy.pause():
            self._run_due_jobs()
        self._jobs.pause(_BURST_SECONDS)
        return _JOB_SECONDS

    def _run_due_jobs(self) -> None:
        # A job that fails is reported, and waits long before its next try.
        for run in self._kb.jobs.run_due():
            if run.error:
                log.warning("the %s job failed in %s: %s", run.name, run.source, run.error)
            elif run.commit:
                log.info("the %s job committed %s in %s", run.name, run.commit[:8], run.source)

    def _store_due(self) -> float:
        with self._records.attempt("storing"):
            Internal(self._kb).store_conversations(only_if_due=True)
        return _RECORD_SECONDS

    def _distil(self) -> float:
        with self._distilling.attempt("expiry"):
            Internal(self._kb).expire_conversations()
        with self._distilling.attempt("model"):
            Internal(self._kb).distil_conversations(self._distilling.stopping.is_set)
        if self._distilling.is_troubled("model"):
            return max(_JOB_SECONDS, 60 * self._base.settings().of(JobSettings).retry_minutes)
        return _JOB_SECONDS

    def _refresh_mounts(self) -> float:
        with self._mounts.attempt("refresh"):
            if failures := mounts.refresh_all(self._base):
                raise failures[0]
        return self._base.settings().of(SyncSettings).mounts
