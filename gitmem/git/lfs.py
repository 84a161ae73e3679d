"""Git LFS. A commit holds a pointer to the file, and `git lfs` carries the file itself."""

from __future__ import annotations

import hashlib
import re
from typing import TYPE_CHECKING

from gitmem import system
from gitmem.errors import Code, GitmemError
from gitmem.git.remote.child import run

if TYPE_CHECKING:
    from gitmem.git.repository import Repository

_POINTER = re.compile(rb"version https://git-lfs\.\S+\n(?:.*\n)*?oid sha256:(\w{64})\nsize (\d+)\n")
_LARGEST_POINTER = 1024
# Unasked, it reports progress only to a terminal, and a long transfer would pass for silence.
PROGRESS = {"GIT_LFS_FORCE_PROGRESS": "1"}


def is_pointer(data: bytes) -> bool:
    return len(data) <= _LARGEST_POINTER and bool(_POINTER.fullmatch(data))


def points_to(pointer: bytes, file: bytes, size: int) -> bool:
    """Whether the file at this path, of this size, is the one that a committed pointer names."""
    match = _POINTER.fullmatch(pointer[:_LARGEST_POINTER])
    if not match or int(match[2]) != size:
        return False
    with open(file, "rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest().encode() == match[1]


def is_used(repository: Repository, head: str | None) -> bool:
    """A quick sign that some commit may hold pointers."""
    if (repository.common_dir / "lfs").is_dir():
        return True
    return b"filter=lfs" in (repository.read(head, ".gitattributes") or b"")


def is_set_up(repository: Repository) -> bool:
    """Whether a checkout by git would put files in place of their pointers."""
    smudge = repository.options.inherited("filter.lfs.smudge")
    return bool(smudge and "--skip" not in smudge and system.which("git-lfs"))


def download(repository: Repository, remote: str, timeout: float) -> None:
    """Fetch the files that the checked-out commit points to."""
    _lfs(repository, ["fetch", remote], timeout)


def check_out(repository: Repository, timeout: float) -> None:
    """Put fetched files in place of their pointers. A file that was edited is left alone."""
    _lfs(repository, ["checkout"], timeout)


def _lfs(repository: Repository, arguments: list[str], timeout: float) -> None:
    try:
        done = run(["git", "lfs", *arguments], timeout, folder=repository.root, variables=PROGRESS)
        if not done.failed:
            return
        why = done.said
    except TimeoutError:
        why = f"no answer in {timeout:g} s"
    raise GitmemError(
        Code.REMOTE_UNREACHABLE,
        f"the pages are in step, but files under Git LFS did not arrive: {why}",
        "sync again; `git lfs pull` shows more",
    )
