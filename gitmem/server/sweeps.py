"""A sweep that runs in the background, for clients that start one and then ask how it went."""

from __future__ import annotations

import threading
from dataclasses import dataclass, replace

from gitmem.errors import GitmemError
from gitmem.features.inbox.commands import Swept
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.model.dates import iso


@dataclass(frozen=True)
class SweepStatus:
    inFlight: bool = False
    startedAt: str | None = None
    lastResult: Swept | None = None
    lastCompletedAt: str | None = None
    lastError: str | None = None


class Sweeps:
    def __init__(self) -> None:
        self.status = SweepStatus()
        self._lock = threading.Lock()

    def start(self, kb: KnowledgeBase, *, dry_run: bool) -> bool:
        """False if one is under way already."""
        with self._lock:
            if self.status.inFlight:
                return False
            self.status = replace(self.status, inFlight=True, startedAt=iso(Internal(kb).now()))
        name = "gitmem-sweep"
        threading.Thread(target=self._run, args=(kb, dry_run), name=name, daemon=True).start()
        return True

    def _run(self, kb: KnowledgeBase, dry_run: bool) -> None:
        result, failure = None, "gitmem met a fault of its own; see the server's log"
        try:
            result = kb.sweep(dry_run=dry_run)
        except GitmemError as error:
            failure = f"{error.message}; {error.hint}"
        finally:
            now = iso(Internal(kb).now())
            self.status = SweepStatus(False, None, result, now, None if result else failure)
