"""Where what is said waits, on this machine, until it is stored.

The hook at the end of a turn only adds a file here. It opens no base, takes no lock and needs no
daemon, so this module imports little. It cannot read the settings either. So the prompt's hook,
which can, opens the conversation and notes whether it may be captured.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from time import time_ns

from gitmem import disk
from gitmem.features.capture.cleaning import cleaned
from gitmem.model import events
from gitmem.model.events import Event

FOLDER = "capture"
_OPEN_NANOSECONDS = 7 * 24 * 3600 * 10**9


@dataclass(frozen=True)
class About:
    """What the prompt's hook found out about a conversation."""

    conversation: str
    client: str
    agent: str
    owner: str
    project: str
    folder: str
    is_on: bool
    """Whether the settings let it be captured."""
    distil: bool


@dataclass(frozen=True)
class Item:
    """One event that waits to be stored."""

    about: About
    kind: str
    time: datetime
    text: str
    files: list[str]
    order: int = field(default_factory=time_ns)


class Spool:
    def __init__(self, local: Path) -> None:
        """`local` is the base's `.git/gitmem-local`."""
        self._folder = local / FOLDER

    def open(self, about: About) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        data = json.dumps(asdict(about)).encode()
        disk.replace(self._marker(about.conversation), data, mode=0o600, flush=False)

    def about(self, conversation: str) -> About | None:
        """`None` if it has had no prompt, or has ended."""
        try:
            return About(**json.loads(disk.read(self._marker(conversation)) or b""))
        except (ValueError, TypeError):
            return None

    def add(self, event: Event, now: datetime) -> None:
        """Keep what the event tells, if its conversation is open. Once, however often it comes."""
        about = self.about(event.conversation) if event.capture else None
        # A subagent's edits are the conversation's, but its words are to its parent.
        if about is None or (event.subagent and event.kind != events.TOOL):
            return
        if event.kind == events.END:
            disk.remove(self._marker(event.conversation))
        if not about.is_on:
            return
        text = cleaned(event.prompt or event.reply)
        files = [_relative(file, event.folder, about.folder) for file in event.edited]
        if text.strip() or files or event.kind == events.END:
            fields = asdict(Item(about, event.kind, now, text, files)) | {"time": now.isoformat()}
            file = self._folder / f"{_name(event.id)}.json"
            disk.replace(file, json.dumps(fields).encode(), mode=0o600)

    def waiting(self) -> dict[Path, Item]:
        """By file, oldest first."""
        found = {}
        for file in self._folder.glob("[!.]*.json"):
            # It is gone if another process has just stored it.
            with contextlib.suppress(FileNotFoundError, ValueError, TypeError, KeyError):
                fields = json.loads(file.read_bytes())
                fields["about"] = About(**fields["about"])
                fields["time"] = datetime.fromisoformat(fields["time"])
                found[file] = Item(**fields)
        return dict(sorted(found.items(), key=lambda pair: (pair[1].time, pair[1].order)))

    def close_abandoned(self) -> None:
        """Not every client says when a conversation ends. The next prompt would open it again."""
        for marker in self._folder.glob("*.open"):
            with contextlib.suppress(FileNotFoundError):
                if time_ns() - marker.stat().st_mtime_ns > _OPEN_NANOSECONDS:
                    marker.unlink()

    def _marker(self, conversation: str) -> Path:
        return self._folder / f"{_name(conversation)}.open"


def _name(given: str) -> str:
    return hashlib.sha256(given.encode(errors="replace")).hexdigest()[:24]


def _relative(file: str, folder: str, start: str) -> str:
    """From the folder of the prompt if it lies in there, so that it reads alike in any clone."""
    path = Path(os.path.normpath(os.path.join(folder, file)))
    if start and path.is_relative_to(start):
        path = path.relative_to(start)
    return path.as_posix()
