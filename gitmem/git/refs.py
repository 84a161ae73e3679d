"""Branches and HEAD."""

from __future__ import annotations

import contextlib
import functools
import math
import os
import re
import threading
import time
from pathlib import Path

from dulwich.file import FileLocked
from dulwich.objects import ZERO_SHA, ObjectID
from dulwich.refs import Ref, check_ref_format
from dulwich.repo import Repo

from gitmem import disk, system
from gitmem.errors import Code, GitmemError
from gitmem.git.commits import Author
from gitmem.model.paths import decode_path, encode_path

HEADS = "refs/heads/"
USUAL_BRANCHES = ("main", "master")
_ID = re.compile(rb"[0-9a-f]{40}")
# Git writes these early in a command, and gitmem does not.
_TRACES = ("ORIG_HEAD", "FETCH_HEAD", "COMMIT_EDITMSG", "AUTO_MERGE")
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
_is_valid = functools.lru_cache(256)(check_ref_format)


def require_branch_name(name: str) -> None:
    is_misleading = name in ("HEAD", "@") or name.startswith(("-", "refs/"))
    if is_misleading or not check_ref_format(Ref(encode_path(HEADS + name))):
        message = f"{name[:200]!r} is not a valid branch name"
        raise GitmemError(Code.INVALID_ARGUMENT, message, "give a short name, such as memory")


class Refs:
    def __init__(self, repo: Repo, git_dir: Path, common_dir: Path) -> None:
        self._refs = repo.refs
        self._git_dir = git_dir
        self._common_dir = common_dir
        # dulwich empties its cache of packed refs before it fills it again.
        self._lock = threading.Lock()

    def read(self, name: str) -> str | None:
        """The commit that a full ref name points to."""
        ref = Ref(encode_path(name))
        if not _is_valid(ref):
            return None
        if name.startswith(HEADS) and _ID.fullmatch(loose := (self._stored(ref) or b"").strip()):
            return loose.decode()
        # Twice, as the ref may be born between a look at its value and one at its file.
        for _ in range(2):
            with self._lock:
                value = self._refs.follow(ref)[1]
            if value and _ID.fullmatch(value):
                return value.decode()
            # dulwich takes a file that it cannot open for none, as on Windows while it is replaced.
            stored = self._stored(ref)
            if stored and _ID.fullmatch(stored.strip()):
                return stored.strip().decode()
            # A file that is there and unreadable must not pass for a branch yet to be born.
            if not value and stored is None:
                return None
        raise GitmemError(
            Code.CORRUPT_REPOSITORY,
            f"the ref {decode_path(ref)} is damaged",
            f"copy its last commit id from .git/logs/{decode_path(ref)} into it",
        )

    def _stored(self, ref: Ref) -> bytes | None:
        file = os.fsencode(self._common_dir) + b"/" + ref
        try:
            return disk.read(file)
        except OSError:
            return b"" if os.path.isfile(file) else None

    def names(self, folder: str) -> list[str]:
        """The refs in a folder such as `refs/heads/`, without that start."""
        with self._lock:
            return sorted(map(decode_path, self._refs.keys(Ref(encode_path(folder)))))

    def swap(self, name: str, old: str | None, new: str, author: Author, why: str) -> bool:
        """Move a ref if it is still at `old` and not locked, and flush the move."""

        def attempt() -> bool:
            with self._lock:
                return self._refs.set_if_equals(
                    Ref(encode_path(name)),
                    ObjectID(old.encode()) if old else ZERO_SHA,
                    ObjectID(new.encode()),
                    committer=author.identity,
                    timestamp=author.seconds,
                    timezone=author.zone,
                    message=f"gitmem: {why}".encode(),
                )

        try:
            moved = system.patiently(attempt)
        except FileLocked:
            return False
        if moved:
            disk.flush_path(self.lock_path(name).parent)
        return moved

    def delete(self, name: str) -> None:
        with self._lock:
            self._refs.remove_if_equals(Ref(encode_path(name)), None)

    def lock_path(self, name: str) -> Path:
        return self._common_dir / os.fsdecode(encode_path(name) + b".lock")

    def checked_out(self) -> str | None:
        """The branch that HEAD names, or `None` if it is detached."""
        head = decode_path(disk.read(self._git_dir / "HEAD") or b"").strip()
        return head.removeprefix(f"ref: {HEADS}") if head.startswith(f"ref: {HEADS}") else None

    def detached(self) -> str | None:
        """The commit that HEAD names, if it names no branch."""
        head = (disk.read(self._git_dir / "HEAD") or b"").strip()
        return head.decode() if _ID.fullmatch(head) else None

    def point_head_at(self, branch: str) -> None:
        disk.replace(self._git_dir / "HEAD", encode_path(f"ref: {HEADS}{branch}\n"))

    def operation(self) -> str | None:
        """The git command that a person has begun here and not yet ended."""
        begun = (name for name in _OPERATIONS if os.path.exists(f"{self._git_dir}/{name}"))
        return _OPERATIONS.get(next(begun, ""))

    def seconds_since_git(self) -> float:
        """How long ago a person's git last began to commit, merge, pull or reset here."""
        ages = [math.inf]
        for name in _TRACES:
            with contextlib.suppress(OSError):
                ages.append(abs(time.time() - os.stat(self._git_dir / name).st_mtime))
        return min(ages)

    def moved_from_here(self, commit: str) -> bool:
        """Whether a commit or reset in this folder, rather than a push, last brought HEAD here."""
        try:
            with open(self._git_dir / "logs" / "HEAD", "rb") as log:
                log.seek(max(log.seek(0, os.SEEK_END) - 8192, 0))
                last = log.read().rstrip(b"\n").rpartition(b"\n")[2]
        except FileNotFoundError:
            return False
        why = last.partition(b"\t")[2]
        return last[41:81] == commit.encode() and why.startswith((b"commit", b"reset"))
