"""The lock among gitmem's writers, and git's own locks."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gitmem import disk
from gitmem.errors import Code, GitmemError
from gitmem.lock import Lock
from gitmem.worktree.folder import link

_CLAIM = b"gitmem is writing. If it has died, the next gitmem command removes this lock.\n"


class WriterLock:
    """Held by one thread of one process at a time. The system frees it if its holder dies."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._processes = Lock(file)
        self._threads = threading.RLock()
        self._holder: int | None = None

    @property
    def is_held_by_this_thread(self) -> bool:
        return self._holder == threading.get_ident()

    @contextmanager
    def held(self, timeout: float) -> Iterator[bool]:
        """Yields whether this thread has just got the lock, rather than having had it."""
        if not self._threads.acquire(timeout=timeout):
            raise writer_is_busy(timeout)
        try:
            is_outermost = self._holder is None
            if is_outermost:
                self._shut_out_other_processes(timeout)
                self._holder = threading.get_ident()
            try:
                yield is_outermost
            finally:
                if is_outermost:
                    self._holder = None
                    self._processes.release()
        finally:
            self._threads.release()

    def _shut_out_other_processes(self, timeout: float) -> None:
        self._file.parent.mkdir(mode=0o700, exist_ok=True)
        if not self._processes.acquire(timeout):
            raise writer_is_busy(timeout)


class IndexLock:
    """`.git/index.lock`, which keeps a person's git out while the branch and the files move.

    Ours is made whole in one step and says whose it is. So a holder of the `WriterLock` who finds
    it knows that its maker has died, and never mistakes a live git's lock for it.
    """

    def __init__(self, git_dir: Path, claim: Path) -> None:
        self.file = git_dir / "index.lock"
        self._claim = claim

    def acquire(self) -> bool:
        if disk.read(self._claim) != _CLAIM:
            disk.replace(self._claim, _CLAIM)
        try:
            if not link(self._claim, self.file):
                disk.write_new(self.file, _CLAIM)
        except FileExistsError:
            return False
        return True

    def is_ours(self) -> bool:
        try:
            return self.file.stat().st_size == len(_CLAIM) and disk.read(self.file) == _CLAIM
        except FileNotFoundError:
            return False

    def release(self) -> None:
        if self.is_ours():
            disk.remove(self.file)


def release_ref_lock(lock: Path, target: str) -> None:
    """Remove the lock that a writer left when it died while moving a ref to `target`."""
    content = disk.read(lock)
    if content == b"":
        # So is a live git's, for an instant.
        time.sleep(0.2)
        content = disk.read(lock)
    if content is not None and content.strip() in (b"", target.encode()):
        disk.remove(lock)


def git_is_busy(lock: Path) -> GitmemError:
    return GitmemError(
        Code.BUSY,
        f"git's lock {lock} is held; nothing was written",
        "wait for the other git command; if none is running, delete that file and try again",
    )


def writer_is_busy(timeout: float) -> GitmemError:
    return GitmemError(
        Code.BUSY,
        f"another gitmem writer has held the base for {timeout:g} seconds; nothing was written",
        "try again, or raise write.lock_timeout",
    )
