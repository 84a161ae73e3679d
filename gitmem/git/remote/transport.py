"""Fetching from and pushing to one remote: a folder, an SSH host or an HTTP server."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from gitmem import system
from gitmem.errors import os_errors
from gitmem.git.gitconfig import GitConfig, common_dir
from gitmem.git.refs import HEADS, USUAL_BRANCHES, require_branch_name
from gitmem.git.remote.addresses import (
    is_http,
    local_path,
    shown_url,
    ssh_address,
)
from gitmem.git.remote.channels import ssh_command, through_program
from gitmem.git.remote.folder_remote import FolderRemote
from gitmem.git.remote.git_http import GitHttpRemote
from gitmem.git.remote.member_ref import member_among
from gitmem.git.remote.reachable import Incomplete
from gitmem.git.remote.wire_remote import WireRemote
from gitmem.git.repository import Repository

__all__ = ["Fetched", "Remote", "local_path", "shown_url"]


@dataclass(frozen=True)
class Fetched:
    head: str | None
    """`None` if the remote has no such branch."""
    branch: str
    member: str = ""
    """The member whom the hub takes this client for; empty if it may push anything."""


class Remote:
    """Moves objects, and the remote's branch. Local refs are the caller's to move."""

    def __init__(
        self,
        url: str,
        git_dir: Path,
        timeout: float,
        *,
        name: str | None = None,
        is_rewritten: bool = False,
        sets_default: bool = True,
    ) -> None:
        """`name` is the remote's in git's settings. `is_rewritten` if `insteadOf` was applied.

        With `sets_default`, a folder hub that has no default branch gets the first that is pushed.
        """
        self._sets_default = sets_default
        self.url = url if is_rewritten else GitConfig(git_dir).rewritten(url)
        self._git_dir = git_dir
        self._end = _reach(self.url, name, git_dir, timeout)

    def fetch(self, branch: str | None) -> Fetched:
        """Bring in a branch, a tag or a commit; for `None`, the remote's default branch.

        A full name, as in `refs/heads/main`, is never taken for a tag's or a commit's.
        """
        with self._local() as local, self._end.offer(local) as offer:
            if branch is None:
                branch = _default_branch(offer.commits, offer.default)
            for ref in (HEADS + branch, f"refs/tags/{branch}", branch):
                if head := offer.commits.get(ref):
                    offer.take([ref])
                    return Fetched(head, branch.removeprefix(HEADS), member_among(offer.commits))
            if not re.fullmatch("[0-9a-f]{7,40}", branch):
                return Fetched(None, branch.removeprefix(HEADS))
            if not local.resolve(branch, None):
                offer.take([ref for ref in offer.commits if ref.startswith((HEADS, "refs/tags/"))])
            return Fetched(local.resolve(branch, None), branch)

    def head(self, branch: str) -> str | None:
        """Where a push would find the branch. Nothing is fetched."""
        with os_errors():
            return self._end.head(branch)

    def push(self, branch: str, expected: str | None, new: str) -> bool:
        """Move the remote's branch from `expected` to `new`. False if it is somewhere else.

        Whether `new` descends from `expected` is the caller's to decide.
        """
        require_branch_name(branch)
        with self._local() as local:
            try:
                moved = self._end.push(local, branch, expected, new)
            except Incomplete as error:
                raise error.as_error() from None
            if moved and self._sets_default and isinstance(self._end, FolderRemote):
                self._end.offer_as_default(branch)
            return moved

    def purge(self, branch: str) -> None:
        """Destroy what an erasure has replaced there. Only a folder can be made to."""
        if isinstance(self._end, FolderRemote):
            self._end.purge(branch)

    def close(self) -> None:
        """Drop any connection that was kept for the next call."""
        self._end.close()

    @contextmanager
    def _local(self) -> Iterator[Repository]:
        # Its own handle, so that a transfer holds no lock that a write needs.
        with os_errors(), closing(Repository(common_dir(self._git_dir))) as repository:
            yield repository


def _reach(
    url: str, name: str | None, git_dir: Path, timeout: float
) -> FolderRemote | WireRemote | GitHttpRemote:
    if path := local_path(url):
        # A relative path starts from the top of the main work tree.
        shared = common_dir(git_dir).resolve()
        top = shared.parent if shared.name == ".git" else shared
        return FolderRemote(url, top / path, timeout)
    if is_http(url):
        from gitmem.git.remote.http_channel import HttpHost
        from gitmem.git.remote.http_options import HttpOptions

        host = HttpHost(url, name, git_dir, timeout)
        if system.which("git") and not HttpOptions(url, GitConfig(git_dir), name).is_plain:
            return GitHttpRemote(url, name, git_dir, timeout)
        return WireRemote(url, host.connect, timeout, host.close)
    address = ssh_address(url)
    return WireRemote(
        url,
        lambda service: through_program(url, ssh_command(address, service, git_dir), timeout),
        timeout,
    )


def _default_branch(commits: Mapping[str, str], named: str | None) -> str:
    """`git init --bare` names `master`, whatever branch is pushed there afterwards."""
    branches = {ref.removeprefix(HEADS): id for ref, id in commits.items() if ref.startswith(HEADS)}
    if named and named.removeprefix(HEADS) in branches:
        return named.removeprefix(HEADS)
    likely = [name for name, head in branches.items() if head == commits.get("HEAD")] or branches
    usual = (name for name in USUAL_BRANCHES if name in likely)
    return next(usual, min(likely, default=USUAL_BRANCHES[0]))
