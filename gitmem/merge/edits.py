"""Each side's changes to a sequence of lines or sentences: finding, comparing and applying them."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from gitmem.merge.diff import Lines, hunks
from gitmem.merge.likeness import WORD, similar_pairs


class Edit(NamedTuple):
    """One side made `lines` of the base's lines from `start` up to `end`."""

    start: int
    end: int
    lines: tuple[str, ...]
    side: int
    at: int
    """Where `lines` stand in that side's version."""

    @property
    def is_insertion(self) -> bool:
        return self.start == self.end

    @property
    def change(self) -> tuple[int, int, tuple[str, ...]]:
        """What is equal in two edits that both sides made."""
        return self.start, self.end, self.lines


class Placed(NamedTuple):
    """A line of a merged text."""

    text: str
    base: int | None = None
    """Its place in the base, if no edit made it."""
    sources: tuple[tuple[Edit, int], ...] = ()
    """The edits that made it, each with the line's place in that side's version."""


Weave = Callable[[Edit, Edit], list[Placed]]
"""Makes one run of lines of two insertions at one place."""


def whole_edits(old: Lines, new: Lines, side: int) -> list[Edit]:
    edits = []
    shift = 0
    for start, end, lines in hunks(old, new):
        edits.append(Edit(start, end, lines, side, start + shift))
        shift += len(lines) - (end - start)
    return edits


def small_edits(old: Lines, new: Lines, side: int) -> list[Edit]:
    """The edits, with each line that was merely mended as an edit of its own.

    A diff shows "mend a line, add one below" as one change, which would clash with the other
    side's making the same mend. Lines between which words have moved stay together.
    """
    edits: list[Edit] = []
    for whole in whole_edits(old, new, side):
        parts = list(_parts(old, whole))
        cuts = [n for n in range(1, len(parts)) if not _words_cross(old, parts[n - 1], parts[n])]
        for begin, stop in itertools.pairwise([0, *cuts, len(parts)]):
            lines = tuple(line for part in parts[begin:stop] for line in part.lines)
            edits.append(parts[begin]._replace(end=parts[stop - 1].end, lines=lines))
    return edits


def clashing(old: Lines, edits: Iterable[Edit], *, may_touch: bool = True) -> set[Edit]:
    """The edits that change what an edit of the other side changes in another way."""
    found: set[Edit] = set()
    open_edits: list[Edit] = []
    for edit in sorted(edits):
        open_edits = [earlier for earlier in open_edits if earlier.end >= edit.start]
        for earlier in open_edits:
            if earlier.side == edit.side or earlier.change == edit.change:
                continue
            overlaps = edit.start < earlier.end
            if not may_touch or (overlaps and not _both_remove(old, earlier, edit)):
                found |= {earlier, edit}
        open_edits.append(edit)
    return found


def shared_with(side: int, edits: Iterable[Edit], withheld: Collection[Edit]) -> list[Edit]:
    """The edits that a version gets: its own, and the others that are not withheld."""
    return [edit for edit in edits if edit.side == side or edit not in withheld]


def apply(old: Lines, edits: Iterable[Edit], weave: Weave) -> list[Placed]:
    """The base with these edits, none of which clash."""
    groups = [list(group) for _, group in itertools.groupby(sorted(edits), lambda e: e[:2])]
    placed: list[Placed] = []
    done = 0
    for number, group in enumerate(groups):
        edit = group[0]
        placed += [Placed(old[i], i) for i in range(done, edit.start)]
        done = max(done, edit.end)
        if edit.lines != group[-1].lines:
            placed += weave(*group)
        elif not _is_repeated_by(edit, groups[max(number - 1, 0) : number + 2]):
            placed += [place(*((each, n) for each in group)) for n in range(len(edit.lines))]
    return placed + [Placed(old[i], i) for i in range(done, len(old))]


def place(*sources: tuple[Edit, int]) -> Placed:
    """The line that these edits have, each at the given place among its own lines."""
    first, number = sources[0]
    return Placed(first.lines[number], None, tuple((edit, edit.at + n) for edit, n in sources))


def text_of(placed: Iterable[Placed]) -> str:
    return "".join(line.text for line in placed)


def _both_remove(old: Lines, one: Edit, other: Edit) -> bool:
    """Whether one edit is a deletion, and the other keeps nothing of the lines that they share."""
    deletion, rest = sorted((one, other), key=lambda edit: len(edit.lines))
    if deletion.lines or not rest.lines:
        return not deletion.lines
    if deletion.start < rest.start or deletion.end > rest.end:
        return False
    # It cut a longer passage down, to something that has no word of the deleted lines.
    others = (rest.end - rest.start) - (deletion.end - deletion.start)
    deleted = set(_words(old[deletion.start : deletion.end]))
    return len(rest.lines) < others and deleted.isdisjoint(_words(rest.lines))


def _is_repeated_by(insertion: Edit, neighbours: list[list[Edit]]) -> bool:
    """Whether the other side's change next to an insertion starts or ends with the same lines."""
    if not insertion.is_insertion:
        return False
    size = len(insertion.lines)
    for edit, *both in neighbours:
        if both or edit.side == insertion.side:
            continue
        if edit.start == insertion.start and edit.lines[:size] == insertion.lines:
            return True
        if edit.end == insertion.start and edit.lines[-size:] == insertion.lines:
            return True
    return False


def _parts(old: Lines, edit: Edit) -> Iterator[Edit]:
    def part(i: int, next_i: int, j: int, next_j: int) -> Edit:
        start, end = edit.start + i, edit.start + next_i
        return Edit(start, end, edit.lines[j:next_j], edit.side, edit.at + j)

    before = old[edit.start : edit.end]
    i = j = 0
    for next_i, next_j in [*similar_pairs(before, edit.lines), (len(before), len(edit.lines))]:
        if next_i > i or next_j > j:
            yield part(i, next_i, j, next_j)
        if next_i < len(before):
            yield part(next_i, next_i + 1, next_j, next_j + 1)
        i, j = next_i + 1, next_j + 1


def _words_cross(old: Lines, upper: Edit, lower: Edit) -> bool:
    """Whether a word went from the end of one part to the next, or back, as in a rewrap."""
    was_above, was_below = (_words(old[part.start : part.end]) for part in (upper, lower))
    is_above, is_below = _words(upper.lines), _words(lower.lines)
    if was_above and was_above[-1:] != is_above[-1:] and was_above[-1] in is_below:
        return True
    return bool(was_below) and was_below[:1] != is_below[:1] and was_below[0] in is_above


def _words(lines: Lines) -> list[str]:
    return WORD.findall(" ".join(lines))
