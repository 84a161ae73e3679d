"""History, and the differences between a page's versions."""

from __future__ import annotations

import heapq
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from gitmem.core.arguments import PagePath, When, when_text
from gitmem.core.lookup import Lookup
from gitmem.core.session import Session
from gitmem.core.source_map import split
from gitmem.core.store import Store
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.model.dates import iso
from gitmem.model.paths import fold
from gitmem.model.text import decode

if TYPE_CHECKING:
    from gitmem.git.history import Revision

_MOST_PATHS_NAMED = 100
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Version:
    commit: str
    path: str
    """The page's name in this commit. In the history of everything, the first that changed."""
    time: str
    actor: str
    action: str
    message: str
    version: str | None
    """The page's blob id; `None` where it was deleted, and in the history of everything."""
    paths: list[str]
    """Up to 100 of the files that changed."""
    person: str | None = None
    """Who was behind the actor. `None` for a job, a merge, or an agent whose person is unknown."""
    client: str | None = None
    """The program that the write came through, such as `claude-code`."""


@dataclass(frozen=True)
class Versions:
    versions: list[Version]
    chain: list[str]
    """The page with those that it supersedes and those that supersede it, newest first."""
    moved_to: str | None = None
    """Where the page is now, if it was moved from this path and nothing has taken its place."""


@dataclass(frozen=True)
class DiffSide:
    """One version in a diff. Its `version` is `None` if the page was not there."""

    path: str
    commit: str | None
    version: str | None
    text: str


@dataclass(frozen=True)
class Diff:
    diff: str
    old: DiffSide
    new: DiffSide


@dataclass(frozen=True)
class Activity:
    day: str
    actor: str
    commits: int


class Past:
    """The history that one caller may see."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._access = session.access

    def locate(self, given: PagePath, source: str | None) -> str:
        """The full path of a page that exists, or once did."""
        lookup = Lookup(self._session, source)
        found = lookup.find(given)
        found = found or next((p for p in lookup.spellings(given) if any(self.of(p))), None)
        if found is None:
            raise lookup.missing(given)
        return found

    def of(self, path: str) -> Iterator[Version]:
        """A page's versions, newest first, under those of its names that the caller may read."""
        store = self._store(path)
        if store is None:
            return
        for revision in store.working_copy.history.revisions(store.head(), split(path)[1]):
            if self._access.can_read(store.full(revision.path or "")):
                yield self._version(store, revision)

    def everything(self) -> Iterator[Version]:
        def in_store(store: Store) -> Iterator[Version]:
            revisions = store.working_copy.history.revisions(store.head(), None)
            # The record of an erasure names no file, so no right to a file can open it.
            sees_erasures = self._session.caller.is_operator or bool(store.prefix)
            for revision in revisions:
                version = self._version(store, revision)
                if version.paths or (sees_erasures and version.action == "erase"):
                    yield version

        return newest_first([in_store(store) for store in self._session.stores()])

    def side(self, path: str, when: When) -> DiffSide:
        """The page at a commit or a time, under whichever name it had then."""
        prefix = split(path)[0]
        commit = self._session.moment(when).commits.get(prefix)
        names = dict.fromkeys([path, *(version.path for version in self.of(path))])
        sides = (self.side_at(name, commit) for name in names)
        return next((side for side in sides if side.version), DiffSide(path, commit, None, ""))

    def moved_to(self, path: str) -> str | None:
        store = self._store(path)
        lookup = Lookup(self._session)
        if store is None or lookup.read(path) is not None:
            return None
        inner = store.working_copy.history.moved_to(store.head(), split(path)[1])
        return store.full(inner) if inner and self._access.can_read(store.full(inner)) else None

    def change_in(self, path: str, commit: str | None) -> tuple[DiffSide, DiffSide] | None:
        """The page before and after one of its commits. `None` for any other, and for a merge."""
        store = self._store(path)
        version = next((each for each in self.of(path) if each.commit == commit), None)
        if store is None or version is None:
            return None
        parents = store.repository.commit(version.commit).parents
        if len(parents) > 1:
            return None
        # A commit that moved the page has its new name first, and then the old.
        before = self.side_at(version.paths[-1], next(iter(parents), None))
        return before, self.side_at(version.path, commit)

    def side_at(self, path: str, commit: str | None) -> DiffSide:
        store = self._store(path)
        entry = store.repository.entry(commit, split(path)[1]) if store else None
        if store and entry and entry.is_file:
            data = self._session.shown(path, store.repository.blob(entry.blob))
            return DiffSide(path, commit, entry.blob, decode(data).content)
        return DiffSide(path, commit, None, "")

    def data(self, path: str, version: str) -> bytes:
        return self._session.base.make_store(split(path)[0]).repository.blob(version)

    def _store(self, path: str) -> Store | None:
        return next((s for s in self._session.stores() if s.prefix == split(path)[0]), None)

    def _version(self, store: Store, revision: Revision) -> Version:
        paths = list(filter(self._access.can_read, map(store.full, revision.paths)))
        return Version(
            commit=revision.commit,
            path=paths[0] if paths else "",
            time=iso(revision.time),
            actor=revision.actor,
            action=revision.action,
            message=revision.message if self._may_read_all(store, revision) else revision.action,
            version=revision.blob,
            paths=paths[:_MOST_PATHS_NAMED],
            person=revision.person or None,
            client=revision.client or None,
        )

    def _may_read_all(self, store: Store, revision: Revision) -> bool:
        """A message may name any page of its commit."""
        if self._access.caller.is_operator:
            return True
        parent = next(iter(store.repository.commit(revision.commit).parents), None)
        before, after = map(store.repository.tree_of, (parent, revision.commit))
        changes = store.repository.trees.diff(before, after)
        return all(self._access.can_read(store.full(change.path)) for change in changes)


