"""Whether a daemon is running on a base."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

from gitmem import disk
from gitmem.errors import Code, GitmemError
from gitmem.lock import Lock, locked
from gitmem.model.dates import iso


@dataclass(frozen=True)
class DaemonInfo:
    pid: int
    command: str
    since: str


class DaemonLock:
    """The lock is the truth, as the system frees it when its holder dies. A file names that."""

    def __init__(self, folder: Path) -> None:
        self._lock = folder / "daemon.lock"
        self._info_file = folder / "daemon.json"

    def daemon(self) -> DaemonInfo | None:
        info = self._read_info()
        if info is None or info.pid == os.getpid():
            return info
        with suppress(OSError), locked(self._lock, 0) as is_free:
            if not is_free:
                return info
            disk.remove(self._info_file)
        return None

    @contextmanager
    def claimed(self, command: str, now: datetime) -> Iterator[None]:
        """Be this base's one daemon."""
        self._lock.parent.mkdir(mode=0o700, exist_ok=True)
        lock = Lock(self._lock)
        # Those who only ask hold the lock for an instant.
        if not lock.acquire(timeout=0.5):
            info = self._read_info()
            owner = f"`gitmem {info.command}` (pid {info.pid})" if info else "another daemon"
            hint = f"leave it, or stop it with `kill {info.pid}`" if info else "stop that one first"
            raise GitmemError(Code.ALREADY_RUNNING, f"{owner} has this base", hint)
        try:
            info = DaemonInfo(os.getpid(), command, iso(now))
            disk.replace(self._info_file, json.dumps(asdict(info)).encode(), flush=False)
            yield
        finally:
            disk.remove(self._info_file)
            lock.release()

    def _read_info(self) -> DaemonInfo | None:
        try:
            return DaemonInfo(**json.loads(disk.read(self._info_file) or b""))
        except (OSError, ValueError, TypeError):
            return None
