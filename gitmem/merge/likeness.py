"""Telling a line that was edited from one that was replaced."""

from __future__ import annotations

import bisect
import itertools
import operator
import re
from collections import Counter
from typing import NamedTuple

from gitmem.merge.diff import Lines

_MARKERS = re.compile(r"[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)])(?:[ \t]++|$))?", re.MULTILINE)
WORD = re.compile(r"[^\W_]+")

_EDITED = 0.5
_REWORDED = 0.7
_REACH = 12
"""How far from its old place an edited line is looked for."""


class _Profile(NamedTuple):
    text: str
    words: frozenset[str]


def marker_end(line: str) -> int:
    """Where a line's text starts, after its indentation, quotation marks and list marker."""
    markers = _MARKERS.match(line)
    return markers.end() if markers else 0


def unmarked(line: str) -> str:
    """The line's own text, with no list marker and single spaces."""
    return " ".join(line[marker_end(line) :].split())


def word_counts(text: str) -> Counter[str]:
    """How often a text has each word that is long enough to be followed when it moves."""
    return Counter(word for word in WORD.findall(text) if len(word) > 3 and not word.isdigit())


def likeness(old: str, new: str) -> float:
    """From 0 to 1: how much of their words, or of their start and end, two texts share."""
    return _likeness(_profile(old), _profile(new))


def is_rewording(old: str, new: str) -> bool:
    """Whether both surely name the same thing, so that what stood under one belongs under both."""
    one, other = _profile(old), _profile(new)
    before, after = (Counter(WORD.findall(profile.text)) for profile in (one, other))
    if before and after and (before <= after or after <= before):
        return True
    changed = (before - after) + (after - before)
    if changed and all(any(map(str.isdigit, word)) for word in changed):
        return False  # Another day, version or ticket.
    return _likeness(one, other) >= _REWORDED


def similar_pairs(old: Lines, new: Lines, least: float = _EDITED) -> list[tuple[int, int]]:
    """The positions of the lines that are edits of each other, in order. The likest pair first."""
    if not old or not new:
        return []
    before, after = list(map(_profile, old)), list(map(_profile, new))
    scored = []
    for i, profile in enumerate(before):
        from_end = i + len(new) - len(old)
        near = {*range(i - _REACH, i + _REACH), *range(from_end - _REACH, from_end + _REACH)}
        for j in near:
            if 0 <= j < len(new) and (score := _likeness(profile, after[j])) >= least:
                scored.append((-score, abs(i - j), i, j))
    pairs = [(-1, -1), (len(old), len(new))]
    for _, _, i, j in sorted(scored):
        at = bisect.bisect(pairs, (i, j))
        if pairs[at - 1][0] < i < pairs[at][0] and pairs[at - 1][1] < j < pairs[at][1]:
            pairs.insert(at, (i, j))
    return pairs[1:-1]


def _shared_start(one: str, other: str) -> int:
    return sum(itertools.takewhile(bool, map(operator.eq, one, other)))


def _profile(line: str) -> _Profile:
    text = unmarked(line).lstrip("# ").casefold()
    return _Profile(text, frozenset(WORD.findall(text)))


def _likeness(one: _Profile, other: _Profile) -> float:
    if not one.text or not other.text:
        return 0.0
    by_word = 2 * len(one.words & other.words) / (len(one.words) + len(other.words) or 1)
    if one.text[0] != other.text[0] and one.text[-1] != other.text[-1]:
        return by_word
    start = _shared_start(one.text, other.text)
    end = _shared_start(one.text[start:][::-1], other.text[start:][::-1])
    by_ends = 2 * (start + end) / (len(one.text) + len(other.text))
    is_extended = start == min(len(one.text), len(other.text)) > 2
    return max(by_word, by_ends, _EDITED * is_extended)
