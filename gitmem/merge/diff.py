"""Which lines two versions share.

Not `difflib`, which takes minutes on long pages with repeated lines, nor a library whose next
release may align differently: every machine has to get the same answer.
"""

from __future__ import annotations

import bisect
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

Lines = Sequence[str]
_Pair = tuple[int, int]

_MOST_ROUNDS = 6
_WINDOW = 16_384
"""Lines aligned exactly at one time, which takes their square in bits of memory."""


class Hunk(NamedTuple):
    """The old lines from `start` up to `end` became `lines`."""

    start: int
    end: int
    lines: tuple[str, ...]


def hunks(old: Lines, new: Lines) -> list[Hunk]:
    """The changes from `old` to `new`, in order."""
    found, i, j = [], 0, 0
    for next_i, next_j in [*shared_lines(old, new), (len(old), len(new))]:
        if next_i > i or next_j > j:
            found.append(Hunk(i, next_i, tuple(new[j:next_j])))
        i, j = next_i + 1, next_j + 1
    limits = [hunk.start - 1 for hunk in found[1:]] + [len(old)]
    return [_slide(old, hunk, limit) for hunk, limit in zip(found, limits, strict=False)]


def shared_lines(old: Lines, new: Lines, rounds: int = _MOST_ROUNDS) -> list[_Pair]:
    """The positions in each of the lines that stayed, in order.

    Lines that occur once in both are matched first, as in patience diff, since they say more
    about what the author did than blank lines and fences do.
    """
    head, tail, most = 0, 0, min(len(old), len(new))
    while head < most and old[head] == new[head]:
        head += 1
    while head + tail < most and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    old_end, new_end = len(old) - tail, len(new) - tail
    middle = _align(old[head:old_end], new[head:new_end], rounds) if head + tail < most else []
    return [
        *((i, i) for i in range(head)),
        *((head + i, head + j) for i, j in middle),
        *((old_end + i, new_end + i) for i in range(tail)),
    ]


def _align(old: Lines, new: Lines, rounds: int) -> list[_Pair]:
    anchors = _anchors(old, new) if rounds else []
    if not anchors:
        return _common_subsequence(old, new)
    pairs, i, j = [], 0, 0
    for next_i, next_j in [*anchors, (len(old), len(new))]:
        if next_i > i and next_j > j:
            between = shared_lines(old[i:next_i], new[j:next_j], rounds - 1)
            pairs += [(i + x, j + y) for x, y in between]
        pairs.append((next_i, next_j))
        i, j = next_i + 1, next_j + 1
    return pairs[:-1]


def _anchors(old: Lines, new: Lines) -> list[_Pair]:
    """The longest run, in order in both, of the lines that occur once in each."""
    in_old, in_new = Counter(old), Counter(new)
    place = {line: j for j, line in enumerate(new) if in_new[line] == 1 and in_old[line] == 1}
    pairs = [(i, place[line]) for i, line in enumerate(old) if line in place]
    tops: list[int] = []
    depths = []
    for _, j in pairs:
        depth = bisect.bisect(tops, j)
        tops[depth : depth + 1] = [j]
        depths.append(depth)
    run: list[_Pair] = []
    for pair, depth in zip(reversed(pairs), reversed(depths), strict=True):
        if depth == len(tops) - len(run) - 1:
            run.append(pair)
    return run[::-1]


def _common_subsequence(old: Lines, new: Lines) -> list[_Pair]:
    """The longest one within a window; past that, window after window, in linear time."""
    both = set(old) & set(new)
    xs = [i for i, line in enumerate(old) if line in both]
    ys = [j for j, line in enumerate(new) if line in both]
    pairs: list[_Pair] = []
    i = j = 0
    while i < len(xs) and j < len(ys):
        some_xs, some_ys = xs[i : i + _WINDOW], ys[j : j + _WINDOW]
        found = _longest([old[x] for x in some_xs], [new[y] for y in some_ys])
        is_last = max(len(xs) - i, len(ys) - j) <= _WINDOW
        # Near its far edge, a window's alignment is bent by what it cannot see.
        kept = found if is_last else [pair for pair in found if max(pair) < _WINDOW // 2] or found
        pairs += [(some_xs[x], some_ys[y]) for x, y in kept]
        if is_last:
            break
        step_i, step_j = kept[-1] if kept else (0, 0)
        if max(step_i, step_j) < _WINDOW // 8:
            # Little matches here, so skip ahead in the version that has more left.
            longer_is_old = len(xs) - i >= len(ys) - j
            step_i, step_j = (_WINDOW // 2, step_j) if longer_is_old else (step_i, _WINDOW // 2)
        i, j = i + step_i + 1, j + step_j + 1
    return pairs


def _longest(old: Lines, new: Lines) -> list[_Pair]:
    """Hyyrö's bit-parallel longest common subsequence, one integer for each row of the table.

    It runs over the reversed lines, so that reading the answer back matches early lines first.
    """
    masks: dict[str, int] = {}
    for bit, line in enumerate(reversed(old)):
        masks[line] = masks.get(line, 0) | 1 << bit
    full = (1 << len(old)) - 1
    rows = [full]
    for line in reversed(new):
        row = rows[-1]
        hits = row & masks.get(line, 0)
        rows.append(((row + hits) | (row - hits)) & full)
    pairs, i, j = [], 0, 0
    while i < len(old) and j < len(new):
        if old[i] == new[j]:
            pairs.append((i, j))
            i, j = i + 1, j + 1
        elif rows[len(new) - j] >> (len(old) - 1 - i) & 1:
            i += 1
        else:
            j += 1
    return pairs


def _slide(old: Lines, hunk: Hunk, limit: int) -> Hunk:
    """Move an insertion or deletion among equal lines to its last possible place.

    The same change then looks the same on both sides, and is not applied twice.
    """
    start, end, lines = hunk
    if start < end and lines:
        return hunk
    steps = 0
    while end + steps < limit and old[end + steps] == (
        lines[steps % len(lines)] if lines else old[start + steps]
    ):
        steps += 1
    turn = steps % len(lines) if lines else 0
    return Hunk(start + steps, end + steps, lines[turn:] + lines[:turn])
