"""Merging YAML by key. A key that only one side changed keeps that side's lines as they are."""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from dataclasses import dataclass, replace
from enum import Enum, auto

from gitmem.merge.lines import carry_lines, merge_lines
from gitmem.merge.sets import merge_order, pick
from gitmem.merge.values import Field, by_rule, is_tuple, merge_lists
from gitmem.merge.versions import Versions
from gitmem.model import fields
from gitmem.model.limits import FRONTMATTER_BYTES, FRONTMATTER_DEPTH
from gitmem.model.tags import without_signs
from gitmem.model.text import split_lines
from gitmem.model.yaml_write import dump_key, dump_mapping, split_blocks

_Name = tuple[str, int]
"""A key and 0, or a line between keys and how many like it there have been."""
_BARE_KEY = re.compile(r"[^:\n]*: *(#.*)?\n")
_MARGIN = re.compile(r"^ +(?=[^\s#])", re.MULTILINE)


class Clash(Enum):
    """What becomes of a key to which the sides gave values that cannot be merged."""

    FAIL = auto()
    COMMENT = auto()
    """The first side's value stands, and the other is kept as a comment."""
    FIRST = auto()
    SECOND = auto()

    def settle(self, texts: Versions) -> str | None:
        if self is Clash.COMMENT:
            return keep_as_comments(*texts)
        return {Clash.FIRST: texts.first, Clash.SECOND: texts.second}.get(self)

    def settle_lines(self, texts: Versions) -> str | None:
        """Merge by line, and settle only the lines that clash."""
        carried = carry_lines(texts)
        return self.settle(carried) if carried.merged is None else carried.merged


@dataclass(frozen=True)
class _Scope:
    clash: Clash
    depth: int = 0


def merge_keys(base: str, first: str, second: str, clash: Clash = Clash.FAIL) -> str | None:
    """The merged YAML; `None` only for `Clash.FAIL`. If both sides parse, so does the result."""
    if base in (first, second) or first == second:
        return pick(base, first, second)
    merged = _merge_mapping(base, first, second, _Scope(clash))
    if merged is None or (
        _is_invalid(merged) and not _is_invalid(first) and not _is_invalid(second)
    ):
        return clash.settle(Versions(base, first, second))
    return merged


def keep_as_comments(base: str, kept: str, other: str) -> str:
    """`kept`, and below it as comments the lines that only `other` has."""
    known = {*split_lines(base), *split_lines(kept)}
    lost = (line for line in split_lines(other) if line not in known and line.strip())
    return kept + "".join(f"# merged over: {line}" for line in lost)


def _is_invalid(text: str) -> bool:
    return Field(text).parsed is None


def _merge_mapping(base: str, first: str, second: str, scope: _Scope) -> str | None:
    old, ours, theirs = _by_name(base), _by_name(first), _by_name(second)
    if old is None or ours is None or theirs is None:
        return merge_lines(base, first, second)
    pieces = []
    for name in merge_order(list(old), list(ours), list(theirs)):
        texts = [version.get(name, "") for version in (old, ours, theirs)]
        if len(set(texts)) < 3:
            pieces.append(pick(*texts))
        elif (merged := _merge_key(name[0], scope, *map(Field, texts))) is not None:
            pieces.append(merged)
        elif (settled := _settle_key(Versions(*texts), scope.clash)) is not None:
            pieces.append(settled)
        else:
            return None
    return "".join(pieces)


def _settle_key(texts: Versions, clash: Clash) -> str | None:
    is_text = all(isinstance(Field(text).value, str) for text in texts)
    if is_text and clash in (Clash.FIRST, Clash.SECOND):
        return clash.settle_lines(texts)
    return clash.settle(texts)


def _by_name(text: str) -> dict[_Name, str] | None:
    """The text cut into keys and the lines between. `None` if it is not laid out that way."""
    if len(text) > FRONTMATTER_BYTES:
        return None
    named: dict[_Name, str] = {}
    seen: Counter[str] = Counter()
    key = ""
    for block in split_blocks(text):
        if block.key is not None:
            key = block.key.lower() if block.key.lower() in fields.KNOWN else block.key
            if (key, 0) in named:
                return None
            named[key, 0] = block.text
            continue
        for line in split_lines(block.text):
            if line.strip() and not line.lstrip().startswith("#") and line != "---\n":
                return None
            # Blank lines are all alike, so they are known by the key above.
            label = line if line.strip() else key + line
            seen[label] += 1
            named[label, seen[label]] = line
    return named


def _merge_key(key: str, scope: _Scope, base: Field, first: Field, second: Field) -> str | None:
    if key in ("tags", "tag"):
        base, first, second = (Field(without_signs(side.text)) for side in (base, first, second))
    if first.parsed is None or second.parsed is None:
        return _merge_text(base, first, second)
    if any(isinstance(side.value, dict) for side in (first, second)):
        return _merge_nested(base, first, second, scope)
    if first.value == second.value or base.value in (first.value, second.value):
        winner: Field | None = second if first.value == base.value else first
    elif is_tuple(key, base, first, second):
        return None
    else:
        winner = by_rule(key, base, first, second) or merge_lists(key, base, first, second)
    if winner is None:
        return _merge_text(base, first, second)
    return _new_comments(winner.text, base, first, second) + winner.text


def _merge_text(base: Field, first: Field, second: Field) -> str | None:
    """An edit beats the key's removal, and a value of several lines merges as a body does."""
    if not first.text or not second.text:
        return first.text or second.text
    return merge_lines(base.text, first.text, second.text) if base.text else None


def _new_comments(merged: str, base: Field, *sides: Field) -> str:
    """The comments that a side added and that the merged lines lack."""
    if not any("#" in side.text for side in sides):
        return ""
    known = {*base.comments, *Field(merged).comments}
    added = dict.fromkeys(comment for side in sides for comment in side.comments)
    return "".join(f"{comment}\n" for comment in added if comment not in known)


def _merge_nested(base: Field, first: Field, second: Field, scope: _Scope) -> str | None:
    if scope.depth > FRONTMATTER_DEPTH or not all(
        isinstance(side.value, dict | None) for side in (first, second)
    ):
        return _merge_text(base, first, second)
    if not first.text or not second.text:
        if scope.depth:
            # This deep it is one record, such as a source, and half of it would make no sense.
            return first.text or second.text
        emptied = Field(_open(base)[0])
        first, second = (side if side.text else emptied for side in (first, second))
    heads, margins, bodies = zip(*map(_open, (base, first, second)), strict=True)
    inner = _merge_mapping(bodies[0], bodies[1], bodies[2], replace(scope, depth=scope.depth + 1))
    if inner is None:
        return None
    merged: str = pick(*heads) + textwrap.indent(inner, pick(*margins))
    return _new_comments(merged, base, first, second) + merged


def _open(field: Field) -> tuple[str, str, str]:
    """A mapping's first line, its indentation, and the rest without that."""
    head = _BARE_KEY.match(field.text)
    if head and "{" not in field.text[head.end() :].lstrip()[:1]:
        rest = field.text[head.end() :]
        margin = indent[0] if (indent := _MARGIN.search(rest)) else "  "
        return head[0], margin, "".join(line.removeprefix(margin) for line in split_lines(rest))
    inner = dump_mapping(field.value) if isinstance(field.value, dict) else ""
    return dump_key(next(iter(field.parsed or {""})), None), "  ", inner