def newest_first(logs: list[Iterator[Version]]) -> Iterator[Version]:
    return heapq.merge(*logs, key=lambda version: version.time, reverse=True)


@os_errors()
def history(
    session: Session,
    path: PagePath | None = None,
    *,
    limit: int | None = None,
    offset: int = 0,
    source: str | None = None,
    person: str | None = None,
    actor: str | None = None,
    action: str | None = None,
    since: When | None = None,
) -> Versions:
    if offset < 0 or (limit is not None and limit < 1):
        hint = "give a limit from 1, and an offset from 0"
        raise GitmemError(Code.INVALID_ARGUMENT, "the limit or offset is out of range", hint)
    past = Past(session)
    chain = []
    moved_to = None
    if path:
        found = past.locate(path, source)
        moved_to = past.moved_to(found)
        chain = session.corpus(only=[found]).chain(found) or [found]
        versions = newest_first([past.of(each) for each in chain])
    else:
        versions = past.everything()
    if person:
        name = fold(person.removeprefix("human:"))
        versions = (each for each in versions if fold(each.person or "") == name)
    if actor:
        versions = (each for each in versions if _is_actor(each.actor, actor))
    if action:
        versions = (each for each in versions if each.action == action)
    if since:
        start = _start_of(session, since)
        versions = (each for each in versions if datetime.fromisoformat(each.time) >= start)
    end = None if limit is None else offset + limit
    return Versions(list(itertools.islice(versions, offset, end)), chain, moved_to)


def _is_actor(actor: str, wanted: str) -> bool:
    """`agent:ada` is also found as `ada`, and among all agents as `agent`."""
    return fold(wanted) in (fold(actor), *fold(actor).split(":"))


def _start_of(session: Session, since: When) -> datetime:
    """A day counts from its start here, whereas `--at` takes its end."""
    text = when_text(since).strip()
    time = session.moment(since).time
    if text.lower() in ("today", "yesterday") or _DAY.fullmatch(text):
        return time.replace(hour=0, minute=0, second=0, microsecond=0)
    return time


@os_errors()
def diff(
    session: Session,
    path: PagePath,
    old: When | None = None,
    new: When | None = None,
    *,
    source: str | None = None,
) -> Diff:
    from gitmem.merge.unified import unified_diff

    past = Past(session)
    path = past.locate(path, source)
    latest = next((version.commit for version in past.of(path)), None)
    after = past.side(path, new) if new else past.side_at(path, latest)
    before = past.side(path, old) if old else _before(session, past, path, after, new)
    names = (f"{letter}/{side.path}" for letter, side in (("a", before), ("b", after)))
    return Diff(unified_diff(before.text, after.text, *names), before, after)


@os_errors()
def activity(session: Session, days: int = 30) -> list[Activity]:
    store = session.base.shared
    session.require_operator("see everyone's activity")
    since = session.now() - timedelta(days=min(max(days, 1), 3660))
    found = store.working_copy.history.activity(store.head(), since)
    return [Activity(each.day.isoformat(), each.actor, each.commits) for each in found]


def _before(
    session: Session, past: Past, path: str, after: DiffSide, when: When | None
) -> DiffSide:
    # The version listed before may be another machine's, which this change never saw.
    sides = past.change_in(path, after.commit)
    if sides and sides[0].version not in (None, after.version):
        return _as_committed(past, path, sides[0])
    versions = list(past.of(path))
    own = (at for at, version in enumerate(versions) if version.commit == after.commit)
    same = (at for at, version in enumerate(versions) if version.version == after.version)
    start = next(own, None)
    if start is None:
        start = next(same, len(versions))
    for version in versions[start:]:
        if version.version != after.version:
            return past.side_at(version.path, version.commit)
    card = session.corpus(when, only=[path]).card(after.path)
    predecessors = card.supersedes if card else []
    for older in predecessors:
        if version_then := next(past.of(older), None):
            return past.side_at(older, version_then.commit)
    return DiffSide(after.path, None, None, "")


def _as_committed(past: Past, path: str, side: DiffSide) -> DiffSide:
    """The same version, under the commit that wrote it."""
    same = (
        each for each in past.of(path) if (each.path, each.version) == (side.path, side.version)
    )
    return replace(side, commit=next((each.commit for each in same), side.commit))
