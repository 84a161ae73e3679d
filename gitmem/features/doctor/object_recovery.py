"""Where a sound copy of a damaged git object may be: the folder, git's staging, the remote."""

from __future__ import annotations

import tempfile
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path

from gitmem import disk
from gitmem.config.core import SyncSettings
from gitmem.core.store import Store
from gitmem.errors import GitmemError
from gitmem.git.objects import BLOB, Raw
from gitmem.git.remote.transport import Remote, local_path
from gitmem.git.repository import Repository
from gitmem.git.soundness import Damage
from gitmem.git.staging import Staging
from gitmem.model.changes import blob_id
from gitmem.model.paths import encode_path, unsafe_reason


class ObjectRecovery:
    """Nothing is made or fetched until an object is asked for."""

    def __init__(self, store: Store, *, offline: bool) -> None:
        self._working_copy = store.working_copy
        self._upstream = store.syncer.upstream
        self._may_fetch = not offline
        self._cleanup = ExitStack()
        self.remote_failure = ""
        """The end of a sentence, if the remote was tried in vain."""

    def find(self, damage: Damage) -> Raw | None:
        if damage.kind == BLOB and not unsafe_reason(damage.path):
            saved = disk.read(bytes(self._working_copy.root) + b"/" + encode_path(damage.path))
            if saved is not None and blob_id(saved) == damage.name:
                return BLOB, saved
        if self._may_fetch and not self._scratch.objects.find(damage.name):
            self._may_fetch = False
            self._fetch()
        return self._scratch.objects.find(damage.name)

    def close(self) -> None:
        self._cleanup.close()

    @cached_property
    def _scratch(self) -> Repository:
        """A second repository, as a fetch into the first would take its damaged objects as had."""
        repository = self._working_copy.repository
        folder = tempfile.TemporaryDirectory(prefix="gitmem-doctor-", dir=repository.git_dir)
        root = Path(self._cleanup.enter_context(folder))
        scratch = self._cleanup.enter_context(closing(Repository.create(root)))
        # For the base's own SSH command and credential helpers.
        scratch.options.set({"include.path": str(repository.common_dir / "config")})
        staging = Staging(self._working_copy.root, repository.git_dir)
        if staging.load() and not staging.has_conflicts:
            scratch.edit(None, staging.entries())
        return scratch

    def _fetch(self) -> None:
        if not (url := self._upstream.url):
            return
        if folder := local_path(url):
            url = str(self._working_copy.root / folder)
        timeout = self._working_copy.settings().of(SyncSettings).timeout
        try:
            with closing(
                Remote(url, self._scratch.git_dir, timeout, name=self._upstream.name)
            ) as remote:
                remote.fetch(self._upstream.branch)
        except GitmemError as error:
            self.remote_failure = f"; {error.message}"
