"""The requests and replies of Aitne's routes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from gitmem.features.compatible.context_files import ProjectMeta


class ContextText(BaseModel):
    content: str
    expectedMtime: str | None = None


class ContextPatch(BaseModel):
    mode: Literal[
        "append", "replace", "clear", "clear_before", "append_to_file", "frontmatterMerge"
    ] = "append"
    section: str | None = None
    content: str | None = None
    cutoff: str | None = None
    maxEntries: int | None = None
    frontmatter: dict[str, Any] | None = None


class LockId(BaseModel):
    lockId: str | None = None


class RoadmapDay(BaseModel):
    creationDate: str | None = None
    sourceDate: str | None = None


@dataclass(frozen=True)
class ContextEntry:
    name: str
    lastModified: str


@dataclass(frozen=True)
class ProjectEntry(ContextEntry):
    meta: ProjectMeta


@dataclass(frozen=True)
class ContextEntries:
    files: list[ContextEntry | ProjectEntry]


@dataclass(frozen=True)
class ContextFile:
    content: str
    lastModified: str
    editable: bool


@dataclass(frozen=True)
class Updated:
    status: str
    lastModified: str


@dataclass(frozen=True)
class Patched:
    status: str


@dataclass(frozen=True)
class Trimmed(Patched):
    trimmedCount: int


@dataclass(frozen=True)
class Cleared(Patched):
    removedCount: int


@dataclass(frozen=True)
class Acquired:
    status: str
    lockId: str


@dataclass(frozen=True)
class Rotated:
    status: str
    archivePath: str
    rotatedFrom: str


@dataclass(frozen=True)
class RoadmapId:
    id: str
