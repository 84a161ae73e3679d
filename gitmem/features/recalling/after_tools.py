"""The pages that bear on what a tool has just done: on its files, or on its error."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gitmem.config.recall import ContextSettings
from gitmem.core.citing import files_of
from gitmem.core.session import Session
from gitmem.features.recalling.reply import Reply
from gitmem.index.document import Field, Flag, meta_key
from gitmem.model.citations import CITED, CITES, citations_of
from gitmem.model.error_text import error_lines, quotes_error
from gitmem.model.paths import name_of
from gitmem.recall.items import Item, Shown, date_of, item_of
from gitmem.recall.resemblance import best_matches
from gitmem.recall.scope import is_given_elsewhere, of_project

_MOST_PAGES = 3
"""The rest wait for the next time that the file is touched."""
_CANDIDATES = 5


def give_after_tool(session: Session, reply: Reply, files: Sequence[str], error: str) -> None:
    settings = reply.corpus.settings.of(ContextSettings)
    if not settings.retrieval or settings.shadow:
        return
    items: dict[str, Item] = {}
    for row, unit, why in [*_quoting(reply, error), *_citing(session, reply, files)]:
        corpus = reply.corpus
        path = corpus.path(row)
        is_known = reply.known.pages.get(path) == corpus.view.record(row).version
        if len(items) < _MOST_PAGES and not is_known and not is_given_elsewhere(path):
            items.setdefault(path, item_of(corpus, row, Shown(corpus, row, unit).text(), why))
    reply.add_pages(list(items.values()), "page")


def _citing(
    session: Session, reply: Reply, touched: Sequence[str]
) -> Iterator[tuple[int, int | None, str]]:
    """Each page's row, the passage to show, and the reason: the newest first."""
    files = files_of(session, reply.project) if touched else None
    if files is None:
        return
    corpus = reply.corpus
    allowed = reply.givable & of_project(corpus, reply.project)
    for file in filter(None, (files.relative(name, files.here) for name in touched)):
        keys = (meta_key(key, file) for key in (CITES, f"{CITED}.file"))
        rows = {int(corpus.life.entry[row]) for key in keys for row in corpus.having(key)}
        for row in sorted(rows, key=lambda one: date_of(corpus, one), reverse=True):
            if allowed[row] and any(one.file == file for one in citations_of(corpus.page_at(row))):
                yield row, _passage_with(reply, row, file), f"it cites {file}"


def _passage_with(reply: Reply, row: int, file: str) -> int | None:
    corpus = reply.corpus
    content = corpus.content(row)
    for unit in corpus.view.units(row)[Field.BODY :]:
        passage = corpus.view.passage(unit)
        if name_of(file) in content[passage.start : passage.end]:
            return unit
    return None


def _quoting(reply: Reply, error: str) -> Iterator[tuple[int, int | None, str]]:
    corpus = reply.corpus
    allowed = reply.givable & ~corpus.flagged(Flag.QUOTES)
    for line in error_lines(error):
        for match in best_matches(corpus, line, allowed, _CANDIDATES):
            if quotes_error(corpus.page_at(match.row).body, line):
                yield match.row, match.unit, "it quotes the error"
