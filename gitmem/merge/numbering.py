"""Counting a numbered list again after the sides have each added, removed or moved steps."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from gitmem.merge.structure import Reader, Structure
from gitmem.merge.versions import Versions

_STEP = re.compile(r"([ \t>]*+)(\d{1,9})([.)]\s.*)", re.DOTALL)


def renumber(merged: str, sides: Versions, read: Reader) -> str:
    """Count on from its first number in each list that a side counted again.

    A list keeps its numbers if a side has gaps in them, as they may then be names.
    """
    structure = read(merged)
    if not structure.numbered:
        return merged
    was = {step[3]: step[2] for steps in _lists(read(sides.base)) for step in steps.values()}
    recounted: set[str] = set()
    irregular: set[str] = set()
    firsts: dict[str, int] = {}
    for side in (sides.first, sides.second):
        for steps in _lists(read(side)):
            numbers = [int(step[2]) for step in steps.values()]
            if any(after != before + 1 for before, after in itertools.pairwise(numbers)):
                irregular.update(step[3] for step in steps.values())
            recounted.update(s[3] for s in steps.values() if was.get(s[3], s[2]) != s[2])
            firsts.update((step[3], numbers[0]) for step in steps.values())
    lines = list(structure.lines)
    for steps in _lists(structure):
        texts = [step[3] for step in steps.values()]
        if irregular.isdisjoint(texts) and not recounted.isdisjoint(texts):
            first = min(firsts[text] for text in texts if text in firsts)
            for count, (number, step) in enumerate(steps.items(), first):
                lines[number] = f"{step[1]}{count}{step[3]}"
    counted = "".join(lines)
    # A wider number needs more indentation below it.
    return counted if read(counted).parents == structure.parents else merged


def _lists(structure: Structure) -> Iterator[dict[int, re.Match[str]]]:
    for items in structure.numbered:
        steps = {n: step for n in items if (step := _STEP.match(structure.lines[n]))}
        if steps:
            yield steps
