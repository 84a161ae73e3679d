"""Searching, listing and following links. NumPy is imported only when one of them is used."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from gitmem.core.arguments import Names, PagePath, When, names
from gitmem.core.lookup import Lookup
from gitmem.core.session import Session, in_one_view
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.features.attachments import with_attachments
from gitmem.features.hybrid import semantic_for
from gitmem.model.changes import Progress, no_progress
from gitmem.model.layout import CONFIG
from gitmem.model.paths import clean_path, is_under, join, printable
from gitmem.recall.filters import ANY, Filters

if TYPE_CHECKING:
    from gitmem.recall.corpus import Card
    from gitmem.recall.graph import Graph
    from gitmem.recall.search import SearchResult
    from gitmem.recall.think import Thought

Where = Mapping[str, Any] | Names
"""Keys and values, or strings of the form `KEY=VALUE`."""


@dataclass(frozen=True)
class Folder:
    path: str
    pages: int
    """At any depth."""


@dataclass(frozen=True)
class PageList:
    pages: list[Card]
    total: int
    """How many there are, before any limit."""
    folders: list[Folder]
    """Those directly inside, in a listing of one level."""


@dataclass(frozen=True)
class Reindexed:
    pages: int
    embedded: int
    """The pages that were given vectors now."""
    notices: list[str]


@in_one_view
def search(
    session: Session,
    query: str,
    *,
    limit: int = 10,
    at: When | None = None,
    status: str | None = "active",
    tags: Names = None,
    source: Names = None,
    where: Where = None,
    folder: PagePath | None = None,
    project: str | None = None,
    mode: str | None = None,
    explain: bool = False,
    prefix: bool = False,
) -> SearchResult:
    from gitmem.recall.search import search

    filters = _filters(session, status or "active", tags, source, where, folder)
    semantic, notices = semantic_for(session, mode)
    searchable = with_attachments(session, session.corpus(at, with_held=True))
    notices += searchable.notices
    result = search(
        searchable.corpus,
        query,
        limit=limit,
        filters=filters,
        project=project or session.project,
        similarity=semantic,
        explain=explain,
        prefix=prefix,
    )
    return dataclasses.replace(result, notices=notices + result.notices)


@os_errors()
def think(
    session: Session,
    question: str,
    *,
    limit: int = 8,
    at: When | None = None,
    tags: Names = None,
    source: Names = None,
    mode: str | None = None,
) -> Thought:
    from gitmem.features.llm.client import model_for
    from gitmem.recall.think import think

    filters = _filters(session, "active", tags, source, None, None)
    semantic, notices = semantic_for(session, mode)
    searchable = with_attachments(session, session.corpus(at))
    notices += searchable.notices
    corpus = searchable.corpus
    ask = model_for(session.settings)
    result = think(corpus, question, limit=limit, filters=filters, ask=ask, similarity=semantic)
    return dataclasses.replace(result, notices=notices + result.notices)


@os_errors()
def ls(
    session: Session,
    folder: PagePath | None = None,
    *,
    at: When | None = None,
    status: str | None = ANY,
    tags: Names = None,
    source: Names = None,
    where: Where = None,
    limit: int | None = None,
    offset: int = 0,
    one_level: bool = False,
) -> PageList:
    from gitmem.recall.search import require_positive

    require_positive("limit", 1 if limit is None else limit)
    corpus = session.corpus(at, with_held=True)
    filters = _filters(session, status or ANY, tags, source, where, folder)
    folders = []
    if one_level:
        listing = corpus.listing(filters.folder, filters)
        folders = [Folder(*item) for item in listing.folders.items()]
        rows = [row for row in map(corpus.row, listing.pages) if row is not None]
    else:
        rows = corpus.rows_matching(filters)
    shown = rows[max(offset, 0) :][:limit]
    return PageList(list(map(corpus.card_at, shown)), len(rows), folders)


@os_errors()
def graph(
    session: Session, path: PagePath, *, at: When | None = None, source: str | None = None
) -> Graph:
    from gitmem.recall.graph import graph

    lookup = Lookup(session, source, session.moment_if_any(at))
    corpus = session.corpus(lookup.moment, with_held=True)
    for row in map(corpus.row, lookup.spellings(path)):
        if row is not None:
            return graph(corpus, row)
    raise lookup.missing(path)


@os_errors()
def reindex(session: Session, *, progress: Progress = no_progress) -> Reindexed:
    session.require_operator("rebuild the index")
    base = session.base
    readable = session.stores()
    pages = 0
    for store in (*base.writable_stores(), *base.mounted_stores()):
        indexed = store.index.rebuild(store.head(), progress)
        store.attachments.rebuild(store.head(), progress)
        if store in readable:
            pages += indexed
    semantic, notices = semantic_for(session, None)
    # Looking for saved edits is slow in a large base, and only their vectors would be kept.
    current = session.corpus() if semantic else session.corpus(only=[CONFIG])
    corpus = with_attachments(session, current, lambda: False, progress).corpus
    embedded = semantic.complete(corpus, progress) if semantic else 0
    return Reindexed(pages, embedded, notices)


def _filters(
    session: Session, status: str, tags: Names, source: Names, where: Where, folder: PagePath | None
) -> Filters:
    sources = names(source)
    path = clean_path(session.path(folder or ""))
    if path and len(sources) == 1:
        home = session.base.source_map().folder_of(sources[0])
        path = path if is_under(path, home) else join(home, path)
    return Filters(status, names(tags), sources, list(_pairs(where)), path, session.project)


@os_errors()
def embed_pending(session: Session, should_stop: Callable[[], bool]) -> None:
    """Read new PDFs, and embed what lacks vectors if hybrid search is on and has its model."""
    corpus = with_attachments(session, session.corpus(), should_stop).corpus
    for store in session.stores():
        store.attachments.catch_up(store.head())
    semantic, _ = semantic_for(session, None)
    if semantic:
        semantic.complete(corpus, stopped=should_stop)


def _pairs(where: Where) -> Iterator[tuple[str, str]]:
    if isinstance(where, Mapping):
        for key, value in where.items():
            values = value if isinstance(value, list | tuple | set) else [value]
            yield from ((key, str(one)) for one in values)
        return
    for text in names(where):
        key, equals, value = text.partition("=")
        if not key.strip() or not equals:
            message = f"cannot filter by {printable(text)[:80]!r}"
            raise GitmemError(Code.INVALID_ARGUMENT, message, "give KEY=VALUE, as in type=decision")
        yield key, value
