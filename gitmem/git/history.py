"""What happened to a page, or to the whole base, and when."""

from __future__ import annotations

import contextlib
import functools
import itertools
import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

from gitmem import disk
from gitmem.git.history_cache import COLUMNS, HistoryCache, Lineage, Place, Row, place_of
from gitmem.git.history_survey import Declined, Survey
from gitmem.git.refs import HEADS
from gitmem.git.repository import Repository
from gitmem.model.changes import Progress, no_progress
from gitmem.model.paths import decode_path, encode_path

_PAGE = 64
_REMEMBERED = 1024
_REFLOG_LINE = re.compile(rb"([0-9a-f]{40}) ([0-9a-f]{40}) [^>\t]*> (\d+) ")


@dataclass(frozen=True)
class Revision:
    commit: str
    time: datetime
    actor: str
    action: str
    message: str
    path: str | None
    """The page's name in this commit. `None` in the log of the whole base."""
    blob: str | None
    """`None` where the commit deleted the page, and in the log of the whole base."""
    paths: list[str]
    """All that the commit changed. In a page's log: its name, then any that it was moved from."""
    person: str = ""
    client: str = ""
    depth: int = 0
    """Greater than that of every ancestor, so it orders commits that share a second."""


@dataclass(frozen=True)
class Activity:
    day: date
    actor: str
    commits: int


class History:
    """Safe to share between threads and processes. A `head` of `None` is the empty history."""

    def __init__(self, repository: Repository, cache_file: Path) -> None:
        self._repository = repository
        self._cache = HistoryCache(repository, cache_file)
        self._survey: Survey | None = None
        # One prompt asks several times about each page, and each question opens the file.
        self._last = functools.lru_cache(_REMEMBERED)(self._find_last)

    def close(self) -> None:
        self._last.cache_clear()
        self._survey = None
        self._cache.close()

    def catch_up(self, head: str | None, progress: Progress = no_progress) -> None:
        """Read the commits that are new now, so that the next question need not."""
        if head:
            self._cache.query(head, lambda database, place: None, progress)

    def revisions(self, head: str | None, path: str | None) -> Iterator[Revision]:
        """Newest first, across renames. A merge counts only where it differs from all parents."""
        if head is None:
            return
        if path is None:
            yield from (_revision(row, None, None, paths) for row, paths in self._log(head))
            return
        for *row, name, blob, source in self._log_of(head, encode_path(path)):
            names = [decode_path(each) for each in (name, source) if each]
            yield _revision(tuple(row), names[0], blob, names)

    def last(self, head: str | None, path: str) -> Revision | None:
        """The newest change to a path, if it was ever committed."""
        return self._last(head, path)

    def moves_since(self, head: str | None, commit: str | None) -> dict[str, str]:
        """For each file of `commit` that has been moved since, the last name that it was given."""

        def ask(database: sqlite3.Connection, place: Place) -> dict[str, str]:
            start = place_of(database, commit) if commit else None
            query = """SELECT number, source, path FROM changes JOIN commits USING (number)
                WHERE source IS NOT NULL ORDER BY rank, depth, id"""
            origins: dict[bytes, bytes] = {}
            for number, rows in itertools.groupby(database.execute(query), lambda row: row[0]):
                if number in place.lineage and not (start and number in start.lineage):
                    origins |= {new: origins.pop(old, old) for _, old, new in rows}
            # Where a name was used and left twice, the file that had it first is the commit's.
            pairs = reversed(origins.items())
            return {decode_path(old): decode_path(new) for new, old in pairs if old != new}

        return self._cache.query(head, ask) if head else {}

    def moved_to(self, head: str | None, path: str) -> str | None:
        """Where the file is that last had this name, if it was moved and still exists."""
        last = self.last(head, path)
        if last is None or last.blob:
            return None
        for parent in self._repository.commit(last.commit).parents:
            new = self.moves_since(head, parent).get(path)
            if new and self._repository.entry(head, new):
                return new
        return None

    def ever_held(self, head: str | None, path: str, blob: str) -> bool:
        """Whether `head` or any ancestor had this blob at this path."""

        def ask(database: sqlite3.Connection, place: Place) -> bool:
            query = "SELECT number FROM changes WHERE path = ? AND blob = ?"
            rows = database.execute(query, (encode_path(path), blob))
            return any(number in place.lineage for (number,) in rows)

        return head is not None and self._cache.query(head, ask)

    def commit_at(self, head: str | None, moment: datetime) -> str | None:
        """What this machine's branch held then; if that is not on record, the newest ancestor."""
        if head is None:
            return None
        seconds = moment.timestamp()
        held = self._held_at(head, seconds)

        def ask(database: sqlite3.Connection, place: Place) -> str | None:
            if held and (found := place_of(database, held)) and found.number in place.lineage:
                return held
            query = """SELECT number, id FROM commits WHERE seconds <= ?
                ORDER BY seconds DESC, depth DESC, id DESC"""
            rows = database.execute(query, (seconds,))
            return next((name for number, name in rows if number in place.lineage), None)

        return self._cache.query(head, ask)

    def time_before(self, head: str | None, moment: datetime) -> datetime | None:
        """The latest time, up to that moment, that any commit is dated."""

        def ask(database: sqlite3.Connection, place: Place) -> datetime | None:
            query = "SELECT number, seconds FROM commits WHERE seconds <= ? ORDER BY seconds DESC"
            for number, seconds in database.execute(query, (moment.timestamp(),)):
                if number in place.lineage:
                    return datetime.fromtimestamp(seconds, UTC)
            return None

        return self._cache.query(head, ask) if head else None

    def activity(self, head: str | None, since: datetime) -> list[Activity]:
        """Commits by day, in the zone of `since`, and by actor. Clean merges do not count."""

        def ask(database: sqlite3.Connection, place: Place) -> list[Activity]:
            query = "SELECT number, seconds, actor FROM commits WHERE seconds >= ? AND listed"
            counts = Counter(
                (datetime.fromtimestamp(seconds, since.tzinfo).date(), actor)
                for number, seconds, actor in database.execute(query, (since.timestamp(),))
                if number in place.lineage
            )
            return [Activity(day, actor, count) for (day, actor), count in sorted(counts.items())]

        return self._cache.query(head, ask) if head else []

    def _find_last(self, head: str | None, path: str) -> Revision | None:
        return next(self.revisions(head, path), None)

    def _log(self, head: str) -> Iterator[tuple[Row, list[str]]]:
        last = None
        with contextlib.suppress(Declined):
            for last, paths in self._survey_of(head).newest_first():
                yield last, paths
            return
        while page := self._cache.query(head, functools.partial(_page_before, last)):
            yield from page
            last = page[-1][0]

    def _log_of(self, head: str, path: bytes) -> list[Row]:
        with contextlib.suppress(Declined):
            survey = self._survey_of(head)
            # The path comes first, so that git looks for it while the commits are placed.
            survey.changes_to(path)
            return _follow(path, survey.changes_to, survey.place())

        def ask(database: sqlite3.Connection, place: Place) -> list[Row]:
            query = f"""SELECT {COLUMNS}, path, blob, source, number, lineage
                FROM changes JOIN commits USING (number) WHERE path = ?"""
            return _follow(path, lambda name: database.execute(query, (name,)), place)

        return self._cache.query(head, ask)

    def _survey_of(self, head: str) -> Survey:
        """Only while there is no cache, and only for one head: a second suggests a long life."""
        if self._cache.exists():
            self._survey = None
            raise Declined
        survey = self._survey or Survey(self._repository, head)
        if survey.head != head:
            raise Declined
        self._survey = survey
        return survey

    def _held_at(self, head: str, seconds: float) -> str | None:
        """From the reflog. After a merge, commits' own times no longer say what was here."""
        ref = HEADS + (self._repository.refs.checked_out() or "")
        log = (
            disk.read(bytes(self._repository.common_dir / "logs") + b"/" + encode_path(ref)) or b""
        )
        later = head.encode()
        for match in filter(None, map(_REFLOG_LINE.match, reversed(log.splitlines()))):
            if int(match[3]) <= seconds:
                # Unless the next move started here, the branch also moved off the record.
                return later.decode() if match[2] == later else None
            later = match[1]
        return None


