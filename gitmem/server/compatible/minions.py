"""Minions' team memory: notes, pinned context, knowledge and memory records."""

from __future__ import annotations

from datetime import datetime
from typing import Annotated

from fastapi import Query
from starlette.responses import Response

from gitmem.core.session import Written
from gitmem.errors import Code, GitmemError
from gitmem.features.compatible.records import KnowledgeEntry, Record, record_id
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.model import layout
from gitmem.model.dates import iso
from gitmem.model.paths import join, name_of
from gitmem.model.quoting import counted, inline
from gitmem.server.compatible import minions_shapes as shapes
from gitmem.server.compatible.original import wants_original
from gitmem.server.replies import as_text, stored
from gitmem.server.routing import ANYONE, INSIDERS, OPERATORS, Routes
from gitmem.server.state import Server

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
    return as_text(_text_if_any(kb, layout.DIGEST))


@routes.post("/notes-save", INSIDERS)
def save_team_notes(kb: KnowledgeBase, body: shapes.TeamNotes) -> shapes.Saved:
    """Replace `notes.md`."""
    if body.file and body.file != layout.DIGEST:
        message = (
            f"this route saves only notes.md, not {inline(body.file, 80)!r}; nothing was written"
        )
        raise GitmemError(Code.INVALID_ARGUMENT, message, "use PUT /api/pages/{path}")
    return _saved(kb.memoize(layout.DIGEST, body.content, replace=True, provenance=False))


@routes.get("/pinned", ANYONE)
def pinned(kb: KnowledgeBase) -> list[shapes.PinnedEntry] | shapes.PinnedFile:
    """The pinned context."""
    entries = [shapes.PinnedEntry(one.level, one.title, one.text) for one in kb.pinned.ls().pinned]
    if wants_original(kb):
        path = join(Internal(kb).caller.home, layout.PINNED)
        return shapes.PinnedFile(_text_if_any(kb, path), entries)
    return entries


@routes.post("/pinned", INSIDERS)
def add_pinned(kb: KnowledgeBase, body: shapes.PinnedText) -> shapes.Saved:
    """Pin a notice to every prompt."""
    return _saved(kb.pinned.add(body.title, body.content, level=body.level or "info"))


@routes.post("/pinned/update", INSIDERS)
def update_pinned(kb: KnowledgeBase, body: shapes.PinnedUpdate) -> shapes.Saved:
    """Change a pinned notice."""
    title = body.originalTitle
    level = "info" if body.level == "" else body.level
    return _saved(kb.pinned.update(title, new_title=body.title, text=body.content, level=level))


@routes.post("/pinned/remove", INSIDERS)
def remove_pinned(kb: KnowledgeBase, body: shapes.PinnedTitle) -> shapes.Saved:
    """Remove a pinned notice."""
    return _saved(kb.pinned.rm(body.title))


@routes.get("/kb-pins", ANYONE)
def pins(kb: KnowledgeBase) -> shapes.Pins:
    """The paths of the pinned entries and notes."""
    return shapes.Pins(Internal(kb).entry_pins.ls())


@routes.post("/kb-pins", INSIDERS)
def set_pins(kb: KnowledgeBase, body: shapes.PinKeys) -> shapes.PinsSaved:
    """Pin these entries and notes, and no others."""
    done = Internal(kb).entry_pins.set(body.pins)
    stored(done.written)
    return shapes.PinsSaved(True, done.ignored)


@routes.post("/kb-pins/toggle", INSIDERS)
def toggle_pin(kb: KnowledgeBase, body: shapes.PinKey) -> shapes.PinToggled:
    """Pin or unpin one entry or note."""
    written, is_pinned = Internal(kb).entry_pins.toggle(body.key)
    stored(written)
    return shapes.PinToggled(True, is_pinned)


