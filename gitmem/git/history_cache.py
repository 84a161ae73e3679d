"""The SQLite file that records what each commit changed. It can be deleted at any time."""

from __future__ import annotations

import contextlib
import sqlite3
import threading
from array import array
from bisect import bisect_right
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from gitmem import disk
from gitmem.git.commits import LAST_SECOND, Commit
from gitmem.git.remote.reachable import Graph, Incomplete
from gitmem.git.repository import Repository
from gitmem.model.changes import Change, Progress, no_progress
from gitmem.model.paths import encode_path

_VERSION = 2
_SCHEMA = (
    # `rank` is the latest time among a commit and its ancestors, and `depth` the longest way to
    # a root. Sorted by both, no parent comes before its child, whatever the clocks said.
    """CREATE TABLE commits (number INTEGER PRIMARY KEY, id TEXT UNIQUE, rank INTEGER,
    depth INTEGER, seconds INTEGER, listed INTEGER, actor TEXT, action TEXT, message TEXT,
    person TEXT, client TEXT, lineage BLOB)""",
    "CREATE INDEX newest ON commits (rank, depth, id)",
    "CREATE INDEX by_time ON commits (seconds, depth, id)",
    """CREATE TABLE changes (path BLOB, number INTEGER, blob TEXT, source BLOB,
    PRIMARY KEY (path, number)) WITHOUT ROWID""",
    "CREATE INDEX by_commit ON changes (number)",
    f"PRAGMA user_version = {_VERSION}",
)
COLUMNS = "rank, depth, id, seconds, actor, action, message, person, client"
_BATCH = 1000
_LOCK_SECONDS = 20

Result = TypeVar("Result")
Row = tuple[Any, ...]
"""The values of `COLUMNS`, which sort oldest first, and then whatever else was asked for."""
_Changed = tuple[bytes, str | None, bytes | None]
"""A path, its new blob, and the path that it was moved from."""


class Lineage:
    """A commit and its ancestors, by number. Parents are numbered first, so it is a few ranges."""

    def __init__(self, packed: bytes) -> None:
        self.bounds = array("q", packed)

    @classmethod
    def above(cls, parents: Sequence[Lineage], number: int) -> Lineage:
        ranges = [(number, number + 1)]
        for parent in parents:
            ranges += zip(parent.bounds[::2], parent.bounds[1::2], strict=True)
        joined = cls(b"")
        for start, end in sorted(ranges):
            if joined.bounds and start <= joined.bounds[-1]:
                joined.bounds[-1] = max(joined.bounds[-1], end)
            else:
                joined.bounds.extend((start, end))
        return joined

    @property
    def packed(self) -> bytes:
        return self.bounds.tobytes()

    def __contains__(self, number: int) -> bool:
        return bisect_right(self.bounds, number) % 2 == 1


class Place(NamedTuple):
    """Where a commit stands in history."""

    number: int
    rank: int
    depth: int
    lineage: Lineage


class HistoryCache:
    def __init__(self, repository: Repository, file: Path) -> None:
        self._repository = repository
        self._file = file
        self._lock = threading.Lock()
        self._in_memory: sqlite3.Connection | None = None

    def exists(self) -> bool:
        return self._in_memory is not None or self._file.exists()

    def query(
        self,
        head: str,
        ask: Callable[[sqlite3.Connection, Place], Result],
        progress: Progress = no_progress,
    ) -> Result:
        """Record what is new up to `head`, then ask. Numbers hold only during one call."""
        with self._lock:
            for _ in range(2 if self._in_memory is None else 0):
                try:
                    self._file.parent.mkdir(parents=True, exist_ok=True)
                    # Opened each time, so that a deleted file is noticed.
                    with contextlib.closing(_connect(self._file)) as database:
                        return ask(database, self._update(database, head, progress))
                except (sqlite3.Error, OSError):
                    with contextlib.suppress(OSError):
                        disk.remove(f"{self._file}-journal")
                        disk.remove(self._file)
            # A full or read-only disk must not hide history.
            self._in_memory = self._in_memory or _connect(":memory:")
            return ask(self._in_memory, self._update(self._in_memory, head, progress))

    def close(self) -> None:
        with self._lock:
            if self._in_memory:
                self._in_memory.close()
            self._in_memory = None

    def _update(self, database: sqlite3.Connection, head: str, progress: Progress) -> Place:
        if found := place_of(database, head):
            return found
        graph = Graph.of(self._repository)
        try:
            new = graph.down_to([head], lambda name: place_of(database, name) is not None)
        except Incomplete as error:
            raise error.as_error() from None
        for start in range(0, len(new), _BATCH):
            # Read before the file is locked, so that other processes wait only for the writing.
            commits = map(graph.commit, new[start : start + _BATCH])
            batch = [(commit, self._changes(commit, graph)) for commit in commits]
            with database:
                database.execute("BEGIN IMMEDIATE")
                for commit, changes in batch:
                    _insert(database, commit, changes)
            progress("Reading history", start + len(batch), len(new))
        return _known(database, head)

    def _changes(self, commit: Commit, graph: Graph) -> list[_Changed]:
        first = graph.commit(commit.parents[0]).tree if commit.parents else None
        return changes_in(self._repository, commit, first)


