"""The names of all cited files, by which a tool's hook can stay silent without opening the base.

It runs after every tool call, so this imports little.
"""

from __future__ import annotations

import contextlib
import glob
import json
import os
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

from gitmem import disk
from gitmem.model.events import Event


def may_concern_a_page(root: str, event: Event) -> bool:
    """False only if the list is current, and shows that no page bears on what the tool did."""
    if not event.recalls or not event.conversation:
        return False
    if event.error:
        return True
    touched = {_name(file) for file in (*event.read, *event.edited)}
    if not touched:
        return False
    names = _read(root, event, stamp_of(root))
    return names is None or not touched.isdisjoint(names)


def stamp_of(root: str) -> list[list[int]]:
    """Every commit to the base or a private source changes it, by rewriting git's index."""
    stamp = []
    private = glob.glob("@user-*", root_dir=root)
    for folder in ["", *sorted(private)]:
        with contextlib.suppress(OSError):
            status = os.stat(os.path.join(root, folder, ".git", "index"))
            stamp.append([status.st_mtime_ns, status.st_ino, status.st_size])
    return stamp


def refresh(
    root: str, event: Event, stamp: list[list[int]], cited: Callable[[], Iterable[str]]
) -> None:
    """`stamp` was taken before the pages were read, so a write in between outdates the list."""
    if stamp and _read(root, event, stamp) is None:
        content = {"stamp": stamp, "names": sorted(set(map(_name, cited())))}
        with contextlib.suppress(OSError):
            disk.replace(_file(root, event), json.dumps(content).encode(), flush=False)


def _read(root: str, event: Event, stamp: list[list[int]]) -> list[str] | None:
    with contextlib.suppress(OSError, ValueError, TypeError, KeyError):
        content = json.loads(disk.read(_file(root, event)) or b"")
        if content["stamp"] == stamp:
            return list(content["names"])
    return None


def _file(root: str, event: Event) -> Path:
    """Each caller has its own, of the pages that it may read."""
    caller = zlib.crc32(json.dumps([event.actor, event.user]).encode())
    return Path(root, ".git", "gitmem", "cited", f"{caller:08x}.json")


def _name(file: str) -> str:
    return file.replace("\\", "/").rpartition("/")[2].casefold()
