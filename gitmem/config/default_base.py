"""The base that a user's commands work on when they are run outside any base."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from gitmem import disk


def user_folder() -> Path:
    """Where gitmem keeps what is the user's and no base's."""
    import platformdirs

    return platformdirs.user_config_path("gitmem", appauthor=False)


def default_base() -> Path | None:
    saved = (disk.read(_file()) or b"").rstrip(b"\r\n")
    return Path(os.fsdecode(saved)) if saved else None


def set_default_base(root: Path | None) -> None:
    if root is not None:
        disk.replace(_file(), os.fsencode(root) + b"\n")
        return
    disk.remove(_file())
    with contextlib.suppress(OSError):
        user_folder().rmdir()


def _file() -> Path:
    return user_folder() / "default-base"
