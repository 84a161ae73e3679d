"""BM25F over pages and BM25 over passages, a term at a time.

Statistics are whole numbers counted over the caller's pages, and each page's sum is made in the
same order, so a score does not depend on how the index happens to be divided.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gitmem.index.document import Field
from gitmem.index.memo import WeighedMemo
from gitmem.index.segment import Array
from gitmem.model.limits import MIB
from gitmem.recall.combined_view import CombinedView

K1 = 1.2
# A long query is after a page's whole subject, so a word that the page repeats says more. From the
# first of these numbers of terms to the second, k1 rises to this.
_LONG_QUERY = (12, 32)
_LONG_K1 = 2.0
FIELD_WEIGHTS = (2.0, 1.5, 0.5, 0.5, 1.0)
"""In the order of `Field`. A heading also counts as the body text that it is."""
LENGTH_NORMS = (0.5, 0.5, 0.75, 0.5, 0.75)
PASSAGE_WEIGHT = 0.4
TITLE_WEIGHT = 0.2
# Terms are kept until they have this many postings, of about 35 bytes each; or as many as there are
# units, if that is more. A term itself counts for a few.
_POSTINGS_KEPT, _TERM_AS_POSTINGS = 2_500_000, 100
_NAME, _BODY = Field.NAME.value, Field.BODY.value

# glibc keeps free memory up to twice the largest block that was ever freed. Without this one, never
# touched, it returns a search's arrays to the system and the next search faults them in again.
np.empty(8 * MIB, np.uint8)


class _Tally(NamedTuple):
    """What scoring needs of a term, whatever the query."""

    rows: Array
    """Each row that has it, once."""
    frequencies: Array
    """How often each of those has it, weighted by field and length."""
    named: Array
    """The rows that have it in a title or an alias."""
    passage_counts: Array
    """Its count in each of its units, but 0 in those that are no passage."""


_NO_TALLY = _Tally(*(np.zeros(0, kind) for kind in (np.intp, float, np.intp, np.float32)))


class Term(NamedTuple):
    """A term of the query, and where it stands in the pages that may be recalled."""

    text: str
    weight: float
    """Its inverse document frequency, times `share`."""
    share: float
    """Below 1 for a guessed spelling or an identifier's part; above for a repeated word."""
    pages: int
    units: Array
    counts: Array
    rows: Array
    """The row of each unit."""
    starts: Array
    """Where each row's units begin among them."""
    tally: Callable[[], _Tally]
    forms: tuple[str, ...] = ()
    """The other terms of the index that count as this one."""

    def scaled(self, share: float) -> Term:
        if share == 1:
            return self
        return self._replace(weight=self.weight * share, share=self.share * share)


@dataclass(frozen=True)
class TextScores:
    """By row, but for `units`."""

    fields: Array
    passage: Array
    title: Array
    """The terms in the title or an alias, each by its rarity among titles."""
    units: Array


def look_up(pages: CombinedView, text: str) -> Term:
    """One term of the index. Its arrays are shared, so must not be changed."""
    kept = pages.keep("terms", lambda: _terms_memo(pages))
    return kept.get(text, lambda: _look_up(pages, text))


def _terms_memo(pages: CombinedView) -> WeighedMemo:
    most = max(_POSTINGS_KEPT, len(pages.view.unit_rows))
    return WeighedMemo(most, lambda term: len(term.units) + _TERM_AS_POSTINGS)


def _look_up(pages: CombinedView, text: str) -> Term:
    units, counts = pages.view.postings(text)
    if not len(units):
        return Term(text, 0.0, 1.0, 0, units, counts, units, units, lambda: _NO_TALLY)
    # NumPy would widen narrow indexes again at each use.
    units = units.astype(np.intp)
    rows = pages.view.unit_rows.take(units).astype(np.intp)
    if not (kept := pages.recalled.take(rows)).all():
        units, counts, rows = units[kept], counts[kept], rows[kept]
    return _term(pages, text, units, counts, rows)


