"""Pages as Minions knows them: entries in the categories of `knowledge/`, and records with ids."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from gitmem.core.session import Feature, Written
from gitmem.core.source_map import split
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.features.inbox.categories import CATEGORIES, category_named
from gitmem.features.inbox.commands import Swept, sweep
from gitmem.features.inbox.filing import first_paragraph
from gitmem.features.pages.writing import memoize, rm
from gitmem.features.search import ls, search
from gitmem.model import layout
from gitmem.model.page import Page
from gitmem.model.paths import encode_path, is_page, is_under, join, name_of, nfc, slugify
from gitmem.model.quoting import inline, required
from gitmem.recall.corpus import Card, Corpus
from gitmem.recall.filters import Filters
from gitmem.recall.search import Hit

_UNRATED = 0.5
"""The importance and the confidence that neither raise nor lower a page in search."""


@dataclass(frozen=True)
class KnowledgeEntry:
    file: str
    category: str
    title: str
    agent: str
    date: str
    size: int
    preview: str
    sortTs: int
    """The entry's date, in milliseconds since 1970; 0 if it has none."""


@dataclass(frozen=True)
class Record:
    id: str
    card: Card
    body: str
    scope: str
    """`project`, `agent` or `global`."""
    scope_key: str | None
    importance: float
    confidence: float


class Records(Feature):
    @os_errors()
    def knowledge(self) -> dict[str, list[KnowledgeEntry]]:
        """The active entries of each category, newest first."""
        corpus = self._session.corpus()
        found: dict[str, list[KnowledgeEntry]] = {category: [] for category in CATEGORIES}
        for card in corpus.cards(layout.KNOWLEDGE, Filters("active")):
            category, _, file = card.path.partition("/")[2].partition("/")
            page = corpus.page(card.path)
            if page and file and not is_under(card.path, layout.PERSONAL):
                facts = (card.title, card.agent, card.date[:10], card.size, _preview(page))
                moment = int(page.date.timestamp() * 1000) if page.date else 0
                found.setdefault(category, []).append(
                    KnowledgeEntry(file, category, *facts, moment)
                )
        return {
            category: sorted(entries, key=lambda entry: (entry.date, entry.file), reverse=True)
            for category, entries in found.items()
        }

    def category(self, given: str) -> str:
        """A standard category, or one that has pages: a misspelt one must not start a folder."""
        name = category_named(given) if name_of(given) == given else None
        if name and (
            name in CATEGORIES or ls(self._session, join(layout.KNOWLEDGE, name), limit=1).total
        ):
            return name
        message = f"there is no category {inline(given, 40)!r}; nothing was written"
        raise GitmemError(Code.INVALID_ARGUMENT, message, f"use {', '.join(CATEGORIES)}")

    def add_entry(self, category: str, title: str, text: str) -> Written:
        """A new page in a category, named after its title."""
        name = slugify(required(title, "the title")) or "entry"
        path = join(self._session.caller.home, layout.KNOWLEDGE, self.category(category), name)
        meta = {"date": self._session.now().date().isoformat()}
        return memoize(
            self._session, path, required(text, "the content") + "\n", title=title, meta=meta
        )

    def sweep(self, *, dry_run: bool, pinned: Iterable[str]) -> Swept:
        """A sweep that also spares these entries, which the client holds as pinned."""
        kept = {nfc(path if is_page(path) else f"{path}.md") for path in pinned}
        return sweep(self._session, dry_run, kept)

    def rm_note(self, name: str) -> Written:
        """Delete the note with exactly this file name."""
        if not name.strip(". ") or {"/", "\\"} & set(name):
            message = f"{inline(name, 80)!r} is no name of a note; nothing was written"
            raise GitmemError(Code.INVALID_PATH, message, "give its file name, with no folder")
        return rm(self._session, join(layout.INBOX, name))

    def search(self, query: str, *, status: str, limit: int, project: str | None) -> list[Record]:
        """With a `project`, the pages of other projects are left out."""
        wanted = limit
        while True:
            hits = search(self._session, query, limit=wanted, status=status, project=project).hits
            kept = [hit for hit in hits if _is_within(hit, project)]
            if len(kept) >= limit or len(hits) < wanted:
                break
            wanted *= 4
        corpus = self._session.corpus(with_held=True)
        return list(filter(None, (_record(corpus, hit.path) for hit in kept[:limit])))

    @os_errors()
    def get(self, id: str) -> Record:
        corpus = self._session.corpus(with_held=True)
        path = next((path for path in corpus.paths() if record_id(path) == id), None)
        if record := (_record(corpus, path) if path else None):
            return record
        message = f"there is no record {inline(id, 40)!r}"
        raise GitmemError(Code.NOT_FOUND, message, "take the id from a search of the records")


def record_id(path: str) -> str:
    return "M-" + hashlib.sha256(encode_path(path)).hexdigest()[:16]


def _record(corpus: Corpus, path: str) -> Record | None:
    card = corpus.card(path)
    page = corpus.page(path)
    if not card or not page:
        return None
    agent = layout.owning_agent(split(path)[1])
    if card.project:
        scope = "project"
    elif agent:
        scope = "agent"
    else:
        scope = "global"
    ratings = (page.fraction(key) for key in ("importance", "confidence"))
    importance, confidence = (_UNRATED if rating is None else rating for rating in ratings)
    key = card.project or agent
    return Record(record_id(path), card, page.body, scope, key, importance, confidence)


def _is_within(hit: Hit, project: str | None) -> bool:
    return not project or hit.project.casefold() in ("", project.strip().casefold())


def _preview(page: Page) -> str:
    return inline(page.summary or first_paragraph(page.body))
