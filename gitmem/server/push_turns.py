"""A turn for pushes on a busy server.

A push lands only if the branch has not moved since the pusher's fetch. Under steady writes it
always has, so the pusher would lose for ever. Once a push has been tried in vain, the next fetch
therefore holds the API's writes back, until a push lands or a few seconds have passed.
"""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

_LONGEST_SECONDS = 5.0
_RETRY_SECONDS = 30.0
_BUSY_WRITES, _BUSY_SECONDS = 3, 3.0
_NEVER = float("-inf")


class PushTurns:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._writers = 0
        self._written = deque([_NEVER], maxlen=_BUSY_WRITES)
        self._tried = self._start = self._end = _NEVER

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._changed:
            while (left := self._end - time.monotonic()) > 0:
                self._changed.wait(left)
            self._writers += 1
        try:
            yield
        finally:
            with self._changed:
                self._writers -= 1
                self._written.append(time.monotonic())
                self._changed.notify_all()

    def before_fetch(self) -> None:
        with self._changed:
            now = time.monotonic()
            is_owed = now - self._tried < _RETRY_SECONDS and now - self._written[0] < _BUSY_SECONDS
            # Writes get at least as long as the last turn took from them.
            if is_owed and now + self._start >= 2 * self._end:
                self._tried, self._start, self._end = _NEVER, now, now + _LONGEST_SECONDS
                self._changed.wait_for(lambda: not self._writers, _LONGEST_SECONDS)

    def before_push(self) -> None:
        """A pusher who finds that the branch has moved gives up without another word."""
        with self._changed:
            self._tried = time.monotonic()

    def landed(self) -> None:
        with self._changed:
            self._tried, self._end = _NEVER, min(self._end, time.monotonic())
            self._changed.notify_all()