def _follow(path: bytes, changes_to: Callable[[bytes], Iterable[Row]], head: Place) -> list[Row]:
    """A page's changes under each of its names, newest first."""
    found: dict[int, Row] = {}
    names: list[tuple[bytes, int | None]] = [(path, None)]
    for name, left_in in names:
        arrivals: list[Lineage] = []
        for row in sorted(changes_to(name), reverse=True):
            *_, source, number, lineage = row
            # Before the page arrived under this name, and after it left, the name was another's.
            if (
                number not in head.lineage
                or (arrivals and any(number in arrival for arrival in arrivals))
                or (left_in and left_in in Lineage(lineage))
            ):
                continue
            found.setdefault(number, row[:-2])
            if source:
                arrivals.append(Lineage(lineage))
                if (source, number) not in names:
                    names.append((source, number))
    return sorted(found.values(), reverse=True)


def _page_before(
    last: Row | None, database: sqlite3.Connection, head: Place
) -> list[tuple[Row, list[str]]]:
    query = f"""SELECT {COLUMNS}, number FROM commits WHERE (rank, depth, id) < (?, ?, ?)
        AND listed ORDER BY rank DESC, depth DESC, id DESC"""
    rows = database.execute(query, last[:3] if last else (head.rank, head.depth + 1, ""))
    page = list(itertools.islice((row for row in rows if row[-1] in head.lineage), _PAGE))
    query = "SELECT path FROM changes WHERE number = ? ORDER BY path"
    return [
        (row, [decode_path(path) for (path,) in database.execute(query, row[-1:])]) for row in page
    ]


def _revision(row: Row, path: str | None, blob: str | None, paths: list[str]) -> Revision:
    commit, seconds, actor, action, message, person, client = row[2:9]
    time = datetime.fromtimestamp(seconds, UTC)
    return Revision(commit, time, actor, action, message, path, blob, paths, person, client, row[1])
