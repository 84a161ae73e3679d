"""How two commits are related. Times only order the search, so a wrong clock changes no answer."""

from __future__ import annotations

import heapq
from dataclasses import dataclass

from gitmem.git.commits import Commit
from gitmem.git.repository import Repository

_OURS, _THEIRS, _BELOW_COMMON = 1, 2, 4
_BOTH = _OURS | _THEIRS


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

    def marked(side: int) -> list[Commit]:
        commits = (repository.commit(name) for name, mark in marks.items() if mark == side)
        return sorted(commits, key=lambda commit: -commit.seconds)

    return Divergence(sorted(bases), marked(_OURS), marked(_THEIRS))


def is_ancestor(repository: Repository, older: str | None, newer: str | None) -> bool:
    """A commit is its own ancestor, and `None`, the start of all history, is everyone's."""
    if older is None or older == newer:
        return True
    return newer is not None and bool(_paint(repository, older, newer)[older] & _THEIRS)


def _paint(repository: Repository, ours: str | None, theirs: str | None) -> dict[str, int]:
    """Mark each commit with the sides that reach it, until only common history is left."""
    marks: dict[str, int] = {}
    queue: list[tuple[int, str]] = []
    unsettled: set[str] = set()
    one_sided: list[tuple[int, str]] = []

    def mark(name: str, sides: int) -> None:
        before = marks.get(name, 0)
        if before | sides != before:
            marks[name] = before | sides
            seconds = repository.commit(name).seconds
            heapq.heappush(queue, (-seconds, name))
            heapq.heappush(one_sided, (seconds, name))
            (unsettled.discard if marks[name] & _BELOW_COMMON else unsettled.add)(name)

    def may_still_reach_one_side() -> bool:
        while one_sided and marks[one_sided[0][1]] & _BOTH == _BOTH:
            heapq.heappop(one_sided)
        # Commits of one second are in no order, so walk on until all that is left is older.
        return bool(one_sided) and -queue[0][0] >= one_sided[0][0] and spare > 0

    for name, side in ((ours, _OURS), (theirs, _THEIRS)):
        if name:
            mark(name, side)
    spare = 200
    while queue and (unsettled or may_still_reach_one_side()):
        spare -= not unsettled
        name = heapq.heappop(queue)[1]
        unsettled.discard(name)
        sides = marks[name] | (_BELOW_COMMON if marks[name] & _BOTH == _BOTH else 0)
        for parent in repository.commit(name).parents:
            mark(parent, sides)
    return marks
