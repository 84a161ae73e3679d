"""One finding is one hit, though an entry, a note, the digest and a personal file hold it."""

from __future__ import annotations

from bisect import bisect_left

import numpy as np

from gitmem.index.document import Field, Flag, label_code
from gitmem.index.segment import Array
from gitmem.recall.corpus import Corpus
from gitmem.recall.lifecycle import ACTIVE


def findings_of(corpus: Corpus, rows: Array) -> set[int]:
    """The findings that the pages in this mask are the entry or the archived note of."""
    findings = corpus.view.column("finding")
    return set(findings[rows & (findings != 0) & ~corpus.mounted].tolist())


def withdrawn(corpus: Corpus) -> set[int]:
    """The findings that are superseded, retracted or expired."""
    speaking = corpus.recalled & (corpus.life.entry == np.arange(len(corpus.status)))
    active = corpus.status == ACTIVE
    return findings_of(corpus, speaking & ~active) - findings_of(corpus, speaking & active)


def units_repeating(corpus: Corpus, row: int, findings: set[int]) -> set[int]:
    """The passages in which a digest or a personal file repeats one of these findings."""
    units = corpus.view.units(row)[Field.BODY :]
    starts = [corpus.view.passage(unit).start for unit in units]
    spans = _quoted_spans(corpus, row, findings)
    return {
        unit for span in spans for unit in units[slice(*(bisect_left(starts, at) for at in span))]
    }


def units_said_elsewhere(corpus: Corpus, row: int) -> set[int]:
    """The passages that repeat a finding with a page of its own, which has its status and scope."""
    if not corpus.flagged(Flag.QUOTES)[row]:
        return set()
    filed = corpus.keep("filed findings", lambda: findings_of(corpus, corpus.recalled))
    return units_repeating(corpus, row, filed)


def standing_text(corpus: Corpus, row: int, unwanted: set[int]) -> str:
    """A page's content without what it repeats of withdrawn findings, or of these others."""
    content = corpus.content(row)
    pieces, done = [], 0
    for start, end in _quoted_spans(corpus, row, withdrawn(corpus) | unwanted):
        pieces.append(content[done:start])
        done = end
    return "".join([*pieces, content[done:]])


def _quoted_spans(corpus: Corpus, row: int, findings: set[int]) -> list[tuple[int, int]]:
    quotes = corpus.view.record(row).quotes
    return [(start, end) for start, end, note in quotes if label_code(note) in findings]
