"""Finding what a text given to `forget` means."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from gitmem.core.session import Session
from gitmem.core.source_map import split
from gitmem.features.similar import Similar
from gitmem.index.document import Flag
from gitmem.model.forgotten import PageEntry, entries_of
from gitmem.model.judgement import Verdict, judge, topics_of
from gitmem.model.page import Page, parse_page
from gitmem.recall.lifecycle import ACTIVE
from gitmem.recall.resemblance import SHORT_CHARS, best_matches, is_same_text, untitled
from gitmem.recall.scope import applying_in

_CANDIDATES = 50
_READ_CHARS = 100_000
_INSTRUCTING = frozenset(("use", "always", "never", "not", "no", "don't"))


class Fit(IntEnum):
    NONE = 0
    LOOSE = 1
    """Too little to act on: a long page has the words somewhere, or the text is only alike."""
    WORDS = 2
    """It has every telling word of the text, and little else."""
    SAME = 3


@dataclass(frozen=True)
class Candidate:
    shown: Similar
    fit: Fit
    entry: PageEntry | None
    """The fact or lesson, where it is only a part of its page."""


def candidates_for(session: Session, text: str) -> list[Candidate]:
    """All that the text may mean. What says just the same leaves all else out."""
    corpus = session.corpus()
    # The digest and personal files only repeat other pages, and drop what those withdraw.
    allowed = (corpus.status == ACTIVE) & ~corpus.mounted & ~corpus.flagged(Flag.QUOTES)
    # So does the record of the conversation in which a rule was set.
    allowed &= ~corpus.records
    if session.project:
        allowed &= applying_in(corpus, session.project)
    found: list[Candidate] = []
    for match in best_matches(corpus, text, np.asarray(allowed), _CANDIDATES):
        shown = Similar.of_page(corpus, match.row)
        page = parse_page(split(shown.path)[1], corpus.data(match.row))
        found += (one for one in _parts_of(page, shown, text) if one.fit)
    best = max((one.fit for one in found), default=Fit.NONE)
    return [one for one in found if one.fit == best]


def _parts_of(page: Page, shown: Similar, text: str) -> Iterator[Candidate]:
    entries = entries_of(page)
    for entry in entries:
        yield Candidate(Similar(shown.path, entry.text, shown.date), _fit(text, entry.text), entry)
    if entries:
        return
    fit = _fit(text, page.body[:_READ_CHARS])
    if fit < Fit.WORDS and _has_words(text, page.title):
        fit = max(fit, min(_fit(text, page.title), Fit.WORDS))
    yield Candidate(shown, fit, None)


def _fit(text: str, stored: str) -> Fit:
    if is_same_text(text, stored):
        return Fit.SAME
    if len(stored) > SHORT_CHARS:
        return Fit.LOOSE if _has_words(text, stored) else Fit.NONE
    verdict = judge(text, untitled(stored))
    if _has_words(text, stored) and verdict is not Verdict.OPPOSED:
        return Fit.WORDS
    # "Tabs" means a rule against tabs as well, but "use tabs" does not.
    if _has_words(text, stored) and _INSTRUCTING.isdisjoint(text.casefold().split()):
        return Fit.WORDS
    if verdict is Verdict.UNRELATED:
        return Fit.NONE
    return Fit.LOOSE


def _has_words(text: str, stored: str) -> bool:
    wanted = topics_of(text)
    return bool(wanted) and wanted <= topics_of(stored)
