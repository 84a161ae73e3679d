"""Two pages that were made apart, of which one is only the template that the other fills in."""

from __future__ import annotations

import re

from gitmem.merge.likeness import unmarked
from gitmem.merge.structure import TOP, Reader, Structure

_TICK = re.compile(r"^\[[^\]]\]")
_NOTHING = re.compile(r"(?>\[ \]|[|\s])*+")
_PROMPT = re.compile(r".*[:?：][*_]*+")


def fuller(first: str, second: str, read: Reader) -> str | None:
    """The body that has all that the other says, in its order and under the same parents."""
    for blank, filled in ((first, second), (second, first)):
        if filled.startswith(blank):
            return filled
    for blank, filled in ((first, second), (second, first)):
        if _fills(read(blank), read(filled)):
            return filled
    return None


def _fills(blank: Structure, filled: Structure) -> bool:
    places = {TOP: TOP}
    candidates = filled.filled()
    for number in blank.filled():
        line = unmarked(blank.lines[number])
        if _NOTHING.fullmatch(line):
            continue
        parent = places.get(blank.parents[number])
        for place in candidates:
            if filled.parents[place] == parent and _completes(line, unmarked(filled.lines[place])):
                places[number] = place
                break
        else:
            return False
    return True


def _completes(blank: str, filled: str) -> bool:
    if blank in (filled, _TICK.sub("[ ]", filled)):
        return True
    if _PROMPT.fullmatch(blank):
        return filled.startswith(blank)
    cells, values = blank.split("|"), filled.split("|")
    if len(cells) != len(values) or len(cells) == 1:
        return False
    return all(
        cell.strip() in ("", value.strip()) for cell, value in zip(cells, values, strict=True)
    )
