"""What a write that replaces a page's text keeps of the old page, whatever interface it came by."""

from __future__ import annotations

import dataclasses

from gitmem.model import comments
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.paths import is_page
from gitmem.model.text import decode

_EXACT = ("revert", "restore", "resolve", "import", "approve")
"""Actions that store a version as it was written at another time or place."""


def with_authors_marks(change: ChangeSet, tree: Tree, *, by_agent: bool) -> ChangeSet:
    """The change, with each page keeping its line ends, and the comments that no agent has seen."""
    if change.action in _EXACT:
        return change
    files = dict(change.files)
    for path, new in change.files.items():
        old = tree.read(path) if new is not None and is_page(path) else None
        if old and new is not None and old != new:
            if by_agent and b"%" in old:
                new = _with_comments(old, new)
            files[path] = _with_line_ends(old, new)
    return dataclasses.replace(change, files=files)


def _with_comments(old: bytes, new: bytes) -> bytes:
    before, after = decode(old), decode(new)
    content = comments.restored(before.content, after.content)
    return new if content == after.content else after.encode(content)


def _with_line_ends(old: bytes, new: bytes) -> bytes:
    if b"\r" not in old and b"\r" not in new:
        return new
    before, after = decode(old), decode(new)
    if "\n" not in before.content or before.newline == after.newline == "\n":
        return new
    like_old = dataclasses.replace(before, encoding=after.encoding, mark=after.mark)
    return like_old.encode(after.content)
