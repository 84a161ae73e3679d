"""What a word that no page has may have meant: another spelling, or the start of a word."""

from __future__ import annotations

import itertools
from bisect import bisect_left

from gitmem.index.terms import WRITTEN, stem
from gitmem.recall.combined_view import CombinedView
from gitmem.recall.scoring import look_up

_COMPLETIONS, _COMPLETIONS_WEIGHED = 3, 40
_SHORTEST = 4
_TWO_SLIPS_FROM = 8


def nearest_word(pages: CombinedView, word: str) -> str | None:
    """A word of the caller's own pages that is one slip away, or two in a long word."""
    if len(word) < _SHORTEST or not word.isalpha():
        return None
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    slips = 1 + (len(word) >= _TWO_SLIPS_FROM)
    near = {
        other: distance
        for segment in pages.view.segments
        for other, distance, _ in process.extract(
            word, segment.words, scorer=OSA.distance, score_cutoff=slips, limit=None
        )
    }
    ranked = []
    for other, distance in near.items():
        # Segments also hold the words of deleted and private pages.
        if found := _pages_with(pages, other):
            is_bare_stem = stem(other) == other
            ranked.append((distance, other[0] != word[0], -found, is_bare_stem, other))
    return min(ranked)[-1] if ranked else None


def completions(pages: CombinedView, start: str) -> list[str]:
    """The commonest of the shortest words that begin so."""
    longer: set[str] = set()
    for words in (segment.words for segment in pages.view.segments):
        longer.update(words[bisect_left(words, start) : bisect_left(words, start + "\U0010ffff")])
    counted = (
        (word, _pages_with(pages, word)) for word in sorted(longer, key=lambda w: (len(w), w))
    )
    shortest = dict(itertools.islice(((word, n) for word, n in counted if n), _COMPLETIONS_WEIGHED))
    by_stem = {stem(word): word for word in reversed(shortest)}
    return sorted(by_stem.values(), key=lambda word: (-shortest[word], word))[:_COMPLETIONS]


def _pages_with(pages: CombinedView, word: str) -> int:
    root = stem(word)
    if root != word and not look_up(pages, WRITTEN + word).pages:
        return 0
    return look_up(pages, root).pages
