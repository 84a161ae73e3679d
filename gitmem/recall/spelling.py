"""What a word that no page has may have meant: another spelling, or the start of a word."""

from __future__ import annotations

import itertools
import string
from bisect import bisect_left

from gitmem.index.languages import detect, stop_words
from gitmem.index.terms import WRITTEN, exact_term, stem
from gitmem.model.languages import ENGLISH
from gitmem.recall.combined_view import CombinedView
from gitmem.recall.scoring import look_up
from gitmem.recall.word_forms import languages_in, written_in

_COMPLETIONS, _COMPLETIONS_WEIGHED = 3, 40
_SHORTEST = 4
_SHORT = 5
_TELLING_SCORE = 400
_KEYBOARD = "qwertyuiop asdfghjkl zxcvbnm"
_TWO_SLIPS_FROM = 8


def nearest_word(pages: CombinedView, word: str, language: str | None) -> str | None:
    """A word of the caller's own pages that is one slip away, or two in a long word.

    `language` is the query's, or `None` for one that is unknown but not English.
    """
    if len(word) < _SHORTEST or not word.isalpha():
        return None
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    slips = 1 + (len(word) >= _TWO_SLIPS_FROM)
    near = {
        other: distance
        for segment in pages.view.segments
        for other, distance, _ in process.extract(
            word, _choices(segment.words, word), scorer=OSA.distance, score_cutoff=slips, limit=None
        )
    }
    ranked = []
    for other, distance in near.items():
        # Segments also hold the words of deleted and private pages.
        found = _pages_with(pages, other)
        if found and _may_mean(word, language, other, _languages_with(pages, other)):
            is_bare_stem = stem(other) == other
            ranked.append((distance, other[0] != word[0], -found, is_bare_stem, other))
    return min(ranked)[-1] if ranked else None


def completions(pages: CombinedView, start: str) -> list[str]:
    """The commonest of the shortest words that begin so."""
    longer: set[str] = set()
    for segment in pages.view.segments:
        longer.update(_starting_with(segment.words, start))
    counted = (
        (word, _pages_with(pages, word)) for word in sorted(longer, key=lambda w: (len(w), w))
    )
    shortest = dict(itertools.islice(((word, n) for word, n in counted if n), _COMPLETIONS_WEIGHED))
    by_stem = {stem(word): word for word in reversed(shortest)}
    return sorted(by_stem.values(), key=lambda word: (-shortest[word], word))[:_COMPLETIONS]


def _choices(words: list[str], word: str) -> list[str]:
    """Those that begin as a word does, or as it would without a slip in its first letter."""
    starts = [word[0], word[1] + word[0]]
    for letter in string.ascii_lowercase:
        starts += [letter + word[:3], letter + word[1:4]]
    return [other for start in starts for other in _starting_with(words, start)]


def _starting_with(words: list[str], start: str) -> list[str]:
    return words[bisect_left(words, start) : bisect_left(words, start + "\U0010ffff")]


def _may_mean(word: str, language: str | None, other: str, languages: set[str]) -> bool:
    """Whether a word may be a misspelling of one in pages of these languages."""
    if any(other in stop_words(code) for code in languages):
        return False
    if language is None:
        return languages != {ENGLISH}
    if language != ENGLISH and language not in languages:
        return False
    # One word is little to tell a language by. In doubt, only what fingers do counts as a slip.
    detected = detect(word, best_effort=True, least_score=_TELLING_SCORE)
    seems_native = not languages.isdisjoint(detected)
    if len(word) >= _TWO_SLIPS_FROM and not detected:
        seems_native = True
    if seems_native and len(word) > _SHORT and word[0] == other[0]:
        return True
    return _is_typing_slip(word, other, gap=seems_native or len(word) > _SHORT)


def _is_typing_slip(typed: str, meant: str, *, gap: bool) -> bool:
    """Letters swapped or doubled, a key beside the right one, or with `gap`, a letter left out."""
    if sorted(typed) == sorted(meant) or _undoubled(typed) == _undoubled(meant):
        return True
    from rapidfuzz.distance import Prefix

    at = Prefix.similarity(typed, meant)
    if typed[at:] == meant[at + 1 :]:
        return gap
    is_replaced = typed[at + 1 :] == meant[at + 1 :]
    pair = typed[at : at + 1] + meant[at : at + 1]
    return is_replaced and (pair in _KEYBOARD or pair[::-1] in _KEYBOARD)


def _undoubled(word: str) -> list[str]:
    return [letter for letter, _ in itertools.groupby(word)]


def _languages_with(pages: CombinedView, word: str) -> set[str]:
    rows = look_up(pages, exact_term(word)).rows
    return {code for code in languages_in(pages) if written_in(pages, code)[rows].any()}


def _pages_with(pages: CombinedView, word: str) -> int:
    root = stem(word)
    if root != word and not look_up(pages, WRITTEN + word).pages:
        return 0
    return look_up(pages, root).pages
