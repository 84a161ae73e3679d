"""The steps by which the body of a page is merged."""

from __future__ import annotations

import re
from typing import NamedTuple

from gitmem.merge import tables
from gitmem.merge.blocks import Reach, carry_blocks
from gitmem.merge.entries import has_keyed_values, merge_entries
from gitmem.merge.labels import separate_labels
from gitmem.merge.numbering import renumber
from gitmem.merge.placement import carry_placed_lines
from gitmem.merge.review import (
    has_misplaced_line,
    has_no_more_lines,
    has_removed_line,
    has_removed_word,
)
from gitmem.merge.sections import carry_order
from gitmem.merge.stamps import carry_stamps
from gitmem.merge.structure import Reader
from gitmem.merge.templates import fuller
from gitmem.merge.versions import Versions

_UNDERLINE = re.compile(r"[^\n]\n {0,3}(?:=++|-++) *+\n")


class Outcome(NamedTuple):
    """Each side's text with all the other's changes that do not clash. Equal, if none do."""

    first: str
    second: str
    is_doubtful: bool = False
    """Something that a side removed is back, or a line could not be kept in its place."""


def merge_body(given: Versions, *, is_new: bool) -> Outcome:
    """Merge by section, block, sentence and line. `is_new` where both sides made the page."""
    read = Reader()
    if (merged := given.merged) is not None:
        return Outcome(merged, merged)
    if is_new:
        filled = fuller(given.first, given.second, read)
        return Outcome(filled or given.first, filled or given.second)
    versions = carry_order(given, read)
    versions = carry_blocks(_prepared(versions, read), read, Reach.PAGE)
    placed = carry_placed_lines(versions, read)
    if (merged := placed.merged) is None:
        return Outcome(renumber(placed.first, given, read), renumber(placed.second, given, read))
    counted = renumber(merged, given, read)
    is_revived = has_removed_line(versions, merged) or has_removed_word(given, merged)
    return Outcome(counted, counted, is_revived)


def merge_entry_body(path: str, given: Versions) -> Outcome:
    """Merge by entry. Only a table whose columns cannot be reconciled is a clash."""
    read = Reader()
    if (merged := given.merged) is not None:
        return Outcome(merged, merged)
    is_keyed = has_keyed_values(path)
    if not given.base and not is_keyed and (filled := fuller(given.first, given.second, read)):
        return Outcome(filled, filled)
    if _only_appends(given):
        merged = merge_entries(path, *separate_labels(given, read))
        return Outcome(merged, merged)
    prepared = _prepared(given, read)
    versions = carry_blocks(prepared, read, Reach.STYLE if is_keyed else Reach.ENTRIES)
    if tables.clashing([read(text) for text in versions]):
        return merge_body(given, is_new=False)
    merged = merge_entries(path, *versions)
    if is_keyed:
        return Outcome(merged, merged)
    is_doubtful = (
        has_misplaced_line(versions, merged, read)
        or has_removed_line(versions, merged)
        or has_removed_word(given, merged)
        or versions != carry_blocks(prepared, read, Reach.PAGE)  # A sentence is there twice.
    )
    if is_doubtful:
        # A page that people have restructured may merge well as any other page does.
        as_page = merge_body(given, is_new=False)
        if as_page.first == as_page.second and has_no_more_lines(as_page.first, merged):
            return as_page
    counted = renumber(merged, given, read)
    return Outcome(counted, counted, is_doubtful)


def _only_appends(versions: Versions) -> bool:
    """By far the commonest merge, which needs no parser unless it adds an underlined heading."""
    base = versions.base
    sides = versions.first, versions.second
    return all(side.startswith(base) and not _UNDERLINE.search(side, len(base)) for side in sides)


def _prepared(versions: Versions, read: Reader) -> Versions:
    """The versions with what only looks like a clash taken out: labels, stamps and columns."""
    versions = separate_labels(versions, read)
    versions = carry_stamps(versions, read)
    return tables.carry_columns(versions, read)
