"""The requests and replies of Minions' routes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from gitmem.features.inbox.commands import Swept


class MinionsNote(BaseModel):
    title: str
    what: str | None = None
    content: str | None = None
    why: str | None = None
    author: str | None = None


class TeamNotes(BaseModel):
    content: str
    file: str | None = None


class PinnedTitle(BaseModel):
    title: str


class PinnedText(PinnedTitle):
    content: str
    level: Literal["", "info", "warning", "critical"] | None = None


class PinnedUpdate(PinnedText):
    originalTitle: str


class NewEntry(BaseModel):
    category: str
    title: str
    content: str


class SweepRequest(BaseModel):
    dryRun: bool = False
    pinnedKeys: list[str] | None = None


class PinKey(BaseModel):
    key: str


class PinKeys(BaseModel):
    pins: list[str]


class RecordAction(BaseModel):
    action: Literal["pin", "retract", "restore"]


class InboxName(BaseModel):
    name: str


class ShownNote(InboxName):
    if_version: str | None = None


class InboxCategory(InboxName):
    category: str


@dataclass(frozen=True)
class Saved:
    ok: bool
    path: str


@dataclass(frozen=True)
class PinnedEntry:
    level: str
    title: str
    content: str


@dataclass(frozen=True)
class PinnedFile:
    content: str
    entries: list[PinnedEntry]


@dataclass(frozen=True)
class Pins:
    pins: list[str]


@dataclass(frozen=True)
class PinsSaved:
    ok: bool
    ignored: list[str]
    """The keys that name no entry or note, or one whose frontmatter cannot be edited."""


@dataclass(frozen=True)
class PinToggled:
    ok: bool
    pinned: bool


@dataclass(frozen=True)
class SweepStarted:
    ok: bool
    started: bool
    """False if one is under way already."""


@dataclass(frozen=True)
class SweepUnderWay(SweepStarted):
    alreadyRunning: bool
    startedAt: int
    """In milliseconds since 1970."""


@dataclass(frozen=True)
class SweepResult(Swept):
    ok: bool
    summary: str


@dataclass(frozen=True)
class SweepFailure:
    ok: bool
    error: str


@dataclass(frozen=True)
class SweepStatus:
    """With `server.original_shapes`, times are milliseconds, and a failure is a result too."""

    inFlight: bool
    startedAt: str | int | None
    lastResult: SweepResult | SweepFailure | None
    lastCompletedAt: str | int | None
    lastError: str | None


@dataclass(frozen=True)
class MemoryRecord:
    id: str
    memoryType: str
    scopeType: str
    scopeKey: str | None
    title: str
    body: str
    tags: list[str]
    sourcePath: str
    trust: str
    importance: float
    confidence: float
    status: str
    supersedesId: str | None
    supersededBy: str | None


@dataclass(frozen=True)
class MemoryRecords:
    query: str
    count: int
    records: list[MemoryRecord]


@dataclass(frozen=True)
class ChangedRecord:
    ok: bool
    record: MemoryRecord


@dataclass(frozen=True)
class Persisted:
    ok: bool
    title: str
    archived: str


@dataclass(frozen=True)
class Promoted:
    ok: bool
    category: str | None
    file: str
    archived: str


@dataclass(frozen=True)
class RouteInfo:
    method: str
    path: str
    description: str
    roles: list[str]
