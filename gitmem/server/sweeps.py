"""A sweep that runs in the background, for clients that start one and then ask how it went."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from gitmem.errors import GitmemError
from gitmem.features.inbox.commands import Swept
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase


@dataclass(frozen=True)
class SweepState:
    started: datetime | None = None
    """Set while one is under way."""
    result: Swept | None = None
    error: str | None = None
    ended: datetime | None = None


class Sweeps:
    def __init__(self) -> None:
        self.state = SweepState()
        self._lock = threading.Lock()

    def start(self, kb: KnowledgeBase, *, dry_run: bool, pinned: Sequence[str]) -> datetime | None:
        """If one is under way already, none is started, and this gives the time when that began."""
        with self._lock:
            if started := self.state.started:
                return started
            self.state = replace(self.state, started=Internal(kb).now())
        arguments = (kb, dry_run, pinned)
        threading.Thread(target=self._run, args=arguments, name="gitmem-sweep", daemon=True).start()
        return None

    def _run(self, kb: KnowledgeBase, dry_run: bool, pinned: Sequence[str]) -> None:
        result, failure = None, "gitmem met a fault of its own; see the server's log"
        try:
            result = Internal(kb).records.sweep(dry_run=dry_run, pinned=pinned)
        except GitmemError as error:
            failure = f"{error.message}; {error.hint}"
        finally:
            self.state = SweepState(None, result, None if result else failure, Internal(kb).now())
