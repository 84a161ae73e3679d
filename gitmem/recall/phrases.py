"""`"exact phrase"` and `-word`: the index narrows the pages, and their text decides."""

from __future__ import annotations

import numpy as np

from gitmem.index.segment import Array
from gitmem.index.terms import exact_term, spaced_words, words_of
from gitmem.recall.combined_view import CombinedView
from gitmem.recall.query import Query, distil, read_query
from gitmem.recall.scoring import look_up
from gitmem.recall.word_forms import Wording


class Conditions:
    """What a query demands of a hit beyond its score."""

    def __init__(self, pages: CombinedView, query: Query) -> None:
        self._pages = pages
        self._wanted = list(map(spaced_words, query.phrases))
        self._unwanted: list[tuple[bytes, Array]] = []
        self.possible = pages.recalled
        """The rows that may meet the conditions."""
        self.excluded = np.zeros(len(pages.recalled), bool)
        """The rows that have, or may have, something that the query excludes."""
        for phrase in query.phrases:
            self.possible = self.possible & self._near(_exact_terms(phrase))
        for text in query.excluded:
            if len(words_of(text)) > 1:
                rows = self._near(_exact_terms(text))
                self._unwanted.append((spaced_words(text), rows))
            else:
                rows = _rows_with(pages, text)
                self.possible = self.possible & ~rows
            self.excluded |= rows

    def are_met(self, row: int) -> bool:
        unwanted = [phrase for phrase, suspects in self._unwanted if suspects[row]]
        if not self._wanted and not unwanted:
            return True
        text = spaced_words(f"{self._pages.view.record(row).title}\n{self._pages.content(row)}")
        has = text.__contains__
        return all(map(has, self._wanted)) and not any(map(has, unwanted))

    def _near(self, terms: list[str]) -> Array:
        """The rows with all the terms in one passage, or in two that adjoin."""
        view = self._pages.view
        together = np.ones(len(view.unit_rows), bool)
        for term in terms:
            units = look_up(self._pages, term).units
            here = np.zeros(len(together), bool)
            here[units] = True
            # The last unit of a page does not adjoin the first of the next.
            here[units[view.unit_rows[units - 1] == view.unit_rows[units]].clip(1) - 1] = True
            together &= here
        rows = np.zeros(len(self._pages.recalled), bool)
        rows[view.unit_rows[together]] = bool(terms)
        return rows


def is_option(pages: CombinedView, query: str, dashed: str) -> bool:
    """Whether a page has `-word` as it stands, in a passage with a word that comes before it."""
    option = look_up(pages, dashed.casefold().partition("=")[0]).units
    if not len(option):
        return False
    before = distil(query.partition(dashed)[0])
    return not before or any(np.isin(option, look_up(pages, term).units).any() for term in before)


def _rows_with(pages: CombinedView, word: str) -> Array:
    """A mask of the rows that have a word in any inflection."""
    query = read_query(word, operators=False)
    rows = np.zeros(len(pages.recalled), bool)
    for text, written in list(query.words.items())[:1]:
        rows[Wording(pages, query).look_up(text, written, related=False).rows] = True
    return rows


def _exact_terms(phrase: str) -> list[str]:
    # A phrase of many words could reach across three passages, so only its start is looked up.
    words = words_of(phrase)[:12]
    return [exact_term(word) for word in words if len(word) < 40]
