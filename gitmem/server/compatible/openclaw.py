"""The memory API of openclaw-project-webos, a dashboard for OpenClaw: `memory/`, and facts."""

from __future__ import annotations

from collections import Counter
from typing import Annotated

from fastapi import Query

from gitmem.config.recall import SemanticSettings
from gitmem.errors import Code, GitmemError
from gitmem.features.compatible.memory_files import count_lines
from gitmem.features.facts import FactListing
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.model import layout
from gitmem.server.compatible import openclaw_shapes as shapes
from gitmem.server.compatible.original import wants_original
from gitmem.server.replies import stored
from gitmem.server.routing import ANYONE, INSIDERS, Routes

routes = Routes("OpenClaw", "/api/memory")

_MOST_ISSUES = 20


@routes.get("/list", ANYONE)
def ls(kb: KnowledgeBase) -> shapes.ListedFiles:
    """The files of `memory/`, newest first."""
    files = [
        shapes.ListedFile(f.name, f.title, f.size, f.lines, f.modified, f.is_daily, not f.is_daily)
        for f in Internal(kb).memory_files.ls()
    ]
    return shapes.ListedFiles(files, len(files))


@routes.get("/root", ANYONE)
def root(kb: KnowledgeBase) -> shapes.FileContent:
    """Read `MEMORY.md`."""
    return _content(layout.ROOT_MEMORY, kb.get(layout.ROOT_MEMORY).text)


@routes.get("/file/{name:path}", ANYONE)
def read(kb: KnowledgeBase, name: str) -> shapes.FileContent:
    """Read a file."""
    return _content(name, Internal(kb).memory_files.read(name))


@routes.post("/file/{name:path}/append", INSIDERS)
def append(kb: KnowledgeBase, name: str, body: shapes.FileText) -> shapes.FileAppended:
    """Append to a file. A daily note is made if need be."""
    written = stored(Internal(kb).memory_files.append(name, body.content))
    return shapes.FileAppended(name, True, len(kb.get_bytes(written.path, at=written.commit)))


@routes.post("/file/{name:path}", INSIDERS, status=201)
def create(
    kb: KnowledgeBase, name: str, body: shapes.FileStart | None = None
) -> shapes.FileCreated:
    """Create a file."""
    written = stored(Internal(kb).memory_files.create(name, body.content if body else None))
    return shapes.FileCreated(name, True, len(kb.get_bytes(written.path, at=written.commit)))


@routes.put("/file/{name:path}", INSIDERS)
def replace(kb: KnowledgeBase, name: str, body: shapes.FileText) -> shapes.FileSaved:
    """Replace a file that exists."""
    written = stored(Internal(kb).memory_files.replace(name, body.content))
    size = len(kb.get_bytes(written.path, at=written.commit))
    return shapes.FileSaved(name, True, size, count_lines(body.content))


@routes.delete("/file/{name:path}", INSIDERS)
def rm(kb: KnowledgeBase, name: str) -> shapes.FileDeleted:
    """Delete a file."""
    stored(Internal(kb).memory_files.rm(name))
    return shapes.FileDeleted(name, True)


@routes.get("/context", ANYONE)
def context(
    kb: KnowledgeBase, scope: str = "", limit: Annotated[int, Query(ge=0)] = 5
) -> shapes.FilesContext:
    """`MEMORY.md`, `behavior.md`, today's note and the newest files, as one text."""
    found = Internal(kb).memory_files.context(scope, limit)
    included = len(found.included)
    if found.has_root and wants_original(kb):
        included += 1
    return shapes.FilesContext(found.text, found.included, found.total, included)


@routes.get("/search", ANYONE, pool="search")
def search(kb: KnowledgeBase, q: str, limit: int = 10) -> shapes.Passages:
    """Search."""
    hits = kb.search(q, limit=limit).hits
    unit = 1.0
    if wants_original(kb):
        # The dashboard shows a score as a percentage.
        unit = max([unit, *(hit.score for hit in hits)])
    return shapes.Passages(
        [shapes.Passage(hit.path, hit.heading, hit.snippet, hit.score / unit) for hit in hits]
    )


@routes.get("/facts", ANYONE)
def namespaces(kb: KnowledgeBase, namespace: str | None = None) -> shapes.FoundFacts:
    """The namespaces, with their facts."""
    return _facts(kb, kb.fact.ls(namespace))


