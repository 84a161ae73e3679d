"""The record of a write in progress, from which the next writer finishes it."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path

from gitmem import disk
from gitmem.model.changes import Entry


@dataclass(frozen=True)
class Intent:
    """A ref about to move."""

    ref: str
    old: str | None
    new: str
    taken: dict[str, Entry | None] = field(default_factory=dict)
    """The hand edits that `new` takes in, as they were read from the disk."""
    by_sync: bool = False


class IntentFile:
    def __init__(self, file: Path) -> None:
        self._file = file

    def write(self, intent: Intent) -> None:
        disk.replace(self._file, json.dumps(vars(intent)).encode())

    def read(self) -> Intent | None:
        try:
            fields = json.loads(disk.read(self._file) or b"")
            taken = {path: entry and Entry(*entry) for path, entry in fields.pop("taken").items()}
            return Intent(**fields, taken=taken)
        except (ValueError, KeyError, TypeError, AttributeError):
            return None

    def exists(self) -> bool:
        return self._file.exists()

    def clear(self) -> None:
        disk.remove(self._file)
