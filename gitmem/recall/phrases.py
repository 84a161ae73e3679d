"""`"exact phrase"` and `-word`: the index narrows the pages, and their text decides."""

from __future__ import annotations

import numpy as np

from gitmem.index.document import Field
from gitmem.index.page_texts import word_codes
from gitmem.index.segment import Array
from gitmem.index.terms import exact_term, spaced_words, words_of
from gitmem.recall.combined_view import CombinedView
from gitmem.recall.query import Query, distil, read_query
from gitmem.recall.scoring import look_up
from gitmem.recall.word_forms import Wording

# Looking through all pages for a phrase costs as much as asking one in this many by itself.
_ASKED_SINGLY = 50


class Conditions:
    """What a query demands of a hit beyond its score."""

    def __init__(self, pages: CombinedView, query: Query) -> None:
        self._pages = pages
        self._wanted = list(map(spaced_words, query.phrases))
        self._codes = {phrase: word_codes(phrase) for phrase in self._wanted}
        self._may_have_all: Array | None = None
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
                self._codes[spaced_words(text)] = word_codes(spaced_words(text))
            else:
                rows = _rows_with(pages, text)
                self.possible = self.possible & ~rows
            self.excluded |= rows

    def may_be_met(self, rows: Array) -> Array:
        """A mask over some rows, which leaves out nearly all that lack a wanted phrase."""
        view = self._pages.view
        if not self._wanted:
            return np.ones(len(rows), bool)
        if self._may_have_all is None and len(rows) * _ASKED_SINGLY < len(self.possible):
            found = (all(self._may_have(row, one) for one in self._wanted) for row in rows.tolist())
            return np.fromiter(found, bool, len(rows))
        if self._may_have_all is None:
            masks = [view.which_may_have_phrase(self._codes[phrase]) for phrase in self._wanted]
            self._may_have_all = np.logical_and.reduce(masks)
        return self._may_have_all.take(rows)

    def are_met(self, row: int) -> bool:
        unwanted = [
            phrase
            for phrase, suspects in self._unwanted
            if suspects[row] and self._may_have(row, phrase)
        ]
        if not self._wanted and not unwanted:
            return True
        text = spaced_words(f"{self._pages.view.record(row).title}\n{self._pages.content(row)}")
        has = text.__contains__
        return all(map(has, self._wanted)) and not any(map(has, unwanted))

    def _may_have(self, row: int, phrase: bytes) -> bool:
        return self._pages.view.may_have_phrase(self._codes[phrase], row)

    def _near(self, terms: list[str]) -> Array:
        """The rows with all the terms in one passage, or in two that adjoin."""
        view = self._pages.view
        together = np.ones(len(view.unit_rows), bool)
        # The last unit of a page does not adjoin the first of the next.
        adjoins = view.unit_fields[1:] != Field.NAME.value
        for term in dict.fromkeys(terms):
            here = np.zeros(len(together), bool)
            here[look_up(self._pages, term).units] = True
            here[:-1] |= here[1:] & adjoins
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
