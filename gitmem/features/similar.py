"""What a write resembles, for its writer to judge."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gitmem.core.session import Session
from gitmem.core.source_map import split
from gitmem.features.lessons.rules import Rule, active_rules
from gitmem.index.document import Flag
from gitmem.index.segment import Array
from gitmem.recall.corpus import Corpus
from gitmem.recall.lifecycle import ACTIVE
from gitmem.recall.resemblance import resembling
from gitmem.recall.scope import applying_in, known_to

MOST_SIMILAR = 5


@dataclass(frozen=True)
class Similar:
    """A page, fact, rule or lesson, as a reply names it."""

    path: str
    title: str
    """A page's title, or the text of a fact, rule or lesson."""
    date: str
    relation: str = ""
    """How it stands to the text that was given: `same`, `opposed` or `close`."""

    @classmethod
    def of_page(cls, corpus: Corpus, row: int, relation: str = "") -> Similar:
        card = corpus.card_at(row)
        date = card.updated or card.date
        if not date and (time := corpus.repo(row).committed(split(card.path)[1], card.version)):
            date = f"{time:%Y-%m-%d}"
        return cls(card.path, card.title, date, relation)

    @classmethod
    def of_rule(cls, rule: Rule, relation: str = "") -> Similar:
        return cls(rule.path, rule.text, rule.time[:10], relation)


def similar_to(session: Session, paths: Sequence[str]) -> dict[str, list[Similar]]:
    """For each of these stored pages, the other active pages that resemble it."""
    if not paths:
        return {}
    corpus = session.corpus(only=paths)
    found = {}
    for path in paths:
        if (row := corpus.row(path)) is None:
            continue
        page = corpus.page_at(row)
        allowed = peers(session, corpus, page.value("project")) & (corpus.status == ACTIVE)
        allowed[row] = False
        alike = resembling(corpus, page.body, allowed)[:MOST_SIMILAR]
        found[path] = [Similar.of_page(corpus, other, verdict) for other, verdict in alike]
    return found


def peers(session: Session, corpus: Corpus, project: str) -> Array:
    """The pages that a finding of this caller and project will stand among."""
    caller = session.caller
    agent = session.own_agent or caller.name
    is_ours = known_to(corpus, agent)
    # The digest and personal files only repeat other pages.
    allowed = is_ours & applying_in(corpus, project) & ~corpus.flagged(Flag.QUOTES)
    rows = (corpus.row(rule.path) for rule in active_rules(corpus, agent or None))
    allowed[[row for row in rows if row is not None]] = False
    if caller.private and not caller.in_private:
        allowed &= ~corpus.under(caller.private)
    return np.asarray(allowed & ~corpus.mounted & ~corpus.records)
