"""The facade's ways of finding things. NumPy is imported only when one of them is used."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gitmem.config.recall import ContextSettings, SemanticSettings
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.kb.callers import checked_name
from gitmem.kb.lookup import Lookup
from gitmem.kb.session import Part, Session
from gitmem.model.changes import Progress, no_progress
from gitmem.model.dates import iso
from gitmem.model.layout import USER_PREFIX
from gitmem.model.paths import clean_path, is_under, join, printable
from gitmem.recall.filters import ANY, Filters

if TYPE_CHECKING:
    from gitmem.recall.context import Context
    from gitmem.recall.corpus import Card, Corpus
    from gitmem.recall.graph import Graph
    from gitmem.recall.search import SearchResult
    from gitmem.recall.semantic import Semantic
    from gitmem.recall.telemetry import Run
    from gitmem.recall.think import Thought

Names = str | Sequence[str] | None
Where = Mapping[str, Any] | Names
"""Keys and values, or strings of the form `KEY=VALUE`."""

MODES = ("keyword", "hybrid")
_RECENT_COMMITS = 50
_LARGEST_EDIT = 20
_RUNS = "context-runs.sqlite"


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


@dataclass(frozen=True)
class ContextRuns:
    runs: list[Run]


class Recalling(Part):
    @os_errors()
    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        at: str | None = None,
        status: str = "active",
        tags: Names = None,
        source: Names = None,
        where: Where = None,
        folder: str | None = None,
        project: str | None = None,
        mode: str | None = None,
        explain: bool = False,
        prefix: bool = False,
    ) -> SearchResult:
        """The pages that best match any text. `mode` is hybrid by default where that is enabled.

        `prefix` is for search as you type: a last word that matches nothing is completed.
        """
        from gitmem.recall.search import search

        filters = self._filters(status, tags, source, where, folder)
        semantic, notices = _semantic(self._session, mode)
        result = search(
            self._session.corpus(at, with_held=True),
            query,
            limit=limit,
            filters=filters,
            project=project or "",
            similarity=semantic,
            explain=explain,
            prefix=prefix,
        )
        return dataclasses.replace(result, notices=notices + result.notices)

    @os_errors()
    def think(
        self,
        question: str,
        *,
        limit: int = 8,
        at: str | None = None,
        tags: Names = None,
        source: Names = None,
        mode: str | None = None,
    ) -> Thought:
        """Cited passages, and an answer from them if the machine's settings name a model."""
        from gitmem.memory.llm import model_for
        from gitmem.recall.think import think

        filters = self._filters("active", tags, source, None, None)
        semantic, notices = _semantic(self._session, mode)
        corpus, ask = self._session.corpus(at), model_for(self._session.settings)
        result = think(corpus, question, limit=limit, filters=filters, ask=ask, similarity=semantic)
        return dataclasses.replace(result, notices=notices + result.notices)

    @os_errors()
    def context(
        self,
        task: str | None = None,
        *,
        agent: str | None = None,
        project: str | None = None,
        max_bytes: int | None = None,
        top_k: int | None = None,
        total_bytes: int | None = None,
        at: str | None = None,
        mode: str | None = None,
    ) -> Context:
        """The block to put in a prompt: pinned text, lessons, then what bears on the task.

        `max_bytes` bounds that last part, and `total_bytes` the whole.
        """
        from gitmem.recall.context import ContextRequest, context

        started, agent = time.perf_counter(), self._agent(agent)
        request = ContextRequest(task or "", agent, project or "", max_bytes, top_k, total_bytes)
        semantic, notices = _semantic(self._session, mode) if request.task.strip() else (None, [])
        corpus = self._session.corpus(at)
        lessons, recent = _lessons(corpus, agent), _recently_changed(self._session, corpus)
        result = context(corpus, request, lessons=lessons, recent=recent, similarity=semantic)
        if at is None:
            self._record(result, agent, request.project, time.perf_counter() - started)
        return dataclasses.replace(result, notices=notices + result.notices)

    def context_runs(self, limit: int = 20) -> ContextRuns:
        """This machine's record of `context`, newest first."""
        from gitmem.recall.telemetry import read_runs

        self._session.require_operator("read the record of contexts")
        return ContextRuns(read_runs(_cache(self._session, _RUNS), limit))

    @os_errors()
    def ls(
        self,
        folder: str | None = None,
        *,
        at: str | None = None,
        status: str = ANY,
        tags: Names = None,
        source: Names = None,
        where: Where = None,
        limit: int | None = None,
        offset: int = 0,
        one_level: bool = False,
    ) -> PageList:
        """The pages below a folder, in order of path: at any depth, unless `one_level`."""
        from gitmem.recall.search import require_positive

        require_positive("limit", 1 if limit is None else limit)
        corpus = self._session.corpus(at, with_held=True)
        filters, folders = self._filters(status, tags, source, where, folder), []
        if one_level:
            listing = corpus.listing(filters.folder, filters)
            folders = [Folder(*item) for item in listing.folders.items()]
            rows = [row for row in map(corpus.row, listing.pages) if row is not None]
        else:
            rows = corpus.rows_matching(filters)
        shown = rows[max(offset, 0) :][:limit]
        return PageList(list(map(corpus.card_at, shown)), len(rows), folders)

    @os_errors()
    def graph(self, path: str, *, at: str | None = None, source: str | None = None) -> Graph:
        """The pages that a page links to, and those that link to it."""
        from gitmem.recall.graph import graph

        lookup = Lookup(self._session, source, self._session.moment(at) if at else None)
        corpus = self._session.corpus(at, with_held=True)
        for row in map(corpus.row, lookup.spellings(path)):
            if row is not None:
                return graph(corpus, row)
        raise lookup.missing(path)

    @os_errors()
    def reindex(self, *, progress: Progress = no_progress) -> Reindexed:
        """Build every index again from its tree, and embed what hybrid search still lacks."""
        self._session.require_operator("rebuild the index")
        base = self._session.base
        for store in (*base.writable_stores(), *base.mounted_stores()):
            store.index.rebuild(store.head(), progress)
        semantic, notices = _semantic(self._session, None)
        corpus = self._session.corpus()
        embedded = semantic.complete(corpus, progress) if semantic else 0
        return Reindexed(corpus.count, embedded, notices)

    def _filters(
        self, status: str, tags: Names, source: Names, where: Where, folder: str | None
    ) -> Filters:
        sources, path = _names(source), clean_path(folder or "")
        if path and len(sources) == 1:
            home = self._session.base.places().folder_of(sources[0])
            path = path if is_under(path, home) else join(home, path)
        return Filters(status, _names(tags), sources, list(_pairs(where)), path)

    def _agent(self, named: str | None) -> str:
        caller = self._session.caller
        if caller.is_agent and named and named.removeprefix("agent:") != caller.name:
            message = f"{caller.actor} cannot ask for another agent's context"
            raise GitmemError(Code.FORBIDDEN, message, "leave the agent out")
        return (
            checked_name(named.removeprefix("agent:"), "the agent") if named else caller.agent or ""
        )

    def _record(self, result: Context, agent: str, project: str, seconds: float) -> None:
        from gitmem.recall.telemetry import Run, record_run

        # Operators read the record, and a private page's path is private too.
        retrieved, paths = (
            [path for path in paths if not path.startswith(USER_PREFIX)]
            for paths in (result.retrieved, result.paths)
        )
        now, size = iso(self._session.now()), result.size
        run = Run(now, result.mode, agent, project, retrieved, paths, size, round(seconds * 1e3, 1))
        keep = self._session.settings.of(ContextSettings).runs_kept
        record_run(_cache(self._session, _RUNS), run, keep)


