"""The beliefs that hold now, newest first, each with the write that first put it in these words."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gitmem.core.session import Session, in_one_view
from gitmem.core.source_map import split
from gitmem.core.store import Store
from gitmem.errors import Code, GitmemError
from gitmem.features.learned.beliefs import Belief, Kind, beliefs_in, is_waiting_signal
from gitmem.features.lessons.signals import unit_id
from gitmem.features.verbs.naming import title_of
from gitmem.git.history import Revision
from gitmem.index.document import Flag, meta_key
from gitmem.index.passages import strip_bookkeeping
from gitmem.index.segment import Array
from gitmem.model import layout, rules
from gitmem.model.comments import without_comments
from gitmem.model.dates import iso
from gitmem.model.markdown import headings
from gitmem.model.page import Page
from gitmem.model.paths import cut_bytes, fold, is_under, join, name_of, slug_of
from gitmem.recall.corpus import Corpus
from gitmem.recall.lifecycle import ACTIVE
from gitmem.recall.resemblance import untitled
from gitmem.recall.scope import of_project

_SHOWN_BYTES = 400
_EDITABLE_CHARS = 4_000
_VERSIONS_READ = 300
_COMMITS_FOR_FILTERS = 2_000
_WORDING_ACTIONS = ("init", "remember", "memoize", "note", "import", "fact-set", "episode-add")
"""Commits that move no page and fold no signal, so that no other person's words are in them."""


@dataclass(frozen=True)
class LearnedItem:
    kind: str
    """`finding`, `note`, `episode`, `rule`, `lesson`, `feedback` or `fact`."""
    path: str
    version: str
    """Give it back, with `path`, to change the item."""
    title: str
    """What a fact is about, or a page's title if that says more than its first words."""
    summary: str
    text: str | None
    """All that an edit would change; `None` for a long page."""
    project: str
    agent: str
    """The one agent that it reaches; empty for all."""
    is_provisional: bool
    """A lesson or feedback that no agent is given yet."""
    time: str
    actor: str
    person: str
    client: str


@dataclass(frozen=True)
class Learned:
    items: list[LearnedItem]
    has_more: bool
    projects: list[str]
    """With `people` and `clients`, the values that there are to filter by."""
    people: list[str]
    clients: list[str]


@dataclass(frozen=True)
class _Writers:
    """The person and the client asked for. Either may be empty, for any."""

    person: str
    client: str

    def include(self, revision: Revision) -> bool:
        is_person = fold(self.person) in ("", fold(revision.person))
        return is_person and fold(self.client) in ("", fold(revision.client))


@dataclass(frozen=True)
class _Found:
    row: int
    belief: Belief
    origin: Revision

    @property
    def age(self) -> tuple[float, int]:
        return _age(self.origin)


@in_one_view
def learned(
    session: Session, *, project: str = "", person: str = "", client: str = "", limit: int = 30
) -> Learned:
    session.refuse_guest("see what agents have learned")
    if limit < 1:
        raise GitmemError(Code.INVALID_ARGUMENT, "the limit is below 1", "give 1 or more")
    corpus = session.corpus()
    pages = _pages_with_beliefs(corpus)
    wanted = pages & of_project(corpus, project) if project else pages
    writers = _Writers(person.removeprefix("human:"), client)
    logs = [_Log(corpus, store) for store in session.stores() if not store.is_mount]
    streams = (log.beliefs(wanted, writers) for log in logs)
    found = list(itertools.islice(heapq.merge(*streams, key=lambda one: one.age), limit + 1))
    writes = [one.origin for one in found] + [one for log in logs for one in log.writes_to(pages)]
    return Learned(
        items=[_item(corpus, one) for one in found[:limit]],
        has_more=len(found) > limit,
        projects=_projects(corpus, pages),
        people=sorted({one.person for one in writes if one.person}),
        clients=sorted({one.client for one in writes if one.client}),
    )


def _pages_with_beliefs(corpus: Corpus) -> Array:
    """What was remembered or that agents wrote, without the pages that only repeat those."""
    pages = corpus.trust == layout.trust_rank("agent")
    pages[corpus.having(meta_key("origin", "memoized"))] = True
    pages &= corpus.recalled & (corpus.life.entry == np.arange(len(pages)))
    for root in (repo.prefix for repo in corpus.repos):
        for folder in (layout.FACTS, layout.INBOX, layout.EPISODES, layout.REMEMBERED):
            pages |= corpus.under(join(root, folder))
        for folder in (layout.PLANS, layout.JOURNAL.partition("/")[0]):
            pages &= ~corpus.under(join(root, folder))
        apart = corpus.under(join(root, layout.POLICIES)) | corpus.under(join(root, layout.SIGNALS))
        for row in np.flatnonzero(apart).tolist():
            path = corpus.view.path(row)
            pages[row] |= rules.holds_rules(path) or is_waiting_signal(path)
    is_apart = corpus.mounted | corpus.records | corpus.flagged(Flag.QUOTES | Flag.CONFLICT)
    return np.asarray(pages & corpus.readable & (corpus.status == ACTIVE) & ~is_apart)


def _projects(corpus: Corpus, pages: Array) -> list[str]:
    rows = np.flatnonzero(pages)
    _, firsts = np.unique(corpus.view.column("project")[rows], return_index=True)
    return sorted(filter(None, (corpus.view.record(row).project for row in rows[firsts].tolist())))


