"""A query in the languages of a base: its stop words, and the other forms of each of its words."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from gitmem.index.languages import BITS, MARK, detect, lower, stem_term, stop_words
from gitmem.index.letters import folded, spelled_words
from gitmem.index.memo import Memo
from gitmem.index.segment import Array, Segment
from gitmem.index.terms import closed_up, exact_term
from gitmem.model.languages import ENGLISH
from gitmem.recall.combined_view import CombinedView
from gitmem.recall.query import STOP_WORDS, Query, distil
from gitmem.recall.scoring import Term, look_up, look_up_forms

# What an occurrence counts for: of `wifi` for `wi-fi`, and of a compound or a derived word.
_RESPELLED = 0.8
_RELATED = 0.4
_COMPOUNDING = frozenset(["da", "de", "et", "fi", "hu", "nl", "no", "sv"])
_SHORTEST_PART = 4
_SHORTEST_REST = 3
_ROOT = 5
_MOST_RELATED = 24
_MOST_VOTING_WORDS = 64


def languages_in(pages: CombinedView) -> list[str]:
    """The languages of the pages that may be hits, the commonest first."""

    def count() -> list[str]:
        sets, sizes = np.unique(pages.view.column("languages")[pages.recalled], return_counts=True)
        every = int(np.bitwise_or.reduce(sets))
        totals = {code: sizes[sets & bit > 0].sum() for code, bit in BITS.items() if every & bit}
        return sorted(totals, key=lambda code: -totals[code])

    return pages.keep("languages", count)


def written_in(pages: CombinedView, language: str) -> Array:
    """A mask of the rows that are in a language, wholly or in part."""
    column = pages.view.column
    return pages.keep(("in", language), lambda: column("languages") & BITS[language] > 0)


class Wording:
    """One query's words, as the pages of one caller may have them."""

    def __init__(self, pages: CombinedView, query: Query) -> None:
        self._pages = pages
        self._foreign = [code for code in languages_in(pages) if code != ENGLISH]
        self._spelled: dict[str, str] = {}
        self.language = ENGLISH
        """The one that the query is most likely in."""
        self.words = query.words
        """Each term to look for and its word, without the stop words of that language."""
        if self._foreign or not query.text.isascii():
            self._spelled = {folded(word): word for word in spelled_words(query.text)}
            self.language = self._likeliest_language(query.text)
        if self.language != ENGLISH:
            self.words = distil(query.text, self._stop_words(self.language))

    def look_up(self, text: str, word: str, *, related: bool = True) -> Term:
        """A term with every inflection of its word, and with `related`, compounds and the like."""
        forms = {text: 1.0}
        if not text.isalnum() and (closed := closed_up(text)):
            forms[closed] = _RESPELLED
        spelled = self._spelled.get(word, word)
        barred = []
        for language in self._foreign:
            if lower(spelled, language) in stop_words(language):
                barred.append(language)
            elif text.isalpha() or word in self._spelled:
                forms |= self._forms_in(language, spelled)
        if not related:
            forms = {form: share for form, share in forms.items() if share > _RELATED}
        if len(forms) == 1 and not barred:
            return look_up(self._pages, text)
        return look_up_forms(self._pages, text, forms, self._rows_without(barred, spelled))

    def language_of(self, word: str) -> str | None:
        """The one whose stop words the query has. Else English, or `None` for a word not ASCII."""
        if self.language != ENGLISH and self._stop_words(self.language):
            return self.language
        return ENGLISH if self._spelled.get(word, word).isascii() else None

    def _forms_in(self, language: str, spelled: str) -> dict[str, float]:
        known = self._pages.keep("forms", lambda: Memo(4096))
        return known.get((language, spelled), lambda: _forms(self._pages, language, spelled))

    def _rows_without(self, languages: list[str], spelled: str) -> Array:
        """The rows in which a stop word of these languages is a word like any other."""
        rows = self._pages.recalled
        is_name = len(spelled) > 1 and spelled.isupper()
        if is_name or self.language in languages:
            return rows
        for language in languages:
            rows = rows & (~written_in(self._pages, language) | written_in(self._pages, ENGLISH))
        return rows

    def _stop_words(self, language: str) -> set[str]:
        stop = stop_words(language)
        return {word for word, spelled in self._spelled.items() if lower(spelled, language) in stop}

    def _likeliest_language(self, text: str) -> str:
        """A word votes for each language that it is a stop word of, or else that has it."""
        known = [*languages_in(self._pages), ENGLISH]
        detected = [] if text.isascii() else detect(text[:1000], best_effort=False)
        votes = dict.fromkeys([*known, *detected], 0)
        foreign = (self._stop_words(code) - STOP_WORDS for code in votes if code != ENGLISH)
        if known[0] == ENGLISH and not any(foreign):
            return ENGLISH
        for word, spelled in itertools.islice(self._spelled.items(), _MOST_VOTING_WORDS):
            voted = [code for code in votes if lower(spelled, code) in stop_words(code)]
            if word not in STOP_WORDS or len(voted) > 1:
                rows = look_up(self._pages, exact_term(word)).rows
                voted += [code for code in known if written_in(self._pages, code)[rows].any()]
            for code in set(voted):
                votes[code] += 1
        return max(votes, key=votes.__getitem__) if any(votes.values()) else ENGLISH


