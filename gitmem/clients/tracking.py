"""Keeping one machine's paths out of a project's commits."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from gitmem import disk
from gitmem.errors import GitmemError
from gitmem.git.command import run_git


def tracked(folder: Path, files: Iterable[Path]) -> list[Path]:
    """Those of the files that the folder's repository tracks."""
    return [file for file in files if _git(folder, "ls-files", "--", str(file))]


def exclude(folder: Path, files: Iterable[Path]) -> None:
    """Have git ignore these files of the folder in this clone alone, unless it does already."""
    listing = _git(folder, "rev-parse", "--git-path", "info/exclude")
    if not listing:
        return
    prefix = _git(folder, "rev-parse", "--show-prefix")
    for file in files:
        if file.is_relative_to(folder) and not _git(folder, "check-ignore", "--", str(file)):
            pattern = re.sub(r"([*?\[\\])", r"\\\1", prefix + file.relative_to(folder).as_posix())
            lines = (disk.read(folder / listing) or b"").splitlines()
            lines.append(f"/{pattern}".encode(errors="surrogateescape"))
            disk.replace(folder / listing, b"\n".join(lines) + b"\n")


def _git(folder: Path, *arguments: str) -> str:
    """What git prints; nothing outside a repository, or where there is no git."""
    try:
        done = run_git(folder, *arguments)
    except GitmemError:
        return ""
    return done.stdout.decode(errors="surrogateescape").rstrip("\r\n")
