"""Sync: fetch, merge, push, and again if another machine pushed first."""

from __future__ import annotations

import random
import time
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gitmem.config.core import SyncSettings
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.git.ancestry import diverge, is_ancestor
from gitmem.model.dates import iso
from gitmem.model.problems import cause_and_fix
from gitmem.replica.locks import WriterLock
from gitmem.replica.replica import Replica
from gitmem.sync.gate import leaks
from gitmem.sync.pulling import Decision, MassDeletionError, Pull
from gitmem.sync.upstream import Report, Upstream

if TYPE_CHECKING:
    from gitmem.git.remote.transport import Remote

_FIRST_PAUSE_SECONDS = 0.02


@dataclass(frozen=True)
class Exchange:
    """How many commits came and went."""

    pulled: int = 0
    pushed: int = 0


class Syncer:
    """The writer's lock is never held across the network, so a slow remote blocks no write."""

    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._working_copy = replica.working_copy
        self.upstream = Upstream(replica)
        # One sync at a time, or the slower would take the faster's news for a rewritten remote.
        self._turn = WriterLock(replica.working_copy.local / "sync-lock")

    def sync(self, decision: Decision | None = None) -> Exchange:
        """Exchange commits with the remote, and keep the outcome for `status`."""
        settings = self._working_copy.settings().of(SyncSettings)
        try:
            with (
                os_errors(),
                self._turn.held(4 * settings.timeout),
                closing(self.remote()) as remote,
            ):
                exchange = self._rounds(remote, settings.attempts, decision)
        except GitmemError as error:
            vanishing = error.paths if isinstance(error, MassDeletionError) else []
            self.upstream.keep(Report(self.upstream.report().synced_at, error.to_dict(), vanishing))
            raise
        self.upstream.keep(Report(iso(self._working_copy.clock())))
        return exchange

    def start_from(self, url: str) -> None:
        """Fill a new repository from a remote, taking its branch's name too."""
        self.upstream.set_url(url)
        with closing(self.remote()) as remote:
            fetched = remote.fetch(None)
        self._replica.repository.refs.point_head_at(fetched.branch)
        self._replica.transact(lambda: None)
        if fetched.head is None:
            self.upstream.expect_strangers()
            return
        self.upstream.follow(fetched.branch)
        self.upstream.note_fetched(fetched.head)
        self.merge(fetched.head)
        self.upstream.keep(Report(iso(self._working_copy.clock())))

    def remote(self) -> Remote:
        # Slow to import, and most commands never sync.
        from gitmem.git.remote.transport import Remote

        if not (url := self.upstream.url):
            raise GitmemError(Code.NO_REMOTE, "no remote is set", "run `gitmem remote URL`")
        timeout = self._working_copy.settings().of(SyncSettings).timeout
        return Remote(url, self._replica.repository.git_dir, timeout)

    def fetch(self, remote: Remote) -> str | None:
        """The remote's head, whose objects are now here."""
        known = None if self.upstream.merged() else self.upstream.fetched()
        if known and is_ancestor(self._replica.repository, known, self._working_copy.head()):
            self.upstream.note_merged(known)  # Plain git cloned this base.
        fetched = remote.fetch(self.upstream.branch)
        if fetched.head:
            self.upstream.follow(fetched.branch)
            self.upstream.note_fetched(fetched.head)
        return fetched.head

    def merge(self, theirs: str | None, decision: Decision | None = None) -> int:
        """Returns how many commits came in."""
        if decision is None and self.upstream.joins_unasked:
            decision = "join"
        if decision == "squash" and not self._is_push_blocked(theirs):
            decision = None
        pull = Pull(self._replica, theirs, self.upstream.merged(), decision)
        pulled = self._replica.transact(pull.run)
        if theirs and is_ancestor(self._replica.repository, theirs, self._working_copy.head()):
            self.upstream.note_merged(theirs)
        return pulled

    def push(self, remote: Remote, theirs: str | None, *, force: bool = False) -> int | None:
        """Returns how many commits went, or `None` if the remote must be merged again first."""
        repository, head = self._replica.repository, self._working_copy.head()
        if head is None or head == theirs:
            return 0
        apart = diverge(repository, head, theirs)
        if apart.behind and not force:
            return None  # A person's git has moved the branch back since the merge.
        ahead = apart.ahead
        if leak := next(leaks(repository, ahead, self._working_copy.settings()), None):
            cause, fix = cause_and_fix(leak.message)
            raise GitmemError(
                Code(leak.code),
                f"nothing was pushed: {leak.path}:{leak.line}: {cause}",
                f"{fix}. Once it is gone, `gitmem sync --squash` drops it from unpushed history",
            )
        branch = self.upstream.branch or self._working_copy.branch
        if not self._send(remote, branch, theirs, head):
            return None
        self.upstream.follow(branch)
        self.upstream.note_fetched(head)
        self.upstream.note_merged(head)
        return len(ahead)

    def _rounds(self, remote: Remote, attempts: int, decision: Decision | None) -> Exchange:
        pulled = 0
        for attempt in range(attempts):
            theirs = self.fetch(remote)
            pulled += self.merge(theirs, decision)
            force = decision == "republish" and self.upstream.merged() != theirs
            if (pushed := self.push(remote, theirs, force=force)) is not None:
                return Exchange(pulled, pushed)
            decision = decision if decision == "republish" else None
            time.sleep(random.uniform(0, _FIRST_PAUSE_SECONDS * 2 ** min(attempt, 6)))
        raise GitmemError(
            Code.PUSH_REJECTED,
            f"other machines pushed first {attempts} times running; nothing was lost",
            "sync again",
            retryable=True,
        )

    def _is_push_blocked(self, theirs: str | None) -> bool:
        """By what a commit holds: a secret, or something that the remote has refused."""
        repository = self._replica.repository
        ahead = diverge(repository, self._working_copy.head(), theirs).ahead
        was_refused = (self.upstream.report().error or {}).get("code") == Code.PUSH_REJECTED
        return was_refused or any(leaks(repository, ahead, self._working_copy.settings()))

    def _send(self, remote: Remote, branch: str, theirs: str | None, head: str) -> bool:
        from gitmem.git.remote.transport import local_path
        from gitmem.sync.receiving import push_to_base

        folder = local_path(self.upstream.url or "")
        folder = folder and self._working_copy.root / (
            folder.parent if folder.name == ".git" else folder
        )
        if folder and (folder / ".git").exists():
            timeout = self._working_copy.settings().of(SyncSettings).timeout
            return push_to_base(self._replica, folder, theirs, head, timeout)
        return remote.push(branch, theirs, head)
