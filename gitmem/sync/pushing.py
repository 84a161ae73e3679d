"""Sending the branch to each place that `git push` would send it to."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from gitmem import clock
from gitmem.config.core import SyncSettings
from gitmem.config.settings import Settings
from gitmem.errors import Code, GitmemError
from gitmem.git import lfs
from gitmem.git.ancestry import diverge, is_ancestor
from gitmem.git.commits import Commit
from gitmem.git.pre_push import Push, before_push
from gitmem.git.remote.addresses import local_path, rejected, shown_url
from gitmem.git.remote.transport import Remote
from gitmem.git.repository import Repository
from gitmem.model.problems import cause_and_fix
from gitmem.replica.replica import Replica
from gitmem.replica.working_copy import WorkingCopy
from gitmem.sync.erasure.unsent import Unsent
from gitmem.sync.gate import leaks, own_changes
from gitmem.sync.receiving import push_to_base
from gitmem.sync.source_code import refuse_to_push_code
from gitmem.sync.upstream import Upstream


@dataclass(frozen=True)
class Pusher:
    """One attempt to bring every destination to `head`."""

    replica: Replica
    upstream: Upstream
    source: Remote
    """Where sync fetches from. It is usually the one destination too."""
    head: str
    force: bool = False

    def run(self, theirs: str | None) -> int | None:
        """Returns how many commits went, or `None` if `source` is no longer at `theirs`."""
        urls = self.upstream.push_urls()
        if self.head == theirs and len(urls) == 1:
            return 0
        pushed = 0
        if self.source.url in urls:
            sent = self._push(self.source, theirs)
            if sent is None:
                return None
            pushed = sent
            self._note_source(self.head)
        others = [url for url in urls if url != self.source.url]
        if not others:
            return pushed
        failures = []
        for url in others:
            try:
                pushed = max(pushed, self._push_elsewhere(url))
            except GitmemError as error:
                failures.append(error)
        # Another URL often leads to the same repository, as SSH does beside HTTP.
        now = self.upstream.fetch(self.source).head
        is_news = not is_ancestor(self.replica.repository, self._as_known_here(now), self.head)
        if is_news and now != theirs:
            return None
        if now and not is_news and now == self._as_known_here(now):
            self._note_source(now)
        if failures:
            raise failures[0]
        return pushed

    @property
    def _branch(self) -> str:
        return self.upstream.branch or self.replica.working_copy.branch

    @property
    def _timeout(self) -> float:
        return self.replica.working_copy.settings().of(SyncSettings).timeout

    def _as_known_here(self, commit: str | None) -> str | None:
        """An erasure that has yet to be pushed has given the remote's commit another id."""
        return Unsent(self.replica, self.upstream).standing_for(commit)

    def _note_source(self, commit: str) -> None:
        self.upstream.follow(self._branch)
        self.upstream.note_fetched(commit)
        self.upstream.note_merged(commit)

    def _push_elsewhere(self, url: str) -> int:
        repository = self.replica.repository
        remote = Remote(
            url,
            repository.git_dir,
            self._timeout,
            name=self.upstream.push_name,
            is_rewritten=True,
            sets_default=not self.upstream.is_branch_chosen,
        )
        with closing(remote):
            old = self._head_of(remote)
            here = self._as_known_here(old)
            is_known = here is None or repository.has_commit(here)
            can_go = self.force or (is_known and is_ancestor(repository, here, self.head))
            pushed = self._push(remote, old) if can_go else None
            if pushed and here != old:
                remote.purge(self._branch)
        if pushed is None:
            hint = "`git remote -v` lists where pushes go; merge what is there with git, then sync"
            raise rejected(url, "it has commits that this base lacks", hint)
        return pushed

    def _head_of(self, remote: Remote) -> str | None:
        try:
            return remote.head(self._branch)
        except GitmemError as error:
            if error.code is not Code.REMOTE_UNREACHABLE or not local_path(remote.url):
                raise
            # A push URL such as `no_push` is the usual way to make a remote fetch-only.
            raise GitmemError(
                Code.PUSH_REJECTED,
                f"git's settings send pushes to {shown_url(remote.url)}, and {error.message}",
                "pulls go on; `git remote -v` lists where pushes go, and "
                "`git remote set-url --push` changes that",
            ) from None

    def _push(self, remote: Remote, old: str | None) -> int | None:
        if old == self.head:
            return 0
        repository, working_copy = self.replica.repository, self.replica.working_copy
        here = self._as_known_here(old)
        known = here if here and repository.has_commit(here) else None
        ahead = diverge(repository, self.head, known).ahead
        _refuse_leaks(working_copy, ahead)
        refuse_to_push_code(working_copy, ahead)
        name = self.upstream.push_name
        push = Push(name, remote.url, working_copy.branch, self._branch, old, self.head)
        has_lfs = lfs.is_used(repository, self.head) and _hold_pointers(repository, ahead)
        before_push(repository, push, self._timeout, has_lfs=has_lfs)
        if base := self._base_at(remote.url):
            moved = push_to_base(self.replica, base, old, self.head, self._timeout)
        else:
            moved = remote.push(self._branch, old, self.head)
        return len(ahead) if moved else None

    def _base_at(self, url: str) -> Path | None:
        """The folder at this URL whose files must follow the branch, if there is one."""
        folder = local_path(url)
        if folder is None:
            return None
        folder = self.replica.working_copy.root / folder
        if folder.name == ".git":
            folder = folder.parent
        if not (folder / ".git").exists():
            return None
        with closing(Repository(folder)) as repository:
            there = WorkingCopy(repository, Settings, clock.now)
            is_other_branch = there.branch != self._branch and there.head()
        return None if is_other_branch else folder


def _refuse_leaks(working_copy: WorkingCopy, ahead: Sequence[Commit]) -> None:
    if leak := next(leaks(working_copy.repository, ahead, working_copy.settings()), None):
        cause, fix = cause_and_fix(leak.message)
        raise GitmemError(
            Code(leak.code),
            f"nothing was pushed: {leak.path}:{leak.line}: {cause}",
            f"{fix}. Once it is gone, `gitmem sync --squash` drops it from unpushed history",
        )


def _hold_pointers(repository: Repository, commits: Sequence[Commit]) -> bool:
    entries = (change.new for commit in commits for change in own_changes(repository, commit))
    blobs = (entry.blob for entry in entries if entry and entry.is_file)
    return any(lfs.is_pointer(repository.blob(blob)) for blob in blobs)
