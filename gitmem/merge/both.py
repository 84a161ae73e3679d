"""Two versions that clashed, in one file, for the person who settles it."""

from __future__ import annotations

import re
from collections.abc import Callable

from gitmem.errors import GitmemError
from gitmem.merge.diff import Lines, hunks
from gitmem.merge.keys import Clash, keep_as_comments, merge_keys
from gitmem.merge.lines import ended
from gitmem.model import frontmatter
from gitmem.model.text import decode, split_lines

_MARKER = re.compile(r"^(?:<{7} current|>{7} copy)$", re.MULTILINE)


def keep_both(current: bytes, copy: bytes) -> bytes:
    """One page with every line of both. A key that differs keeps the copy's value as a comment."""
    one, other = (frontmatter.split(ended(decode(data).content)) for data in (current, copy))
    frame = one if one.opening else other
    if one.is_toml or other.is_toml:
        data = keep_as_comments("", frame.data, other.data)
    else:
        data = merge_keys("", one.data, other.data, Clash.COMMENT) or ""
    body = _weave(one.body, other.body, lambda ours, theirs: [*ours, *theirs])
    return saved_like(current, frame.opening + data + frame.closing + body)


def with_markers(
    current: str, copy: str, names: tuple[str, str] = ("current", "copy"), size: int = 7
) -> str:
    """Each difference between git's conflict markers, which editors know how to show."""
    opening = f"{'<' * size} {names[0]}\n"
    divider = f"{'=' * size}\n"
    closing = f"{'>' * size} {names[1]}\n"
    return _weave(
        ended(current),
        ended(copy),
        lambda ours, theirs: [opening, *ours, divider, *theirs, closing],
    )


def has_markers(text: str) -> bool:
    """Whether any marker of `with_markers` is left, also in code, where no other check looks."""
    return _MARKER.search(text) is not None


def saved_like(model: bytes, content: str) -> bytes:
    """The content in the model's encoding and line ends, or in UTF-8 if that cannot hold it."""
    try:
        return decode(model).encode(content)
    except GitmemError:
        return content.encode()


def _weave(first: str, second: str, join: Callable[[Lines, Lines], Lines]) -> str:
    lines = split_lines(first)
    pieces, done = [], 0
    for hunk in hunks(lines, split_lines(second)):
        pieces += [*lines[done : hunk.start], *join(lines[hunk.start : hunk.end], hunk.lines)]
        done = hunk.end
    return "".join([*pieces, *lines[done:]])
