"""Merging within the paragraphs, list items and table rows that both sides still have.

A formatter's changes, such as other bullets, numbers, padding or line breaks, are carried over
here, so that the later steps take them for no edit at all.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from gitmem.merge import edits, tables
from gitmem.merge.diff import shared_lines
from gitmem.merge.likeness import is_rewording, similar_pairs
from gitmem.merge.sentences import carry_sentences, words_of
from gitmem.merge.structure import Kind, Reader, Structure
from gitmem.merge.versions import FIRST, SECOND, Versions, opposite
from gitmem.model.entries import unmark
from gitmem.model.text import split_lines

_BULLET = re.compile(r"([ \t>]*+)([-*+])(?=[ \t])")
_NUMBER = re.compile(r"[ \t>]*+\d")
_EMPHASIS = re.compile(r"(?<![\w`])_{1,2}(?=[^\W_])|(?<=\S)_{1,2}(?![\w`])")
_SAME_BLOCK = 0.3


class Reach(Enum):
    """How much is merged within a block."""

    STYLE = auto()
    """Nothing but how it is written, where the words have rules of their own."""
    ENTRIES = auto()
    """Sentences and cells too. In wrapped text, a sentence that both changed is kept twice."""
    PAGE = auto()
    """Sentences and cells too."""


class _Block(NamedTuple):
    text: str
    line: int
    kind: Kind
    shape: str
    """Its kind and its place in lists and quotations, which an edit must leave as they are."""
    key: str
    """Its shape and its words."""


def carry_blocks(versions: Versions, read: Reader, reach: Reach) -> Versions:
    """Make in all versions the changes within a block that do not clash."""
    structures = [read(text) for text in versions]
    # New indentation may not suit the lines that the other side added. It then counts as an edit.
    for margins_count in (False, True):
        carried = _carry(structures, reach, margins_count)
        if all(map(_is_built_alike, structures, map(read, carried))):
            return carried
    return versions


def _carry(structures: list[Structure], reach: Reach, margins_count: bool) -> Versions:
    blocks = [_blocks(structure, margins_count) for structure in structures]
    texts = [[block.text for block in version] for version in blocks]
    places = {side: dict(_align(blocks[0], blocks[side])) for side in (FIRST, SECOND)}
    frozen = {number for table in tables.clashing(structures) for number in table}
    for old, base in enumerate(blocks[0]):
        at = {0: old} | {side: found[old] for side, found in places.items() if old in found}
        present = [blocks[version][place] for version, place in at.items()]
        if base.line in frozen or all(block.text == base.text for block in present):
            continue
        if len(present) == 3:
            for (version, place), text in zip(at.items(), _merge(present, reach), strict=True):
                texts[version][place] = text
        elif present[1].key == base.key:
            texts[0][old] = present[1].text
    for side in (FIRST, SECOND):
        bullets = _new_bullets(blocks[0], blocks[side], places[side])
        for version in (0, opposite(side)) if bullets else ():
            for place, block in enumerate(blocks[version]):
                if block.line in structures[version].items:
                    texts[version][place] = _with_bullet(texts[version][place], bullets)
    return Versions(*map("".join, texts))


def _merge(blocks: list[_Block], reach: Reach) -> Versions:
    base, first, second = blocks
    texts = Versions(base.text, first.text, second.text)
    merged = texts.merged
    if base.key == first.key == second.key:
        return Versions.of(first.text if merged is None else merged)
    # An entry with an id is merged as a whole, by that id.
    if reach is Reach.STYLE or any(unmark(text) != text for text in texts):
        edited = [side.text for side in (first, second) if side.key != base.key]
        return _restyled(texts, edited)
    if merged is not None:
        is_one_line = base.text.count("\n") == merged.count("\n") == 1
        return Versions.of(merged) if is_one_line and is_rewording(base.text, merged) else texts
    if base.kind is Kind.ROW:
        return tables.carry_cells(texts)
    if base.kind is Kind.TEXT and _lines_clash(texts):
        return carry_sentences(texts, keep_both=reach is Reach.ENTRIES)
    return texts


def _restyled(texts: Versions, edited: list[str]) -> Versions:
    """Against an edit, a mere change of style counts as none."""
    if len(edited) > 1:
        return texts
    plain = texts.second if texts.first == edited[0] else texts.first
    return texts._replace(base=plain)


def _lines_clash(texts: Versions) -> bool:
    old, first, second = map(split_lines, texts)
    found = edits.small_edits(old, first, FIRST) + edits.small_edits(old, second, SECOND)
    return bool(edits.clashing(old, found))


def _blocks(structure: Structure, margins_count: bool) -> list[_Block]:
    blocks = []
    for numbers in structure.blocks():
        line, text = numbers.start, structure.text(numbers)
        kind = structure.kinds[line]
        margin = text.removesuffix(text.lstrip(" \t>"))
        is_item = line in structure.items
        is_step = is_item and bool(_NUMBER.match(text))
        nesting = margin if margins_count else margin.count(">")
        shape = f"{kind.value} {structure.depths[line]} {is_item} {is_step} {nesting}"
        blocks.append(_Block(text, line, kind, shape, f"{shape} {_content(kind, text)}"))
    return blocks


def _content(kind: Kind, text: str) -> str:
    if kind is Kind.ROW:
        return tables.row_key(text)
    if kind is Kind.TEXT:
        words = " ".join(words_of(text))
        return _EMPHASIS.sub(lambda marks: "*" * len(marks[0]), words) if "_" in words else words
    return text


def _align(old: list[_Block], new: list[_Block]) -> Iterator[tuple[int, int]]:
    """The places of the blocks that say the same, and of the paragraphs and rows that are alike."""
    same = shared_lines([block.key for block in old], [block.key for block in new])
    # Blank lines are all alike, and would hold a paragraph to the wrong neighbour.
    same = [(i, j) for i, j in same if old[i].kind is not Kind.BLANK]
    i = j = 0
    for next_i, next_j in [*same, (len(old), len(new))]:
        before = [n for n in range(i, next_i) if old[n].kind in (Kind.TEXT, Kind.ROW)]
        after = [n for n in range(j, next_j) if new[n].kind in (Kind.TEXT, Kind.ROW)]
        texts = [old[n].text for n in before], [new[n].text for n in after]
        for x, y in similar_pairs(*texts, least=_SAME_BLOCK):
            if old[before[x]].shape == new[after[y]].shape:
                yield before[x], after[y]
        if next_i < len(old):
            yield next_i, next_j
        i, j = next_i + 1, next_j + 1


def _new_bullets(old: list[_Block], new: list[_Block], places: dict[int, int]) -> dict[str, str]:
    """The bullets that a side replaced throughout, and what with."""
    seen: dict[str, set[str]] = {}
    for i, j in places.items():
        was, now = _BULLET.match(old[i].text), _BULLET.match(new[j].text)
        if was and now and old[i].kind is Kind.TEXT:
            seen.setdefault(was[2], set()).add(now[2])
    return {was: min(now) for was, now in seen.items() if len(now) == 1 and was not in now}


def _with_bullet(text: str, bullets: dict[str, str]) -> str:
    found = _BULLET.match(text)
    if not found:
        return text
    return found[1] + bullets.get(found[2], found[2]) + text[found.end() :]


def _is_built_alike(before: Structure, after: Structure) -> bool:
    def outline(structure: Structure) -> list[tuple[Kind, int, bool]]:
        firsts = (numbers.start for numbers in structure.blocks())
        return [(structure.kinds[n], structure.depths[n], n in structure.items) for n in firsts]

    return before is after or outline(before) == outline(after)