@routes.get("/facts/list", ANYONE)
def list_facts(kb: KnowledgeBase, namespace: str | None = None) -> shapes.FoundFacts:
    """List facts."""
    return _facts(kb, kb.fact.ls(namespace))


@routes.get("/facts/search", ANYONE)
def search_facts(
    kb: KnowledgeBase, query: str = "", q: str = "", namespace: str | None = None
) -> shapes.FoundFacts:
    """Search facts."""
    if not (query or q).strip():
        raise GitmemError(Code.INVALID_ARGUMENT, "the query is empty", "give `query` or `q`")
    return _facts(kb, kb.fact.search(query or q, namespace))


@routes.post("/facts", INSIDERS)
def set_fact(kb: KnowledgeBase, body: shapes.FactValue) -> shapes.FactChanged:
    """Set a fact."""
    name = (body.namespace, body.subject, body.predicate)
    value = str(body.value).lower() if isinstance(body.value, bool) else body.value or ""
    details = body.model_dump(include={"source", "note", "confidence", "tags"}, exclude_none=True)
    stored(kb.fact.set(*name, value, **details))
    return shapes.FactChanged(True, *name)


@routes.delete("/facts", INSIDERS)
def rm_fact(
    kb: KnowledgeBase,
    body: shapes.FactKey | None = None,
    namespace: str = "",
    subject: str = "",
    predicate: str = "",
) -> shapes.FactChanged:
    """Delete a fact, or with no `predicate` all of a subject's. Named in the body or the query."""
    key = body or shapes.FactKey(namespace=namespace, subject=subject, predicate=predicate)
    # A predicate in the query still narrows a body that has none.
    name = (key.namespace, key.subject, key.predicate or predicate or None)
    stored(kb.fact.rm(*name))
    return shapes.FactChanged(True, *name)


@routes.get("/stats", ANYONE)
def stats(kb: KnowledgeBase) -> shapes.FileStats:
    """Counts and sizes."""
    files, top = Internal(kb).memory_files.ls(), Internal(kb).memory_files.root()
    daily = sum(file.is_daily for file in files)
    return shapes.FileStats(
        totalFiles=len(files),
        dailyFiles=daily,
        specializedFiles=len(files) - daily,
        totalSize=sum(file.size for file in files),
        totalLines=sum(file.lines for file in files),
        rootSize=top.size if top else 0,
        rootLines=top.lines if top else 0,
        newestFile=files[0].name if files else None,
        oldestFile=files[-1].name if files else None,
    )


@routes.get("/status", INSIDERS)
def status(kb: KnowledgeBase) -> shapes.MemoryStatus:
    """The state of the index and the vectors."""
    health = kb.status()
    report = Internal(kb).index_report()
    semantic = Internal(kb).settings.of(SemanticSettings)
    has_vectors = report.dimensions is not None
    faults = [f"{one.path}: {one.message}" for one in (*health.held, *health.problems)]
    backend = shapes.Backend(
        agentId=kb.actor,
        backend="gitmem",
        files=report.pages,
        chunks=report.passages,
        provider="local" if has_vectors else "none",
        model=semantic.model if has_vectors else "none",
        fts=shapes.Keywords(True),
        vector=shapes.Vectors(has_vectors, report.dimensions),
        cache=shapes.VectorCache(has_vectors),
        dbPath=report.index_folder,
        workspaceDir=report.base_folder,
        dirty=False,
        scan=shapes.Scan(health.pages, [*report.notices, *faults[:_MOST_ISSUES]]),
    )
    return shapes.MemoryStatus(
        shapes.IndexState(health.head, health.pages, health.index_lag),
        shapes.VectorState(semantic.enabled, semantic.model if semantic.enabled else None),
        backend,
        shapes.Probe(has_vectors),
    )


def _content(name: str, text: str) -> shapes.FileContent:
    return shapes.FileContent(name, text, len(text.encode(errors="replace")), count_lines(text))


def _facts(kb: KnowledgeBase, found: FactListing) -> shapes.FoundFacts:
    facts = [shapes.ShownFact(**vars(fact), updated_at=fact.updated) for fact in found.facts]
    if not wants_original(kb):
        return shapes.FoundFacts(found.namespaces, facts, len(facts))
    counts = Counter(fact.namespace for fact in facts)
    counted = [shapes.Namespace(name, counts[name]) for name in found.namespaces]
    return shapes.FoundFacts(counted, facts, len(facts))
