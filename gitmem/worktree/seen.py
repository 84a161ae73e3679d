"""What each file was last read as or written from. An edit is a difference from this.

It lives in SQLite, so that a write touches only its own rows. All of it may be deleted.
"""

from __future__ import annotations

import errno
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from gitmem import disk, system
from gitmem.model.changes import Entry
from gitmem.model.paths import decode_path, encode_path

# Path events are in `remarks`. An older gitmem may have this file open, so the name stays.
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS files (path PRIMARY KEY, signature, blob, mode) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS remarks (kind, path, time, value, PRIMARY KEY (kind, path, value));
CREATE TABLE IF NOT EXISTS folders (path PRIMARY KEY, signature, names) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS head (only PRIMARY KEY, id);
"""
_NO_ROOM = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR_SHMOPEN,
    sqlite3.SQLITE_IOERR_SHMSIZE,
    sqlite3.SQLITE_IOERR_WRITE,
)

Listing = tuple[int, bytes]
"""A folder's signature, and the names that it then held."""


class Mark(NamedTuple):
    entry: Entry
    signature: int


@dataclass(frozen=True)
class PathEvent:
    """Something that happened to a path. `replica.path_events` has a subclass for each kind.

    A subclass's own fields are text or whole numbers, and only the last may hold a space.
    """

    kind: ClassVar[str]
    path: str
    time: float

    @property
    def value(self) -> str:
        """The subclass's fields as they are stored, which every release of gitmem must read."""
        return " ".join(str(getattr(self, one.name)) for one in fields(self)[2:])

    @classmethod
    def from_row(cls, path: bytes, time: float, value: str) -> Self:
        own = fields(cls)[2:]
        words = value.split(" ", len(own) - 1)
        typed = (
            int(word) if one.type == "int" else word for one, word in zip(own, words, strict=True)
        )
        return cls(decode_path(path), time, *typed)


_Event = TypeVar("_Event", bound=PathEvent)


@dataclass
class Update:
    """Changes to record together. `dropped` names the events to forget, by kind and path."""

    marks: dict[str, Mark | None] = field(default_factory=dict)
    added: list[PathEvent] = field(default_factory=list)
    dropped: list[tuple[type[PathEvent], str]] = field(default_factory=list)
    must_last: bool = False
    """Flush it. Where a power cut loses any other update, git's staging area stands in."""
    is_whole: bool = False
    """It marks every file. A record that was lost stays lost until such an update."""


class SeenLostError(OSError):
    """The record was found damaged, and has been removed."""


