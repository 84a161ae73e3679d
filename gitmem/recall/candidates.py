"""The pages of a pool that may bear on a text, the evidence for each, and how much is enough."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

import numpy as np

from gitmem.index.document import Field
from gitmem.index.segment import Array
from gitmem.recall.corpus import Corpus
from gitmem.recall.coverage import Coverage, coverage_of
from gitmem.recall.ranking import Match, Ranking
from gitmem.recall.scope import is_given_elsewhere
from gitmem.recall.semantic_score import SemanticScore, Similarity
from gitmem.recall.topics import Topics

_CANDIDATES = 8
# The lowest is just out of reach of one familiar word in a title.
_LOWEST_BAR = 3.2
_HIGHEST_BAR = 8.0
_MEANING_WEIGHT = 15.0
_MEANING_FLOOR = 0.3
_MEANING_LEAD = 0.15
_LEAST_TO_COMPARE = 4


@dataclass(frozen=True)
class Candidate:
    match: Match
    coverage: Coverage
    evidence: float
    """That of the words, and in hybrid mode what meaning adds or takes away."""


def candidates_in(
    corpus: Corpus, topics: Topics, pool: Array, meaning: SemanticScore | None
) -> list[Candidate]:
    unrelated = _unrelated_cosine(meaning) if meaning else 0
    candidates = []
    for match in best_matches(corpus, topics, pool, meaning):
        coverage = coverage_of(corpus, topics, match.row)
        evidence = coverage.evidence
        if meaning and meaning.known[match.row] and not coverage.is_namesake:
            evidence += _MEANING_WEIGHT * (float(meaning.rows[match.row]) - unrelated)
        candidates.append(Candidate(match, coverage, evidence))
    return candidates


def best_matches(
    corpus: Corpus, topics: Topics, pool: Array, meaning: SemanticScore | None = None
) -> list[Match]:
    """The best pages of a pool, as search ranks them."""
    if not meaning and not any(pool[topic.term.rows].any() for topic in topics.topics):
        return []
    similarity: Similarity | None = (lambda *_: meaning) if meaning else None
    matches = Ranking(corpus, topics.query, pool, similarity=similarity).matches()
    pages = (match for match in matches if not is_given_elsewhere(corpus.view.path(match.row)))
    return list(itertools.islice(pages, _CANDIDATES))


def bar_of(corpus: Corpus, pool: Array) -> float:
    """The evidence that is enough. Among more passages, more is met by chance."""
    passages = int((corpus.view.unit_counts[pool] - Field.BODY).clip(1).sum())
    return min(max(math.log(passages), _LOWEST_BAR), _HIGHEST_BAR)


def _unrelated_cosine(meaning: SemanticScore) -> float:
    """Above this, a cosine speaks for a page, and below it against.

    Some models put any two texts close, as all do with a language that they do not know. Then
    the pages that are furthest from the prompt show it.
    """
    cosines = meaning.rows[meaning.known]
    if len(cosines) < _LEAST_TO_COMPARE:
        return _MEANING_FLOOR
    return max(_MEANING_FLOOR, float(np.quantile(cosines, 0.25)) + _MEANING_LEAD)
