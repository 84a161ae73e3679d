"""What the reader of a format is given, and what it gives back."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path, PureWindowsPath
from typing import Any

from gitmem.features.importing.files import File, Record
from gitmem.git.project import project_of
from gitmem.model import layout, projects
from gitmem.model.dates import try_date
from gitmem.model.paths import join, printable
from gitmem.model.records import Conversation

UNKNOWN_LINES = "lines or items that could not be understood"
OTHER_LINES = "lines that are no prompt or answer"
SUBAGENTS = "subagents' transcripts"
EMPTY = "empty conversations, memories or files"

_MOST_SECONDS = 10**11


@dataclass(frozen=True)
class Pages:
    """Files for the base, by their paths."""

    files: dict[str, bytes]
    whole_folders: tuple[str, ...] = ()
    """Folders that hold nothing else: what an earlier import put there, and is not here, goes."""


Found = Pages | Conversation


@dataclass
class Reading:
    """One import's choices, and its tally of what the readers pass over."""

    base: Path
    origin: Path
    """The folder that is imported, or that holds the file."""
    project: str | None
    """What the user chose; `None` to go by what is imported."""
    into: str
    agent: str | None
    """The id of the user's own agents, if they have one."""
    on_read: Callable[[int], object] = int
    passed_over: Counter[str] = field(default_factory=Counter)
    notices: list[str] = field(default_factory=list)
    rules_made: Counter[str] = field(default_factory=Counter)
    """By project."""
    _projects: dict[str, str] = field(default_factory=dict)

    def records(self, file: File) -> Iterator[Record]:
        for value in file.values(self.on_read):
            if isinstance(value, dict):
                yield value
            else:
                self.passed_over[UNKNOWN_LINES] += 1

    def tell(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.append(notice)

    def project_at(self, folder: str) -> str:
        """The project of work done in a folder. One that is gone is known by its last name."""
        if self.project is not None or not folder:
            return self.project or ""
        if folder not in self._projects:
            place = Path(folder)
            found = project_of(place, self.base) if place.is_absolute() else ""
            if not found and not os.path.isdir(folder):
                # That type splits at either kind of slash.
                name = printable(PureWindowsPath(folder).name)
                found = "".join(filter(str.isprintable, name))[: projects.LONGEST]
            self._projects[folder] = projects.checked(found)
        return self._projects[folder]

    def memory_folder(self, project: str, tool: str) -> str:
        """Where what another tool's agents noted goes."""
        if self.into:
            return self.into
        return join(projects.folder_for(project) if project else layout.MEMORY, tool)


def time_of(value: Any) -> datetime | None:
    """From ISO text, or from seconds or milliseconds since 1970."""
    time = None
    if isinstance(value, str):
        time = try_date(value)
    elif isinstance(value, int | float | Decimal) and 0 < value < 1000 * _MOST_SECONDS:
        seconds = value if value < _MOST_SECONDS else value / 1000
        time = datetime.fromtimestamp(float(seconds), UTC)
    return time if time and 0 < time.timestamp() < _MOST_SECONDS else None
