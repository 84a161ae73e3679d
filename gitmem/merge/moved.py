"""Finding the lines that one side deleted, and that live on because the other side moved them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping

from gitmem.model import frontmatter, layout
from gitmem.model.changes import Change, Entry
from gitmem.model.paths import is_page
from gitmem.model.text import decode

# Headings, fences, tags, rules and short lines recur in pages that have nothing else in common.
_TELLING = re.compile(r"(?!#+ |```|~~~|<)(?=.{10})\W*+\w")


def survivors(
    deleter: Mapping[str, Change],
    mover: Mapping[str, Change],
    merged: Mapping[str, Entry | None],
    read: Callable[[str], bytes],
) -> Iterator[str]:
    """The merged pages that hold such a line. Most merges read only pages that both changed."""

    def lines(path: str, entry: Entry | None) -> set[str]:
        is_prose = is_page(path) and layout.is_recalled(path)
        return _telling_lines(read(entry.blob)) if entry and entry.is_file and is_prose else set()

    deleted: set[str] = set()
    for path in deleter.keys() & mover.keys():
        if gone := lines(path, deleter[path].old) - lines(path, deleter[path].new):
            stayed = lines(path, mover[path].new) if merged[path] else set()
            deleted |= gone - (stayed - lines(path, merged[path]))
    for path, _, new in deleter.values():
        if deleted and new and new.is_file and is_page(path):
            deleted -= _telling_lines(read(new.blob))
    for path in deleter.keys() | mover.keys() if deleted else ():
        found = deleted & lines(path, merged[path])
        if found and (path in deleter or found - lines(path, mover[path].old)):
            yield path


def _telling_lines(page: bytes) -> set[str]:
    lines = map(str.strip, frontmatter.split(decode(page).content).body.split("\n"))
    return set(filter(_TELLING.match, lines))
