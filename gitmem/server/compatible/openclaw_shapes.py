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
    predicate: str | None = None


class FactValue(FactKey):
    predicate: str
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
class ShownFact(Fact):
    updated_at: str | None = None


@dataclass(frozen=True)
class Namespace:
    namespace: str
    count: int


@dataclass(frozen=True)
class FoundFacts:
    """With `server.original_shapes`, a namespace is an object and not a name."""

    namespaces: list[str] | list[Namespace]
    facts: list[ShownFact]
    total: int


@dataclass(frozen=True)
class FactChanged:
    success: bool
    namespace: str
    subject: str
    predicate: str | None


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
class Keywords:
    available: bool


@dataclass(frozen=True)
class Vectors:
    available: bool
    dims: int | None


@dataclass(frozen=True)
class VectorCache:
    enabled: bool


@dataclass(frozen=True)
class Scan:
    totalFiles: int
    issues: list[str]


@dataclass(frozen=True)
class Backend:
    agentId: str
    backend: str
    files: int
    chunks: int
    provider: str
    model: str
    fts: Keywords
    vector: Vectors
    cache: VectorCache
    dbPath: str | None
    workspaceDir: str | None
    dirty: bool
    """Whether the index must be rebuilt before a search is right, which is never so."""
    scan: Scan


@dataclass(frozen=True)
class Probe:
    ok: bool


@dataclass(frozen=True)
class MemoryStatus:
    index: IndexState
    vector: VectorState
    status: Backend
    embeddingProbe: Probe