def changes_in(repository: Repository, commit: Commit, first_tree: str | None) -> list[_Changed]:
    """Each path that differs from every parent, given the first one's tree."""
    changes = repository.diff_trees(first_tree, commit.tree)
    for parent in commit.parents[1:]:
        changes = [each for each in changes if repository.entry(parent, each.path) != each.new]
    sources = {new: encode_path(old) for old, new in _moves(repository, commit, changes).items()}
    return [
        (encode_path(path), new.blob if new else None, sources.get(path))
        for path, _, new in changes
    ]


def _moves(repository: Repository, commit: Commit, changes: Sequence[Change]) -> dict[str, str]:
    gone = {change.path for change in changes if not change.new}
    if not gone:
        return {}
    stated = {old: new for old, new in commit.moves.items() if old in gone}
    named = {*stated, *stated.values()}
    rest = [change for change in changes if change.path not in named]
    if len(stated) == len(gone) or all(change.old for change in rest):
        return stated
    # Imported here: it loads the YAML parser, which reading history rarely needs.
    from gitmem.merge.renames import find_renames

    return stated | find_renames(rest, repository.blob)


def place_above(parents: Sequence[Place], number: int, seconds: int) -> Place:
    """The place of a commit of that time, which is given a number above its parents'."""
    rank = min(seconds, LAST_SECOND)
    depth = 0
    for parent in parents:
        rank = max(rank, parent.rank)
        depth = max(depth, parent.depth + 1)
    return Place(number, rank, depth, Lineage.above([one.lineage for one in parents], number))


def row_of(commit: Commit, place: Place) -> Row:
    about = (commit.actor, commit.action, commit.message, commit.person, commit.client)
    return (place.rank, place.depth, commit.id, commit.seconds, *about)


def place_of(database: sqlite3.Connection, commit: str) -> Place | None:
    query = "SELECT number, rank, depth, lineage FROM commits WHERE id = ?"
    row = database.execute(query, (commit,)).fetchone()
    return Place(row[0], row[1], row[2], Lineage(row[3])) if row else None


def _known(database: sqlite3.Connection, commit: str) -> Place:
    if found := place_of(database, commit):
        return found
    raise sqlite3.DatabaseError(f"the cache has lost {commit}")


def _insert(database: sqlite3.Connection, commit: Commit, changes: Sequence[_Changed]) -> None:
    if place_of(database, commit.id):
        return
    parents = [_known(database, parent) for parent in commit.parents]
    number = database.execute("SELECT coalesce(max(number), 0) + 1 FROM commits").fetchone()[0]
    place = place_above(parents, number, commit.seconds)
    listed = bool(changes) or len(parents) < 2
    database.execute(
        f"INSERT INTO commits ({COLUMNS}, number, listed, lineage) VALUES ({'?, ' * 11}?)",
        (*row_of(commit, place), number, listed, place.lineage.packed),
    )
    rows = ((path, number, blob, source) for path, blob, source in changes)
    database.executemany("INSERT INTO changes VALUES (?, ?, ?, ?)", rows)


def _connect(file: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(
        file, timeout=_LOCK_SECONDS, isolation_level=None, check_same_thread=False
    )
    try:
        if _version(database) != _VERSION:
            with database:
                database.execute("BEGIN IMMEDIATE")
                # Over the tables of another version this fails, and the file is replaced.
                for statement in _SCHEMA if _version(database) != _VERSION else ():
                    database.execute(statement)
    except BaseException:
        database.close()
        raise
    return database


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])
