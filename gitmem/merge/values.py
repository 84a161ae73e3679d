"""One key that both sides changed: the rules for dates, status, trust and lists."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gitmem.merge import stamps
from gitmem.merge.lines import merge_lines
from gitmem.merge.sets import merge_sets
from gitmem.model import fields
from gitmem.model.dates import try_date
from gitmem.model.yaml_read import YamlError, load_mapping
from gitmem.model.yaml_write import dump_key

_SPELLING = re.compile(r""""(?>[^"\\\n]|\\.){0,2000}+"|'[^'\n]{0,2000}+'|[^\s,\[\]]+""")
_BULLET = re.compile(r"^ *- ", re.MULTILINE)
_HASH_TAGS = re.compile(r"tags: +(#\S.*)\n", re.IGNORECASE)
_COMMENT = re.compile(r"(?<!\S)#.*")
# A page with no `trust` counts as an agent's or a person's, depending on where it lies.
_TRUST_ORDER = ("external", "agent", "", "system", "human")
_NUMBER = re.compile(r'"[-+]?[\d.]+(?:e[-+]?\d+)?"')


@dataclass(frozen=True)
class Field:
    """The lines of one key in one version; none where the key is absent."""

    text: str

    @cached_property
    def parsed(self) -> dict[str, Any] | None:
        if hashed := _HASH_TAGS.fullmatch(self.text):
            return {self.text[:4]: hashed[1]}
        try:
            return load_mapping(self.text)
        except YamlError:
            return None

    @property
    def value(self) -> Any:
        return next(iter((self.parsed or {}).values()), None)

    @property
    def word(self) -> str:
        return self.value.strip().lower() if isinstance(self.value, str) else ""

    @property
    def comments(self) -> list[str]:
        """A `#` that shows up in the value is a part of it, not a comment."""
        written = json.dumps(self.value, ensure_ascii=False)
        found = [comment.rstrip() for comment in _COMMENT.findall(self.text)]
        return found if "#" not in written else [c for c in found if c[:8] not in written]


def by_rule(key: str, base: Field, first: Field, second: Field) -> Field | None:
    """The side that wins under the rule for this key of a page, if it has one."""
    sides = (first, second)
    if not all(isinstance(side.value, str | None) for side in sides):
        return None
    if not base.text and key != "trust" and bool(first.word) != bool(second.word):
        return first if first.word else second  # The other is a template's empty field.
    if stamp := _by_time(key, base, first, second):
        return stamp
    if key == "status":
        return next((side for side in sides if side.word == "retracted"), None)
    if key == "trust" and all(side.word in _TRUST_ORDER for side in sides):
        return min(sides, key=lambda side: _TRUST_ORDER.index(side.word))
    return None


def _by_time(key: str, base: Field, first: Field, second: Field) -> Field | None:
    """The later time of change, or the earlier time of creation."""
    by_word = {second.word: second, first.word: first}
    days = {moment and moment.date() for moment in map(try_date, by_word)}
    # Two machines that each make today's note give it two times of one day.
    is_made_twice = key == "date" and not base.text and len(days) == 1 and None not in days
    is_earliest = is_made_twice or stamps.is_creation_stamp(key)
    if not is_earliest and not stamps.is_change_stamp(key):
        return None
    if "" in by_word:
        return next((side for word, side in by_word.items() if try_date(word)), None)
    ordered = stamps.in_order(first.word, second.word)
    if not ordered:
        return None
    return by_word[ordered[0] if is_earliest else ordered[1]]


def is_tuple(key: str, base: Field, first: Field, second: Field) -> bool:
    """Whether these are lists of numbers whose places matter, such as coordinates.

    They are taken for that unless each side only added numbers, or only removed some.
    """
    if key in fields.LISTS or not all(isinstance(side.value, list) for side in (first, second)):
        return False
    old, ours, theirs = (_items(key, field) or [] for field in (base, first, second))
    if not ours or not theirs or not all(map(_NUMBER.fullmatch, ours + theirs)):
        return False
    if not old:
        return len(ours) == len(theirs) > 1
    return any(len(side) == len(old) for side in (ours, theirs))


def merge_lists(key: str, base: Field, first: Field, second: Field) -> Field | None:
    """The three-way set, written in the style of a side. `None` if these are not lists."""
    versions = [_items(key, field) for field in (base, first, second)]
    old, ours, theirs = versions[0] or [], versions[1], versions[2]
    if ours is None or theirs is None:
        return None
    if key in fields.LISTS:
        merged: list[str] | None = merge_sets(old, ours, theirs)
    else:
        merged = _merge_items(old, ours, theirs)
    if merged is None:
        return None
    for side, items in ((first, ours), (second, theirs)):
        if items == merged:
            return side
    return _write([json.loads(item) for item in merged], first, second)


def _items(key: str, field: Field) -> list[str] | None:
    """Each item as JSON, so that mappings can be members of a set too."""
    value = field.value
    if isinstance(value, str) and key in fields.LISTS:
        value = fields.as_list(key, value)
    if not isinstance(value, list | None):
        return None
    return [json.dumps(item) for item in value or []]


def _merge_items(old: list[str], ours: list[str], theirs: list[str]) -> list[str] | None:
    """A list of unknown meaning: a set, until a side replaces an item or has one twice."""
    sides = (ours, theirs)
    replaces = any(set(old) - set(side) and set(side) - set(old) for side in sides)
    repeats = any(len(set(side)) < len(side) for side in sides)
    if not replaces and not repeats:
        return merge_sets(old, ours, theirs)
    texts = ("".join(f"{item}\n" for item in items) for items in (old, ours, theirs))
    if (merged := merge_lines(*texts)) is not None:
        items = merged.splitlines()
        return items if repeats else list(dict.fromkeys(items))
    if repeats or _rewrote_one_item(set(old), set(ours), set(theirs)):
        return None
    return merge_sets(old, ours, theirs)


def _rewrote_one_item(old: set[str], ours: set[str], theirs: set[str]) -> bool:
    """Two edits of one item are a clash, not two new members."""
    return bool(old - ours - theirs and ours - old - theirs and theirs - old - ours)


def _write(items: list[Any], first: Field, second: Field) -> Field | None:
    style = first if first.value else second
    key = next(iter(style.parsed or {}))
    spellings = set(_SPELLING.findall(first.text + second.text))
    bullet = _BULLET.search(style.text)
    # As the authors spelt them if that reads back the same; else as gitmem would.
    for known in (spellings, set()):
        spelt = [_spell(item, known, in_brackets=not bullet) for item in items]
        if bullet and items:
            text = dump_key(key, None) + "".join(f"{bullet[0]}{item}\n" for item in spelt)
        else:
            text = f"{dump_key(key, None)[:-1]} [{', '.join(spelt)}]\n"
        if Field(text).value == items:
            return Field(text)
    return None


def _spell(item: Any, known: set[str], *, in_brackets: bool) -> str:
    if isinstance(item, str):
        for spelling in (json.dumps(item, ensure_ascii=False), f"'{item}'", item):
            if spelling in known:
                return spelling
        if not in_brackets:
            return dump_key("k", item)[3:-1]
    return dump_key("k", [item])[4:-2]
