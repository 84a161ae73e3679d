"""A base as the remote of others. Only the shared repository is served, and only to operators."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from gitmem.core.session import Feature
from gitmem.errors import os_errors
from gitmem.git.remote.smart_http import SmartHttp
from gitmem.sync.receiving import receive


class Hub(Feature):
    """The three requests of git's smart protocol. Each blocks."""

    @os_errors()
    def advertise(self, service: str) -> bytes:
        return self._protocol().advertise(service)

    def upload_pack(self, body: Iterable[bytes], *, gzipped: bool) -> Iterator[bytes]:
        return self._protocol().upload_pack(body, gzipped)

    @os_errors()
    def receive_pack(
        self, body: Iterable[bytes], landed: Callable[[], None], *, gzipped: bool
    ) -> bytes:
        """Take a push through the base's own writer. `landed` is called if the branch moves."""
        base = self._session.base

        def accept(ref: str, old: str | None, new: str) -> str | None:
            may_erase = self._session.caller.is_operator
            if not receive(base.shared.replica, old, new, may_erase=may_erase):
                return "the branch has moved; fetch first"
            base.changed(base.shared)
            landed()
            return None

        return self._protocol().receive_pack(body, accept, gzipped)

    def _protocol(self) -> SmartHttp:
        self._session.require_operator("use this base as a git remote")
        shared = self._session.base.shared
        return SmartHttp(shared.repository.git_dir, shared.working_copy.branch, any_history=True)
