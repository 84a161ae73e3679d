"""Choosing the terms to score a query by."""

from __future__ import annotations

from dataclasses import dataclass

from gitmem.config.recall import SearchSettings
from gitmem.index.terms import stem
from gitmem.recall.corpus import Corpus
from gitmem.recall.query import Query
from gitmem.recall.scoring import Term, look_up, rarity
from gitmem.recall.spelling import completions, nearest_word

_GUESS_WEIGHT = 0.5
_MOST_GUESSES = 4
# Together, and only where some page has the identifier whole: that page must beat one that merely
# repeats the parts.
_PARTS_WEIGHT = 0.5


@dataclass(frozen=True)
class QueryTerms:
    terms: list[Term]
    """The most telling of those that some page has, heaviest first."""
    words: dict[str, str]
    """Every term that was looked for, and its word."""
    corrections: dict[str, str]
    weight: float
    """Of the whole query. A word that no page has counts as a rare one."""


def choose_terms(corpus: Corpus, query: Query) -> QueryTerms:
    settings, words = corpus.settings.of(SearchSettings), dict(query.words)
    found = {text: term for text in words if (term := look_up(corpus, text)).pages}
    unknown = [word for text, word in words.items() if text not in found]
    shares = {
        part: _PARTS_WEIGHT / len(parts)
        for whole, parts in query.parts.items()
        for part in parts
        if whole in found
    }
    terms = [term.scaled(shares.get(text, 1)) for text, term in found.items()]
    corrections = {}
    may_guess = settings.spelling and len(words) <= settings.terms
    for word in unknown[: _MOST_GUESSES * may_guess]:
        guesses = completions(corpus, word) if word == query.unfinished else []
        if not guesses and (guess := nearest_word(corpus, word)):
            guesses, corrections[word] = [guess], guess
        for guess in guesses:
            if (root := stem(guess)) not in words:
                words[root] = guess
                terms.append(look_up(corpus, root).scaled(_GUESS_WEIGHT))
    terms = sorted(terms, key=lambda term: (-term.weight, term.text))[: settings.terms]
    unmatched = min(len(unknown), settings.terms - len(terms))
    weight = sum(term.weight for term in terms) + unmatched * rarity(corpus, 1)
    return QueryTerms(terms, words, corrections, weight)