def _forms(pages: CombinedView, language: str, spelled: str) -> dict[str, float]:
    """A word's terms in one language that some page has, and what an occurrence counts for."""
    if (term := stem_term(spelled, language)) is None:
        return {}
    forms = dict.fromkeys(_related(pages, term), _RELATED)
    # A stemmer may cut a bare word shorter than it cuts its inflections.
    for form, share in ((f"{language}{MARK}{folded(spelled)}", _RELATED), (term, 1.0)):
        if look_up(pages, form).pages:
            forms[form] = share
    return forms


def _related(pages: CombinedView, term: str) -> list[str]:
    """The shortest stems that start as this one does, or are compounds of it."""
    found = set(_related_in_segments(pages, term)) - {term}
    # Segments also hold the words of deleted and private pages.
    in_order = sorted(found, key=lambda other: (len(other), other))
    present = (other for other in in_order if look_up(pages, other).pages)
    return list(itertools.islice(present, _MOST_RELATED)) + _parts_of(pages, term)


def _parts_of(pages: CombinedView, term: str) -> list[str]:
    """Of a compound that no page has: the longest last part that one has, and the part before."""
    language, _, root = term.partition(MARK)
    if language not in _COMPOUNDING or look_up(pages, term).pages:
        return []
    for cut in range(_SHORTEST_PART, len(root) - _SHORTEST_PART + 1):
        last = f"{language}{MARK}{root[cut:]}"
        if look_up(pages, last).pages:
            # An "s" often joins the two.
            first = stem_term(root[:cut].removesuffix("s"), language)
            return [last, first] if first else [last]
    return []


def _related_in_segments(pages: CombinedView, term: str) -> Iterator[str]:
    language, _, root = term.partition(MARK)
    if len(root) < _SHORTEST_PART:
        return
    for segment in pages.view.segments:
        stems = _stems_of(segment, language)
        if len(root) >= _ROOT:
            yield from _lines_with(stems, f"\n{language}{MARK}{root[:_ROOT]}")
        if language in _COMPOUNDING:
            for other in _lines_with(stems, root):
                before, _, after = other[3:].rpartition(root)
                if len(before + after) >= _SHORTEST_REST and not 0 < len(before) < _SHORTEST_REST:
                    yield other


def _stems_of(segment: Segment, language: str) -> str:
    known: dict[str, str] = segment.memo.get("stems by language", dict)
    if language not in known:
        stems = segment.stems
        start = f"\n{language}{MARK}"
        first, last = stems.find(start), stems.rfind(start)
        known[language] = stems[first : stems.find("\n", last + 1) + 1] if first >= 0 else ""
    return known[language]


def _lines_with(lines: str, part: str) -> Iterator[str]:
    at = lines.find(part)
    while at >= 0:
        end = lines.find("\n", at + 1)
        yield lines[lines.rfind("\n", 0, at + 1) + 1 : end]
        at = lines.find(part, end)
