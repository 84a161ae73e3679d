"""Merging a page: its frontmatter by key, and its body by its structure or by entry."""

from __future__ import annotations

import re

from gitmem.merge.bodies import Outcome, merge_body, merge_entry_body
from gitmem.merge.entries import is_entry_file
from gitmem.merge.keys import Clash, keep_as_comments, merge_keys
from gitmem.merge.lines import carry_lines, merge_lines
from gitmem.merge.sets import pick
from gitmem.merge.versions import Versions
from gitmem.model import frontmatter
from gitmem.model.frontmatter import Parts

_TOML_TABLE = re.compile(r"^(?=\[)|\Z", re.MULTILINE)
_TOML_KEY = re.compile(r"^([\w-]+) *= *", re.MULTILINE)
_YAML_KEY = re.compile(r"^([\w-]+): ", re.MULTILINE)


def merge_page(path: str, base: str | None, first: str, second: str) -> Outcome:
    """Valid pages give valid pages. Where they would not, each side stays as it is."""
    old, ours, theirs = (frontmatter.split(text) for text in (base or "", first, second))
    by_entry = is_entry_file(path)
    if not by_entry and any(map(_is_unclosed, (old, ours, theirs))):
        if base is None:
            return Outcome(first, second)
        merged = Outcome(*carry_lines(Versions(base, first, second))[1:])
    else:
        merged = _merge_parts(path, old, ours, theirs, is_new=base is None)
    if all(_stays_valid(page, ours, theirs) for page in {merged.first, merged.second}):
        return merged
    return Outcome(first, second)


def _merge_parts(path: str, old: Parts, ours: Parts, theirs: Parts, *, is_new: bool) -> Outcome:
    bodies = Versions(old.body, ours.body, theirs.body)
    if is_entry_file(path):
        body = merge_entry_body(path, bodies)
        heads = [_merge_head(old, ours, theirs, Clash.COMMENT)] * 2
    else:
        body = merge_body(bodies, is_new=is_new)
        heads = [_merge_head(old, ours, theirs, Clash.FAIL)] * 2
    if heads[0] is None:
        heads = [_merge_head(old, ours, theirs, way) for way in (Clash.FIRST, Clash.SECOND)]
    pages = []
    for head, text, own in zip(heads, body[:2], (ours, theirs), strict=True):
        if head is None:
            head = _head(own)
        if not head and not _stays_valid(str(text), ours, theirs):
            # A rule that has moved to the top of the body would pass for frontmatter.
            head = "---\n---\n"
        pages.append(f"{head}{text}")
    return Outcome(pages[0], pages[1], body.is_doubtful)


def _head(parts: Parts) -> str:
    return parts.opening + parts.data + parts.closing


def _merge_head(base: Parts, first: Parts, second: Parts, clash: Clash) -> str | None:
    heads = [_head(parts) for parts in (base, first, second)]
    if len(set(heads)) < 3:
        return pick(*heads)
    framed = [parts for parts in (first, second) if parts.opening]
    frames = [(parts.opening, parts.closing) for parts in framed]
    opening, closing = pick((base.opening, base.closing), frames[0], frames[-1])
    if not any(parts.is_toml for parts in framed):
        data = merge_keys(base.data, first.data, second.data, clash)
    elif all(parts.is_toml for parts in framed):
        data = _merge_toml(Versions(base.data, first.data, second.data), clash)
    else:
        data = None
    if data is None and clash is Clash.COMMENT:
        opening, closing = frames[0]
        data = keep_as_comments(base.data, framed[0].data, framed[-1].data)
    if data is None:
        return None
    return opening + data + closing if data or len(framed) == 2 else ""


def _merge_toml(versions: Versions, clash: Clash) -> str | None:
    """By key above the first table, where `key = value` is YAML but for the sign."""
    tops, tables = zip(*(_TOML_TABLE.split(text, 1) for text in versions), strict=True)
    old, first, second = (_TOML_KEY.sub(r"\1: ", text) for text in tops)
    top = merge_keys(old, first, second, clash)
    rest = clash.settle_lines(Versions(*tables))
    by_key = None if top is None or rest is None else _YAML_KEY.sub(r"\1 = ", top) + rest
    for data in (by_key, merge_lines(*versions) if top is not None else None):
        if data is not None and not frontmatter.read(Parts("+++\n", data, "+++\n", ""))[1]:
            return data
    return None


def _is_unclosed(parts: Parts) -> bool:
    return not parts.opening and frontmatter.read(parts)[1] is not None


def _stays_valid(merged: str, *sides: Parts) -> bool:
    if frontmatter.read(frontmatter.split(merged))[1] is None:
        return True
    return any(frontmatter.read(side)[1] for side in sides)
