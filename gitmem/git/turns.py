"""A lock between processes that dies with its holder, so that no crash can leave it behind."""

from __future__ import annotations

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def turn(path: Path, seconds: float) -> Iterator[bool]:
    """Gives whether the lock came within `seconds`."""
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    except PermissionError:
        # Another user made the file. Only NFS needs it open for writing.
        descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o666)
    try:
        deadline = time.monotonic() + seconds
        while not (held := _take(descriptor)) and time.monotonic() < deadline:
            time.sleep(0.005)
        yield held
    finally:
        os.close(descriptor)


def _take(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