@os_errors()
def embed_pending(session: Session, should_stop: Callable[[], bool]) -> None:
    """Embed the pages that lack vectors, if hybrid search is on and its model can be had."""
    semantic, _ = _semantic(session, None)
    if semantic:
        semantic.complete(session.corpus(), stopped=should_stop)


def _semantic(session: Session, mode: str | None) -> tuple[Semantic | None, list[str]]:
    """The embeddings to search with, or else what to tell a caller who expects them."""
    settings = session.settings.of(SemanticSettings)
    if mode not in (None, *MODES):
        message = f"there is no search mode {str(mode)[:40]!r}"
        raise GitmemError(Code.INVALID_ARGUMENT, message, "give " + " or ".join(MODES))
    if mode == "keyword" or not (mode or settings.enabled):
        return None, []
    why = "it is off; `gitmem config semantic.enabled true` turns it on"
    if settings.enabled:
        from gitmem.recall.semantic import Semantic

        try:
            return Semantic(_cache(session, "vectors"), settings.model), []
        except GitmemError as error:
            why = f"{error.message}; {error.hint}"
    return None, [f"Hybrid search falls back to keywords, as {why}."]


def _cache(session: Session, name: str) -> Path:
    return session.base.shared.site.cache / name


def _recently_changed(session: Session, corpus: Corpus) -> Iterator[str]:
    """Paths from the last commits, newest first; those of a private source before the shared."""
    for shelf in reversed(corpus.shelves):
        store, commit = session.base.store(shelf.prefix), shelf.view.commit
        is_small = len(shelf.view) <= _LARGEST_EDIT
        for _ in range(0 if shelf.is_mount else _RECENT_COMMITS):
            if not store or not commit:
                break
            parent = next(iter(store.repository.commit(commit).parents), None)
            changes = store.repository.diff(parent, commit) if parent or is_small else []
            # An import says nothing of which of its pages is the newest.
            if len(changes) <= _LARGEST_EDIT:
                yield from (store.full(change.path) for change in changes)
            commit = parent


def _lessons(corpus: Corpus, agent: str) -> str:
    from gitmem.memory.lessons import render_lessons
    from gitmem.recall.shelves import ShelfTree

    prefixes = [shelf.prefix for shelf in corpus.shelves if not shelf.is_mount]
    blocks = (
        render_lessons(ShelfTree(corpus, prefix), agent or None, root=prefix and prefix + "/")
        for prefix in prefixes
    )
    return "\n\n".join(filter(None, blocks))


def _names(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


def _pairs(where: Where) -> Iterator[tuple[str, str]]:
    if isinstance(where, Mapping):
        for key, value in where.items():
            yield from ((key, str(one)) for one in (value if isinstance(value, list) else [value]))
        return
    for text in _names(where):
        key, equals, value = text.partition("=")
        if not key.strip() or not equals:
            message = f"cannot filter by {printable(text)[:80]!r}"
            raise GitmemError(Code.INVALID_ARGUMENT, message, "give KEY=VALUE, as in type=decision")
        yield key, value
