"""The daemon: commits hand edits, keeps the index current, syncs, runs jobs and serves commands."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from gitmem.daemon.callers import Serve
from gitmem.daemon.loop import Loop
from gitmem.daemon.workers import Workers
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.lock import Lock

_STANDBY_SECONDS = 1.0
_HANDOVER_SECONDS = 70.0


class Daemon:
    """With `standby`, it takes no claim on the base, and works only while no other daemon does.

    `serve` is given each connection from a hook or another command on this machine.
    """

    def __init__(
        self,
        kb: KnowledgeBase,
        command: str = "watch",
        *,
        interval: float | None = None,
        standby: bool = False,
        serve: Serve = lambda connection: None,
    ) -> None:
        self._kb = kb
        self._base = Internal(kb).base_for_daemon()
        self._command = command
        self._interval = interval
        self._standby = standby
        self._serve = serve
        self._workers: Workers | None = None
        # Of several standbys, the one that holds this does the work.
        self._turn = Lock(self._base.shared.working_copy.local / "standby.lock")

    @contextmanager
    def running(self) -> Iterator[None]:
        with self._standing_by() if self._standby else self._in_charge():
            yield

    def sync_soon(self) -> None:
        """Sync now, whatever the interval or the back-off: the remote is said to have news."""
        if workers := self._workers:
            workers.sync_loop.hurry()

    @contextmanager
    def _in_charge(self) -> Iterator[None]:
        with self._base.daemon_lock.claimed(self._command, self._base.clock()):
            self._start_work()
            try:
                yield
            finally:
                self._stop_work()

    @contextmanager
    def _standing_by(self) -> Iterator[None]:
        loop = Loop("standby", self._take_or_leave_turn, last=self._stop_work)
        loop.start()
        try:
            yield
        finally:
            loop.stop()
            loop.join(_HANDOVER_SECONDS)

    def _take_or_leave_turn(self) -> float:
        if self._base.daemon_lock.daemon():
            self._stop_work()
        elif not self._workers and self._turn.acquire(timeout=0):
            self._start_work()
        return _STANDBY_SECONDS

    def _start_work(self) -> None:
        self._workers = Workers(self._kb, self._interval, self._serve)
        self._workers.start()

    def _stop_work(self) -> None:
        workers, self._workers = self._workers, None
        if workers:
            workers.stop()
        self._turn.release()