@routes.get("/knowledge", ANYONE)
def knowledge(kb: KnowledgeBase, server: Server) -> dict[str, list[KnowledgeEntry] | str | int]:
    """The active entries of `knowledge/`, by category."""
    reply: dict[str, list[KnowledgeEntry] | str | int] = {**Internal(kb).records.knowledge()}
    sweep = server.sweeps.state
    if not wants_original(kb) or not Internal(kb).caller.is_operator:
        return reply
    if sweep.ended and sweep.result and not sweep.result.dry_run:
        reply["lastSwept"] = iso(sweep.ended)
    if sweep.started:
        reply |= {"sweepInFlight": True, "sweepStartedAt": _milliseconds(sweep.started)}
    return reply


@routes.post("/knowledge", INSIDERS)
def add_entry(kb: KnowledgeBase, body: shapes.NewEntry) -> shapes.Saved:
    """Add an entry to a category."""
    return _saved(Internal(kb).records.add_entry(body.category, body.title, body.content))


@routes.post("/knowledge/sweep", OPERATORS, status=202)
def start_sweep(
    kb: KnowledgeBase, server: Server, body: shapes.SweepRequest | None = None
) -> shapes.SweepStarted | shapes.SweepUnderWay:
    """Start a sweep in the background. It spares the entries in `pinnedKeys`."""
    body = body or shapes.SweepRequest()
    if earlier := server.sweeps.start(kb, dry_run=body.dryRun, pinned=body.pinnedKeys or []):
        return shapes.SweepUnderWay(True, False, True, _milliseconds(earlier))
    return shapes.SweepStarted(True, True)


@routes.get("/knowledge/sweep/status", OPERATORS)
def sweep_status(kb: KnowledgeBase, server: Server) -> shapes.SweepStatus:
    """How that sweep is going, or went."""
    sweep = server.sweeps.state
    is_original = wants_original(kb)
    time = _milliseconds if is_original else iso
    result: shapes.SweepResult | shapes.SweepFailure | None = None
    if sweep.result:
        verb = "would be expired" if sweep.result.dry_run else "expired"
        summary = f"{counted(len(sweep.result.swept), 'page')} {verb}"
        result = shapes.SweepResult(**vars(sweep.result), ok=True, summary=summary)
    elif sweep.error and is_original:
        result = shapes.SweepFailure(False, sweep.error)
    return shapes.SweepStatus(
        inFlight=sweep.started is not None,
        startedAt=time(sweep.started) if sweep.started else None,
        lastResult=result,
        lastCompletedAt=time(sweep.ended) if sweep.ended else None,
        lastError=sweep.error,
    )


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
def persist(kb: KnowledgeBase, body: shapes.ShownNote) -> shapes.Persisted:
    """Copy a note into `notes.md`, and archive it."""
    done = kb.inbox.persist(body.name, if_version=body.if_version)
    return shapes.Persisted(True, done.title, done.archived)


@routes.post("/inbox/promote-kb", OPERATORS)
def promote(kb: KnowledgeBase, body: shapes.InboxCategory) -> shapes.Promoted:
    """File a note under a category, and archive it."""
    done = kb.inbox.promote(body.name, Internal(kb).records.category(body.category))
    return shapes.Promoted(True, done.category, name_of(done.path), done.archived)


@routes.post("/inbox/delete", OPERATORS)
def delete_note(kb: KnowledgeBase, body: shapes.InboxName) -> shapes.Saved:
    """Delete a note from the inbox."""
    return _saved(Internal(kb).records.rm_note(body.name))


@routes.get("/routes", ANYONE)
def list_routes(kb: KnowledgeBase, server: Server) -> list[shapes.RouteInfo]:
    """Every route, with the roles that may use it."""
    return [
        shapes.RouteInfo(each.method, each.pattern, each.summary, list(each.who))
        for each in server.operations
    ]


def _text_if_any(kb: KnowledgeBase, path: str) -> str:
    try:
        return kb.get(path).text
    except GitmemError as error:
        if error.code is not Code.NOT_FOUND:
            raise
        return ""


def _milliseconds(moment: datetime) -> int:
    return int(moment.timestamp() * 1000)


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
