"""Merging text by line."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterator

from gitmem.merge.diff import Hunk, Lines, hunks, shared_lines
from gitmem.model.text import split_lines


def merge_lines(base: str, ours: str, theirs: str, *, may_touch: bool = True) -> str | None:
    """Both sides' changes, or `None` if they changed the same lines in different ways.

    Changes to neighbouring lines merge, and two insertions at one place are both kept, whole.
    Without `may_touch` these clash, as they do in git. Each text is empty or ends with `\\n`.
    """
    if ours in (base, theirs):
        return theirs
    if theirs == base:
        return ours
    old = split_lines(base)
    sides = [set(hunks(old, split_lines(side))) for side in (ours, theirs)]
    if may_touch:
        sides = [{part for hunk in side for part in _by_line(old, hunk)} for side in sides]
    kept: list[Hunk] = []
    for hunk in sorted(sides[0] | sides[1]):
        if not kept or hunk.start > kept[-1].end or any({hunk, kept[-1]} <= s for s in sides):
            kept.append(hunk)
        elif may_touch and (joined := _join(kept[-1], hunk)):
            kept[-1:] = joined
        else:
            return None
    pieces, done = [], 0
    for hunk in kept:
        pieces += [*old[done : hunk.start], *hunk.lines]
        done = hunk.end
    return "".join([*pieces, *old[done:]])


def ended(text: str) -> str:
    """The text with a newline after its last line."""
    return text if text[-1:] in ("", "\n") else text + "\n"


def common_lines(ours: str, theirs: str) -> str:
    """What two texts share, which stands in for a base where they have none."""
    lines = split_lines(ours)
    return "".join(lines[i] for i, _ in shared_lines(lines, split_lines(theirs)))


def _join(first: Hunk, second: Hunk) -> list[Hunk] | None:
    """What to apply for a change of each side that touch or overlap, given in sorted order.

    An insertion that the other change starts or ends with was made by both, and is made once.
    """
    if second.start < first.end:
        both_delete = not first.lines and not second.lines
        return [Hunk(first.start, max(first.end, second.end), ())] if both_delete else None
    if first.start == first.end and second.lines[: len(first.lines)] == first.lines:
        return [second]
    if first.start < first.end and second.start == second.end and _ends_with(first, second):
        return [first]
    return [first, second]


def _ends_with(replacement: Hunk, insertion: Hunk) -> bool:
    return replacement.lines[-len(insertion.lines) :] == insertion.lines


def _by_line(old: Lines, hunk: Hunk) -> Iterator[Hunk]:
    """Split the lines that were merely edited off both ends of a change.

    A diff shows "mend a line, add one below" as one change, which would clash with the other
    side's making the same mend.
    """
    before, after = old[hunk.start : hunk.end], hunk.lines
    head = _edited(before, after)
    tail = _edited(before[head:][::-1], after[head:][::-1])
    for i in range(head):
        yield Hunk(hunk.start + i, hunk.start + i + 1, (after[i],))
    for i in range(1, tail + 1):
        yield Hunk(hunk.end - i, hunk.end - i + 1, (after[-i],))
    middle = Hunk(hunk.start + head, hunk.end - tail, after[head : len(after) - tail])
    if middle.start < middle.end or middle.lines:
        yield middle


def _edited(before: Lines, after: Lines) -> int:
    return _leading(map(_is_edit, before, after))


def _is_edit(old: str, new: str) -> bool:
    """Whether the start and the end that they share are most of the shorter line."""
    old, new = old.strip(), new.strip()
    kept = _leading(map(operator.eq, old, new)) + _leading(map(operator.eq, old[::-1], new[::-1]))
    return kept * 2 > min(len(old), len(new)) > 0


def _leading(answers: Iterator[bool]) -> int:
    return sum(itertools.takewhile(bool, answers))
