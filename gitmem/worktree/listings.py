"""What is in a folder. Listing one costs three times as much as asking for its status."""

from __future__ import annotations

import contextlib
import os
import time

from gitmem.worktree.folder import UNKNOWN, lasting_signature, signature
from gitmem.worktree.seen import Listing, Seen


class Lister:
    def __init__(self, root: bytes) -> None:
        self._root = root

    def list_folder(self, folder: bytes) -> list[bytes]:
        """The names in it, with a slash after those of folders. A link is no folder."""
        with os.scandir(self._root + folder) as entries:
            return [entry.name + b"/" * entry.is_dir(follow_symlinks=False) for entry in entries]


class RememberingLister(Lister):
    """For one whole scan: lists only the folders whose status has changed since the last.

    A few file systems do not touch a folder when a name comes or goes, so no writer relies on it.
    """

    def __init__(self, root: bytes, seen: Seen) -> None:
        super().__init__(root)
        self._seen = seen
        self._unmet = seen.listings()
        self._new: dict[bytes, Listing] = {}

    def list_folder(self, folder: bytes) -> list[bytes]:
        status = os.stat(self._root + folder)
        known, names = self._unmet.pop(folder, (UNKNOWN, b""))
        if known == signature(status):
            return names.split(b"\0") if names else []
        lasting, found = lasting_signature(status, time.time_ns()), super().list_folder(folder)
        self._new[folder] = lasting, b"\0".join(found)
        return found

    def keep(self) -> None:
        if self._new or self._unmet:
            with contextlib.suppress(OSError):
                self._seen.relist(self._new, self._unmet)
