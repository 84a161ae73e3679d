"""Following the sections that one side put in another order."""

from __future__ import annotations

import itertools
from collections import Counter
from typing import NamedTuple

from gitmem.merge.lineage import lineage
from gitmem.merge.structure import TOP, Reader, Structure
from gitmem.merge.versions import FIRST, SECOND, Versions, opposite

_Name = tuple[str, ...]


class _Section(NamedTuple):
    """A heading and its text up to the next heading of any level."""

    name: _Name
    parent: _Name
    text: str
    gap: str
    """The blank lines after it."""


def carry_order(versions: Versions, read: Reader) -> Versions:
    """Put the sections of all versions in the order that one side gave them."""
    structures = [read(text) for text in versions]
    repeated = {
        heading
        for structure in structures
        for heading, count in Counter(structure.lines[n] for n in structure.levels).items()
        if count > 1
    }
    cut = [_sections(structure, repeated, {}) for structure in structures]
    orders = [[section.name for section in sections] for sections in cut]
    if any(len(set(order)) < len(order) for order in orders):
        return versions
    movers = [side for side in (FIRST, SECOND) if _is_reordered(orders[0], orders[side])]
    if len(movers) != 1:
        return versions
    [mover] = movers
    other = opposite(mover)
    base, version = structures[0], structures[other]
    past = lineage(base, version)
    kept = (number for number in version.filled() if number in past)
    if any(past.get(version.heading_of(n)) != base.heading_of(past[n]) for n in kept):
        return versions  # The other side divides the text differently, so its sections are others.
    renamed = {version.lines[n]: base.lines[past[n]] for n in version.levels if n in past}
    cut[other] = _sections(version, repeated, renamed)
    known = set(orders[0])
    ranks = {name: rank for rank, name in enumerate(orders[mover]) if name in known}
    texts = list(versions)
    for each in (0, other):
        texts[each] = _reordered(cut[each], ranks)
    parents = {s.name: s.parent for s in _sections(read(texts[other]), repeated, renamed)}
    added = [section for section in cut[other] if section.name not in known]
    if len(parents) != len(cut[other]) or any(parents.get(s.name) != s.parent for s in added):
        return versions
    return Versions(*texts)


def _sections(structure: Structure, repeated: set[str], renamed: dict[str, str]) -> list[_Section]:
    """The text above the first heading comes first. A repeated heading is named with its parent."""
    names: dict[int, _Name] = {TOP: ()}
    sections = []
    for start, stop in itertools.pairwise([TOP, *structure.levels, len(structure.lines)]):
        parent: _Name = ()
        if start != TOP:
            heading = renamed.get(structure.lines[start], structure.lines[start])
            parent = names[structure.heading_of(start)]
            names[start] = (*parent, heading) if heading in repeated else (heading,)
        end = stop
        while end > start + 1 and not structure.lines[end - 1].strip():
            end -= 1
        text = structure.text(range(max(start, 0), end))
        sections.append(_Section(names[start], parent, text, structure.text(range(end, stop))))
    return sections


def _is_reordered(old: list[_Name], new: list[_Name]) -> bool:
    shared = set(old) & set(new)
    return [name for name in old if name in shared] != [name for name in new if name in shared]


def _reordered(sections: list[_Section], ranks: dict[_Name, int]) -> str:
    """A section with no rank stays behind the one above it. The gaps stay where they are."""
    rank = 0
    ranked = []
    for section in sections:
        rank = ranks.get(section.name, rank)
        ranked.append((rank, section))
    ranked.sort(key=lambda pair: pair[0])
    return "".join(moved.text + old.gap for (_, moved), old in zip(ranked, sections, strict=True))
