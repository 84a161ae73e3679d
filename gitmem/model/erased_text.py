"""Replacing text by a mark, and telling afterwards what was replaced.

Each erasure has a mark of its own. It is one plain word, so that it is as harmless in YAML, a link
or a file name as the text was, and two erasures never give two files one name.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote

from gitmem.model.paths import nfc

PAGE_MARK = "erased-page"
"""Stands where an erased page was named or quoted."""
MARK = re.compile(r"erased-(?:page|[0-9a-f]{6})")
SHORTEST = 2
LONGEST = 2000

_BETWEEN_WORDS = re.compile(r"(?<=[^\W_])((?>%20|[\W_])++)(?=[^\W_])")
_ANY_GAP = r"(?=\s)[^\S\n]*+\n?+[^\S\n]*+|[-_]|%20"
_MOST_GUESSES = 200


class Erased(NamedTuple):
    text: str
    mark: str


def new_mark() -> str:
    """Random, so that it says nothing about the text."""
    return f"erased-{os.urandom(3).hex()}"


class Redactor:
    """Finds texts in any letter case, inside words too, and as slugs, links and JSON spell them."""

    def __init__(self, texts: Iterable[Erased] = ()) -> None:
        self.texts = sorted(set(texts), key=lambda erased: (-len(erased.text), erased))
        forms = [f"({_pattern(erased.text)})" for erased in self.texts]
        self._any = re.compile("|".join(forms) or "(?!)", re.IGNORECASE)
        # Marks come first, so that nothing is ever found inside one.
        self._outside_marks = re.compile("|".join([MARK.pattern, *forms]), re.IGNORECASE)

    def adding(self, erased: Erased) -> Redactor:
        return Redactor([*self.texts, erased])

    def matches(self, text: str) -> Iterator[re.Match[str]]:
        if self.texts and self._any.search(text):
            yield from (found for found in self._outside_marks.finditer(text) if found.lastindex)

    def holds(self, text: str) -> bool:
        return any(self.matches(text))

    def redact(self, text: str) -> str:
        if not self.texts or not self._any.search(text):
            return text
        return self._outside_marks.sub(self._mark_for, text)

    def _mark_for(self, found: re.Match[str]) -> str:
        return self.texts[found.lastindex - 1].mark if found.lastindex else found[0]


def is_reduction(old: str, new: str) -> bool:
    """Whether `new` is `old` with nothing changed but that some spans have become marks."""
    first, *rest = MARK.split(new)
    if not rest:
        return old == new
    last = rest.pop()
    start = len(first)
    end = len(old) - len(last)
    if start > end or not old.startswith(first) or not old.endswith(last):
        return False
    for piece in rest:
        found = old.find(piece, start, end)
        if found < 0:
            return False
        start = found + len(piece)
    return True


def explaining(known: Redactor, one: str, other: str) -> Redactor | None:
    """`known` and the fewest further texts whose erasure makes the two alike, if there are any.

    Either may have a mark where the other still has the text.
    """
    queue = [known]
    for tried, redactor in enumerate(queue):
        left = redactor.redact(one)
        right = redactor.redact(other)
        if left == right:
            return redactor
        if tried == _MOST_GUESSES:
            break
        for guess in (*_guesses(left, right), *_guesses(right, left)):
            if len(queue) <= _MOST_GUESSES and guess not in redactor.texts:
                queue.append(redactor.adding(guess))
    return None


def _guesses(plain: str, marked: str) -> Iterator[Erased]:
    """What the mark at the first difference may stand for."""
    alike = len(os.path.commonprefix([plain, marked]))  # noqa: RUF071
    mark = next((found for found in MARK.finditer(marked) if found.end() > alike), None)
    if mark is None or mark.start() > alike or mark[0] == PAGE_MARK:
        return
    start = mark.start()
    window = MARK.split(plain[start : start + 2 * LONGEST], maxsplit=1)[0]
    ends = range(SHORTEST, len(window) + 1)
    following = MARK.split(marked[mark.end() : mark.end() + 64], maxsplit=1)[0][:40]
    if mark.end() == len(marked):
        ends = ends[-1:]
    for end in ends:
        there = MARK.split(plain[start + end : start + end + 64], maxsplit=1)[0][:40]
        if there.startswith(following) or following.startswith(there):
            yield Erased(window[:end], mark[0])


def _pattern(text: str) -> str:
    pieces = []
    for position, part in enumerate(_BETWEEN_WORDS.split(nfc(text))):
        if position % 2:
            pieces.append(f"(?:{re.escape(part)}|{_ANY_GAP})")
        else:
            pieces += map(_letter, re.findall("(?is)ss|.", part))
    return "".join(pieces)


def _letter(letter: str) -> str:
    if letter.casefold() == "ss":
        cases = {"ss", "ß", "ẞ"}
    elif letter.isascii():
        return re.escape(letter)
    else:
        cases = {letter, letter.lower(), letter.upper(), letter.casefold()}
    forms = set(cases)
    for case in cases:
        forms |= {unicodedata.normalize("NFD", case), json.dumps(case)[1:-1], quote(case)}
        # UTF-8 within a file that is not all UTF-8 is read in one of these.
        for encoding in ("cp1252", "latin-1"):
            with contextlib.suppress(UnicodeDecodeError):
                forms.add(case.encode().decode(encoding))
    longest_first = sorted(forms, key=lambda form: (-len(form), form))
    return f"(?:{'|'.join(map(re.escape, longest_first))})"
