"""Merging plain text by line, or any other sequence piece by piece."""

from __future__ import annotations

from gitmem.merge import edits
from gitmem.merge.diff import Lines, shared_lines
from gitmem.merge.edits import Edit, Placed, Weave, place
from gitmem.merge.versions import FIRST, SECOND, Versions
from gitmem.model.text import split_lines


def merge_lines(base: str, ours: str, theirs: str) -> str | None:
    """Both sides' changes, or `None` if they changed the same lines in different ways."""
    return carry_lines(Versions(base, ours, theirs)).merged


def each_whole(one: Edit, other: Edit) -> list[Placed]:
    """Two insertions, one after the other. If one starts with the other, the longer."""
    if other.lines[: len(one.lines)] == one.lines:
        both = [place((one, n), (other, n)) for n in range(len(one.lines))]
        return both + _placed(other, len(one.lines), len(other.lines))
    return _placed(one, 0, len(one.lines)) + _placed(other, 0, len(other.lines))


def shared_once(one: Edit, other: Edit) -> list[Placed]:
    """Two insertions, with the lines that both have only once."""
    shared = shared_lines(one.lines, other.lines)
    if not any(one.lines[i].strip() for i, _ in shared):
        return each_whole(one, other)
    placed: list[Placed] = []
    i = j = 0
    for next_i, next_j in shared:
        placed += _placed(one, i, next_i) + _placed(other, j, next_j)
        placed.append(place((one, next_i), (other, next_j)))
        i, j = next_i + 1, next_j + 1
    return placed + _placed(one, i, len(one.lines)) + _placed(other, j, len(other.lines))


def carry_lines(
    versions: Versions, *, may_touch: bool = True, weave: Weave = each_whole
) -> Versions:
    """Make in all versions the changes to lines that do not clash.

    Changes to neighbouring lines merge, and two insertions at one place are both kept. Without
    `may_touch` these clash, as they do in git. Each text is empty or ends with `\\n`.
    """
    if (merged := versions.merged) is not None:
        return Versions.of(merged)
    old, first, second = map(split_lines, versions)
    find = edits.small_edits if may_touch else edits.whole_edits
    found = find(old, first, FIRST) + find(old, second, SECOND)
    return carry(old, found, edits.clashing(old, found, may_touch=may_touch), weave)


def carry(old: Lines, found: list[Edit], withheld: set[Edit], weave: Weave) -> Versions:
    """The three versions, each with its own edits and all that are not withheld."""
    if not withheld:
        return Versions.of(edits.text_of(edits.apply(old, found, weave)))
    shares = (edits.shared_with(side, found, withheld) for side in range(3))
    return Versions(*(edits.text_of(edits.apply(old, share, weave)) for share in shares))


def ended(text: str) -> str:
    """The text with a newline after its last line."""
    return text if text[-1:] in ("", "\n") else text + "\n"


def common_lines(ours: str, theirs: str) -> str:
    """What two texts share, which stands in for a base where they have none."""
    lines = split_lines(ours)
    return "".join(lines[i] for i, _ in shared_lines(lines, split_lines(theirs)))


def _placed(edit: Edit, start: int, end: int) -> list[Placed]:
    return [place((edit, number)) for number in range(start, end)]
