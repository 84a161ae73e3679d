"""Sync: fetch, merge, push, and again if another machine pushed first."""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from gitmem.config.core import SyncSettings
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.git.ancestry import diverge, is_ancestor
from gitmem.git.refs import HEADS, require_branch_name
from gitmem.model.dates import iso
from gitmem.replica.replica import Replica
from gitmem.sync.erasure.unsent import Unsent
from gitmem.sync.gate import leaks
from gitmem.sync.pulling import Decision, MassDeletionError, Pull
from gitmem.sync.upstream import Report, Upstream

if TYPE_CHECKING:
    from gitmem.git.remote.transport import Remote

_FIRST_PAUSE_SECONDS = 0.02

BeforePush = Callable[[str | None], Sequence[str]]
"""Given the remote's commit, once merged: may remake unpushed work, and says what it changed."""


@dataclass(frozen=True)
class Exchange:
    """How many commits came and went."""

    pulled: int = 0
    pushed: int = 0
    notices: Sequence[str] = ()


class Syncer:
    """The writer's lock is never held across the network, so a slow remote blocks no write."""

    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._working_copy = replica.working_copy
        self.upstream = Upstream(replica)
        self._unsent = Unsent(replica, self.upstream)

    def sync(
        self, decision: Decision | None = None, before_push: BeforePush = lambda _: ()
    ) -> Exchange:
        """Exchange commits with the remote, and keep the outcome for `status`."""
        settings = self._working_copy.settings().of(SyncSettings)
        try:
            with (
                os_errors(),
                self._replica.syncs_kept_waiting(),
                closing(self.remote()) as remote,
            ):
                exchange = self._rounds(remote, settings.attempts, decision, before_push)
                if exchange.pulled or self.upstream.report().error:
                    self._bring_large_files()
        except GitmemError as error:
            vanishing = error.paths if isinstance(error, MassDeletionError) else []
            self.upstream.keep(Report(self.upstream.report().synced_at, error.to_dict(), vanishing))
            raise
        self.upstream.keep(Report(iso(self._working_copy.clock())))
        return exchange

    def start_from(self, url: str, branch: str | None = None) -> None:
        """Fill a new repository from a remote's branch, by default its main one, and name it so."""
        if branch is not None:
            require_branch_name(branch)
        self.upstream.set_url(url)
        with closing(self.remote()) as remote:
            fetched = remote.fetch(branch and HEADS + branch)
        self._replica.repository.refs.point_head_at(fetched.branch)
        self._replica.transact(lambda: None)
        if branch:
            self.upstream.choose_branch(branch)
        if fetched.head is None:
            self.upstream.expect_strangers()
            return
        self.upstream.note_member(fetched.member)
        self.upstream.follow(fetched.branch)
        self.upstream.note_fetched(fetched.head)
        self.merge(fetched.head)
        try:
            self._bring_large_files()
        except GitmemError as error:
            # The pages are here. `status` shows this, and the next sync tries again.
            self.upstream.keep(Report(None, error.to_dict()))
            return
        self.upstream.keep(Report(iso(self._working_copy.clock())))

    def remote(self) -> Remote:
        # Slow to import, and most commands never sync.
        from gitmem.git.remote.transport import Remote

        if not (url := self.upstream.url):
            raise GitmemError(Code.NO_REMOTE, "no remote is set", "run `gitmem remote URL`")
        timeout = self._working_copy.settings().of(SyncSettings).timeout
        return Remote(
            url,
            self._replica.repository.git_dir,
            timeout,
            name=self.upstream.name,
            sets_default=not self.upstream.is_branch_chosen,
        )

    def fetch(self, remote: Remote) -> str | None:
        """The remote's head, whose objects are now here."""
        from gitmem.git import partial_clone

        lease = self._unsent.lease()
        if lease and lease.old and remote.head(self._remote_branch) == lease.old:
            return lease.old  # All of that is here, less what was erased.
        repository, head = self._replica.repository, self._working_copy.head()
        known = None if self.upstream.merged() else self.upstream.fetched()
        # Before the fetch, whose objects may come as edits of old ones.
        heads = [commit for commit in (head, self.upstream.fetched()) if commit]
        partial_clone.complete(repository.git_dir, heads)
        fetched = self.upstream.fetch(remote)
        if known and is_ancestor(repository, known, head):
            self.upstream.note_merged(known)  # Plain git cloned this base.
        if fetched.head:
            self.upstream.note_member(fetched.member)
            self.upstream.follow(fetched.branch)
            self.upstream.note_fetched(fetched.head)
        return fetched.head

    def merge(self, theirs: str | None, decision: Decision | None = None) -> int:
        """Returns how many commits came in."""
        from gitmem.sync.erasure.following import Following

        if decision is None and self.upstream.joins_unasked:
            decision = "join"
        following = Following(self._replica, self.upstream, self._unsent)
        decision = self._replica.transact(partial(following.run, theirs, decision))
        theirs = self._unsent.standing_for(theirs)
        if decision == "squash" and not self._is_push_blocked(theirs):
            decision = None
        pull = Pull(self._replica, theirs, self.upstream.merged(), decision)
        pulled = self._replica.transact(pull.run)
        if theirs and is_ancestor(self._replica.repository, theirs, self._working_copy.head()):
            self.upstream.note_merged(theirs)
        return pulled

    def push(self, remote: Remote, theirs: str | None, *, force: bool = False) -> int | None:
        """Returns how many commits went, or `None` if the remote must be merged again first."""
        from gitmem.sync.pushing import Pusher

        head = self._working_copy.head()
        if head is None:
            return 0
        if not force and not self._is_merged(theirs):
            return None  # A person's git has moved the branch back since the merge.
        if head != theirs:
            self._unsent.note_offer(head)
        pushed = Pusher(self._replica, self.upstream, remote, head, force).run(theirs)
        if pushed is not None and self._unsent.lease():
            remote.purge(self._remote_branch)
            self._replica.transact(self._unsent.finish)
        return pushed

    @property
    def _remote_branch(self) -> str:
        return self.upstream.branch or self._working_copy.branch

    def _is_merged(self, theirs: str | None) -> bool:
        merged = self._unsent.standing_for(theirs)
        return is_ancestor(self._replica.repository, merged, self._working_copy.head())

    def _rounds(
        self, remote: Remote, attempts: int, decision: Decision | None, before_push: BeforePush
    ) -> Exchange:
        known = None if self.upstream.merged() else self.upstream.fetched()
        if decision == "republish" and known and not self.upstream.is_draft:
            # Plain git cloned this base. As with its lease, only what it has seen may be replaced.
            self.upstream.note_merged(known)
        pulled = 0
        notices: list[str] = []
        for attempt in range(attempts):
            theirs = self.fetch(remote)
            pulled += self.merge(theirs, decision)
            notices += before_push(theirs)
            force = decision == "republish" and not self._is_merged(theirs)
            if (pushed := self.push(remote, theirs, force=force)) is not None:
                return Exchange(pulled, pushed, notices)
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

    def _bring_large_files(self) -> None:
        """Put files under Git LFS in place of their pointers, as a checkout by git would."""
        from gitmem.git import lfs

        repository = self._replica.repository
        if lfs.is_used(repository, self._working_copy.head()) and lfs.is_set_up(repository):
            timeout = self._working_copy.settings().of(SyncSettings).timeout
            lfs.download(repository, self.upstream.name, timeout)
            self._replica.transact(lambda: lfs.check_out(repository, timeout))
