"""The one remote that a repository syncs with, and how the last sync went."""

from __future__ import annotations

import contextlib
import json
import os
from dataclasses import asdict, dataclass, field

from gitmem import disk
from gitmem.errors import Code, GitmemError
from gitmem.git.refs import HEADS
from gitmem.git.remote.addresses import local_path
from gitmem.replica.replica import Replica

_JOINS = "gitmem.clonedEmpty"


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
        named = self._options.get(f"branch.{self._replica.working_copy.branch}.remote")
        return named if named and named != "." else "origin"

    @property
    def url(self) -> str | None:
        return self._options.get(f"remote.{self.name}.url")

    @property
    def branch(self) -> str | None:
        """The remote's branch. Unknown until first contact."""
        merged = self._options.get(f"branch.{self._replica.working_copy.branch}.merge")
        return merged.removeprefix(HEADS) if merged else None

    def set_url(self, url: str | None) -> None:
        url = url and absolute_url(url)
        with self._replica.locked():
            if url == self.url:
                return
            for ref in filter(None, (self._tracking, self._merged)):
                self._refs.delete(ref)
            name, ours = self.name, f"branch.{self._replica.working_copy.branch}"
            self._options.set(
                {
                    f"remote.{name}.url": url,
                    f"remote.{name}.fetch": url and f"+refs/heads/*:refs/remotes/{name}/*",
                    f"{ours}.remote": None,
                    f"{ours}.merge": None,
                    _JOINS: None,
                }
            )
            disk.remove(self._report)

    def expect_strangers(self) -> None:
        """Each clone of an empty remote starts a history of its own, and they belong together."""
        self._options.set({_JOINS: "true"})

    @property
    def joins_unasked(self) -> bool:
        return self._options.get(_JOINS) == "true" and self.merged() is None

    def follow(self, branch: str) -> None:
        if self.branch != branch:
            ours = f"branch.{self._replica.working_copy.branch}"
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

    @property
    def _merged(self) -> str:
        # By branch, as linked work trees share their refs.
        return f"refs/gitmem/merged/{self._replica.working_copy.branch}"

    @property
    def _tracking(self) -> str | None:
        return f"refs/remotes/{self.name}/{self.branch}" if self.branch else None


def absolute_url(url: str) -> str:
    """A folder as the user named it from the current one, so that it means the same later."""
    if not url.strip() or url.startswith("-") or not url.isprintable():
        raise GitmemError(Code.INVALID_ARGUMENT, "that is not a remote", "give a URL or a folder")
    folder = local_path(url)
    return os.path.abspath(folder.expanduser()) if folder and not url.startswith("file:") else url
