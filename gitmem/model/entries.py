"""A body as an outline of entries, and the comments that name an entry.

A heading owns what follows it, a line owns the lines indented below it, and a code fence owns its
code. Rendering an outline gives the body back, with a final newline.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from gitmem.model.markdown import fenced_spans
from gitmem.model.text import split_lines

_HEADING = re.compile(r"(#{1,6})[ \t\xa0]")
_BULLET = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t\xa0]")
_MARK = re.compile(r"<!-- (note|key|summary)=([^\s<>]{1,200}) -->")
_SEAL = re.compile(r" ?<!-- model=([0-9a-f]{8}) -->")
_DEEPEST = 64
_ROOT = -100
_CLOSING_FENCE = -50


@dataclass
class Node:
    """One line, with all that it owns."""

    line: str
    rank: int
    """Higher ranks nest in lower: the indent of a line, and below zero for headings."""
    gap: str = ""
    """The blank lines before it."""
    children: list[Node] = field(default_factory=list)
    opens_code: bool = False

    @property
    def level(self) -> int:
        """A heading's level, else 0."""
        return self.rank + 7 if -7 < self.rank < 0 else 0

    @property
    def is_bullet(self) -> bool:
        return _BULLET.match(self.line) is not None

    @property
    def text(self) -> str:
        return self.line + render(self.children)

    @property
    def mark(self) -> tuple[str, str] | None:
        """The kind and id in a comment on its line, or on the line below a heading."""
        below = self.children[0].line if self.level and self.children else ""
        found = _MARK.search(self.line) or _MARK.match(below)
        return (found[1], found[2]) if found else None

    def walk(self) -> Iterator[Node]:
        for child in self.children:
            yield child
            yield from child.walk()


def outline(body: str) -> list[Node]:
    """The top entries of a body. Blank lines at its end are left out."""
    body = body if body.endswith("\n") else body + "\n"
    spans = dict(fenced_spans(body))
    root = Node("", _ROOT)
    stack, gap, offset, code_end = [root], [], 0, 0
    for line in split_lines(body):
        start, offset = offset, offset + len(line)
        if not line.strip():
            gap.append(line)
            continue
        if start < code_end:
            rank = _CLOSING_FENCE if offset > code_end else 0
            stack[-1].children.append(Node(line, rank, "".join(gap)))
        else:
            code_end = spans.get(start, 0)
            node = Node(line, _rank(line), "".join(gap), opens_code=start in spans)
            while stack[-1].rank >= node.rank or stack[-1].opens_code:
                stack.pop()
            stack[-1].children.append(node)
            stack.append(node)
        gap = []
    return root.children


def render(nodes: Iterable[Node]) -> str:
    return "".join([node.gap + node.text for node in nodes])


def mark(kind: str, name: str) -> str:
    """The comment that names an entry: `note`, `summary`, or the `key` of an append."""
    return f"<!-- {kind}={name} -->"


def marks(text: str, kind: str) -> list[str]:
    return [name for found, name in _MARK.findall(text) if found == kind]


def unmark(text: str) -> str:
    return _MARK.sub("", text)


def short_hash(*parts: str, size: int = 8) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:size]


def seal(entry: str) -> str:
    """Stamp a model's text with its hash, by which a merge can tell that nobody has edited it."""
    end = entry.index(" -->") + 4
    return f"{entry[:end]} <!-- model={short_hash(entry.strip())} -->{entry[end:]}"


def is_sealed(entry: str) -> bool:
    found = _SEAL.search(entry)
    return found is not None and found[1] == short_hash(_SEAL.sub("", entry, count=1).strip())


def _rank(line: str) -> int:
    if heading := _HEADING.match(line):
        return len(heading[1]) - 7
    start = line[:_DEEPEST].expandtabs(4)
    return min(len(start) - len(start.lstrip(" ")), _DEEPEST)
