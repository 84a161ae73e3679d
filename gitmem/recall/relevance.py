"""Whether a page bears on a prompt."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

from gitmem.index.document import Field
from gitmem.index.segment import Array
from gitmem.index.terms import spaced_words
from gitmem.model.limits import QUERY_BYTES
from gitmem.model.paths import cut_bytes
from gitmem.recall.corpus import Corpus
from gitmem.recall.query import STOP_WORDS, read_query
from gitmem.recall.ranking import Ranking
from gitmem.recall.semantic_score import Similarity

_CANDIDATES = 12
_ENOUGH = 0.5


@dataclass(frozen=True)
class Verdict:
    row: int
    unit: int | None
    """The page's best passage, if it has any."""
    is_relevant: bool
    why: str
    terms: frozenset[str]


def judge(
    corpus: Corpus, prompt: str, allowed: Array, similarity: Similarity | None = None
) -> list[Verdict]:
    """The pages that bear on the prompt, best first, and those that nearly do."""
    text = cut_bytes(prompt.encode(errors="replace").decode(), QUERY_BYTES)
    query = read_query(text, operators=False)
    if STOP_WORDS.issuperset(query.words.values()):
        return []
    ranking = Ranking(corpus, query, allowed, similarity=similarity)
    terms, verdicts = frozenset(ranking.term_texts), []
    for row, _, unit in itertools.islice(ranking.matches(), _CANDIDATES):
        name = corpus.view.units(row)[Field.NAME]
        held = [term for term in ranking.query_terms.terms if {unit, name} & {*term.units.tolist()}]
        share = sum(term.weight for term in held) / ranking.query_terms.weight
        if spaced_words(corpus.view.record(row).title) in spaced_words(text):
            verdicts.append(Verdict(row, unit, True, "the prompt names it", terms))
        elif share >= _ENOUGH / 2:
            why = f"covers {share:.0%} of the prompt"
            verdicts.append(Verdict(row, unit, share >= _ENOUGH, why, terms))
    return verdicts
