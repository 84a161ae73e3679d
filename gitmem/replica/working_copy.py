"""A repository with its folder on disk: the parts that each step of a write works on."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from gitmem import disk, system
from gitmem.clock import Clock
from gitmem.config.core import SyncSettings
from gitmem.config.settings import Settings
from gitmem.errors import Code, GitmemError
from gitmem.git.ignore import Rules, ensure_excludes
from gitmem.git.refs import HEADS, USUAL_BRANCHES
from gitmem.git.repository import Repository
from gitmem.git.staging import Staging
from gitmem.model import layout
from gitmem.model.changes import Entry
from gitmem.model.paths import decode_path, encode_path
from gitmem.replica.code_repository import began_as_code, is_memory
from gitmem.worktree.folder import Folder
from gitmem.worktree.scan import Scanner
from gitmem.worktree.seen import Seen

if TYPE_CHECKING:
    from gitmem.git.history import History

CACHE = "gitmem"
"""Under `.git`: all that can be deleted and rebuilt."""
MEMBER = "gitmem.member"
"""A key in git's settings."""
LOCAL = "gitmem-local"
"""Under `.git`: what is this machine's own and cannot be rebuilt."""


class _Ahead(threading.local):
    """The commit that one thread takes for the branch's inside `WorkingCopy.ahead_at`."""

    commit: str | None = None


class WorkingCopy:
    def __init__(
        self, repository: Repository, settings: Callable[[], Settings], clock: Clock
    ) -> None:
        self.repository = repository
        self.settings = settings
        self.clock = clock
        self.root: Path = repository.root
        self.cache = repository.git_dir / CACHE
        self.local = repository.git_dir / LOCAL
        self.folder = Folder(self.root, self.cache / "scratch")
        self.seen = Seen(self.cache / "seen.sqlite")
        self.staging = Staging(self.root, repository.git_dir)
        self._history: History | None = None
        self._origin: bytes | None = None
        self._ahead = _Ahead()
        self._last_purge = self._read_last_purge()

    @property
    def history(self) -> History:
        """Imported on first use, as a search seldom needs it."""
        if self._history is None:
            from gitmem.git.history import History

            self._history = History(self.repository, self.cache / "history.sqlite")
        return self._history

    def close_history(self) -> None:
        if self._history:
            self._history.close()

    def scanner(self) -> Scanner:
        has_modes = (self.repository.options.get("core.filemode") or "").lower() != "false"
        only_pages = self.takes_only_pages
        rules = Rules(self.root, self.repository.git_dir, among_code=only_pages)
        return Scanner(
            self.folder,
            self.seen,
            rules,
            has_modes=has_modes and not system.WINDOWS,
            takes=is_memory if only_pages else None,
            is_in_lfs=self._is_in_lfs,
        )

    def exclude_private_files(self) -> bool:
        """Keep private sources and scratch files from a person's git too. True if that was due."""
        return ensure_excludes(self.repository.git_dir, among_code=self.takes_only_pages)

    @property
    def takes_only_pages(self) -> bool:
        """Whether the other files here are source code, which gitmem leaves to people."""
        if self.is_nested:
            return False
        files = self.settings().of(SyncSettings).files
        if files == "auto":
            return self._began_as_code()
        return files == "pages"

    @property
    def is_nested(self) -> bool:
        """Whether this is a private source or a mount."""
        return layout.is_nested_source(self.root.name)

    def last_purge(self) -> bytes | None:
        """Changes whenever an erasure has destroyed objects, in this process or another.

        Whoever keeps anything of the history in memory must then let go of it.
        """
        if (last := self._read_last_purge()) != self._last_purge:
            self._last_purge = last
            self.repository.forget_objects()
            self.close_history()
        return last

    def note_purge(self) -> None:
        disk.replace(self.local / "purged", disk.unique_name().encode())

    @property
    def is_new(self) -> bool:
        """No gitmem has written here yet."""
        return self._recorded_branch() is None

    @property
    def branch(self) -> str:
        """The branch that gitmem first found here, for as long as it exists."""
        refs, recorded = self.repository.refs, self._recorded_branch()
        current = refs.checked_out()
        if recorded and (recorded == current or refs.read(HEADS + recorded)):
            return recorded
        usual = (name for name in USUAL_BRANCHES if refs.read(HEADS + name))
        return current or next(usual, "main")

    def record_branch(self) -> None:
        if self._recorded_branch() != (branch := self.branch):
            disk.replace(self.local / "branch", encode_path(branch + "\n"))

    @property
    def member(self) -> str:
        """The member whose token the hub last saw from here; empty for an operator's replica."""
        return self.repository.options.get(MEMBER) or ""

    def head(self) -> str | None:
        return self._ahead.commit or self.repository.refs.read(HEADS + self.branch)

    @contextlib.contextmanager
    def ahead_at(self, commit: str | None) -> Iterator[None]:
        """For this thread alone, let the branch seem to be at a commit that is not flushed yet.

        So all that a plan looks up, in the index or in history, agrees with the tree it is given.
        """
        self._ahead.commit = commit
        try:
            yield
        finally:
            self._ahead.commit = None

    def paths_containing(self, part: str) -> list[str]:
        """The committed paths in which this text occurs. Quick, as it seldom reads a tree."""
        head = self.head()
        with contextlib.suppress(OSError):
            if self.seen.head() == head:
                return self.seen.containing(part)
        return [path for path in self.repository.files(head) if part in path]

    def pause(self) -> GitmemError | None:
        """Why the folder is a person's for now, if it is."""
        refs, branch = self.repository.refs, self.branch
        if operation := refs.operation():
            cause = f"a git {operation} is under way"
            hint = f"finish it, or run `git {operation} --abort`"
        elif (current := refs.checked_out()) != branch:
            cause = f"the branch {current} is checked out" if current else "HEAD is detached"
            hint = f"run `git switch {branch}`"
        else:
            return None
        return GitmemError(Code.PAUSED, f"{cause}, so gitmem writes nothing for now", hint)

    def _began_as_code(self) -> bool:
        """The answer is kept, since finding it may take a walk through all of history."""
        if self._origin is None and (head := self.head()):
            file = self.cache / "began-as"
            with contextlib.suppress(OSError):
                self._origin = disk.read(file)
            if self._origin not in (b"code", b"base"):
                self._origin = b"code" if began_as_code(self.repository, head) else b"base"
                with contextlib.suppress(OSError):
                    disk.replace(file, self._origin, flush=False)
        return self._origin == b"code"

    def _is_in_lfs(self, path: str, committed: Entry, size: int) -> bool:
        from gitmem.git import lfs

        pointer = self.repository.objects.find(committed.blob)
        return pointer is not None and lfs.points_to(pointer[1], self.folder.locate(path), size)

    def _read_last_purge(self) -> bytes | None:
        with contextlib.suppress(OSError):
            return disk.read(f"{self.local}/purged")
        return None

    def _recorded_branch(self) -> str | None:
        return decode_path(disk.read(self.local / "branch") or b"").strip() or None
