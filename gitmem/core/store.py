"""One repository of a base: the shared one, a private source or a mount."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from gitmem.clock import Clock
from gitmem.config.recall import SearchSettings
from gitmem.config.settings import Settings
from gitmem.errors import GitmemError
from gitmem.git.repository import Repository
from gitmem.model import layout
from gitmem.model.changes import Progress, no_progress
from gitmem.model.paths import is_under, join
from gitmem.replica.purge import drop_caches
from gitmem.replica.replica import Replica
from gitmem.replica.working_copy import WorkingCopy

if TYPE_CHECKING:
    from gitmem.index.attachments import AttachmentIndex
    from gitmem.index.index import Index
    from gitmem.sync.syncer import Syncer

_CHANGES_BETWEEN_CACHE_UPDATES = 32


class Store:
    def __init__(
        self, root: Path, prefix: str, settings: Callable[[], Settings], clock: Clock
    ) -> None:
        self.prefix = prefix
        self.repository = Repository(root)
        self.working_copy = WorkingCopy(self.repository, settings, clock)
        self.replica = Replica(self.working_copy)
        self._index_folder = self.working_copy.cache / "index"
        self._index: Index | None = None
        self._attachments: AttachmentIndex | None = None
        self._last_purge = self.working_copy.last_purge()
        self._changes = 0
        self._cache_updater: threading.Thread | None = None

    @property
    def is_mount(self) -> bool:
        return self.prefix.startswith(layout.MOUNT_PREFIX)

    @property
    def index(self) -> Index:
        self._forget_erased()
        language = self._language()
        if self._index is None or self._index.language != language:
            from gitmem.index.index import Index
            from gitmem.index.reader import Reader

            reader = Reader(self.repository.blob, language)
            self._index = Index(self._index_folder, self.repository, reader)
        return self._index

    @property
    def attachments(self) -> AttachmentIndex:
        self._forget_erased()
        language = self._language()
        if self._attachments is None or self._attachments.language != language:
            from gitmem.index.attachments import AttachmentIndex

            folder = self.working_copy.cache / "attachments"
            self._attachments = AttachmentIndex(folder, self.repository, language)
        return self._attachments

    @cached_property
    def syncer(self) -> Syncer:
        from gitmem.sync.syncer import Syncer

        return Syncer(self.replica)

    def head(self) -> str | None:
        return self.working_copy.head()

    def full(self, path: str) -> str:
        return join(self.prefix, path)

    def committed(self, head: str | None, path: str, version: str) -> datetime | None:
        """`None` for an uncommitted edit, and in a mount, whose commits say when it was read."""
        with contextlib.suppress(GitmemError):
            last = None if self.is_mount else self.working_copy.history.last(head, path)
            if last and last.blob == version:
                return last.time
        return None

    def depth(self, head: str | None, path: str) -> int:
        """How far along the history the page last changed; 0 if that is not known."""
        with contextlib.suppress(GitmemError):
            if not self.is_mount and (last := self.working_copy.history.last(head, path)):
                return last.depth
        return 0

    def changed(self) -> None:
        """Note a new commit. Now and then that starts `keep_up`, which no write waits for."""
        self._changes += 1
        is_idle = self._cache_updater is None or not self._cache_updater.is_alive()
        if self._changes >= _CHANGES_BETWEEN_CACHE_UPDATES and is_idle:
            work = partial(self.keep_up, in_background=True)
            self._cache_updater = threading.Thread(target=work, name="gitmem-caches", daemon=True)
            self._cache_updater.start()

    def keep_up(self, progress: Progress = no_progress, *, in_background: bool = False) -> None:
        """Bring the caches up to date and pack loose objects. No answer depends on either."""
        from gitmem.core.merge_segments import join_in_child
        from gitmem.git import housekeeping

        def join_elsewhere() -> bool:
            root = self.repository.root
            return in_background and join_in_child(root, self._index_folder, self._language())

        self._changes = 0
        last_purge = self.working_copy.last_purge()
        with contextlib.suppress(OSError, GitmemError):
            self.index.catch_up(self.head(), progress, join_elsewhere)
            if housekeeping.is_due(self.repository.common_dir):
                housekeeping.tidy(self.repository.common_dir, wait=False)
            if not self.is_mount:
                self.working_copy.history.catch_up(self.head(), progress)
        if self.working_copy.last_purge() != last_purge:
            # An erasure came meanwhile, so what was just stored may be of the old history.
            with contextlib.suppress(OSError, GitmemError):
                drop_caches(self.working_copy)

    def close(self) -> None:
        if self._cache_updater:
            self._cache_updater.join()
        self._forget_erased()
        if self._changes:
            self.keep_up()
        elif self._index:
            # After a `git pull`, or each new process would index the same pages again.
            with contextlib.suppress(OSError, GitmemError):
                self.index.catch_up(self.head())
        if self._attachments:
            with contextlib.suppress(OSError, GitmemError):
                self._attachments.catch_up(self.head())
        for index in filter(None, (self._index, self._attachments)):
            index.close()
        self.replica.close()

    def close_for_removal(self) -> None:
        from gitmem.index.checksummed_file import release_folder

        self.close()
        release_folder(self.working_copy.cache)

    def _forget_erased(self) -> None:
        """An index in memory keeps the words of deleted pages, and would store them again."""
        if (last_purge := self.working_copy.last_purge()) != self._last_purge:
            self._last_purge = last_purge
            self._index = None
            self._attachments = None

    def _language(self) -> str:
        """That of the pages which state none; empty if it is to be detected."""
        language = self.working_copy.settings().of(SearchSettings).language
        return "" if language == "auto" else language


class SavedTree:
    """A repository's last commit, with the pages that are saved and not yet committed."""

    def __init__(self, store: Store | None) -> None:
        self._store = store
        self._head = store.head() if store else None

    def read(self, path: str) -> bytes | None:
        if not self._store:
            return None
        edits = self._store.replica.uncommitted([path])
        return edits[path] if path in edits else self._store.repository.read(self._head, path)

    def paths(self, folder: str = "") -> list[str]:
        if not self._store:
            return []
        files = self._store.repository.files(self._head, folder)
        present = {path: entry.is_file for path, entry in files.items()}
        edits = self._store.replica.uncommitted([folder])
        present |= {path: data is not None for path, data in edits.items()}
        return sorted(path for path in present if present[path] and is_under(path, folder))
