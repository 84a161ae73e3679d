"""Finding the source or wiki that is about a subject, as slaude's agents do before they search."""

from __future__ import annotations

from gitmem.core.session import Session
from gitmem.errors import Code, GitmemError
from gitmem.features.sources import Source, Sources
from gitmem.index.terms import chunk_terms, chunks_of
from gitmem.model.limits import QUERY_BYTES, human_size
from gitmem.recall.query import distil

_TAG, _LABEL, _DESCRIPTION = 4, 2, 1


def search_sources(session: Session, query: str, limit: int) -> list[Source]:
    """The readable sources whose tags, name or description hold the query's words, best first."""
    if len(query.encode(errors="replace")) > QUERY_BYTES:
        message = f"the query is over the limit of {human_size(QUERY_BYTES)}"
        raise GitmemError(Code.TOO_LARGE, message, "give a few words")
    wanted = set(distil(query))
    if not wanted:
        raise GitmemError(Code.INVALID_ARGUMENT, "the query has no words", "give a few words")

    def matches(text: str) -> int:
        return len(wanted & {term for chunk in chunks_of(text) for term in chunk_terms(chunk)})

    def score(source: Source) -> int:
        by_tags = _TAG * matches(" ".join(source.tags))
        return by_tags + _LABEL * matches(source.label) + _DESCRIPTION * matches(source.description)

    found = filter(score, Sources(session).ls().sources)
    return sorted(found, key=score, reverse=True)[:limit]
