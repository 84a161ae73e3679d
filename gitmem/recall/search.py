"""Search, and what it returns."""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gitmem.config.recall import SearchSettings
from gitmem.errors import Code, GitmemError
from gitmem.index.document import Field, Flag
from gitmem.index.languages import BITS
from gitmem.model.languages import ENGLISH
from gitmem.model.paths import fold
from gitmem.model.text import one_line
from gitmem.recall.corpus import Card, Corpus
from gitmem.recall.filters import ACTIVE_PAGES, ANY, Filters
from gitmem.recall.phrases import is_option
from gitmem.recall.query import read_query
from gitmem.recall.ranking import Match, Ranking
from gitmem.recall.semantic_score import Similarity
from gitmem.recall.snippets import passage_text, snippet_of

_HEADING = 300


@dataclass(frozen=True)
class TermMatch:
    word: str
    weight: float
    """Higher for a rarer word."""
    pages: int
    """How many of the caller's pages have it."""
    fields: dict[str, int]
    """How often this page has it, by field."""


@dataclass(frozen=True)
class Explanation:
    """The score is the sum of `signals`, times one plus the sum of `boosts`."""

    signals: dict[str, float]
    boosts: dict[str, float]
    terms: list[TermMatch]


@dataclass(frozen=True)
class Hit(Card):
    score: float
    snippet: str
    highlights: list[list[int]]
    """The start and end, in characters, of each match in the snippet."""
    heading: str
    explain: Explanation | None


@dataclass(frozen=True)
class Searched:
    """What a search covered, to tell finding nothing from looking in the wrong place."""

    sources: list[str]
    terms: list[str]
    pages: int
    mode: str
    corrections: dict[str, str]
    """Each word that matched nothing, and the spelling tried in its place."""

    def __str__(self) -> str:
        covered = f"{self.pages:,} page{'s' * (self.pages != 1)}"
        if self.sources:
            covered += f" in {', '.join(self.sources)}"
        return f"searched {covered} for {', '.join(self.terms) or 'no words'}"


@dataclass(frozen=True)
class SearchResult:
    hits: list[Hit]
    searched: Searched
    notices: list[str]
    """Whatever was done other than as asked, in sentences."""


def search(
    corpus: Corpus,
    query: str,
    *,
    limit: int = 10,
    filters: Filters = ACTIVE_PAGES,
    project: str = "",
    similarity: Similarity | None = None,
    explain: bool = False,
    prefix: bool = False,
) -> SearchResult:
    """The best pages for any text. `project` wins near ties; `similarity` makes it hybrid."""
    require_positive("limit", limit)
    parsed = read_query(query, prefix=prefix, is_option=partial(is_option, corpus, query))
    allowed = corpus.matching(filters)
    similarity = similarity if parsed.words else None
    ranking = Ranking(corpus, parsed, allowed, project=project, similarity=similarity)
    matches = list(itertools.islice(ranking.matches(), min(limit, len(allowed))))
    notices = []
    quoted = {term for phrase in parsed.phrases for term in read_query(phrase).words}
    if not matches and parsed.phrases and parsed.words.keys() - quoted:
        loose = dataclasses.replace(parsed, phrases=[])
        ranking = Ranking(corpus, loose, allowed, project=project, similarity=similarity)
        matches = list(itertools.islice(ranking.matches(), min(limit, len(allowed))))
        notices.append("No page has the quoted words in that order, so they were searched singly.")
    hits = [_hit(ranking, match, explain) for match in matches]
    searched = describe_search(ranking, filters, hybrid=similarity is not None)
    return SearchResult(hits, searched, notices + notices_of(ranking, filters, bool(hits)))


def require_positive(name: str, value: int) -> None:
    if value < 1:
        raise GitmemError(Code.INVALID_ARGUMENT, f"{name} cannot be {value}", "give 1 or more")


