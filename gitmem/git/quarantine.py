"""A hub as its pre-receive hook sees it."""

from __future__ import annotations

import os
from pathlib import Path

from dulwich.object_store import DiskObjectStore

from gitmem.git.repository import Repository


class ReceivingRepository(Repository):
    """Also reads the pushed objects, which git keeps in a folder apart until the hook agrees."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        if incoming := os.environ.get("GIT_QUARANTINE_PATH"):
            self._repo.object_store.alternates.append(DiskObjectStore(incoming))
