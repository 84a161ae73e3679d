"""Asking the git program, for hooks and `check --staged`, where it is sure to be installed.

During `git commit -a` or `git commit PATH`, what is about to be committed is in a temporary
index that git names in the environment, so that is inherited here.
"""

from __future__ import annotations

import contextlib
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Self, cast

from gitmem.errors import Code, GitmemError
from gitmem.model.changes import Entry
from gitmem.model.paths import decode_path, is_under


def run_git(folder: Path, *args: str) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["git", *args], cwd=folder, capture_output=True, check=False)
    except FileNotFoundError:
        raise GitmemError(
            Code.MISSING_DEPENDENCY, "this needs git, which is not on PATH", "install git"
        ) from None


def changed_paths(folder: Path, *revisions: str) -> list[str]:
    """The files below `folder` that `git diff` shows as added or changed."""
    options = ("--name-only", "--relative", "--no-renames", "--diff-filter=AMT", "-z")
    return _listing(folder, "diff", *options, *revisions, "--")


def staged_paths(folder: Path) -> list[str]:
    """What the next commit adds or changes. In a merge, not what the other side merely brings."""
    paths = changed_paths(folder, "--cached")
    if run_git(folder, "rev-parse", "--quiet", "--verify", "MERGE_HEAD").returncode:
        return paths
    return sorted(set(paths) & set(changed_paths(folder, "--cached", "MERGE_HEAD")))


def merge_with_markers(files: Sequence[Path], marker_size: int) -> bool:
    """Git's own merge of ours, base and theirs, written over ours. True if nothing clashed."""
    labels = ("-L", "ours", "-L", "base", "-L", "theirs")
    size = f"--marker-size={marker_size}"
    return run_git(Path(), "merge-file", size, *labels, *map(str, files)).returncode == 0


class StagedTree:
    """The files below `folder` as the next commit would have them."""

    def __init__(self, folder: Path) -> None:
        self._entries = {}
        for record in _listing(folder, "ls-files", "--stage", "-z"):
            details, _, path = record.partition("\t")
            mode, blob, stage = details.split()
            if stage == "0":
                self._entries[path] = Entry(blob, int(mode, 8))
        self._reader = subprocess.Popen(
            ["git", "cat-file", "--batch"],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):
            self._reader.communicate()

    def paths(self, folder: str = "") -> list[str]:
        return sorted(path for path in self._entries if is_under(path, folder))

    def read(self, path: str) -> bytes | None:
        entry = self._entries.get(path)
        if entry is None or not entry.is_file:
            return None
        requests, replies = cast(tuple[IO[bytes], ...], (self._reader.stdin, self._reader.stdout))
        requests.write(f"{entry.blob}\n".encode())
        requests.flush()
        header = replies.readline().split()
        if len(header) != 3:
            message = f"git object {entry.blob} is staged but missing"
            raise GitmemError(Code.CORRUPT_REPOSITORY, message, "stage the file again")
        return replies.read(int(header[2]) + 1)[:-1]


def _listing(folder: Path, *args: str) -> list[str]:
    done = run_git(folder, *args)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").partition("\n")[0].removeprefix("fatal: ")
        raise GitmemError(
            Code.NOT_A_BASE,
            f"git cannot list what is staged in {folder}: {reason}",
            "run this inside a git repository, or leave out --staged",
        )
    return [decode_path(record) for record in done.stdout.split(b"\0") if record]
