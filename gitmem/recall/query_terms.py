"""Choosing the terms to score a query by."""

from __future__ import annotations

from dataclasses import dataclass

from gitmem.config.recall import SearchSettings
from gitmem.index.terms import stem
from gitmem.recall.corpus import Corpus
from gitmem.recall.literals import literals_in
from gitmem.recall.query import Query
from gitmem.recall.scoring import Term, rarity
from gitmem.recall.spelling import completions, nearest_word
from gitmem.recall.word_forms import Wording

_GUESS_WEIGHT = 0.5
_MOST_GUESSES = 4
_MOST_WORDS_TO_RESPELL = 32
# Together, and only where some page has the identifier whole: that page must beat one that merely
# repeats the parts.
_PARTS_WEIGHT = 0.3
# BM25's k3: a word that the query repeats without end counts for this many words, plus one.
_K3 = 20
# `search.terms` are kept for each stretch of this many characters, of the first few.
_STRETCH = 300
_MOST_STRETCHES = 4


@dataclass(frozen=True)
class QueryTerms:
    terms: list[Term]
    """The most telling of those that some page has, heaviest first."""
    words: dict[str, str]
    """Every term that was looked for, and its word."""
    corrections: dict[str, str]
    weight: float
    """Of the whole query. A word that no page has counts as a rare one."""
    language: str
    """The code of the language whose stop words were dropped."""


def choose_terms(corpus: Corpus, query: Query) -> QueryTerms:
    settings = corpus.settings.of(SearchSettings)
    wording = Wording(corpus, query)
    words = dict(wording.words)
    looked_up = (wording.look_up(text, word) for text, word in words.items())
    found = {term.text: term for term in looked_up if term.pages}
    unknown = [word for text, word in words.items() if text not in found]
    parts = dict(query.parts)
    for term, its_parts in literals_in(corpus, query.text):
        found[term.text] = term
        words[term.text] = term.text
        parts[term.text] = [part for part in its_parts if query.repeats.get(part, 1) <= 1]
    shares = {
        part: _PARTS_WEIGHT / len(its_parts)
        for whole, its_parts in parts.items()
        for part in its_parts
        if whole in found
    }
    terms = [
        term.scaled(shares.get(text, 1) * _emphasis(query.repeats.get(text, 1)))
        for text, term in found.items()
    ]
    corrections = {}
    may_guess = settings.spelling and query.respell and len(words) <= _MOST_WORDS_TO_RESPELL
    for word in unknown[:_MOST_GUESSES] if may_guess else []:
        guesses = completions(corpus, word) if word == query.unfinished else []
        if not guesses and (guess := nearest_word(corpus, word, wording.language_of(word))):
            guesses = [guess]
            corrections[word] = guess
        for guess in guesses:
            if (root := stem(guess)) not in words:
                words[root] = guess
                terms.append(wording.look_up(root, guess).scaled(_GUESS_WEIGHT))
    most = settings.terms * min(1 + len(query.text) // _STRETCH, _MOST_STRETCHES)
    terms = sorted(terms, key=lambda term: (-term.weight, term.text))[:most]
    unmatched = min(len(unknown), max(settings.terms - len(terms), 0))
    weight = sum(term.weight for term in terms) + unmatched * rarity(corpus, 1)
    return QueryTerms(terms, words, corrections, weight, wording.language)


def _emphasis(repeats: float) -> float:
    return (_K3 + 1) * repeats / (_K3 + repeats)
