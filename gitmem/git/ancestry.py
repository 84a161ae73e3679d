"""How two commits are related. Times only order the search, so a wrong clock changes no answer."""

from __future__ import annotations

import heapq
import itertools
from dataclasses import dataclass

from gitmem.git.commits import Commit
from gitmem.git.repository import Repository

_OURS, _THEIRS, _BELOW_COMMON = 1, 2, 4
_BOTH = _OURS | _THEIRS
_LATEST = 2**63


@dataclass(frozen=True)
class Divergence:
    bases: list[str]
    """The best common ancestors, sorted. Empty for unrelated histories."""
    ahead: list[Commit]
    """Ours alone, newest first."""
    behind: list[Commit]
    """Theirs alone, newest first."""


def diverge(repository: Repository, ours: str | None, theirs: str | None) -> Divergence:
    marks = _paint(repository, ours, theirs)
    common = [name for name, mark in marks.items() if mark == _BOTH]
    bases = [
        name
        for name in common
        if not any(other != name and is_ancestor(repository, name, other) for other in common)
    ]

    def alone(side: int, other: str | None) -> list[Commit]:
        found = {name: repository.commit(name) for name, mark in marks.items() if mark == side}
        # Where times mislead, the walk stops short of some shared commits. They are the lowest.
        while shared := [
            commit.id
            for commit in found.values()
            if found.keys().isdisjoint(commit.parents) and is_ancestor(repository, commit.id, other)
        ]:
            for name in shared:
                del found[name]
        return sorted(found.values(), key=lambda commit: -commit.seconds)

    return Divergence(sorted(bases), alone(_OURS, theirs), alone(_THEIRS, ours))


def is_ancestor(repository: Repository, older: str | None, newer: str | None) -> bool:
    """A commit is its own ancestor, and `None`, the start of all history, is everyone's."""
    if older is None or older == newer:
        return True
    return newer is not None and bool(_paint(repository, older, newer)[older] & _THEIRS)


def _paint(repository: Repository, ours: str | None, theirs: str | None) -> dict[str, int]:
    """Mark each commit with the sides that reach it, until only common history is left."""
    marks: dict[str, int] = {}
    queue: list[tuple[int, int, str]] = []
    unsettled: set[str] = set()
    walked: set[str] = set()
    turns = itertools.count()

    def mark(name: str, sides: int) -> None:
        before = marks.get(name, 0)
        if before | sides != before:
            marks[name] = before | sides
            # News for a commit that was walked already goes first, to all that lie below it.
            urgency = _LATEST if name in walked else repository.commit(name).seconds
            heapq.heappush(queue, (-urgency, next(turns), name))
            is_settled = marks[name] & _BELOW_COMMON and name not in walked
            (unsettled.discard if is_settled else unsettled.add)(name)

    for name, side in ((ours, _OURS), (theirs, _THEIRS)):
        if name:
            mark(name, side)
    while unsettled:
        name = heapq.heappop(queue)[2]
        unsettled.discard(name)
        walked.add(name)
        sides = marks[name] | (_BELOW_COMMON if marks[name] & _BOTH == _BOTH else 0)
        for parent in repository.commit(name).parents:
            mark(parent, sides)
    return marks
