"""From a query to pages in order. `docs/recall.md` describes each signal."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from gitmem.config.recall import SearchSettings
from gitmem.index.document import Field, Flag, title_key
from gitmem.index.segment import Array
from gitmem.index.terms import stem
from gitmem.model.links import links_of
from gitmem.recall import findings
from gitmem.recall.backlinks import rows_linking_to
from gitmem.recall.boosts import boosts, mentioned_rows
from gitmem.recall.corpus import Corpus
from gitmem.recall.lifecycle import ACTIVE
from gitmem.recall.periods import score_dates
from gitmem.recall.phrases import Conditions
from gitmem.recall.query import Query
from gitmem.recall.scoring import Term, look_up, score_text
from gitmem.recall.spelling import nearest_word

GUESS_WEIGHT = 0.5
PARTS_WEIGHT = 0.5
NAME_WEIGHT = 0.2
DATE_WEIGHT = 1.0
LINK_WEIGHT = 0.45
LINK_SEEDS = 1
MEANING_WEIGHT = 0.7
_MOST_GUESSES = 4
_MOST_LINKS = 100
_LARGEST_SEED = 200_000


class Meaning(NamedTuple):
    """Cosines between the query and the pages."""

    rows: Array
    known: Array
    """The rows that have been embedded."""
    passages: Callable[[int], Array]
    """Those of one row's passages."""


Similarity = Callable[[Corpus, str, Array], Meaning]


class Match(NamedTuple):
    row: int
    score: float
    unit: int | None
    """Its best passage, if it has any."""


