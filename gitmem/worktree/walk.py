"""Listing the files in any folder: one to import, to mount or to check.

A base's own folder is read by `scan`, which compares it with what was last seen.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from gitmem.model import layout
from gitmem.model.paths import decode_path, encode_path, join


def _skip_nothing(path: str, is_folder: bool) -> bool:
    return False


def _fail(folder: str, error: OSError) -> None:
    raise error


def walk_files(
    root: Path,
    under: str = "",
    *,
    skip: Callable[[str, bool], bool] = _skip_nothing,
    on_error: Callable[[str, OSError], None] = _fail,
) -> Iterator[tuple[str, os.DirEntry[bytes]]]:
    """Each plain file below `under`, with its path from `root`, in no set order.

    Left out are hidden names, links, special files, a base's private sources and mounts, and
    whatever `skip(path, is_folder)` names. A folder that cannot be listed goes to `on_error`.
    """
    pending = [under]
    while pending:
        folder = pending.pop()
        try:
            entries = list(os.scandir(os.path.join(os.fsencode(root), encode_path(folder))))
        except OSError as error:
            on_error(folder, error)
            continue
        for entry in entries:
            path = join(folder, decode_path(entry.name))
            is_folder = entry.is_dir(follow_symlinks=False)
            if entry.name.startswith(b".") or layout.is_nested_source(path):
                continue
            if skip(path, is_folder):
                continue
            if is_folder:
                pending.append(path)
            elif entry.is_file(follow_symlinks=False):
                yield path, entry
