"""Which line of the base each line of a side is, edited or not."""

from __future__ import annotations

from collections import Counter

from gitmem.merge.edits import whole_edits
from gitmem.merge.likeness import is_rewording, similar_pairs
from gitmem.merge.structure import TOP, Structure


def lineage(base: Structure, side: Structure) -> dict[int, int]:
    """For each line of the side that the base had, its place there.

    A line that others stand under must be the same beyond doubt: it is only slightly reworded, or
    most of what stood under it still does.
    """
    past = {TOP: TOP}
    owners = {*base.parents, *base.items, *base.levels}
    i = j = 0
    for edit in whole_edits(base.lines, side.lines, 0):
        past.update(zip(range(j, edit.at), range(i, edit.start), strict=True))
        for old, new in similar_pairs(base.lines[edit.start : edit.end], edit.lines):
            was = edit.start + old
            if was not in owners or is_rewording(base.lines[was], edit.lines[new]):
                past[edit.at + new] = was
        i, j = edit.end, edit.at + len(edit.lines)
    past.update(zip(range(j, len(side.lines)), range(i, len(base.lines)), strict=True))
    _pair_by_children(base, side, past)
    return past


def _pair_by_children(base: Structure, side: Structure, past: dict[int, int]) -> None:
    taken = set(past.values())
    sizes = Counter(base.parents[number] for number in base.filled())
    votes: Counter[tuple[int, int]] = Counter()
    # From the end, so that a parent is known before it counts as a child.
    for number in reversed(list(side.filled())):
        if number not in past:
            continue
        was, now = base.parents[past[number]], side.parents[number]
        if was in taken or now in past or base.kinds[was] is not side.kinds[now]:
            continue
        votes[was, now] += 1
        if 2 * votes[was, now] > sizes[was]:
            past[now] = was
            taken.add(was)