class Ranking:
    """The scores of one query over the `allowed` rows. They do not depend on how many are taken."""

    def __init__(
        self,
        corpus: Corpus,
        query: Query,
        allowed: Array,
        *,
        project: str = "",
        similarity: Similarity | None = None,
    ) -> None:
        self.corpus = corpus
        self.query = query
        self.words = dict(query.words)
        self.corrections: dict[str, str] = {}
        self.terms = self._choose_terms()
        self.term_texts = {term.text for term in self.terms}
        self.muted: set[int] = set()
        """The passages that repeat a finding which is withdrawn, or is a hit in its own right."""
        self._conditions = Conditions(corpus, query)
        self.allowed = allowed & corpus.recalled
        self._allowed = allowed & self._conditions.possible
        self._text = score_text(corpus, self.terms)
        self._meaning = similarity(corpus, query.text, self._allowed) if similarity else None
        self.signals: dict[str, Array] = {}
        self._total = np.zeros(len(allowed))
        self._mentioned = mentioned_rows(corpus, query.text)
        self._project = project
        self._add_signals(shows_inactive=bool((allowed & (corpus.status != ACTIVE)).any()))

    def matches(self) -> Iterator[Match]:
        """Best first, one for each finding."""
        rows = np.flatnonzero(self._total > 0)
        scores = self._total[rows] * (1 + sum(self.boosts(rows).values()))
        seen: set[int] = set()
        for row, score in self._in_order(rows, scores):
            entry = int(self.corpus.life.entry[row])
            if entry not in seen and self._conditions.are_met(row):
                seen.add(entry)
                yield Match(row, score, self._best_unit(row))

    def boosts(self, rows: Array) -> dict[str, Array]:
        return boosts(self.corpus, rows, self._mentioned, self._project)

    def matched_outside(self) -> Array:
        """The rows that have a term and were not allowed."""
        return np.flatnonzero((self._text.fields > 0) & self._conditions.possible & ~self._allowed)

    def _choose_terms(self) -> list[Term]:
        corpus, settings = self.corpus, self.corpus.settings.of(SearchSettings)
        terms = [look_up(corpus, text) for text in self.words]
        unknown = [term.text for term in terms if not term.pages]
        terms = [term for term in terms if term.pages]
        shares = {
            part: PARTS_WEIGHT / len(parts)
            for term in terms
            if (parts := self.query.parts.get(term.text))
            for part in parts
        }
        terms = [term.scaled(shares[term.text]) if term.text in shares else term for term in terms]
        if settings.spelling and len(self.words) <= settings.terms:
            for text in unknown[:_MOST_GUESSES]:
                if guess := nearest_word(corpus, self.words[text]):
                    self.corrections[self.words[text]] = guess
                    if (root := stem(guess)) not in self.words:
                        self.words[root] = guess
                        terms.append(look_up(corpus, root).scaled(GUESS_WEIGHT))
        return sorted(terms, key=lambda term: (-term.weight, term.text))[: settings.terms]

    def _add_signals(self, *, shows_inactive: bool) -> None:
        text = self._text
        self._add("fields", text.fields)
        self._add("passage", text.passage)
        self._add("title", self._title_scores())
        if (dates := score_dates(self.corpus, self.query.text, self._total > 0)) is not None:
            self._add("date", DATE_WEIGHT * dates)
        if self._meaning:
            self._add("meaning", self._meaning_scores(self._meaning))
        self._mute_repeats(shows_inactive)
        self._add("links", self._link_scores())
        self._add("exact", self._exact_scores())

    def _add(self, name: str, scores: Array) -> None:
        self.signals[name] = scores
        self._total += scores * self._allowed

    def _top(self) -> float:
        return float(self._total.max(initial=0))

    def _meaning_scores(self, meaning: Meaning) -> Array:
        return MEANING_WEIGHT * (self._top() or 1.0) * meaning.rows

    def _title_scores(self) -> Array:
        return NAME_WEIGHT * self._text.name

    def _exact_scores(self) -> Array:
        """A page whose title, alias or path is the query goes first; ours before a mount's."""
        corpus, text = self.corpus, self.query.text
        scores = np.zeros(len(self._total))
        rows = corpus.having(title_key(text)) if self.words else []
        rows += self._mentioned if len(text.split()) == 1 else []
        scores[rows] = self._top() * np.where(corpus.mounted[rows], 1.2, 2.6)
        return scores

    def _mute_repeats(self, shows_inactive: bool) -> None:
        corpus, units = self.corpus, self._text.units
        quoting = np.flatnonzero(corpus.flagged(Flag.QUOTES) & (self._total > 0)).tolist()
        if not quoting:
            return
        elsewhere = findings.findings_of(
            corpus, corpus.recalled if shows_inactive else self._total > 0
        )
        elsewhere |= findings.withdrawn(corpus)
        change = np.zeros(len(self._total))
        for row in quoting:
            muted = findings.units_within(
                corpus, row, findings.quoted_spans(corpus, row, elsewhere)
            )
            self.muted |= muted
            own = corpus.view.units(row)
            before = float(units[own.start : own.stop].max())
            units[list(muted)] = 0
            if muted and not self._text.name[row]:
                after = float(units[own.start : own.stop].max())
                change[row] = self._total[row] * ((after / before if before else 0) - 1)
        self._add("repeats", change)

    def _link_scores(self) -> Array:
        """A matching page that is linked with a top hit gains part of its distance from it."""
        scores = np.zeros(len(self._total))
        rows = np.flatnonzero(self._total > 0)
        if len(rows) < 3:
            return scores
        for seed, score in itertools.islice(self._in_order(rows, self._total[rows]), LINK_SEEDS):
            near = self._neighbours(seed)
            gain = LINK_WEIGHT * (score - self._total[near]).clip(0) * (self._total[near] > 0)
            scores[near] = np.maximum(scores[near], gain)
        return scores

    def _neighbours(self, row: int) -> list[int]:
        corpus = self.corpus
        near = set(rows_linking_to(corpus, row, _MOST_LINKS))
        if corpus.view.record(row).size <= _LARGEST_SEED:
            page, resolver = corpus.page_at(row), corpus.resolver
            for link in links_of(page)[:_MOST_LINKS]:
                path = resolver.resolve(page.path, link)
                if path and (target := corpus.row(path)) is not None:
                    near.add(target)
        return sorted(near - {row})

    def _in_order(self, rows: Array, scores: Array) -> Iterator[tuple[int, float]]:
        """By falling score, then by path. Only as many are sorted as are asked for."""
        batch = 16
        while len(rows):
            floor = np.partition(scores, -batch)[-batch] if len(rows) > batch else -np.inf
            taken = scores >= floor
            pairs = zip(rows[taken].tolist(), scores[taken].tolist(), strict=True)
            yield from sorted(pairs, key=lambda pair: (-pair[1], self.corpus.path(pair[0])))
            rows, scores, batch = rows[~taken], scores[~taken], batch * 4

    def _best_unit(self, row: int) -> int | None:
        units = self.corpus.view.units(row)[Field.BODY :]
        scores = self._text.units[units.start : units.stop]
        if scores.any():
            return units[int(scores.argmax())]
        if self._meaning and self._meaning.known[row] and units:
            units_by_meaning = np.argsort(-self._meaning.passages(row), kind="stable") + units.start
            return next((int(unit) for unit in units_by_meaning if unit not in self.muted), None)
        return next((unit for unit in units if unit not in self.muted), None)
