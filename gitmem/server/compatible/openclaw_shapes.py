"""The requests and replies of OpenClaw's routes."""

from __future__ import annotations

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from gitmem.features.facts import Fact


class FileStart(BaseModel):
    content: str | None = None


class FileText(BaseModel):
    content: str


class FactKey(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    namespace: str
    subject: str
    predicate: str


class FactValue(FactKey):
    value: str | bool | None = None
    source: str | None = None
    note: str | None = None
    confidence: float | None = None
    tags: list[str] | None = None


@dataclass(frozen=True)
class ListedFile:
    name: str
    title: str
    size: int
    lines: int
    modified: str
    isDaily: bool
    isSpecialized: bool


@dataclass(frozen=True)
class ListedFiles:
    files: list[ListedFile]
    total: int


@dataclass(frozen=True)
class FileContent:
    name: str
    content: str
    size: int
    lines: int


@dataclass(frozen=True)
class FileCreated:
    name: str
    created: bool
    size: int


@dataclass(frozen=True)
class FileSaved:
    name: str
    saved: bool
    size: int
    lines: int


@dataclass(frozen=True)
class FileAppended:
    name: str
    appended: bool
    size: int


@dataclass(frozen=True)
class FileDeleted:
    name: str
    deleted: bool


@dataclass(frozen=True)
class FilesContext:
    context: str
    files: list[str]
    totalFiles: int
    includedFiles: int


@dataclass(frozen=True)
class Passage:
    path: str
    heading: str
    snippet: str
    score: float


@dataclass(frozen=True)
class Passages:
    hits: list[Passage]


@dataclass(frozen=True)
class FoundFacts:
    namespaces: list[str]
    facts: list[Fact]
    total: int


@dataclass(frozen=True)
class FactChanged:
    success: bool
    namespace: str
    subject: str
    predicate: str


@dataclass(frozen=True)
class FileStats:
    totalFiles: int
    dailyFiles: int
    specializedFiles: int
    totalSize: int
    totalLines: int
    rootSize: int
    rootLines: int
    newestFile: str | None
    oldestFile: str | None


@dataclass(frozen=True)
class IndexState:
    head: str | None
    pages: int
    lag: int


@dataclass(frozen=True)
class VectorState:
    enabled: bool
    model: str | None


@dataclass(frozen=True)
class MemoryStatus:
    index: IndexState
    vector: VectorState
