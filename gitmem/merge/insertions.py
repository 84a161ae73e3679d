"""Two insertions at one place of a page, woven so that each line keeps its heading and parent."""

from __future__ import annotations

import heapq
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitmem.merge.diff import shared_lines
from gitmem.merge.edits import Edit, Placed, place
from gitmem.merge.likeness import unmarked
from gitmem.merge.lines import each_whole
from gitmem.merge.structure import Kind, Structure
from gitmem.model.entries import short_hash

_TIME_OF_DAY = re.compile(r"\d:\d\d")
_BELOW_HEADINGS = 7


class _Unit(NamedTuple):
    """A line, or a whole block of code, with the blank lines before it."""

    edit: Edit
    gap: tuple[str, ...]
    numbers: range
    """Its lines, counted within the edit."""
    level: int
    """Lower for what closes more: a heading's level, and above those the depth in lists."""
    in_list: bool
    key: str
    """Equal for two units that say the same under the same lines."""


def weave(versions: Sequence[Structure], one: Edit, other: Edit) -> list[Placed]:
    """What goes on with the text above comes first, and what opens a new section last.

    A line that both have under the same parent is there once.
    """
    is_prefix = other.lines[: len(one.lines)] == one.lines
    if is_prefix or any(_is_inside_code(versions[edit.side], edit) for edit in (one, other)):
        return each_whole(one, other)
    # A diff puts the blank line of a new paragraph after it. Here it is counted before it.
    above = versions[0].lines[one.start - 1] if one.start else "\n"
    is_turned = not (above.strip() or one.lines[-1].strip() or other.lines[-1].strip())
    lead = (above,) if is_turned else ()
    left, right = (list(_units(versions[edit.side], edit, lead)) for edit in (one, other))
    if not left or not right:
        return each_whole(one, other)
    placed: list[Placed] = []
    i = j = 0
    for next_i, next_j in _shared(left, right):
        placed += _by_level(left[i:next_i], right[j:next_j])
        placed += _placed(left[next_i], right[next_j])
        i, j = next_i + 1, next_j + 1
    placed += _by_level(left[i:], right[j:])
    tails = (units[-1].edit.lines[units[-1].numbers.stop :] for units in (left, right))
    tail = max(tails, key=len)
    return [*placed[len(lead) :], *map(Placed, tail)]


def _is_inside_code(version: Structure, edit: Edit) -> bool:
    return version.kinds[edit.at] in (Kind.CODE, Kind.HTML) and version.starts[edit.at] < edit.at


def _units(version: Structure, edit: Edit, gap: tuple[str, ...]) -> Iterator[_Unit]:
    keys: dict[int, str] = {}
    introduction = ""
    number, end = edit.at, edit.at + len(edit.lines)
    while number < end:
        stop = _unit_end(version, number, end)
        text = version.text(range(number, stop))
        if not text.strip():
            gap += (text,)
            number = stop
            continue
        context = keys.get(version.starts[number]) or keys.get(version.parents[number], "")
        depth = version.depths[number]
        is_event = number in version.levels and _TIME_OF_DAY.search(text)
        own = str(edit.side) if is_event else unmarked(text)
        keys[number] = short_hash(context, introduction, str(depth), own, size=32)
        if number in version.levels:
            introduction = ""
        elif not depth and version.kinds[number] is Kind.TEXT:
            opens_list = text.rstrip().endswith(":") or not version.items.isdisjoint(
                (stop, stop + 1)
            )
            introduction = keys[number] if opens_list else ""
        level = version.levels.get(number, _BELOW_HEADINGS + depth - (number in version.items))
        numbers = range(number - edit.at, stop - edit.at)
        yield _Unit(edit, gap, numbers, level, depth > 0, keys[number])
        gap = ()
        number = stop


def _unit_end(version: Structure, number: int, end: int) -> int:
    stop = number + 1
    if version.kinds[number] in (Kind.CODE, Kind.HTML, Kind.HEADING):
        while stop < end and version.starts[stop] == number:
            stop += 1
    return stop


def _shared(left: list[_Unit], right: list[_Unit]) -> list[tuple[int, int]]:
    pairs = shared_lines([unit.key for unit in left], [unit.key for unit in right])
    if pairs == [(len(left) - 1, len(right) - 1)] and len(left) > 1 and len(right) > 1:
        # One bare word below different lines, such as `done` or a rule, closes each of them.
        last = left[-1]
        if len(last.edit.lines[last.numbers[0]].split()) == 1:
            return []
    return pairs


def _by_level(left: list[_Unit], right: list[_Unit]) -> list[Placed]:
    def order(run: list[_Unit]) -> tuple[int, bool, bool]:
        # Text right below a list item would become a part of it.
        return -run[0].level, bool(run[0].gap), run[-1].in_list

    runs = heapq.merge(_runs(left), _runs(right), key=order)
    return [line for run in runs for unit in run for line in _placed(unit)]


def _runs(units: list[_Unit]) -> list[list[_Unit]]:
    """The units, cut before each that is further out than all before it."""
    runs: list[list[_Unit]] = []
    for unit in units:
        if not runs or unit.level < runs[-1][0].level:
            runs.append([])
        runs[-1].append(unit)
    return runs


def _placed(*twins: _Unit) -> list[Placed]:
    gap = max((unit.gap for unit in twins), key=len)
    if len({len(unit.numbers) for unit in twins}) > 1:
        twins = twins[:1]
    rows = zip(*([(unit.edit, n) for n in unit.numbers] for unit in twins), strict=True)
    return [*map(Placed, gap), *(place(*sources) for sources in rows)]
