"""A body cut at its headings, for edits that leave every other byte alone."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from gitmem.model.markdown import closing_line, headings

_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Section:
    """A heading and what follows it. With level 0, the text before the first heading."""

    level: int
    title: str
    head: str
    """The heading's line, with its underline if it has one."""
    content: str

    @property
    def day(self) -> str:
        """The date in the heading, or `""`."""
        found = _DAY.search(self.title)
        return found[0] if found else ""

    def __str__(self) -> str:
        return self.head + self.content


def split_sections(body: str, deepest: int) -> list[Section]:
    """Cut at each heading of level `deepest` or above. The pieces join up to the body."""
    cuts = [heading for heading in headings(body) if heading.level <= deepest]
    ends = [*(heading.start for heading in cuts), len(body)]
    sections = [Section(0, "", "", body[: ends[0]])] if ends[0] else []
    for cut, end in zip(cuts, ends[1:], strict=True):
        sections.append(
            Section(cut.level, cut.text, body[cut.start : cut.end], body[cut.end : end])
        )
    return sections


def join_sections(sections: Iterable[Section]) -> str:
    """The body again, ending in one newline whichever section is now last."""
    body = "".join(map(str, sections)).rstrip("\n")
    return body + "\n" if body else ""


def insert_section(sections: list[Section], place: int, text: str) -> None:
    """Put `text`, which starts with its heading, before the section at `place`."""
    if place:
        before = sections[place - 1]
        head = before.head if before.content else ended(before.head)
        content = ended(close_fence(before.content)) if before.content else ""
        content += "" if (head + content).endswith("\n\n") else "\n"
        sections[place - 1] = Section(before.level, before.title, head, content)
    heading = next(headings(text))
    rest = text[heading.end :] + ("\n" if place < len(sections) else "")
    sections.insert(place, Section(heading.level, heading.text, text[: heading.end], rest))


def place_by_day(sections: list[Section], day: str) -> int:
    """Where a section of that day goes, oldest first: before those at the end that are later."""
    place = len(sections)
    while place and sections[place - 1].day > day:
        place -= 1
    return place


def append_block(body: str, block: str) -> str:
    """The body, unchanged, then a blank line and `block`."""
    if not body:
        return ended(block)
    closed = ended(close_fence(body))
    return closed + ("" if closed.endswith("\n\n") else "\n") + ended(block)


def close_fence(text: str) -> str:
    """The text with an open code fence or raw HTML closed, or it would swallow what follows."""
    closing = closing_line(ended(text))
    return ended(text) + closing if closing else text


def ended(text: str) -> str:
    return text if text.endswith("\n") else text + "\n"
