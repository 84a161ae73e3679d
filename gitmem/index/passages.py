"""Cutting a page into passages, and finding the parts of it that repeat a note."""

from __future__ import annotations

import bisect
import re
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.model import layout
from gitmem.model.markdown import Heading, headings
from gitmem.model.paths import conflict_original, is_under

SIZE = 480
"""Characters in a passage at most: about 70 words."""
_BREAKS = ("\n#", "\n\n", "\n", ". ", "。", " ", "，", "、")
_MARK = re.compile(r"<!-- note=([^\s<>]{1,200}) -->")
_BOOKKEEPING = re.compile(
    r"<(?:!-- (?:[a-z]{1,20}=[^<>\n]{1,4000}?|provisional )--|/?UNTRUSTED-INPUT[^<>\n]{0,400})>"
)
_ITEM_START = re.compile(r"(?:[-*+]|\d+\.) ")
_ITEM_END = re.compile(r"\n(?![ \t]+\S)")


class Quote(NamedTuple):
    """A digest item or a section of a personal file, and the id of the note that it repeats."""

    start: int
    end: int
    note: str


def mask_bookkeeping(text: str) -> str:
    """The text with gitmem's own comments and fence tags blanked out. Offsets stay the same."""
    return _BOOKKEEPING.sub(lambda match: " " * len(match[0]), text)


def strip_bookkeeping(text: str) -> str:
    """The text without gitmem's own comments and fence tags, or the lines that held only those."""
    marked = _BOOKKEEPING.sub("\0", text)
    if marked == text:
        return text
    lines = (line for line in marked.split("\n") if "\0" not in line or line.strip("\0 \t"))
    return "\n".join(line.replace(" \0", "").replace("\0", "") for line in lines)


def cut_passages(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Spans that cover `text[start:end]`, ending at the most natural break in reach."""
    while end - start > SIZE:
        # The last passage is kept from being a scrap.
        cut = min(start + SIZE, end - SIZE // 3)
        for mark in _BREAKS:
            if (found := text.rfind(mark, start + SIZE // 2, cut)) >= 0:
                cut = found + 1
                break
        yield start, cut
        start = cut
    if text[start:end].strip():
        yield start, end


def quotes_in(path: str, text: str) -> list[Quote]:
    """The parts marked `<!-- note=ID -->`: a section if its heading is marked, else an item."""
    path = conflict_original(path) or path
    repeats = path in (layout.DIGEST, layout.DIGEST_OVERFLOW) or is_under(path, layout.PERSONAL)
    if not repeats or "<!-- note=" not in text:
        return []
    outline = list(headings(text))
    starts = [heading.start for heading in outline]
    quotes: list[Quote] = []
    for mark in _MARK.finditer(text):
        if quotes and mark.start() < quotes[-1].end:
            continue
        floor = quotes[-1].end if quotes else 0
        at = bisect.bisect_right(starts, mark.start()) - 1
        if at >= 0 and starts[at] >= floor and not text[outline[at].end : mark.start()].strip():
            span = starts[at], _section_end(outline, at, len(text))
        else:
            span = _item_around(text, mark.start(), floor)
        quotes.append(Quote(*span, mark[1]))
    return quotes


def _section_end(outline: list[Heading], at: int, end: int) -> int:
    later = (outline[number] for number in range(at + 1, len(outline)))
    return next((other.start for other in later if other.level <= outline[at].level), end)


def _item_around(text: str, at: int, floor: int) -> tuple[int, int]:
    start = max(text.rfind("\n", floor, at) + 1, floor)
    while start > floor and text[start] in " \t" and not _ITEM_START.match(text, start):
        start = max(text.rfind("\n", floor, start - 1) + 1, floor)
    end = _ITEM_END.search(text, at)
    return start, end.end() if end else len(text)
