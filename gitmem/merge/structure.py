"""What each line of a body is, and which line it stands under, as a Markdown parser reads it."""

from __future__ import annotations

import bisect
import itertools
import re
from collections.abc import Iterator
from enum import Enum, auto

from gitmem.model import markdown
from gitmem.model.markdown import Block
from gitmem.model.text import split_lines

TOP = -1
"""The parent of a line that stands under nothing."""


class Kind(Enum):
    BLANK = auto()
    TEXT = auto()
    HEADING = auto()
    CODE = auto()
    HTML = auto()
    ROW = auto()
    OTHER = auto()
    """A rule, a link's definition or an empty list item."""


_LEAVES = {
    "Paragraph": Kind.TEXT,
    "Heading": Kind.HEADING,
    "CodeBlock": Kind.CODE,
    "HtmlBlock": Kind.HTML,
    "Table": Kind.ROW,
    "Rule": Kind.OTHER,
}
_EMPTY_ITEM = re.compile(r"[\s>]*+(?:[-*+]|\d++[.)])\s*+")


class Structure:
    """A body's lines, with one list for each thing that is known about a line."""

    def __init__(self, body: str) -> None:
        self.lines = split_lines(body)
        size = len(self.lines)
        self.kinds = [Kind.OTHER if line.strip("> \t\n") else Kind.BLANK for line in self.lines]
        self.parents = [TOP] * size
        """The heading, list item, footnote, callout, table head or fence that each stands under."""
        self.starts = list(range(size))
        """The first line of each line's paragraph, heading, table or code."""
        self.depths = [0] * size
        """How many list items and footnotes each is in."""
        self.items: set[int] = set()
        """The first lines of list items."""
        self.levels: dict[int, int] = {}
        """The level of each heading that opens a section, by its first line."""
        self.numbered: list[list[int]] = []
        """The items of each numbered list."""
        self._body = body
        self._ends = list(itertools.accumulate(map(len, self.lines)))
        waiting = markdown.blocks(body)[::-1]
        while waiting:
            block = waiting.pop()
            if block.kind in _LEAVES:
                self._add_leaf(block)
            else:
                self._add_container(block)
                waiting += reversed(block.children)
        self._place_under_headings()

    def blocks(self) -> list[range]:
        """The lines in groups: a paragraph's together, and each other line alone."""
        firsts = [
            number
            for number, kind in enumerate(self.kinds)
            if kind is not Kind.TEXT or self.starts[number] == number
        ]
        return [range(*ends) for ends in itertools.pairwise([*firsts, len(self.lines)])]

    def text(self, numbers: range) -> str:
        return "".join(self.lines[numbers.start : numbers.stop])

    def heading_of(self, number: int) -> int:
        """The nearest heading that a line stands under."""
        number = self.parents[number]
        while number != TOP and number not in self.levels:
            number = self.parents[number]
        return number

    def is_title(self, number: int) -> bool:
        return self.levels.get(number) == 1 and number == next(self.filled())

    def filled(self) -> Iterator[int]:
        """The lines that are not blank."""
        return (number for number, line in enumerate(self.lines) if line.strip("> \t\n"))

    def _lines_of(self, block: Block) -> tuple[int, int]:
        """A block's first line and the one after it. Its span may reach into the next margin."""
        start, end = block.start, block.end
        while start < end - 1 and self._body[start] in " \t\n":
            start += 1
        while end > start + 1 and self._body[end - 1] in " \t\n":
            end -= 1
        last = len(self.lines) - 1
        first = min(bisect.bisect(self._ends, start), last)
        return first, max(first, min(bisect.bisect(self._ends, end - 1), last)) + 1

    def _add_leaf(self, block: Block) -> None:
        first, stop = self._lines_of(block)
        self._mark(_LEAVES[block.kind], first, stop)
        opening = self._body[block.start : min(block.end, self._ends[first])].lstrip(" \t")
        if block.kind == "Heading":
            if not self.depths[first] and not self.lines[first].lstrip().startswith(">"):
                self.levels[first] = self._level(first, stop)
        elif block.kind == "Table" or opening.startswith(("```", "~~~", "<!--")):
            self._adopt(first, stop)

    def _level(self, first: int, stop: int) -> int:
        if stop - first > 1:
            return 1 if "=" in self.lines[stop - 1] else 2
        marks = self.lines[first].lstrip()
        return len(marks) - len(marks.lstrip("#"))

    def _add_container(self, block: Block) -> None:
        first, stop = self._lines_of(block)
        if block.kind == "List":
            if self._body[block.start : block.start + 9].lstrip()[:1].isdigit():
                self.numbered.append([self._lines_of(item)[0] for item in block.children])
        elif block.kind == "BlockQuote":
            if self.lines[first].lstrip("> \t").startswith("[!"):
                self._adopt(first, stop)
        else:
            self._adopt(first, stop)
            self.depths[first:stop] = [depth + 1 for depth in self.depths[first:stop]]
        if block.kind == "Item":
            self.items.add(first)
            self._add_bare_text(block, first, stop)

    def _add_bare_text(self, item: Block, first: int, stop: int) -> None:
        """In a list with no blank lines, an item's text is no paragraph to the parser."""
        for child_first, child_stop in [*map(self._lines_of, item.children), (stop, stop)]:
            lines = [n for n in range(first, child_first) if self.kinds[n] is Kind.OTHER]
            if lines and not _EMPTY_ITEM.fullmatch(self.lines[lines[-1]]):
                self._mark(Kind.TEXT, lines[0], lines[-1] + 1)
            first = child_stop

    def _adopt(self, first: int, stop: int) -> None:
        self.parents[first + 1 : stop] = [first] * (stop - first - 1)

    def _mark(self, kind: Kind, first: int, stop: int) -> None:
        self.kinds[first:stop] = [kind] * (stop - first)
        self.starts[first:stop] = [first] * (stop - first)

    def _place_under_headings(self) -> None:
        open_headings = [TOP]
        for number, parent in enumerate(self.parents):
            level = self.levels.get(number)
            while level and self.levels.get(open_headings[-1], 0) >= level:
                open_headings.pop()
            if parent == TOP:
                self.parents[number] = open_headings[-1]
            if level:
                open_headings.append(number)


class Reader:
    """Parses each text once, as most steps of a merge hand on what they were given."""

    def __init__(self) -> None:
        self._known: dict[str, Structure] = {}

    def __call__(self, body: str) -> Structure:
        if body not in self._known:
            self._known[body] = Structure(body)
        return self._known[body]
