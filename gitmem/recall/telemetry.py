"""This machine's record of what it gave to prompts. It holds no page's text, and never syncs."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
import sqlite3
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from gitmem.recall.database import transact
from gitmem.recall.selection import LeftOut

# Version 1.0 may share the file, and it fails on a field in `runs` that it does not know.
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS runs (id INTEGER PRIMARY KEY, run TEXT);
    CREATE TABLE IF NOT EXISTS turns
        (id INTEGER PRIMARY KEY, turn TEXT UNIQUE, conversation TEXT, person TEXT, details TEXT);
"""
_IN_RUNS = ("time", "mode", "agent", "project", "retrieved", "paths", "size", "milliseconds")
# A prompt is waiting, so a record that cannot be written soon is dropped.
_WAIT_SECONDS = 0.2


@dataclass(frozen=True)
class Given:
    """One thing that a run gave."""

    path: str
    kind: str
    """`notice`, `rule`, `brief`, `listed` (its title alone), `update` or `page`."""
    why: str
    size: int
    version: str = ""


@dataclass(frozen=True)
class ContextRun:
    time: str
    mode: str
    """That of a `context`; or for `recall`, `start` or `prompt`."""
    agent: str
    project: str
    retrieved: list[str]
    paths: list[str]
    size: int
    """The bytes in the whole block."""
    milliseconds: float
    conversation: str = ""
    subagent: str = ""
    person: str = ""
    """Whose conversation it is: `human:NAME`, or `operator` for this machine's user."""
    prompt: str | None = None
    """Its beginning. `None` for anyone but that person."""
    given: list[Given] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    client: str = ""


def record_run(path: Path, run: ContextRun, keep: int, turn: str | None = None) -> None:
    """A `turn` that is recorded again replaces its earlier record."""
    details = asdict(run)
    summary = {name: details.pop(name) for name in _IN_RUNS}

    def write(database: sqlite3.Connection) -> None:
        with contextlib.suppress(OSError):
            os.chmod(path, 0o600)
        database.execute(
            "DELETE FROM runs WHERE id = (SELECT id FROM turns WHERE turn = ?)", [turn]
        )
        number = database.execute(
            "INSERT INTO runs VALUES (NULL, ?)", [json.dumps(summary)]
        ).lastrowid
        row = [number, turn, run.conversation, run.person, json.dumps(details)]
        database.execute("REPLACE INTO turns VALUES (?, ?, ?, ?, ?)", row)
        for table in ("runs", "turns"):
            database.execute(f"DELETE FROM {table} WHERE id <= ? - ?", (number, keep))

    if keep:
        transact(path, _SCHEMA, write, wait=_WAIT_SECONDS)


def read_runs(
    path: Path, limit: int, *, conversation: str | None = None, people: Sequence[str] = ()
) -> list[ContextRun]:
    """Newest first: all of them, or those of one conversation, or of these `people`."""
    query = """SELECT run, details FROM runs LEFT JOIN turns USING (id)
        WHERE (:conversation IS NULL OR conversation = :conversation)
        AND (:people = '[]' OR person IN (SELECT value FROM json_each(:people)))
        ORDER BY id DESC LIMIT :limit"""
    values = {"conversation": conversation, "people": json.dumps(people), "limit": limit}

    def read(database: sqlite3.Connection) -> list[ContextRun]:
        return [_run(summary, details) for summary, details in database.execute(query, values)]

    return transact(path, _SCHEMA, read, wait=_WAIT_SECONDS) or []


def _run(summary: str, details: str | None) -> ContextRun:
    values = json.loads(summary) | json.loads(details or "{}")
    return dataclasses.replace(
        ContextRun(**values),
        given=[Given(**one) for one in values.get("given", [])],
        left_out=[LeftOut(**one) for one in values.get("left_out", [])],
    )
