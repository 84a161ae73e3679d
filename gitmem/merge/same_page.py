"""Telling a page that was moved and edited from another that was made from the same template.

Following a false rename puts one page's text into another. Missing a true one only brings the old
page back, which is reported. So any doubt counts against the rename.
"""

from __future__ import annotations

import re

from gitmem.merge.diff import hunks
from gitmem.merge.likeness import WORD
from gitmem.model.page import Page, parse_page
from gitmem.model.paths import name_of, slug_of
from gitmem.model.text import split_lines

# A move rewrites these.
_DESTINATION = re.compile(r"\]\([^()\n]*+\)|\[\[[^\[\]\n]*+\]\]|\]: \S++|(?:src|href)=\S++")
_FIELD = re.compile(r"[\W_]*+([^\W_][^:|\n]{0,40}+)[:|](.*)")
_LINES_FOR_ONE_CHANGE = 5


def is_same_page(old_path: str, old: bytes, new_path: str, new: bytes) -> bool:
    """Whether two pages that share much of their text are also about the same thing."""
    before, after = parse_page(old_path, old), parse_page(new_path, new)
    if has_other_subject(before, after):
        return False
    was, now = _lines(before.body), _lines(after.body)
    dropped = _words(slug_of(old_path)) - _words(slug_of(new_path))
    if dropped & (_words(before.text.content) - _words(after.text.content)):
        gained = _words(slug_of(new_path)) - _words(slug_of(old_path))
        if gained & (_words(after.text.content) - _words(before.text.content)):
            return False  # Where it named the old page, it names the new one.
    names = _words(name_of(slug_of(old_path))) | _words(name_of(slug_of(new_path)))
    keeps_name = name_of(old_path).casefold() == name_of(new_path).casefold()
    is_named = keeps_name or bool(names & _words(_title(before)) & _words(_title(after)))
    refilled = _refilled_fields(was, now)
    if is_named:
        return refilled < 2
    replaced = sum(hunk.end - hunk.start for hunk in hunks(was, now))
    return not refilled and replaced <= max(1, len(was) // _LINES_FOR_ONE_CHANGE)


def has_other_subject(before: Page, after: Page) -> bool:
    """Whether their ids differ, or their titles do by more than added words."""
    ids = before.value("id"), after.value("id")
    if all(ids) and ids[0] != ids[1]:
        return True
    one, other = _words(_title(before)), _words(_title(after))
    return not (one <= other or other <= one)


def _title(page: Page) -> str:
    """The title that the page itself gives."""
    unnamed = parse_page("-.md", page.text.content.encode())
    return unnamed.title


def _words(text: str) -> set[str]:
    return set(WORD.findall(text.casefold()))


def _lines(body: str) -> list[str]:
    return [line.strip() for line in split_lines(_DESTINATION.sub("", body)) if line.strip()]


def _refilled_fields(old: list[str], new: list[str]) -> int:
    """How many lines such as `Contact: Ann` have another value."""
    before, after = ({f[1]: f[2] for f in map(_FIELD.match, v) if f} for v in (old, new))
    return sum(after.get(name, value) != value for name, value in before.items())