def describe_search(ranking: Ranking, filters: Filters, *, hybrid: bool) -> Searched:
    corpus = ranking.corpus
    wanted = set(map(fold, filters.sources))
    sources = [name for name in corpus.source_counts() if not wanted or fold(name) in wanted]
    most = corpus.settings.of(SearchSettings).terms
    used = {term.text for term in ranking.query_terms.terms[:most]}
    kept = used | set(
        [text for text in ranking.query_terms.words if text not in used][: most - len(used)]
    )
    terms = [word for text, word in ranking.query_terms.words.items() if text in kept]
    pages = int(np.count_nonzero(ranking.allowed))
    return Searched(
        sources, terms, pages, "hybrid" if hybrid else "keyword", ranking.query_terms.corrections
    )


def notices_of(ranking: Ranking, filters: Filters, found: bool) -> list[str]:
    if not ranking.query_terms.words:
        return ["The query has no words to search for."]
    notices = [
        f"No page has '{word}', so '{guess}' was searched for."
        for word, guess in ranking.query_terms.corrections.items()
    ]
    if ranking.unembedded:
        notices.append(
            f"{ranking.unembedded:,} of the pages await embedding, and were ranked by keywords "
            "alone; `gitmem reindex` completes it."
        )
    readable = ranking.corpus.source_counts()
    for name in filters.sources:
        if fold(name) not in map(fold, readable):
            known = ", ".join(readable) or "none"
            notices.append(f"No source '{name[:80]}' has pages here; those that do: {known}.")
    if not found:
        if count := ranking.excluded:
            pages = "1 matching page was" if count == 1 else f"{count:,} matching pages were"
            notices.append(f"{pages} left out for a word after a dash; quote it to search for it.")
        rows = ranking.matched_outside()
        others = ranking.corpus.matching(dataclasses.replace(filters, status=ANY))[rows]
        if count := int(others.sum()):
            pages = "1 page matches" if count == 1 else f"{count:,} pages match"
            notices.append(f"{pages} with another status; ask for status 'any' to see them all.")
    return notices


def _hit(ranking: Ranking, match: Match, explain: bool) -> Hit:
    card = ranking.corpus.card_at(match.row)
    terms = ranking.term_texts
    if ranking.corpus.view.column("languages")[match.row] == BITS[ENGLISH]:
        # Marking the stems of other languages is slower, and this page has none.
        terms = ranking.english_term_texts
    text = heading = ""
    if match.unit is not None:
        text, heading = _passage_and_heading(ranking.corpus, match.row, match.unit)
    snippet, highlights = snippet_of(text, terms)
    if not snippet or (card.summary and not highlights):
        instead = snippet_of(card.summary or card.title, terms)
        snippet, highlights = instead if instead[1] or not snippet else (snippet, highlights)
    return Hit(
        **vars(card),
        score=round(match.score, 6),
        snippet=snippet,
        highlights=highlights,
        heading=heading,
        explain=_explain(ranking, match.row) if explain else None,
    )


def _passage_and_heading(corpus: Corpus, row: int, unit: int) -> tuple[str, str]:
    start, end, section = corpus.view.passage(unit)
    text = None if corpus.flagged(Flag.BOOKKEEPING)[row] else corpus.view.passage_text(row, unit)
    if text is None:
        content = corpus.content(row)
        text, above = passage_text(content, start, end), content[section : section + _HEADING]
    elif section >= 0:
        above = corpus.view.section_text(row, unit, _HEADING) or ""
    if section < 0:
        return text, ""
    return text, one_line(above.partition("\n")[0].partition("<!--")[0].lstrip(" #"))


def _explain(ranking: Ranking, row: int) -> Explanation:
    terms = []
    for term in ranking.query_terms.terms:
        here = term.rows == row
        kinds = ranking.corpus.view.unit_fields[term.units[here]]
        counts = np.bincount(kinds, term.counts[here], len(Field))
        fields = {field.name.lower(): math.ceil(counts[field]) for field in Field if counts[field]}
        terms.append(
            TermMatch(
                ranking.query_terms.words[term.text], round(term.weight, 4), term.pages, fields
            )
        )
    signals = [(name, scores[row]) for name, scores in ranking.signals.items()]
    boosts = [(name, shares[0]) for name, shares in ranking.boosts(np.array([row])).items()]
    return Explanation(_shown(signals), _shown(boosts), terms)


def _shown(values: Sequence[tuple[str, float]]) -> dict[str, float]:
    return {name: rounded for name, value in values if (rounded := round(float(value), 6))}
