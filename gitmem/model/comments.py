"""Obsidian's `%% comments %%`: a person's remarks to themselves, which no agent is shown."""

from __future__ import annotations

import bisect
import difflib
import re
from collections import Counter
from typing import NamedTuple

from gitmem.model import frontmatter, markdown
from gitmem.model.markdown import Span
from gitmem.model.paths import is_page
from gitmem.model.text import decode, split_lines

_MOST_LINES_COMPARED = 3000
_WORD = re.compile(r"\s+|\S+")


class _Comment(NamedTuple):
    at: int
    """Where it stands in the text that lacks it."""
    text: str
    """With the space or line end that goes when it does."""
    stands_alone: bool


def without_comments(content: str) -> str:
    """A page or a body without its comments, or the lines that held nothing else."""
    return _take_out(content)[0]


def shown(path: str, data: bytes) -> bytes:
    """`without_comments` for a stored file, keeping its encoding and line ends."""
    if b"%" not in data or not is_page(path):
        return data
    text = decode(data)
    content = without_comments(text.content)
    return data if content == text.content else text.encode(content)


def restored(old: str, new: str) -> str:
    """`new`, written by someone who saw `old` without its comments, with those put back.

    Each goes where the text around it went. If that text is gone, it stays where the text was.
    """
    seen, comments = _take_out(old)
    if not comments:
        return new
    present = Counter(map(_words, _take_out(new)[1]))
    missing = []
    for comment in comments:
        present[_words(comment)] -= 1
        if present[_words(comment)] < 0:
            missing.append(comment)
    if not missing:
        return new
    was, now = frontmatter.split(seen).body, frontmatter.split(new).body
    head = new[: len(new) - len(now)]
    if head and not head.endswith("\n"):
        head += "\n"
    if now == was:
        return head + frontmatter.split(old).body
    missing = [each._replace(at=max(each.at - len(seen) + len(was), 0)) for each in missing]
    return head + _put_back(missing, was, now)


def defused(text: str) -> str:
    """Text for a file of many entries, where a comment left open would hide the later ones."""
    start = _left_open(text)
    return text if start is None else f"{text[:start]}\\{text[start:]}"


def closed(content: str) -> str:
    """A page that ends in a line end, with an open comment closed, so that more can follow."""
    return content if _left_open(content) is None else content + "%%\n"


def _left_open(content: str) -> int | None:
    for start, end in _spans(content)[-1:]:
        if not content.endswith("%%", start + 2, end):
            return start
    return None


def _words(comment: _Comment) -> tuple[str, ...]:
    return tuple(comment.text.replace("%%", " ").split())


def _spans(content: str) -> list[Span]:
    if "%%" not in content:
        return []
    body = frontmatter.split(content).body
    offset = len(content) - len(body)
    return [(offset + start, offset + end) for start, end in markdown.parse(body).comments]


def _take_out(content: str) -> tuple[str, list[_Comment]]:
    pieces: list[str] = []
    comments = []
    done = length = 0
    for start, end in _spans(content):
        margin = start
        while margin > done and content[margin - 1] in " \t":
            margin -= 1
        beyond = end
        while beyond < len(content) and content[beyond] in " \t":
            beyond += 1
        starts_line = margin == 0 or content[margin - 1] == "\n"
        ends_line = beyond == len(content) or content[beyond] == "\n"
        if starts_line and ends_line:
            start, end = margin, min(beyond + 1, len(content))
        elif starts_line:
            end = beyond
        elif ends_line or beyond > end:
            start = margin
        pieces.append(content[done:start])
        length += start - done
        comments.append(_Comment(length, content[start:end], starts_line and ends_line))
        done = end
    return "".join([*pieces, content[done:]]), comments


def _put_back(comments: list[_Comment], was: str, now: str) -> str:
    places = _Alignment(split_lines(was), split_lines(now))
    fences = markdown.parse(now).literal
    placed = []
    for comment in comments:
        at = places.find(comment.at, within_line=not comment.stands_alone)
        # In code it would be a comment no longer.
        around = markdown.covering(fences, at)
        if around and around[0] < at:
            line = now.rfind("\n", 0, around[0]) + 1
            placed.append((line, comment.text.strip() + "\n"))
        else:
            placed.append((at, comment.text))
    pieces, done = [], 0
    for at, text in sorted(placed, key=lambda pair: pair[0]):
        pieces += [now[done:at], text]
        done = at
    result = "".join([*pieces, now[done:]])
    if without_comments(result).split() == now.split():
        return result
    # The new text has changed what they would mean in place, so they go above it, each closed.
    inner = (comment.text.strip().removeprefix("%%").removesuffix("%%") for comment in comments)
    return "".join(f"%%{text}%%\n" for text in inner) + "\n" + now


class _Alignment:
    """Where the offsets of one text lie in another. Each is given in pieces: lines or words."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        self._old, self._new = old, new
        self._old_starts, self._new_starts = _starts(old), _starts(new)
        is_long = len(old) + len(new) > _MOST_LINES_COMPARED
        self._steps = difflib.SequenceMatcher(None, old, new, autojunk=is_long).get_opcodes()

    def find(self, at: int, *, within_line: bool) -> int:
        piece = bisect.bisect_right(self._old_starts, at) - 1
        for kind, first, last, new_first, new_last in self._steps:
            if not first <= piece < last:
                continue
            inside, start = at - self._old_starts[first], self._new_starts[new_first]
            if kind == "equal":
                return start + inside
            if not within_line or kind == "delete":
                return start
            was, now = "".join(self._old[first:last]), "".join(self._new[new_first:new_last])
            words = _Alignment(_WORD.findall(was), _WORD.findall(now))
            return start + words.find(inside, within_line=False)
        return self._new_starts[-1]


def _starts(pieces: list[str]) -> list[int]:
    starts = [0]
    for piece in pieces:
        starts.append(starts[-1] + len(piece))
    return starts
