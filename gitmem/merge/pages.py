"""Merging a page: its frontmatter by key, and its body by line or by entry."""

from __future__ import annotations

import re

from gitmem.merge.entries import is_entry_file, merge_entries
from gitmem.merge.keys import keep_as_comments, merge_keys
from gitmem.merge.lines import merge_lines
from gitmem.merge.sets import pick
from gitmem.model import frontmatter
from gitmem.model.frontmatter import Parts

_TOML_TABLE = re.compile(r"^(?=\[)|\Z", re.MULTILINE)
_TOML_KEY = re.compile(r"^([\w-]+) *= *", re.MULTILINE)
_YAML_KEY = re.compile(r"^([\w-]+): ", re.MULTILINE)


def merge_page(path: str, base: str | None, first: str, second: str) -> str | None:
    """The merged page, or `None` on a clash. Valid pages merge to a valid page."""
    old, ours, theirs = (frontmatter.split(text) for text in (base or "", first, second))
    by_entry = is_entry_file(path)
    if not by_entry and any(map(_is_unclosed, (old, ours, theirs))):
        merged = None if base is None else merge_lines(base, first, second)
        return merged if merged is not None and _stays_valid(merged, ours, theirs) else None
    if by_entry:
        body: str | None = merge_entries(path, old.body, ours.body, theirs.body)
    elif base is None:
        body = _longer(ours.body, theirs.body)
    else:
        body = merge_lines(old.body, ours.body, theirs.body)
    head = _merge_head(old, ours, theirs, settle=by_entry)
    if body is None or head is None:
        return None
    if not head and not _stays_valid(body, ours, theirs):
        # A rule that has moved to the top of the body would pass for frontmatter.
        head = "---\n---\n"
    return head + body if _stays_valid(head + body, ours, theirs) else None


def _longer(first: str, second: str) -> str | None:
    """Of two pages made apart, the one that only goes on where the other ends."""
    shorter, longer = sorted((first, second), key=len)
    return longer if longer.startswith(shorter) else None


def _merge_head(base: Parts, first: Parts, second: Parts, *, settle: bool) -> str | None:
    heads = [parts.opening + parts.data + parts.closing for parts in (base, first, second)]
    if len(set(heads)) < 3:
        return pick(*heads)
    framed = [parts for parts in (first, second) if parts.opening]
    frames = [(parts.opening, parts.closing) for parts in framed]
    opening, closing = pick((base.opening, base.closing), frames[0], frames[-1])
    if not any(parts.is_toml for parts in framed):
        data = merge_keys(base.data, first.data, second.data, settle=settle)
    elif all(parts.is_toml for parts in framed):
        data = _merge_toml(base.data, first.data, second.data)
    else:
        data = None
    if data is None and settle:
        opening, closing = frames[0]
        data = keep_as_comments(base.data, framed[0].data, framed[-1].data)
    if data is None:
        return None
    return opening + data + closing if data or len(framed) == 2 else ""


def _merge_toml(*versions: str) -> str | None:
    """By key above the first table, where `key = value` is YAML but for the sign."""
    tops, tables = zip(*(_TOML_TABLE.split(text, 1) for text in versions), strict=True)
    top = merge_keys(*(_TOML_KEY.sub(r"\1: ", text) for text in tops))
    rest = merge_lines(*tables)
    by_key = None if top is None or rest is None else _YAML_KEY.sub(r"\1 = ", top) + rest
    for data in (merge_lines(*versions), by_key):
        if data is not None and not frontmatter.read(Parts("+++\n", data, "+++\n", ""))[1]:
            return data
    return None


def _is_unclosed(parts: Parts) -> bool:
    return not parts.opening and frontmatter.read(parts)[1] is not None


def _stays_valid(merged: str, *sides: Parts) -> bool:
    if frontmatter.read(frontmatter.split(merged))[1] is None:
        return True
    return any(frontmatter.read(side)[1] for side in sides)
