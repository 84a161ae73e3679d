"""The part of a passage to show, and the words to mark in it."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Set

from gitmem.index.languages import BITS, MARK, stem_terms
from gitmem.index.letters import EMOJI
from gitmem.index.passages import mask_bookkeeping
from gitmem.index.terms import LONGEST, chunk_terms, chunks_of, word_terms
from gitmem.model.text import one_line

Mark = tuple[int, int, str]
"""The start and end of a match, and its term."""

SIZE = 280
_WORD = re.compile("[^ ]+")
_LEAD = 60
_MOST_WORDS_KEPT = 1000
_ENGLISH_ONLY: frozenset[str] = frozenset()
_LONGEST_MARK = 4100
_HEADING_MARK = re.compile(r"\n#{1,6} ")
_HEADING_FIRST = re.compile(r"\n*+#{1,6} (.*)\n")
_FOREIGN = re.compile(r"[^\x00-\xa9\u2000-\u206f]")
_MARKS = "\xad\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0dff\u200c\u200d"
_CHUNK = re.compile(
    rf"(?:(?<![\w.-])(?:--?|[.$#]))?[\w@](?:[\w./@+#&{_MARKS}-]|[,’](?<=\d.)(?=\d{{3}}))*(?<![./&-])"
    rf"|[{EMOJI}]"
)


def passage_text(content: str, start: int, end: int) -> str:
    """A span of a page without bookkeeping, which may begin or end outside the span."""
    first = max(start - _LONGEST_MARK, 0)
    return mask_bookkeeping(content[first : end + _LONGEST_MARK])[start - first : end - first]


def snippet_of(passage: str, terms: Set[str]) -> tuple[str, list[list[int]]]:
    """One line around the most terms, and the start and end of each match in it."""
    text = one_line(_HEADING_MARK.sub("\n", "\n" + passage) if "# " in passage else passage)
    marks = _marks(text, frozenset(terms))
    if heading := _HEADING_FIRST.match(passage):
        # A hit shows its heading anyway, so that is left out unless it alone has a match.
        skip = len(one_line(heading[1])) + 1
        if text[skip:] and (not marks or marks[-1][0] >= skip):
            text, marks = text[skip:], [(a - skip, b - skip, t) for a, b, t in marks if a >= skip]
    start, end = _window(text, marks)
    lead, tail = "…" * (start > 0), "…" * (end < len(text))
    shift = len(lead) - start
    inside = [[a + shift, min(b, end) + shift] for a, b, _ in marks if start <= a < end]
    return lead + text[start:end] + tail, _merged(inside)


def first_match(text: str, terms: Set[str]) -> int:
    return next((start for start, _, _ in _marks(text, frozenset(terms))), 0)


def _marks(text: str, terms: frozenset[str]) -> list[Mark]:
    languages, starts, known = _clues(terms)
    if languages or (not text.isascii() and _FOREIGN.search(text)):
        return list(_marks_in_any_script(text, terms, languages))
    suspects = _suspects(text, starts)
    return [(at + a, at + b, term) for at, word in suspects for a, b, term in known[word]]


class _WordMarks(dict[str, list[Mark]]):
    """The marks within each word of plain English, as a query's hits have many words in common."""

    def __init__(self, terms: frozenset[str]) -> None:
        self._terms = terms

    def __missing__(self, word: str) -> list[Mark]:
        marks = []
        for match in _CHUNK.finditer(word):
            if shared := _terms_of(match[0], _ENGLISH_ONLY) & self._terms:
                marks.append((*match.span(), min(shared)))
        if len(self) < _MOST_WORDS_KEPT:
            self[word] = marks
        return marks


def _marks_in_any_script(
    text: str, terms: frozenset[str], languages: frozenset[str]
) -> Iterator[Mark]:
    for match in _CHUNK.finditer(text):
        chunk, at = match[0], match.start()
        # A run of Chinese or Japanese is a whole clause, so only the matching part is marked.
        parts = [] if chunk.isascii() else [t for t in terms if t[0] >= "\u0e00" and t in chunk]
        if parts:
            found = ((m, term) for term in parts for m in re.finditer(re.escape(term), chunk))
            yield from sorted((at + m.start(), at + m.end(), term) for m, term in found)
        elif shared := _terms_of(chunk, languages).intersection(terms):
            yield at, match.end(), min(shared)


@functools.lru_cache(maxsize=8)
def _clues(terms: frozenset[str]) -> tuple[frozenset[str], frozenset[str], _WordMarks]:
    """The terms' languages, some letters that a word with each term holds, and the words met."""
    languages = frozenset(term[:2] for term in terms if term[2:3] == MARK and term[:2] in BITS)
    starts = frozenset(start for term in terms for start in _starts_of(term))
    return languages, starts, _WordMarks(terms)


def _starts_of(term: str) -> list[str]:
    if term.isdigit() and len(term) > 3:
        # It may be written in groups of three.
        return [term[-3:]]
    if term.isalnum() and not term.isalpha():
        # As `adr42` is written `ADR-0042`.
        return [term[:2]]
    return [term[: max(len(term) - 1, 3)]]


@functools.lru_cache(maxsize=1 << 14)
def _terms_of(word: str, languages: frozenset[str]) -> frozenset[str]:
    if not languages and len(word) <= LONGEST and word.isascii() and word.isalpha():
        return frozenset(word_terms(word))
    own = [term for chunk in chunks_of(word) for term in chunk_terms(chunk)]
    return frozenset(own + stem_terms(word, languages) if languages else own)


def _suspects(text: str, starts: Set[str]) -> list[tuple[int, str]]:
    """The words of plain English that hold one of these, with or without their hyphens."""
    lower = text.lower() + " "
    closed = lower.replace("-", "").replace("_", "")
    has_hyphens = len(closed) < len(lower)
    places = set()
    for start in starts:
        count, at = 0, lower.find(start)
        while at >= 0:
            places.add(lower.rfind(" ", 0, at) + 1)
            count, at = count + 1, lower.find(start, at + len(start))
        # As in `wi-fi`, which has the term `wifi`.
        if has_hyphens and closed.count(start) > count:
            return [(match.start(), match[0]) for match in _WORD.finditer(text)]
    return [(at, text[at : lower.find(" ", at)]) for at in sorted(places)]


def _window(text: str, marks: list[Mark]) -> tuple[int, int]:
    if len(text) <= SIZE:
        return 0, len(text)

    start, most, every = 0, -1, len({term for _, _, term in marks})
    for first in [0, *[at - _LEAD for at, _, _ in marks[:20] if at > _LEAD]]:
        last = first + SIZE - 20
        count = len({term for a, b, term in marks if first <= a and b <= last})
        if count > most:
            start, most = first, count
        if most == every:
            break
    start = min(start, len(text) - SIZE)
    if start and (space := text.find(" ", start - 1, start + 20)) >= 0:
        start = space + 1
    end = start + SIZE
    if end < len(text) and (space := text.rfind(" ", end - 20, end + 1)) >= 0:
        end = space
    return start, min(end, len(text))


def _merged(spans: list[list[int]]) -> list[list[int]]:
    merged: list[list[int]] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(end, merged[-1][1])
        else:
            merged.append([start, end])
    return merged
