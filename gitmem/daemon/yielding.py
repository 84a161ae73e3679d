"""Letting a person's git go first."""

from __future__ import annotations

import time

from gitmem.core.store import Store
from gitmem.daemon.loop import Loop

_QUIET_SECONDS = 1.0
_LONGEST_WAIT_SECONDS = 10.0


def wait_for_git(loop: Loop, store: Store) -> None:
    """Return once git has been idle for a moment, since its commands come in runs.

    Git does not wait for `index.lock`: a merge that meets a commit of ours fails half begun.
    """
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    while not loop.stopping.is_set() and time.monotonic() < deadline:
        idle = store.repository.refs.seconds_since_git()
        if idle >= _QUIET_SECONDS:
            return
        loop.pause(_QUIET_SECONDS - idle)