def look_up_forms(pages: CombinedView, text: str, forms: Mapping[str, float], rows: Array) -> Term:
    """Several terms as one, within a mask of rows. Each has what one occurrence counts for."""
    postings = {form: pages.view.postings(form) for form in forms}
    units = np.concatenate([found.units for found in postings.values()]).astype(np.intp)
    counts = np.concatenate([postings[form].counts * np.float32(forms[form]) for form in forms])
    kept = np.flatnonzero(rows.take(pages.view.unit_rows.take(units)))
    order = kept[np.argsort(units[kept], kind="stable")]
    firsts = _run_starts(units[order])
    # One word of a page may stand under several of the forms, so they are not added up.
    most = np.maximum.reduceat(counts[order], firsts)
    term = term_in(pages, text, units[order][firsts], most)
    # A page that has only a lesser form makes the term less common by that much.
    found = math.fsum(np.maximum.reduceat(most, term.starts).clip(max=1).tolist())
    weight = rarity(pages, max(found, 1)) if found else 0.0
    return term._replace(weight=weight, forms=tuple(form for form in forms if form != text))


def term_in(pages: CombinedView, text: str, units: Array, counts: Array) -> Term:
    """A term that stands in these units, which are in order and all of pages that may be hits."""
    return _term(pages, text, units, counts, pages.view.unit_rows.take(units).astype(np.intp))


def _term(pages: CombinedView, text: str, units: Array, counts: Array, rows: Array) -> Term:
    starts = _run_starts(rows)
    weights = pages.keep("field weights", lambda: _field_weights(pages))
    unit_fields = pages.view.unit_fields
    tallies: list[_Tally] = []

    def tally() -> _Tally:
        if not tallies:
            kinds, often = unit_fields.take(units), counts.astype(np.float32)
            weighted = often * weights.take(rows * len(Field) + kinds)
            frequencies, named = np.add.reduceat(weighted, starts), rows[kinds == _NAME]
            tallies.append(_Tally(rows.take(starts), frequencies, named, often * (kinds == _BODY)))
        return tallies[0]

    weight = rarity(pages, len(starts))
    return Term(text, weight, 1.0, len(starts), units, counts, rows, starts, tally)


def rarity(pages: CombinedView, found: float) -> float:
    """The weight of something that `found` pages have."""
    total = pages.keep("total", lambda: int(np.count_nonzero(pages.recalled)))
    return math.log(1 + (total - found + 0.5) / (found + 0.5))


def score_text(pages: CombinedView, terms: list[Term]) -> TextScores:
    view, size = pages.view, len(pages.recalled)
    fields, title = np.zeros(size), np.zeros(size)
    units = np.zeros(len(view.unit_rows), np.float32)
    k1 = K1
    if len(terms) > _LONG_QUERY[0]:
        k1 = float(np.interp(len(terms), _LONG_QUERY, (K1, _LONG_K1)))
    for term in terms:
        rows, frequencies, named, counts = term.tally()
        np.add.at(fields, rows, term.weight * (k1 + 1) * frequencies / (frequencies + k1))
        title[named] += term.share * rarity(pages, len(named))
        np.add.at(units, term.units, np.float32(term.weight * (k1 + 1)) * counts / (counts + k1))
    best = _best_by_row(pages, terms, units).astype(float)
    return TextScores(fields, PASSAGE_WEIGHT * best, TITLE_WEIGHT * title, units)


def _best_by_row(pages: CombinedView, terms: list[Term], scores: Array) -> Array:
    """The highest score among each row's units."""
    # No score is below 0, so their bits are in the same order as they are, and quicker to compare.
    bits = scores.view(np.int32)
    best = np.zeros(len(pages.recalled), np.int32)
    for term in terms:
        np.maximum.at(best, term.rows, bits.take(term.units))
    return best.view(np.float32)


def _run_starts(rows: Array) -> Array:
    is_new = np.ones(len(rows), bool)
    np.not_equal(rows[1:], rows[:-1], out=is_new[1:])
    return is_new.nonzero()[0]


def _field_weights(pages: CombinedView) -> Array:
    """What one occurrence counts for in each field of each row: less in a longer field."""
    lengths = pages.view.field_lengths.reshape(-1, len(Field))
    weights = np.empty(lengths.shape)
    for field, (weight, norm) in enumerate(zip(FIELD_WEIGHTS, LENGTH_NORMS, strict=True)):
        counted = lengths[:, field] * pages.recalled
        mean = max(int(counted.sum(dtype=np.int64)), 1) / max(int(np.count_nonzero(counted)), 1)
        weights[:, field] = weight / (1 - norm + norm / mean * lengths[:, field])
    return weights.ravel()
