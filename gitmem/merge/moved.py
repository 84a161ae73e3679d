"""Finding the lines that one side deleted, and that live on because the other side moved them."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator, Mapping

from gitmem.model import frontmatter, layout
from gitmem.model.changes import Change, Entry
from gitmem.model.paths import is_page
from gitmem.model.text import decode

# Headings, fences, tags, rules and short lines recur in pages that have nothing else in common.
_TELLING = re.compile(r"(?!#+ |```|~~~|<)(?=.{10})\W*+\w")
_KEPT_VERSIONS = 32


def survivors(
    first: Mapping[str, Change],
    second: Mapping[str, Change],
    merged: Mapping[str, Entry | None],
    read: Callable[[str], bytes],
) -> set[str]:
    """The merged pages that hold such a line. Most merges read only pages that both changed."""
    lines_of = functools.lru_cache(_KEPT_VERSIONS)(lambda blob: _telling_lines(read(blob)))
    return {
        *_moved_by(first, second, merged, lines_of),
        *_moved_by(second, first, merged, lines_of),
    }


def _moved_by(
    other_side: Mapping[str, Change],
    deleter: Mapping[str, Change],
    merged: Mapping[str, Entry | None],
    lines_of: Callable[[str], set[str]],
) -> Iterator[str]:
    def lines(path: str, entry: Entry | None) -> set[str]:
        is_prose = is_page(path) and layout.is_recalled(path)
        return lines_of(entry.blob) if entry and entry.is_file and is_prose else set()

    deleted: set[str] = set()
    for path in deleter.keys() & other_side.keys():
        if gone := lines(path, deleter[path].old) - lines(path, deleter[path].new):
            stayed = lines(path, other_side[path].new) if merged[path] else set()
            deleted |= gone - (stayed - lines(path, merged[path]))
    for path, _, new in deleter.values():
        if deleted and new and new.is_file and is_page(path):
            deleted -= lines_of(new.blob)
    for path in deleter.keys() | other_side.keys() if deleted else ():
        found = deleted & lines(path, merged[path])
        if found and (path in deleter or found - lines(path, other_side[path].old)):
            yield path


def _telling_lines(page: bytes) -> set[str]:
    lines = map(str.strip, frontmatter.split(decode(page).content).body.split("\n"))
    return set(filter(_TELLING.match, lines))
