"""The locks by which one of Aitne's routines keeps its other clients from writing a file."""

from __future__ import annotations

import threading
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from gitmem.errors import Code, GitmemError
from gitmem.features.compatible import context_names
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.model.dates import iso
from gitmem.model.paths import fold, slug_of

LockName = Literal["morning-routine", "roadmap"]

_FILES: dict[str, LockName] = {
    context_names.TODAY: "morning-routine",
    context_names.ROADMAP: "roadmap",
}
_LIFETIME = timedelta(minutes=130)
"""As long as Aitne gives a routine, so that a client that dies frees its file in the end."""


class LockedError(GitmemError):
    def __init__(self, name: LockName, until: datetime, *, is_write: bool) -> None:
        message = f"another client holds the {name} lock; nothing was written"
        hint = f"send its id as X-Lock-Id, or try again; it lapses at {iso(until)}"
        super().__init__(Code.HELD, message, hint, retryable=True)
        self.name = name
        self.is_write = is_write


class NotHeldError(GitmemError):
    def __init__(self, name: LockName) -> None:
        message = f"the {name} lock is not held under that id"
        hint = "send the lockId that taking it gave; it may have lapsed"
        super().__init__(Code.INVALID_ARGUMENT, message, hint)


@dataclass
class _Lock:
    turn: threading.Lock = field(default_factory=threading.Lock)
    """Held through a write, so that none is still under way once the lock has been given out."""
    id: str = ""
    until: datetime | None = None


class Locks:
    """One server's locks. A conversation in private has its own, as it has its own files."""

    def __init__(self) -> None:
        self._locks: dict[tuple[str, LockName], _Lock] = defaultdict(_Lock)
        self._finding = threading.Lock()

    def acquire(self, kb: KnowledgeBase, name: LockName) -> str:
        with self._turn(kb, name) as lock:
            if lock.until:
                raise LockedError(name, lock.until, is_write=False)
            lock.id = str(uuid.uuid4())
            lock.until = Internal(kb).now() + _LIFETIME
            return lock.id

    def release(self, kb: KnowledgeBase, name: LockName, id: str | None) -> None:
        with self._turn(kb, name) as lock:
            if not lock.until or lock.id != id:
                raise NotHeldError(name)
            lock.until = None

    @contextmanager
    def writing(self, kb: KnowledgeBase, path: str, id: str | None) -> Iterator[None]:
        """Around a write to a file, which is refused while its lock is held under another id."""
        name = _FILES.get(slug_of(context_names.current_name(fold(path))))
        if name is None:
            yield
            return
        with self._turn(kb, name) as lock:
            if lock.until and lock.id != id:
                raise LockedError(name, lock.until, is_write=True)
            yield

    @contextmanager
    def _turn(self, kb: KnowledgeBase, name: LockName) -> Iterator[_Lock]:
        with self._finding:
            lock = self._locks[Internal(kb).caller.home, name]
        with lock.turn:
            if lock.until and lock.until <= Internal(kb).now():
                lock.until = None
            yield lock
