"""The forms in which a Python program may give a path, a time or a list of names."""

from __future__ import annotations

import os
from collections.abc import Iterable
from datetime import date, datetime
from pathlib import Path

PagePath = str | os.PathLike[str]
"""From the base's root. A path object may also be an absolute one inside the base."""
When = str | date
"""A commit, a date, a time, or words such as `3 days ago`."""
Names = str | Iterable[str] | None


def path_text(given: PagePath, root: Path) -> str:
    """Absolute text stays so, and is refused later: it may be a remote caller's guess."""
    if isinstance(given, str):
        return given
    path = Path(given)
    if path.is_absolute() and (real := path.parent.resolve() / path.name).is_relative_to(root):
        path = real.relative_to(root)
    return path.as_posix()


def when_text(given: When) -> str:
    """A `datetime` with no zone is local time, as everywhere in Python."""
    if isinstance(given, datetime):
        return given.astimezone().isoformat()
    return given.isoformat() if isinstance(given, date) else given


def names(given: PagePath | Iterable[PagePath] | None) -> list[str]:
    """One name is a list of one, and never a list of its letters."""
    several = [given] if isinstance(given, str | os.PathLike) else given or ()
    return [
        Path(name).as_posix() if isinstance(name, os.PathLike) else str(name) for name in several
    ]
