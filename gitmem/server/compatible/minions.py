"""Minions' team memory: notes, pinned context, knowledge and memory records."""

from __future__ import annotations

from typing import Annotated

from fastapi import Query
from starlette.responses import Response

from gitmem.core.session import Written
from gitmem.errors import Code, GitmemError
from gitmem.features.compatible.records import KnowledgeEntry, Record, record_id
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.model import layout
from gitmem.model.paths import join, name_of
from gitmem.server.compatible import minions_shapes as shapes
from gitmem.server.replies import as_text, stored
from gitmem.server.routing import ANYONE, INSIDERS, OPERATORS, Routes
from gitmem.server.state import Server
from gitmem.server.sweeps import SweepStatus

routes = Routes("Minions")

_MOST_RECORDS = 100


@routes.post("/notes", INSIDERS)
def add_note(kb: KnowledgeBase, body: shapes.MinionsNote) -> shapes.Saved:
    """Add a note to the inbox."""
    text = body.what or body.content or ""
    why = f"\n\n**Why:** {body.why}" if body.why and text.strip() else ""
    return _saved(kb.note(text + why, title=body.title, author=body.author))


@routes.get("/notes-full", INSIDERS, returns="text/plain")
def team_notes(kb: KnowledgeBase) -> Response:
    """The text of `notes.md`."""
    try:
        return as_text(kb.get(layout.DIGEST).text)
    except GitmemError as error:
        if error.code is not Code.NOT_FOUND:
            raise
        return as_text("")


@routes.post("/notes-save", INSIDERS)
def save_team_notes(kb: KnowledgeBase, body: shapes.TeamNotes) -> shapes.Saved:
    """Replace `notes.md`."""
    return _saved(kb.memoize(layout.DIGEST, body.content, replace=True, provenance=False))


@routes.get("/pinned", ANYONE)
def pinned(kb: KnowledgeBase) -> list[shapes.PinnedEntry]:
    """The pinned context."""
    return [shapes.PinnedEntry(item.level, item.title, item.text) for item in kb.pinned.ls().pinned]


@routes.post("/pinned", INSIDERS)
def add_pinned(kb: KnowledgeBase, body: shapes.PinnedText) -> shapes.Saved:
    """Pin a notice to every prompt."""
    return _saved(kb.pinned.add(body.title, body.content, level=body.level or "info"))


@routes.post("/pinned/update", INSIDERS)
def update_pinned(kb: KnowledgeBase, body: shapes.PinnedUpdate) -> shapes.Saved:
    """Change a pinned notice."""
    title = body.originalTitle
    return _saved(
        kb.pinned.update(title, new_title=body.title, text=body.content, level=body.level)
    )


@routes.post("/pinned/remove", INSIDERS)
def remove_pinned(kb: KnowledgeBase, body: shapes.PinnedTitle) -> shapes.Saved:
    """Remove a pinned notice."""
    return _saved(kb.pinned.rm(body.title))


@routes.get("/knowledge", ANYONE)
def knowledge(kb: KnowledgeBase) -> dict[str, list[KnowledgeEntry]]:
    """The active entries of `knowledge/`, by category."""
    return Internal(kb).records.knowledge()


@routes.post("/knowledge", INSIDERS)
def add_entry(kb: KnowledgeBase, body: shapes.NewEntry) -> shapes.Saved:
    """Add an entry to a category."""
    return _saved(Internal(kb).records.add_entry(body.category, body.title, body.content))


@routes.post("/knowledge/sweep", OPERATORS, status=202)
def start_sweep(
    kb: KnowledgeBase, server: Server, body: shapes.SweepRequest | None = None
) -> shapes.SweepStarted:
    """Start a sweep in the background."""
    return shapes.SweepStarted(True, server.sweeps.start(kb, dry_run=bool(body and body.dryRun)))


@routes.get("/knowledge/sweep/status", OPERATORS)
def sweep_status(kb: KnowledgeBase, server: Server) -> SweepStatus:
    """How that sweep is going, or went."""
    return server.sweeps.status


@routes.get("/knowledge/{category}/{file:path}", ANYONE, returns="text/plain")
def entry(kb: KnowledgeBase, category: str, file: str) -> Response:
    """The text of an entry."""
    return as_text(kb.get(join(layout.KNOWLEDGE, category, file)).text)


@routes.get("/memory-records/search", ANYONE, pool="search")
def search_records(
    kb: KnowledgeBase,
    q: str,
    status: str = "active",
    limit: Annotated[int, Query(ge=1)] = 20,
    project: str | None = None,
) -> shapes.MemoryRecords:
    """Search, with each page as a record."""
    status = {"all": "any", "": "active"}.get(status, status)
    found = Internal(kb).records.search(
        q, status=status, limit=min(limit, _MOST_RECORDS), project=project
    )
    return shapes.MemoryRecords(q, len(found), list(map(_shown, found)))


@routes.post("/memory-records/{id}/action", INSIDERS)
def act_on_record(kb: KnowledgeBase, id: str, body: shapes.RecordAction) -> shapes.ChangedRecord:
    """Pin, retract or restore a record."""
    records, actions = (
        Internal(kb).records,
        {"pin": kb.pin, "retract": kb.retract, "restore": kb.restore},
    )
    written = stored(actions[body.action](records.get(id).card.path))
    return shapes.ChangedRecord(True, _shown(records.get(record_id(written.path))))


@routes.post("/inbox/persist", OPERATORS)
def persist(kb: KnowledgeBase, body: shapes.InboxName) -> shapes.Persisted:
    """Copy a note into `notes.md`, and archive it."""
    done = kb.inbox.persist(body.name)
    return shapes.Persisted(True, done.title, done.archived)


@routes.post("/inbox/promote-kb", OPERATORS)
def promote(kb: KnowledgeBase, body: shapes.InboxCategory) -> shapes.Promoted:
    """File a note under a category, and archive it."""
    done = kb.inbox.promote(body.name, Internal(kb).records.category(body.category))
    return shapes.Promoted(True, done.category, name_of(done.path), done.archived)


@routes.get("/routes", ANYONE)
def list_routes(kb: KnowledgeBase, server: Server) -> list[shapes.RouteInfo]:
    """Every route, with the roles that may use it."""
    return [
        shapes.RouteInfo(each.method, each.pattern, each.summary, list(each.who))
        for each in server.operations
    ]


def _saved(written: Written) -> shapes.Saved:
    return shapes.Saved(True, stored(written).path)


def _shown(record: Record) -> shapes.MemoryRecord:
    card = record.card
    return shapes.MemoryRecord(
        id=record.id,
        memoryType=card.memory_type or "semantic",
        scopeType=record.scope,
        scopeKey=record.scope_key,
        title=card.title,
        body=record.body,
        tags=card.tags,
        sourcePath=card.path,
        trust=card.trust,
        importance=record.importance,
        confidence=record.confidence,
        status=card.status,
        supersedesId=next(map(record_id, card.supersedes), None),
        supersededBy=card.superseded_by and record_id(card.superseded_by),
    )
