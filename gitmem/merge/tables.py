"""Tables: carrying a change of columns to the other side's rows, and merging a row by cell."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gitmem.merge.likeness import likeness
from gitmem.merge.structure import Kind, Reader, Structure
from gitmem.merge.versions import FIRST, SECOND, Versions, opposite

_ROW = re.compile(r"([ \t>]*+)(\|?)(.*?)((?<!\\)\|)?[ \t]*+\n")
_BAR = re.compile(r"(?<!\\)\|")
_MOST_CANDIDATES = 20

_Columns = list[int | None]
"""For each column of a side's table, its place in the base's. `None` for a new one."""


@dataclass(frozen=True)
class _Table:
    lines: range
    rows: list[list[str]]
    """The text of each cell. The first row is the head, and the second the line below it."""

    @property
    def head(self) -> list[str]:
        return self.rows[0]

    def values(self, column: int) -> set[str]:
        return {row[column] for row in self.rows[2:] if column < len(row)} - {""}


def row_key(line: str) -> str:
    """What a row says, without its padding."""
    cells = [cell.strip() for cell in _cells(line)]
    return "|".join(re.sub(r"^(:?)-+(:?)$", r"\1-\2", cell) for cell in cells)


def carry_cells(rows: Versions) -> Versions:
    """Make in all versions of a row the changes to cells that only one side changed."""
    cells = [_cells(row) for row in rows]
    if len(set(map(len, cells))) > 1:
        return rows
    for column, texts in enumerate(zip(*cells, strict=True)):
        bare = Versions(*(text.strip() for text in texts))
        if (merged := bare.merged) is not None:
            padded = [text for text in texts if text.strip() == merged]
            chosen = next((text for text in padded if text != texts[0]), padded[0])
            for row in cells:
                row[column] = chosen
    if cells[FIRST] == cells[SECOND]:
        return Versions.of(_with_cells(rows.first, cells[FIRST]))
    return Versions(*map(_with_cells, rows, cells))


def carry_columns(versions: Versions, read: Reader) -> Versions:
    """Where one side added, removed or moved columns, do the same to the other's rows."""
    structures = [read(text) for text in versions]
    lines = [list(structure.lines) for structure in structures]
    for found in _contested(structures):
        if (side := _reshaper(found)) is None:
            continue
        columns = _columns(found[0], found[side])
        model = found[side].lines
        for version in (0, opposite(side)):
            for row, number in enumerate(found[version].lines):
                # A new column's name and rule come with it; its values are that side's edits.
                spare = _cells(lines[side][model[row]]) if row < 2 else []
                lines[version][number] = _reshaped(lines[version][number], columns, spare)
    return Versions(*map("".join, lines))


def clashing(structures: Sequence[Structure]) -> list[range]:
    """The base's lines of each table whose sides both changed it and disagree on its columns."""
    return [found[0].lines for found in _contested(structures)]


def _contested(structures: Sequence[Structure]) -> Iterator[list[_Table]]:
    old, first, second = (_tables(structure) for structure in structures)
    ours, theirs = _counterparts(old, first), _counterparts(old, second)
    for place, base in enumerate(old):
        one, other = ours.get(place), theirs.get(place)
        if not one or not other or base.rows in (one.rows, other.rows):
            continue
        columns = _columns(base, one)
        if columns != _columns(base, other) or (None in columns and one.head != other.head):
            yield [base, one, other]


def _reshaper(tables: list[_Table]) -> int | None:
    """The one side that changed the columns, unless it removed one that the other wrote in."""
    base = tables[0]
    same = list(range(len(base.head)))
    sides = [side for side in (FIRST, SECOND) if _columns(base, tables[side]) != same]
    if len(sides) != 1:
        return None
    other = tables[opposite(sides[0])]
    if any(len(row) > len(same) for row in other.rows):
        return None
    for column in set(same) - set(_columns(base, tables[sides[0]])):
        if other.values(column) - base.values(column) or len(other.rows) > len(base.rows):
            return None
    return sides[0]


def _tables(structure: Structure) -> list[_Table]:
    numbers: dict[int, list[int]] = {}
    for number, kind in enumerate(structure.kinds):
        if kind is Kind.ROW:
            numbers.setdefault(structure.starts[number], []).append(number)
    return [
        _Table(range(first, rows[-1] + 1), [row_key(structure.lines[n]).split("|") for n in rows])
        for first, rows in numbers.items()
    ]


def _counterparts(old: list[_Table], new: list[_Table]) -> dict[int, _Table]:
    """For each table of the base, the side's table that has most of its cells."""
    before, after = (
        [{c for row in t.rows for c in row} - {"", "-"} for t in v] for v in (old, new)
    )
    scored = []
    for i, cells in enumerate(before):
        for j in range(max(i - _MOST_CANDIDATES, 0), min(i + _MOST_CANDIDATES, len(new))):
            if shared := len(cells & after[j]):
                scored.append((-shared / len(cells | after[j]), abs(i - j), i, j))
    found: dict[int, _Table] = {}
    taken = set()
    for _, _, i, j in sorted(scored):
        if i not in found and j not in taken:
            found[i] = new[j]
            taken.add(j)
    return found


def _columns(base: _Table, side: _Table) -> _Columns:
    """Columns are known by their names, and a renamed one by its values."""
    if base.head == side.head:
        return list(range(len(base.head)))
    columns: _Columns = []
    free = list(range(len(base.head)))
    for name in side.head:
        columns.append(next((old for old in free if base.head[old] == name), None))
        free = [old for old in free if old != columns[-1]]
    for new in [new for new, old in enumerate(columns) if old is None]:
        columns[new] = next((old for old in free if _is_renamed(base, old, side, new)), None)
        free = [old for old in free if old != columns[new]]
    return columns


def _is_renamed(base: _Table, old: int, side: _Table, new: int) -> bool:
    values = base.values(old)
    if values and 2 * len(values & side.values(new)) >= len(values):
        return True
    return likeness(base.head[old], side.head[new]) > 0.7


def _reshaped(line: str, columns: _Columns, spare: list[str]) -> str:
    cells = _cells(line)
    reshaped = []
    for new, old in enumerate(columns):
        source, place = (spare, new) if old is None else (cells, old)
        reshaped.append(source[place] if place < len(source) else " ")
    return _with_cells(line, reshaped)


def _cells(line: str) -> list[str]:
    row = _ROW.fullmatch(line)
    return _BAR.split(row[3]) if row else [line]


def _with_cells(line: str, cells: list[str]) -> str:
    row = _ROW.fullmatch(line)
    assert row
    # An empty cell at either end counts only with a bar beside it.
    opening = row[2] if cells[0].strip() else "|"
    closing = (row[4] or "") if cells[-1].strip() else "|"
    return f"{row[1]}{opening}{'|'.join(cells)}{closing}\n"
