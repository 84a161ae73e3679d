"""The little Markdown structure that rules depend on: code and headings.

These run over every page at indexing, where a full parser would take most of the time.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

# These two start at the line end before their line: `^` would be tried at every character.
_FENCE = re.compile(r"\n[ \t>]*+(?:[-*+] +|\d++\. +)?(`{3,}|~{3,})(.*)")
_HEADING = re.compile(r"\n {0,3}+(#{1,6})[ \t\xa0]+(\S.*)")
_INLINE_CODE = re.compile(r"(?<!`)(`{1,3})(?!`)[^\n]{1,1000}?(?<!`)\1(?!`)")


@dataclass(frozen=True)
class Heading:
    level: int
    text: str
    start: int
    end: int
    """The offset just past the heading's line."""


def fenced_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each fenced code block. One left open runs to the end."""
    if "```" not in text and "~~~" not in text:
        return []
    spans, start, fence = [], 0, ""
    for match in _FENCE.finditer("\n" + text):
        if not fence and not (match[1][0] == "`" and "`" in match[2]):
            start, fence = match.start(), match[1]
        elif fence and match[1].startswith(fence) and not match[2].strip():
            spans.append((start, match.end() - 1))
            fence = ""
    return [*spans, (start, len(text))] if fence else spans


def mask_fences(text: str) -> str:
    """The text with fenced code blanked out. Offsets stay the same; line numbers do not."""
    pieces, done = [], 0
    for start, end in fenced_spans(text):
        pieces += [text[done:start], " " * (end - start)]
        done = end
    return "".join([*pieces, text[done:]])


def mask_code(text: str) -> str:
    """Like `mask_fences`, and inline code too."""
    return _INLINE_CODE.sub(lambda match: " " * len(match[0]), mask_fences(text))


def headings(text: str) -> Iterator[Heading]:
    """The `#` headings outside code."""
    for match in _HEADING.finditer("\n" + mask_fences(text)):
        title = match[2].strip()
        bare = title.rstrip("#")
        title = bare.strip() if bare.endswith(" ") else title
        yield Heading(len(match[1]), title, match.start(), min(match.end(), len(text)))
