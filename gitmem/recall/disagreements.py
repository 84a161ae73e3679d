"""Pages on one subject that may not agree. A reader should meet the newer first."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from gitmem.index.segment import Array
from gitmem.model import judgement
from gitmem.model.claims import points_of
from gitmem.recall.candidates import best_matches
from gitmem.recall.corpus import Corpus
from gitmem.recall.everyday_words import TECHNICAL, weight_of
from gitmem.recall.items import WHOLE_BYTES, Shown, committed, date_of
from gitmem.recall.relevance import Verdict
from gitmem.recall.topics import rarest_topics_of

# Frontmatter comes on top of a short page's text.
_SHORT_FILE = 2 * WHOLE_BYTES


def later_denials(corpus: Corpus, row: int, pool: Array) -> Iterator[int]:
    """The newer short pages that contradict a short page.

    "We dropped Redis" shares no word with "where are sessions cached?", yet without it the page
    that does would mislead.
    """
    if not (text := _short_text(corpus, row)):
        return
    for other, _, _ in best_matches(corpus, rarest_topics_of(corpus, text), pool):
        theirs = _short_text(corpus, other) if other != row else ""
        is_opposed = theirs and judgement.judge(text, theirs) == judgement.Verdict.OPPOSED
        if is_opposed and recency(corpus, other) > recency(corpus, row):
            yield other


def newer_first(corpus: Corpus, verdicts: Sequence[Verdict]) -> list[Verdict]:
    """Each page moves up to just before the first older one on its subject."""
    ordered: list[Verdict] = []
    for verdict in verdicts:
        older = (
            at
            for at, other in enumerate(ordered)
            if _share_subject(corpus, verdict, other)
            and recency(corpus, verdict.row) > recency(corpus, other.row)
        )
        ordered.insert(next(older, len(ordered)), verdict)
    return ordered


def _share_subject(corpus: Corpus, one: Verdict, other: Verdict) -> bool:
    """Long pages must show it in their titles, as each touches on many subjects."""
    ours = _short_text(corpus, one.row)
    theirs = _short_text(corpus, other.row)
    if not (ours and theirs):
        ours = corpus.view.record(one.row).title
        theirs = corpus.view.record(other.row).title
    elif sum(map(weight_of, set(one.words) & set(other.words))) >= TECHNICAL:
        return True
    return judgement.judge(ours, theirs) != judgement.Verdict.UNRELATED


def recency(corpus: Corpus, row: int) -> tuple[str, float, int, bool]:
    """Greater for a newer page. Within one commit, what ends a thing follows what began it."""
    moment = float(corpus.view.column("changed")[row])
    time = committed(corpus, row)
    # A stated day has no time, so among the pages of that day the commits decide.
    if math.isnan(moment) or not moment % 3600:
        moment = time.timestamp() if time else 0
    claims = (claim for point in points_of(_short_text(corpus, row)) for claim in point)
    depth = corpus.repo(row).depth(corpus.view.path(row))
    return date_of(corpus, row), moment, depth, any(claim.has_ended for claim in claims)


def _short_text(corpus: Corpus, row: int) -> str:
    if corpus.view.record(row).size > _SHORT_FILE:
        return ""
    shown = Shown(corpus, row)
    return shown.body if shown.is_short else ""
