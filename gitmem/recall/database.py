"""A SQLite file that may be deleted, damaged or unwritable at any time."""

from __future__ import annotations

import contextlib
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from gitmem import disk

T = TypeVar("T")
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def transact(
    path: Path, schema: str, work: Callable[[sqlite3.Connection], T], *, wait: float
) -> T | None:
    """Run one transaction. A damaged file is started afresh; `None` if the disk still refuses."""
    for _ in range(2):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with contextlib.closing(sqlite3.connect(path, timeout=wait)) as connection, connection:
                connection.executescript(f"PRAGMA synchronous = OFF; {schema}")
                return work(connection)
        except OSError:
            break
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DAMAGED:
                break
            with contextlib.suppress(OSError):
                disk.remove(path)
    return None
