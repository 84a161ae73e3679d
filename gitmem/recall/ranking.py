"""From a query to pages in order. `docs/recall.md` describes each signal."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gitmem.index.document import Field, Flag, title_key
from gitmem.index.languages import MARK
from gitmem.index.segment import Array
from gitmem.recall import findings
from gitmem.recall.backlinks import neighbours
from gitmem.recall.boosts import MOST_BOOST, boosts, mentioned_rows
from gitmem.recall.corpus import Corpus
from gitmem.recall.periods import score_dates
from gitmem.recall.phrases import Conditions
from gitmem.recall.query import Query
from gitmem.recall.query_terms import choose_terms
from gitmem.recall.scoring import PASSAGE_WEIGHT, score_text
from gitmem.recall.semantic_score import Similarity

_LINK_WEIGHT = 0.45
_CROWD, _NEAR_TIE, _CROWD_WEIGHT = 10, 0.75, 1.5
# Times the top score: enough to pass any page whatever its boosts, and then a mount's namesake.
_EXACT_IN_MOUNT, _EXACT = 1.5, 3.5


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
        self.allowed = allowed & corpus.recalled
        self.query_terms = choose_terms(corpus, query)
        self.term_texts = frozenset(
            text for term in self.query_terms.terms for text in (term.text, *term.forms)
        )
        """The index's terms that a match may have, in any of their forms."""
        self.english_term_texts = frozenset(text for text in self.term_texts if MARK not in text)
        self.signals: dict[str, Array] = {}
        self.muted: set[int] = set()
        """The passages that repeat a finding which is withdrawn, or is a hit in its own right."""
        self._project = project
        self._conditions = Conditions(corpus, query)
        self._eligible = self.allowed & self._conditions.possible
        self._mentioned = mentioned_rows(corpus, query.text)
        self._text = score_text(corpus, self.query_terms.terms)
        self._semantic_score = (
            similarity(corpus, query.text, self._eligible) if similarity else None
        )
        text = self._text
        self.signals |= {"fields": text.fields, "passage": text.passage, "title": text.title}
        self._total: Array = (text.fields + text.passage + text.title) * self._eligible
        self._add_signals(query)

    def matches(self) -> Iterator[Match]:
        """Best first, one for each finding."""
        seen: set[int] = set()
        for row, score in self._in_order():
            entry = int(self.corpus.life.entry[row])
            if entry not in seen and self._conditions.are_met(row):
                seen.add(entry)
                yield Match(row, score, self._best_unit(row))

    def boosts(self, rows: Array) -> dict[str, Array]:
        return boosts(self.corpus, rows, self._mentioned, self._project)

    @property
    def unembedded(self) -> int:
        return (
            int(np.count_nonzero(self._eligible & ~self._semantic_score.known))
            if self._semantic_score
            else 0
        )

    @property
    def excluded(self) -> int:
        """How many allowed pages have a term, and also a word that the query excludes."""
        matched = (self._text.fields > 0) & self.allowed
        return int(np.count_nonzero(matched & self._conditions.excluded))

    def matched_outside(self) -> Array:
        """The rows that have a term and were not allowed."""
        return np.flatnonzero((self._text.fields > 0) & self._conditions.possible & ~self.allowed)

    def _add_signals(self, query: Query) -> None:
        self._add("date", score_dates(self.corpus, query.text, self._total > 0))
        by_words = float(self._total.max(initial=0))
        if self._semantic_score:
            full_match = (1 + PASSAGE_WEIGHT) * self.query_terms.weight
            self._add(
                "meaning", self._semantic_score.scores(self._total, self._eligible, full_match)
            )
        self._add("crowd", self._crowd_scores(by_words))
        self._add("repeats", self._mute_repeats())
        self._add("links", self._link_scores())
        self._add("exact", self._exact_scores(query))

    def _add(self, name: str, scores: Array | None) -> None:
        if scores is not None:
            self.signals[name] = scores
            self._total += scores * self._eligible

    def _crowd_scores(self, by_words: float) -> Array | None:
        """Where many pages nearly tie, as stubs from one template do, titles count for more."""
        top = self._total.max(initial=0)
        crowd = np.count_nonzero(self._total > _NEAR_TIE * top)
        if crowd <= _CROWD:
            return None
        # Meaning lifts a crowd as a whole, so a title's worth is lifted with it.
        lift = top / (by_words or top)
        scores: Array = self._text.title * (lift * _CROWD_WEIGHT * math.log(crowd / _CROWD))
        return scores

    def _mute_repeats(self) -> Array | None:
        """What a digest or a personal file loses when its muted passages no longer count."""
        corpus, matched = self.corpus, self._total > 0
        quoting = np.flatnonzero(corpus.flagged(Flag.QUOTES) & matched).tolist()
        if not quoting:
            return None
        silenced = findings.findings_of(corpus, matched) | findings.withdrawn(corpus)
        losses = np.zeros(len(matched))
        for row in quoting:
            muted = findings.units_repeating(corpus, row, silenced)
            self.muted |= muted
            if muted and not self._text.title[row]:
                scores = self._passage_scores(row)
                heard = [unit not in muted for unit in corpus.view.units(row)[Field.BODY :]]
                kept = scores[heard].max(initial=0) / (scores.max() or 1)
                losses[row] = self._total[row] * (kept - 1)
        return losses

    def _link_scores(self) -> Array | None:
        """A matching page that is linked with the top hit gains part of its distance from it."""
        if np.count_nonzero(self._total != 0) < 3:
            return None
        top = self._total.max()
        seed = min(np.flatnonzero(self._total == top).tolist(), key=self.corpus.path)
        near = [row for row in neighbours(self.corpus, seed) if self._total[row] > 0]
        if not near:
            return None
        scores = np.zeros(len(self._total))
        scores[near] = _LINK_WEIGHT * (top - self._total[near])
        return scores

    def _exact_scores(self, query: Query) -> Array | None:
        """A page whose title, alias or path is the whole query goes first."""
        rows = self.corpus.having(title_key(query.text)) if query.words else []
        rows += self._mentioned if len(query.text.split()) == 1 else []
        if not rows:
            return None
        scores = np.zeros(len(self._total))
        shares = np.where(self.corpus.mounted[rows], _EXACT_IN_MOUNT, _EXACT)
        scores[rows] = self._total.max() * shares
        return scores

    def _in_order(self) -> Iterator[tuple[int, float]]:
        """By falling score, then by path. Only as many are boosted and sorted as are asked for."""
        rows, batch, ceiling = np.flatnonzero(self._total > 0), 16, np.inf
        totals = self._total[rows]
        while ceiling:
            floor = np.partition(totals, -batch)[-batch] if len(rows) > batch else 0
            near = rows[totals * MOST_BOOST >= floor]
            scores = self._total[near] * (1 + sum(self.boosts(near).values()))
            taken = np.flatnonzero((scores >= floor) & (scores < ceiling))
            taken = taken[self._conditions.may_be_met(near[taken])]
            pairs = zip(near[taken].tolist(), scores[taken].tolist(), strict=True)
            yield from sorted(pairs, key=lambda pair: (-pair[1], self.corpus.path(pair[0])))
            batch, ceiling = batch * 4, floor

    def _passage_scores(self, row: int) -> Array:
        """By keywords; by meaning if no passage has one."""
        units = self.corpus.view.units(row)[Field.BODY :]
        scores = self._text.units[units.start : units.stop]
        if self._semantic_score and units and not scores.any():
            return self._semantic_score.passages(row).clip(0)
        return scores

    def _best_unit(self, row: int) -> int | None:
        first = self.corpus.view.units(row).start + Field.BODY
        scores = self._passage_scores(row)
        if len(scores) and not self.muted:
            return first + int(scores.argmax())
        order = (first + np.argsort(-scores, kind="stable")).tolist()
        return next((unit for unit in order if unit not in self.muted), None)
