"""An erasure that the remote has yet to get."""

from __future__ import annotations

import json
from dataclasses import dataclass

from gitmem import disk
from gitmem.git.refs import HEADS
from gitmem.replica.purge import Switch
from gitmem.replica.replica import Replica
from gitmem.sync.upstream import Upstream

_REMOTES = "refs/remotes/"
_MOST_RECENT = 8


@dataclass(frozen=True)
class Lease:
    old: str | None
    """The remote's commit that the next push may replace."""
    shared: list[str]
    """Old commits that the remote had, or may have had."""


class Unsent:
    """This is all that names old commits after an erasure, and it goes once that is pushed."""

    def __init__(self, replica: Replica, upstream: Upstream) -> None:
        working_copy = replica.working_copy
        self._replica = replica
        self._repository = replica.repository
        self._upstream = upstream
        self._working_copy = working_copy
        self.file = working_copy.local / "unsent-erasure.json"
        self.offered_file = working_copy.local / "offered"

    @property
    def ref(self) -> str:
        """Names what the lease's commit has become."""
        return f"refs/gitmem/unsent/{self._working_copy.branch}"

    def lease(self) -> Lease | None:
        data = disk.read(self.file)
        return Lease(**json.loads(data)) if data else None

    def standing_for(self, theirs: str | None) -> str | None:
        """The remote's commit, or what it has become here if it is yet to be replaced."""
        lease = self.lease()
        if theirs and lease and lease.old == theirs:
            return self._repository.refs.read(self.ref) or theirs
        return theirs

    def note_offer(self, head: str) -> None:
        """Before a push, whose reply may be lost."""
        disk.replace(self.offered_file, head.encode(), flush=False)

    def shared(self) -> list[str]:
        """Commits here that other repositories have had, or may have had, by gitmem or by git.

        Only these can have twins. Without this knowledge, a commit that was made in the same
        second as an erased one, on the same parent, could not be told from it.
        """
        from gitmem.git import purging  # Slow to import, and every `status` loads this module.

        repository = self._repository
        upstream = self._upstream
        tracking = f"{_REMOTES}{upstream.name}/{upstream.branch}"
        names = [
            upstream.merged(),
            *(repository.refs.read(_REMOTES + name) for name in repository.refs.names(_REMOTES)),
            *reversed(purging.logged(repository, tracking)[-_MOST_RECENT:]),
            *purging.pulled(repository, HEADS + self._working_copy.branch)[-_MOST_RECENT:],
            (disk.read(self.offered_file) or b"").decode(),
        ]
        return [name for name in dict.fromkeys(names) if name and repository.has_commit(name)]

    def finish(self) -> None:
        """Within `transact`, once the remote has the erasure."""
        refs = self._repository.refs
        lease = self.lease()
        old = lease and lease.old
        head = self._working_copy.head()
        if head and old and old != refs.read(self.ref) and self._repository.has_commit(old):
            # A `git fetch` has brought the old history back meanwhile.
            tracking = [_REMOTES + name for name in refs.names(_REMOTES)]
            staying = {ref: commit for ref in tracking if (commit := refs.read(ref))}
            self._replica.switch(Switch(head, head, staying))
        refs.delete(self.ref)
        disk.remove(self.file)
