"""Keeping apart the footnotes and link definitions to which both sides gave the same label."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from gitmem.merge.structure import Kind, Reader, Structure
from gitmem.merge.versions import Versions
from gitmem.model.markdown import mask_code

_DEFINITION = re.compile(r"([ \t>]*+\[)([^\[\]\n]{1,999}+)\]:(.*)", re.DOTALL)
# `[text][label]`, `[label][]`, or `[label]` alone, as a definition and a footnote mark have it.
_USE = re.compile(r"(?<![\[\\])\[([^\[\]]{1,999}+)\](?:\[(?!\^)([^\[\]]{0,999}+)\]|(?![(\]]))")


def separate_labels(versions: Versions, read: Reader) -> Versions:
    """Give the second side's new definition a free label, if the first's says something else."""
    if "]:" not in versions.first or "]:" not in versions.second:
        return versions
    old, ours, theirs = (_definitions(read(text)) for text in versions)
    taken = {*old, *ours, *theirs}
    renamed = {}
    for label, text in theirs.items():
        if label not in old and ours.get(label, text) != text:
            renamed[label] = next(name for name in _names(label) if name not in taken)
            taken.add(renamed[label])
    if not renamed:
        return versions
    return versions._replace(second=_relabelled(versions.second, renamed))


def _definitions(structure: Structure) -> dict[str, str]:
    found = reversed(list(_defining_lines(structure)))
    return {_folded(line[2]): " ".join(line[3].split()) for _, line in found}


def _defining_lines(structure: Structure) -> Iterator[tuple[int, re.Match[str]]]:
    for number, line in enumerate(structure.lines):
        if found := _DEFINITION.match(line):
            is_footnote = found[2][0] == "^" and structure.kinds[number] is Kind.TEXT
            if is_footnote or structure.kinds[number] is Kind.OTHER:
                yield number, found


def _folded(label: str) -> str:
    return " ".join(label.split()).casefold()


def _names(label: str) -> Iterator[str]:
    number = label.removeprefix("^")
    if number.isdecimal() and len(number) < 10:
        return (f"{label.removesuffix(number)}{n}" for n in itertools.count(int(number) + 1))
    return (f"{label}-{n}" for n in itertools.count(2))


def _relabelled(body: str, renamed: dict[str, str]) -> str:
    pieces = []
    done = 0
    for use in _USE.finditer(mask_code(body)):
        if not (name := renamed.get(_folded(use[2] or use[1]))):
            continue
        is_own_text = use[2] is None and (name[0] == "^" or _opens_definition(body, use))
        kept = use.start() if is_own_text else use.end(1) + 1
        pieces += [body[done:kept], f"[{name}]"]
        done = use.end()
    return "".join([*pieces, body[done:]])


def _opens_definition(body: str, use: re.Match[str]) -> bool:
    before = body[body.rfind("\n", 0, use.start()) + 1 : use.start()]
    return body.startswith(":", use.end()) and not before.strip("> \t")
