"""What the layers say to each other about trees and their changes."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

REGULAR = 0o100644
EXECUTABLE = 0o100755

Progress = Callable[[str, int, int], None]
"""Called during long work with a label, the units done and the total."""


def no_progress(label: str, done: int, total: int) -> None:
    """The `Progress` of a caller who is not watching."""


def blob_id(data: bytes) -> str:
    """Git's id for these bytes, which is also a page's `version`."""
    digest = hashlib.sha1(b"blob %d\0" % len(data), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()


EMPTY_BLOB = blob_id(b"")


class Entry(NamedTuple):
    """What a tree holds at a path."""

    blob: str
    mode: int = REGULAR

    @property
    def is_file(self) -> bool:
        """False for symbolic links and submodules."""
        return self.mode & 0o170000 == 0o100000


class Change(NamedTuple):
    """One path that differs between two trees. `None` means absent."""

    path: str
    old: Entry | None
    new: Entry | None


class Tree(Protocol):
    """The files that a plan reads."""

    def read(self, path: str) -> bytes | None:
        """The file's bytes, or `None` if there is no such file."""

    def paths(self, folder: str = "") -> list[str]:
        """Every file at any depth below `folder`, sorted, as paths from the root."""


@dataclass(frozen=True)
class ChangeSet:
    """One commit to be: new bytes, or `None` for a deletion, by path."""

    action: str
    message: str
    files: Mapping[str, bytes | None] = field(default_factory=dict)
    moves: Mapping[str, str] = field(default_factory=dict)
    """Old path to new, for the renames among `files`, so that history follows them."""
    needs_approval: bool = False
    """Its plan found that a person must agree, even where the caller may write directly."""
    unmended: Sequence[str] = ()
    """The pages, by full path, whose links `moves` breaks and that may not be rewritten."""
