"""The one remote that a repository syncs with, and how the last sync went."""

from __future__ import annotations

import contextlib
import json
import os
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

from gitmem import disk
from gitmem.errors import Code, GitmemError
from gitmem.git.gitconfig import GitConfig
from gitmem.git.refs import HEADS, USUAL_BRANCHES, require_branch_name
from gitmem.git.remote.addresses import is_http, local_path, shown_url
from gitmem.model import layout
from gitmem.replica.replica import Replica
from gitmem.replica.working_copy import MEMBER

if TYPE_CHECKING:
    from gitmem.git.remote.transport import Fetched, Remote

_JOINS = "gitmem.clonedEmpty"
_CHOSEN = "gitmemChosen"
_MERGED = "refs/gitmem/merged/"


@dataclass(frozen=True)
class Report:
    """Kept with the disposable state: the next sync makes it again."""

    synced_at: str | None = None
    error: dict[str, object] | None = None
    vanishing: list[str] = field(default_factory=list)
    """The pages that a held pull would delete or empty."""


class Upstream:
    """Stored as git stores it, so that plain `git pull` and `git push` go to the same place."""

    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._options = replica.repository.options
        self._refs = replica.repository.refs
        self._report = replica.working_copy.cache / "sync.json"

    @property
    def name(self) -> str:
        named = self._options.get(f"{self._section}.remote")
        return named if named and named != "." else "origin"

    @property
    def url(self) -> str | None:
        """Where to fetch from: as in git, the first if there are several."""
        return next(iter(self._config().values("remote", self.name, "url")), None)

    @property
    def push_name(self) -> str:
        """The remote that `git push` would choose."""
        config = self._config()
        named = config.text(self._section, "pushRemote") or config.text("remote.pushDefault")
        return named or self.name

    def push_urls(self) -> list[str]:
        """Where `git push` would send to, with git's rewriting rules applied."""
        return list(dict.fromkeys(self._config().push_urls(self.push_name)))

    @property
    def branch(self) -> str | None:
        """The remote's branch. Unknown until first contact, unless it was chosen."""
        merged = self._options.get(f"{self._section}.merge")
        return merged.removeprefix(HEADS) if merged else None

    @property
    def is_branch_chosen(self) -> bool:
        """Whether a person named the remote's branch, with `--branch`."""
        return self._options.get(f"{self._section}.{_CHOSEN}") == "true"

    @property
    def is_draft(self) -> bool:
        """Whether this is a side branch that has yet to be matched with one of the remote's."""
        ours, theirs = self._replica.working_copy.branch, self.branch
        is_settled = theirs and (theirs == ours or self.is_branch_chosen or self._has_synced())
        return not is_settled and self._is_side_branch()

    def fetch(self, remote: Remote) -> Fetched:
        """Bring in the branch that this one syncs with. No ref moves."""
        ours, theirs = self._replica.working_copy.branch, self.branch
        if not self.is_draft:
            return remote.fetch(theirs and HEADS + theirs)
        if theirs is None and (fetched := remote.fetch(HEADS + ours)).head:
            return fetched
        # Plain `git push` refuses here too. Otherwise a draft would become everyone's memory.
        raise GitmemError(
            Code.HELD,
            f"nothing was synced: the branch {ours} does not follow one of that name on the remote",
            f"`gitmem remote --branch {ours}` syncs it as a branch of its own; "
            "to share its pages with everyone, merge it with git into the branch that they use",
        )

    def set_url(self, url: str | None) -> None:
        """A branch that was chosen stays so for the new remote. `None` forgets that too."""
        url = url and absolute_url(url)
        with self._replica.locked():
            if url == self.url:
                return
            if url and is_http(url) and shown_url(url) != url:
                # It holds a token, which no other user of this machine is to read.
                (self._replica.repository.common_dir / "config").chmod(0o600)
            if url and self.url and is_http(url) and shown_url(url) == shown_url(self.url):
                self._options.set({f"remote.{self.name}.url": url})  # Only the token is new.
                return
            chosen = self.branch if url and self.is_branch_chosen else None
            self._forget_contact()
            if self._tracking:
                self._refs.delete(self._tracking)
            remote = f"remote.{self.name}"
            values = {
                f"{remote}.url": url,
                f"{remote}.fetch": url and f"+refs/heads/*:refs/remotes/{self.name}/*",
                f"{self._section}.remote": None,
                f"{self._section}.merge": None,
                f"{self._section}.{_CHOSEN}": None,
                MEMBER: None,
            }
            if url is None:
                values |= {f"{remote}.pushurl": None, f"{remote}.push": None}
            self._options.set(values)
            if chosen:
                self.choose_branch(chosen)

    def check_branch(self, branch: str) -> None:
        """Raises unless this base may sync with a branch of that name."""
        require_branch_name(branch)
        working_copy = self._replica.working_copy
        if branch != working_copy.branch and working_copy.takes_only_pages:
            raise GitmemError(
                Code.INVALID_ARGUMENT,
                f"this base shares the branch {working_copy.branch} with source code, "
                f"which would go to {branch} with it; nothing was changed",
                f"make a base of its own, with `gitmem clone URL DIR --branch {branch}`",
            )

    def choose_branch(self, branch: str) -> None:
        """Sync with this branch of the remote and no other. The first push makes it if need be."""
        ours = self._replica.working_copy.branch
        with self._replica.locked():
            if branch != self.branch:
                self._forget_contact()
            self.follow(branch)
            values = {f"{self._section}.{_CHOSEN}": "true"}
            if not set(self._refs.names(HEADS)) - {ours}:
                # So that plain git, too, leaves the remote's other branches alone.
                values[f"remote.{self.name}.fetch"] = f"+{HEADS}{branch}:{self._tracking}"
                values[f"remote.{self.name}.push"] = f"{HEADS}{ours}:{HEADS}{branch}"
            self._options.set(values)

    def expect_strangers(self) -> None:
        """Each clone of an empty remote starts a history of its own, and they belong together."""
        self._options.set({_JOINS: "true"})

    @property
    def joins_unasked(self) -> bool:
        return self._options.get(_JOINS) == "true" and self.merged() is None

    def follow(self, branch: str) -> None:
        if self.branch != branch:
            ours = self._section
            with self._replica.locked():
                self._options.set({f"{ours}.remote": self.name, f"{ours}.merge": HEADS + branch})

    def fetched(self) -> str | None:
        """Where the remote was when it was last heard from."""
        return self._refs.read(self._tracking) if self._tracking else None

    def merged(self) -> str | None:
        """Where the remote was when it was last merged. A person's `git fetch` does not move it."""
        return self._refs.read(self._merged)

    def note_fetched(self, commit: str) -> None:
        if self._tracking and self.fetched() != commit:
            self._replica.set_ref(self._tracking, commit)

    def note_member(self, name: str) -> None:
        """Plain git gets the member's name too, as the hub takes commits under no other."""
        if self._replica.working_copy.member != name:
            values = {MEMBER: name, "user.name": name} if name else {MEMBER: None}
            with self._replica.locked():
                self._options.set(values)

    def note_merged(self, commit: str) -> None:
        if self.merged() != commit:
            self._replica.set_ref(self._merged, commit)

    def report(self) -> Report:
        try:
            return Report(**json.loads(disk.read(self._report) or b"{}"))
        except (OSError, ValueError, TypeError):
            return Report()

    def keep(self, report: Report) -> None:
        with contextlib.suppress(OSError):
            disk.replace(self._report, json.dumps(asdict(report)).encode(), flush=False)

    def _config(self) -> GitConfig:
        config = self._options.effective()
        if layout.is_nested_source(self._replica.working_copy.root.name):
            # A remote that is set for every repository is the shared one, never a private source's.
            config.pairs = [
                (key, value)
                for key, value in config.pairs
                if not key.startswith("remote.") or self._options.holds(key, value)
            ]
        return config

    def _has_synced(self) -> bool:
        """Under its present name, or under one that `git branch --move` has taken from it."""
        if self.merged():
            return True
        is_renamed = set(self._refs.names(_MERGED)) - set(self._refs.names(HEADS))
        return bool(is_renamed) and not self._is_linked

    @property
    def _is_linked(self) -> bool:
        return self._replica.repository.git_dir != self._replica.repository.common_dir

    def _is_side_branch(self) -> bool:
        """Whether the branch was made beside another, and so is not the remote's main one."""
        ours = self._replica.working_copy.branch
        if self._is_linked:
            return True
        if ours in USUAL_BRANCHES:
            return False
        signs = [f"refs/remotes/{self.name}/HEAD", *(HEADS + name for name in USUAL_BRANCHES)]
        return bool(self._refs.names(_MERGED)) or any(map(self._refs.read, signs))

    def _forget_contact(self) -> None:
        """What was known of one remote branch says nothing about the next."""
        self._refs.delete(self._merged)
        self._options.set({_JOINS: None})
        disk.remove(self._report)

    @property
    def _section(self) -> str:
        return f"branch.{self._replica.working_copy.branch}"

    @property
    def _merged(self) -> str:
        # By branch, as linked work trees share their refs.
        return _MERGED + self._replica.working_copy.branch

    @property
    def _tracking(self) -> str | None:
        return f"refs/remotes/{self.name}/{self.branch}" if self.branch else None


def absolute_url(url: str) -> str:
    """A folder as the user named it from the current one, so that it means the same later."""
    if not url.strip() or url.startswith("-") or not url.isprintable():
        raise GitmemError(Code.INVALID_ARGUMENT, "that is not a remote", "give a URL or a folder")
    folder = local_path(url)
    if not folder or url.startswith("file:"):
        return url
    return os.path.abspath(folder.expanduser()).replace(os.sep, "/")
