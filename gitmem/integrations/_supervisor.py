"""Keeps a daemon running for Windows' Task Scheduler: `pythonw -m ... LOG COMMAND...`.

The scheduler keeps no log, restarts no program that fails, and can only end one by force. So it
runs this, which holds a lock while it lives. The daemon stops in good order once that is free.
"""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from gitmem import disk, system
from gitmem.lock import Lock, locked

_VARIABLE = "SUPERVISOR_OF_GITMEM"
_RESTART_SECONDS = 5
_MOST_LOG_BYTES = 5_000_000


def supervise(log: Path, command: Sequence[str]) -> None:
    """Run the command until it succeeds."""
    log.parent.mkdir(parents=True, exist_ok=True)
    lock = log.with_suffix(f".{disk.unique_name()}.lock")
    with locked(lock, 0):
        while _run(log, command, lock):
            time.sleep(_RESTART_SECONDS)
    disk.remove(lock)


def has_ended() -> bool:
    """For the daemon: whether it had a supervisor that is now gone."""
    if not (named := os.environ.get(_VARIABLE)):
        return False
    lock = Lock(Path(named))
    if not lock.acquire(0):
        return False
    lock.release()
    disk.remove(named)
    return True


def _run(log: Path, command: Sequence[str], lock: Path) -> int:
    is_full = log.exists() and log.stat().st_size > _MOST_LOG_BYTES
    with open(log, "wb" if is_full else "ab") as output:
        # Its hidden console is inherited, so no window flashes up when it runs git.
        return subprocess.call(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=os.environ | {_VARIABLE: str(lock)},
            **system.apart(),
        )


if __name__ == "__main__":
    supervise(Path(sys.argv[1]), sys.argv[2:])
