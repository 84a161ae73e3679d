"""The one lock between processes. The system frees it if its holder dies, so none is left behind.

It is filelock's native lock (`flock`, or `LockFileEx` on Windows), which every release of gitmem
takes on the same files. The file is opened here, as `FileLock` cannot lock one that another user
made, which is usual on a hub, and would make anew a folder that has been unmounted.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_POLL_SECONDS = 0.002


class Lock:
    """Shuts out every other `Lock` on the file, in this process too. Any thread may release it."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._descriptor: int | None = None

    def acquire(self, timeout: float) -> bool:
        """Whether the lock came within `timeout` seconds."""
        deadline = time.monotonic() + timeout
        while not self._try():
            if time.monotonic() >= deadline:
                return False
            time.sleep(_POLL_SECONDS)
        return True

    def release(self) -> None:
        """Does nothing unless it is held. The file stays, so that all who wait share one."""
        from filelock import unlock_descriptor

        descriptor = self._descriptor
        if descriptor is None:
            return
        self._descriptor = None
        try:
            # Closing is not enough if a forked child has a copy of the descriptor.
            unlock_descriptor(descriptor)
        finally:
            os.close(descriptor)

    def _try(self) -> bool:
        from filelock import lock_descriptor  # Slow to import, and readers never need it.

        descriptor = self._open()
        is_held = False
        try:
            is_held = lock_descriptor(descriptor, blocking=False)
        finally:
            if is_held:
                self._descriptor = descriptor
            else:
                os.close(descriptor)
        return is_held

    def _open(self) -> int:
        try:
            return os.open(self._file, os.O_RDWR | os.O_CREAT, 0o666)
        except PermissionError:
            # Another user made the file. Only NFS needs it open for writing.
            return os.open(self._file, os.O_RDONLY | os.O_CREAT, 0o666)


@contextmanager
def locked(file: Path, timeout: float) -> Iterator[bool]:
    """Hold the lock on `file` for the block. Yields whether it came within `timeout` seconds."""
    lock = Lock(file)
    try:
        yield lock.acquire(timeout)
    finally:
        lock.release()
