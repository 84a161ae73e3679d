"""A difference between two texts, in the unified form that people and `patch` read."""

from __future__ import annotations

from collections.abc import Iterator

from gitmem.merge.diff import shared_lines
from gitmem.model.text import split_lines

_CONTEXT = 3


def unified_diff(old: str, new: str, old_name: str, new_name: str) -> str:
    """Empty if the texts are the same. `difflib` takes minutes on a long, repetitive page."""
    rows = list(_rows(split_lines(old), split_lines(new)))
    spans: list[list[int]] = []
    for at in (at for at, row in enumerate(rows) if row[0] != " "):
        if not spans or at - _CONTEXT > spans[-1][1]:
            spans.append([max(at - _CONTEXT, 0), 0])
        spans[-1][1] = at + _CONTEXT + 1
    hunks = "".join(_hunk(rows[start:end]) for start, end in spans)
    return hunks and f"--- {old_name}\n+++ {new_name}\n{hunks}"


def _rows(old: list[str], new: list[str]) -> Iterator[tuple[str, str, int, int]]:
    """Each line with its sign, and how many lines of each text come before it."""
    i = j = 0
    for next_i, next_j in [*shared_lines(old, new), (len(old), len(new))]:
        yield from (("-", old[at], at, j) for at in range(i, next_i))
        yield from (("+", new[at], next_i, at) for at in range(j, next_j))
        if next_i < len(old):
            yield " ", old[next_i], next_i, next_j
        i, j = next_i + 1, next_j + 1


def _hunk(rows: list[tuple[str, str, int, int]]) -> str:
    old, new = (sum(row[0] != other for row in rows) for other in "+-")
    header = f"@@ -{rows[0][2] + bool(old)},{old} +{rows[0][3] + bool(new)},{new} @@\n"
    ending = "\n\\ No newline at end of file\n"
    return header + "".join(s + line + ("" if line[-1] == "\n" else ending) for s, line, *_ in rows)
