"""The record of an erasure: a commit that changes no file, and says who, when and why."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gitmem.git.ancestry import Divergence
from gitmem.git.commits import Commit

ACTION = "erase"
ERASURE = "Gitmem-Erasure"
"""The erasure's mark, which is also its name."""
PLACE = "Gitmem-Place"
REPLAYED = "Gitmem-Replayed"
"""On a commit that only happens to have the date and the parents of an erased one."""


class Place(NamedTuple):
    """Where the text stood in a file that went whole, and so left no mark to learn it from.

    It means something only to a machine that still has that file.
    """

    shape: str
    change: int
    start: int
    end: int

    def __str__(self) -> str:
        return " ".join(map(str, self))


def mark_of(commit: Commit) -> str:
    """Empty unless the commit is a record."""
    return next(iter(commit.trailers(ERASURE)), "") if ERASURE in commit.text else ""


def among(commits: Iterable[Commit]) -> list[Commit]:
    return [commit for commit in commits if mark_of(commit)]


def unshared(apart: Divergence) -> tuple[list[Commit], list[Commit]]:
    """The records of the erasures that only our side has had, and only theirs. Newest first."""
    ours = among(apart.ahead)
    theirs = among(apart.behind)
    both = set(map(mark_of, ours)) & set(map(mark_of, theirs))
    only_ours = [record for record in ours if mark_of(record) not in both]
    only_theirs = [record for record in theirs if mark_of(record) not in both]
    return only_ours, only_theirs


def places(record: Commit) -> Iterator[Place]:
    for value in record.trailers(PLACE):
        if found := re.fullmatch(r"(\w+) (\d{1,12}) (\d{1,12}) (\d{1,12})", value):
            yield Place(found[1], int(found[2]), int(found[3]), int(found[4]))