class Seen:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._opened_as = (0, 0)
        self._closer = system.Closer()

    def head(self) -> str | None:
        """The commit that the files were last brought to; `""` before any, `None` if lost."""
        try:
            rows = self._select("SELECT id FROM head")
        except SeenLostError:
            return None
        return rows[0][0] if rows else None

    def get(self, path: str) -> Mark | None:
        query = "SELECT blob, mode, signature FROM files WHERE path = ?"
        rows = self._select(query, encode_path(path))
        return Mark(Entry(*rows[0][:2]), rows[0][2]) if rows else None

    def signatures(self, path: str) -> dict[bytes, int]:
        """Of the file at `path`, or of every file below it."""
        query, name = "SELECT path, signature FROM files", encode_path(path)
        if not path:
            return dict(self._select(query))
        query += " WHERE path = ? OR (path > ? AND path < ?)"
        return dict(self._select(query, name, name + b"/", name + b"0"))

    def containing(self, part: str) -> list[str]:
        """The paths in which this text occurs."""
        query = "SELECT path FROM files WHERE instr(path, ?)"
        return [decode_path(name) for (name,) in self._select(query, encode_path(part))]

    def count(self, most: int) -> int:
        """How many files there are, counting no further than `most`."""
        return int(self._select("SELECT count(*) FROM (SELECT 1 FROM files LIMIT ?)", most)[0][0])

    def path_events(self, event: type[_Event], path: str | None = None) -> list[_Event]:
        """Oldest first."""
        query = "SELECT path, time, value FROM remarks WHERE kind = ?"
        if path is None:
            rows = self._select(query + " ORDER BY time, path", event.kind)
        else:
            query += " AND path = ? ORDER BY time"
            rows = self._select(query, event.kind, encode_path(path))
        return [event.from_row(*row) for row in rows]

    def record(self, update: Update, head: str | None) -> None:
        marks = [(encode_path(path), mark) for path, mark in update.marks.items()]
        with self._database() as database, database:
            database.execute(f"PRAGMA synchronous = {'FULL' if update.must_last else 'NORMAL'}")
            if update.is_whole:
                database.execute("DELETE FROM files")
            database.executemany(
                "REPLACE INTO files VALUES (?, ?, ?, ?)",
                ((name, mark.signature, *mark.entry) for name, mark in marks if mark),
            )
            database.executemany(
                "DELETE FROM files WHERE path = ?", ((name,) for name, mark in marks if not mark)
            )
            database.executemany(
                "DELETE FROM remarks WHERE kind = ? AND path = ?",
                ((event.kind, encode_path(path)) for event, path in update.dropped),
            )
            _add_events(database, update.added)
            database.execute(
                "REPLACE INTO head SELECT 1, ? WHERE ? OR EXISTS (SELECT 1 FROM head)",
                (head or "", update.is_whole),
            )

    def refresh(self, marks: Mapping[str, Mark]) -> None:
        """Note new signatures of files whose content is unchanged. Needs no writer's lock."""
        with self._database() as database, database:
            database.executemany(
                "UPDATE files SET signature = ? WHERE path = ? AND blob = ? AND mode = ?",
                ((mark.signature, encode_path(path), *mark.entry) for path, mark in marks.items()),
            )

    def listings(self) -> dict[bytes, Listing]:
        return {row[0]: row[1:] for row in self._select("SELECT * FROM folders")}

    def relist(self, new: Mapping[bytes, Listing], gone: Iterable[bytes]) -> None:
        """Needs no writer's lock: a listing is true of its signature, whoever took it."""
        with self._database() as database, database:
            rows = ((folder, *listing) for folder, listing in new.items())
            database.executemany("REPLACE INTO folders VALUES (?, ?, ?)", rows)
            database.executemany("DELETE FROM folders WHERE path = ?", zip(gone))

    def add(self, path_events: Iterable[PathEvent]) -> None:
        """Needs no writer's lock."""
        with self._database() as database, database:
            _add_events(database, path_events)

    def forget(self, path_events: Iterable[PathEvent]) -> None:
        with self._database() as database, database:
            database.executemany(
                "DELETE FROM remarks WHERE kind = ? AND path = ? AND value = ?",
                ((event.kind, encode_path(event.path), event.value) for event in path_events),
            )

    def scrub(self, keeping: type[PathEvent]) -> None:
        """Leave no byte of a path that is gone, also not in the file's free pages or its log."""
        with self._database() as database:
            with database:
                database.execute("DELETE FROM folders")
                database.execute(
                    "DELETE FROM remarks WHERE kind != ? OR path NOT IN (SELECT path FROM files)",
                    (keeping.kind,),
                )
            database.execute("VACUUM")
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._lock:
            if self._connection and self._opened_as[0] == os.getpid():
                self._connection.close()
            self._connection = None

    def _select(self, query: str, *values: object) -> list[Any]:
        with self._database() as database:
            return database.execute(query, values).fetchall()

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            self._closer.soon(self.close)
            try:
                yield self._connect()
            except sqlite3.OperationalError as error:
                full = error.sqlite_errorcode in _NO_ROOM
                raise OSError(errno.ENOSPC if full else errno.EIO, str(error), self._file) from None
            except sqlite3.DatabaseError as error:
                self.close()
                # The log goes first, or another process could pair it with a new file.
                for suffix in ("-wal", "-shm", ""):
                    disk.remove(f"{self._file}{suffix}")
                raise SeenLostError(errno.EBADMSG, str(error), self._file) from None

    def _connect(self) -> sqlite3.Connection:
        # The file may be deleted under a running process, and a connection must not cross a fork.
        if self._connection is None or self._identity() != self._opened_as:
            self.close()
            self._file.parent.mkdir(exist_ok=True)
            connection = sqlite3.connect(self._file, timeout=30, check_same_thread=False)
            try:
                connection.executescript(_SCHEMA)
            except BaseException:
                connection.close()  # Or Windows would not let a damaged file be removed.
                raise
            self._connection, self._opened_as = connection, self._identity()
        return self._connection

    def _identity(self) -> tuple[int, int]:
        try:
            return os.getpid(), os.stat(self._file).st_ino
        except FileNotFoundError:
            return os.getpid(), 0


def _add_events(database: sqlite3.Connection, path_events: Iterable[PathEvent]) -> None:
    database.executemany(
        "REPLACE INTO remarks VALUES (?, ?, ?, ?)",
        ((e.kind, encode_path(e.path), e.time, e.value) for e in path_events),
    )