class _Log:
    """One repository's history, read only as far back as the answer needs."""

    def __init__(self, corpus: Corpus, store: Store) -> None:
        self._corpus = corpus
        self._store = store
        self._head = store.head()
        self._history = store.working_copy.history

    def beliefs(self, pages: Array, writers: _Writers) -> Iterator[_Found]:
        """Newest first. None is newer than its page's last commit, so each waits for its turn."""
        unread = {
            self._corpus.view.path(row): row
            for row in np.flatnonzero(pages).tolist()
            if self._corpus.repo(row).prefix == self._store.prefix
        }
        waiting: list[tuple[tuple[float, int], int, _Found]] = []
        order = itertools.count()
        for revision in self._history.revisions(self._head, None):
            if not unread:
                break
            if revision.action in _WORDING_ACTIONS and not writers.include(revision):
                continue
            for path in filter(unread.__contains__, revision.paths):
                for found in self._beliefs_of(unread.pop(path), path):
                    if writers.include(found.origin):
                        heapq.heappush(waiting, (found.age, next(order), found))
                while waiting and waiting[0][0] <= _age(revision):
                    yield heapq.heappop(waiting)[2]
        yield from (found for _, _, found in sorted(waiting))

    def writes_to(self, pages: Array) -> Iterator[Revision]:
        """Of the latest commits that changed these pages, one for each person and client."""
        seen = set()
        revisions = self._history.revisions(self._head, None)
        for revision in itertools.islice(revisions, _COMMITS_FOR_FILTERS):
            writer = (revision.person, revision.client)
            rows = (self._corpus.row(self._store.full(path)) for path in revision.paths)
            if writer not in seen and any(row is not None and pages[row] for row in rows):
                seen.add(writer)
                yield revision

    def _beliefs_of(self, row: int, path: str) -> Iterator[_Found]:
        beliefs = beliefs_in(path, self._corpus.stored(row))
        origins = self._origins(path, {belief.words for belief in beliefs})
        for belief in beliefs:
            if origin := origins.get(belief.words):
                yield _Found(row, belief, self._behind(row, belief, origin))

    def _origins(self, path: str, words: set[str]) -> dict[str, Revision]:
        """For each of these, the commit since which the page has said it without a break."""
        versions = list(itertools.islice(self._history.revisions(self._head, path), _VERSIONS_READ))
        origins = dict.fromkeys(words, versions[0]) if versions else {}
        for revision in versions[1:]:
            data = self._store.repository.blob(revision.blob) if revision.blob else b""
            words = words & {belief.words for belief in beliefs_in(path, data)}
            if not words:
                break
            origins |= dict.fromkeys(words, revision)
        return origins

    def _behind(self, row: int, belief: Belief, origin: Revision) -> Revision:
        """A job writes a lesson or a filed note, but its words are those of a signal or a note."""
        if belief.lesson and origin.action == "lessons-fold":
            sources = [self._signals.get(unit.id) for unit in belief.lesson.units]
        else:
            sources = [self._notes.get(int(self._corpus.view.column("finding")[row]))]
        versions = (self._history.revisions(self._head, path) for path in sources if path)
        return max(itertools.chain([origin], *versions), key=_age)

    @cached_property
    def _notes(self) -> dict[int, str]:
        """The archived notes, by the code that each shares with the page that it was filed as."""
        corpus = self._corpus
        findings = corpus.view.column("finding")
        rows = np.flatnonzero(corpus.under(self._store.full(layout.ARCHIVE)) & (findings != 0))
        return {int(findings[row]): corpus.view.path(row) for row in rows.tolist()}

    @cached_property
    def _signals(self) -> dict[str, str]:
        paths = self._corpus.paths(self._store.full(layout.SIGNALS))
        return {unit_id(name_of(path)): split(path)[1] for path in paths}


def _age(revision: Revision) -> tuple[float, int]:
    return -revision.time.timestamp(), -revision.depth


def _item(corpus: Corpus, found: _Found) -> LearnedItem:
    belief, origin = found.belief, found.origin
    page = corpus.page_at(found.row)
    inner = split(page.path)[1]
    whole = belief.text
    if not belief.entry:
        whole = untitled(strip_bookkeeping(without_comments(belief.text))).strip()
    is_waiting = is_under(inner, layout.SIGNALS) or (belief.lesson and belief.lesson.provisional)
    return LearnedItem(
        kind=belief.kind.value,
        path=page.path,
        version=belief.version,
        title=_title(belief, page, whole),
        summary=_opening(whole),
        text=belief.text if len(belief.text) <= _EDITABLE_CHARS else None,
        project=page.value("project"),
        agent=rules.agent_of(inner) or layout.owning_agent(inner) or "",
        is_provisional=bool(is_waiting),
        time=iso(origin.time),
        actor=origin.actor,
        person=origin.person,
        client=origin.client,
    )


def _opening(text: str) -> str:
    """Its first section, or the start of that."""
    start = cut_bytes(text, _SHOWN_BYTES)
    if start != text:
        start = start.rpartition(" ")[0] or start
    ends = (heading.start for heading in headings(start) if heading.start)
    start = start[: next(ends, None)].rstrip()
    return start if start == text.rstrip() else f"{start} …"


def _title(belief: Belief, page: Page, text: str) -> str:
    if belief.kind is Kind.FACT:
        return belief.words.removesuffix(belief.text.strip()).strip()
    if layout.is_daily_note(split(page.path)[1]):
        return f"Notes of {slug_of(name_of(page.path))}"
    says_no_more = page.title in (title_of(text), slug_of(name_of(page.path)))
    return "" if belief.entry or says_no_more or text.startswith(page.title) else page.title
