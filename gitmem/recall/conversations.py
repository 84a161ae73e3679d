"""What each conversation on this machine has been given, so that it gets nothing twice.

It may be deleted at any time. A conversation that is not on record just starts afresh.
"""

from __future__ import annotations

import json
import sqlite3
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from gitmem.recall.database import transact

MOST_CONVERSATIONS = 500
MOST_PAGES = 500
KEPT = timedelta(days=30)

_SCHEMA = """CREATE TABLE IF NOT EXISTS conversations
    (key TEXT PRIMARY KEY, seconds REAL, turn TEXT, before TEXT, after TEXT);"""
_WAIT_SECONDS = 1.0


@dataclass
class Known:
    """What one conversation has."""

    project: str | None = None
    """The project whose brief it has; `None` before its start."""
    pages: dict[str, str] = field(default_factory=dict)
    """The version of each page whose text it has, by path, oldest first."""
    listed: list[str] = field(default_factory=list)
    """The pages that it was only told the titles of."""
    standing: list[str] = field(default_factory=list)
    """The text of each notice and rule."""
    recalled: list[str] = field(default_factory=list)
    """A hash of each piece that it has of an earlier conversation's record."""


@dataclass(frozen=True)
class Conversation:
    """One turn's use of one conversation's state."""

    file: Path
    key: str
    turn: str

    def load(self) -> tuple[Known, str]:
        """What it had before this turn, and a token for `save`."""

        def read(database: sqlite3.Connection) -> tuple[Known, str]:
            query = "SELECT turn, before, after FROM conversations WHERE key = ?"
            row = database.execute(query, [self.key]).fetchone()
            if row is None:
                return Known(), ""
            last_turn, before, after = row
            return _parsed(before if last_turn == self.turn else after), last_turn

        return transact(self.file, _SCHEMA, read, wait=_WAIT_SECONDS) or (Known(), "")

    def save(self, before: Known, after: Known, token: str, now: datetime) -> bool:
        """False if another turn has saved since `load`, so that this one must think again."""
        after.pages = dict(list(after.pages.items())[-MOST_PAGES:])
        after.listed = after.listed[-MOST_PAGES:]
        after.recalled = after.recalled[-MOST_PAGES:]
        states = [json.dumps(asdict(known)) for known in (before, after)]

        def write(database: sqlite3.Connection) -> bool:
            database.execute("BEGIN IMMEDIATE")
            query = "SELECT turn FROM conversations WHERE key = ?"
            row = database.execute(query, [self.key]).fetchone()
            if row and row[0] not in (token, self.turn):
                return False
            values = [self.key, now.timestamp(), self.turn, *states]
            database.execute("REPLACE INTO conversations VALUES (?, ?, ?, ?, ?)", values)
            _prune(database, now)
            return True

        # On a disk that refuses, giving a page twice is better than giving none.
        return transact(self.file, _SCHEMA, write, wait=_WAIT_SECONDS) is not False


def _prune(database: sqlite3.Connection, now: datetime) -> None:
    """Each save gives its row the highest number, so the lowest are the longest unused."""
    beyond = "SELECT rowid FROM conversations ORDER BY rowid DESC LIMIT -1 OFFSET ?"
    database.execute(f"DELETE FROM conversations WHERE rowid IN ({beyond})", [MOST_CONVERSATIONS])
    database.execute("DELETE FROM conversations WHERE seconds < ?", [(now - KEPT).timestamp()])


def _parsed(text: str) -> Known:
    try:
        return Known(**json.loads(text))
    except (ValueError, TypeError):
        return Known()
