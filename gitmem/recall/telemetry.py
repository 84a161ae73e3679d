"""This machine's record of the contexts it made. It holds no task and no page text."""

from __future__ import annotations

import json
import sqlite3
from dataclasses import asdict, dataclass
from pathlib import Path

from gitmem.recall.database import transact

_SCHEMA = "CREATE TABLE IF NOT EXISTS runs (id INTEGER PRIMARY KEY, run TEXT);"
# A prompt is waiting, so a record that cannot be written soon is dropped.
_WAIT_SECONDS = 0.2


@dataclass(frozen=True)
class Run:
    time: str
    mode: str
    agent: str
    project: str
    retrieved: list[str]
    paths: list[str]
    size: int
    """The bytes in the whole block."""
    milliseconds: float


def record_run(path: Path, run: Run, keep: int) -> None:
    def write(connection: sqlite3.Connection) -> None:
        added = connection.execute("INSERT INTO runs (run) VALUES (?)", [json.dumps(asdict(run))])
        connection.execute("DELETE FROM runs WHERE id <= ? - ?", (added.lastrowid, keep))

    if keep:
        transact(path, _SCHEMA, write, wait=_WAIT_SECONDS)


def read_runs(path: Path, limit: int) -> list[Run]:
    """Newest first."""

    def read(connection: sqlite3.Connection) -> list[Run]:
        rows = connection.execute("SELECT run FROM runs ORDER BY id DESC LIMIT ?", [limit])
        return [Run(**json.loads(text)) for (text,) in rows]

    return transact(path, _SCHEMA, read, wait=_WAIT_SECONDS) or []
