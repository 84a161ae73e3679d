"""A base as the remote of others. Only the shared repository is served."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from gitmem.core.member_commits import MemberRights
from gitmem.core.session import Feature
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.git.remote.smart_http import SmartHttp
from gitmem.sync.receiving import receive


class Hub(Feature):
    """The three requests of git's smart protocol. Each blocks."""

    @os_errors()
    def advertise(self, service: str) -> bytes:
        return self._protocol().advertise(service, self._member)

    def upload_pack(self, body: Iterable[bytes], *, gzipped: bool) -> Iterator[bytes]:
        return self._protocol().upload_pack(body, gzipped)

    @os_errors()
    def receive_pack(
        self, body: Iterable[bytes], landed: Callable[[], None], *, gzipped: bool
    ) -> bytes:
        """Take a push through the base's own writer. `landed` is called if the branch moves."""
        base = self._session.base

        def accept(ref: str, old: str | None, new: str) -> str | None:
            def objections() -> Iterable[str]:
                if not self._member:
                    return ()
                return MemberRights(base.shared, self._member, old).objections(new)

            may_erase = self._session.caller.is_operator
            replica = base.shared.replica
            if not receive(replica, old, new, may_erase=may_erase, objections=objections):
                return "the branch has moved; fetch first"
            base.changed(base.shared)
            landed()
            return None

        return self._protocol().receive_pack(body, accept, gzipped)

    @property
    def _member(self) -> str:
        caller = self._session.caller
        return "" if caller.is_operator else caller.name

    def _protocol(self) -> SmartHttp:
        if not (self._session.caller.is_operator or self._session.may_clone):
            raise GitmemError(
                Code.FORBIDDEN,
                "this token may not use the base as a git remote",
                "ask for one made by `gitmem token create NAME --role member --git`",
            )
        shared = self._session.base.shared
        return SmartHttp(shared.repository.git_dir, shared.working_copy.branch, any_history=True)
