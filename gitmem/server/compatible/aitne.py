"""Aitne's context files: whole pages, edits to one section, and the locks of its routines."""

from __future__ import annotations

from typing import Annotated, TypeVar

from fastapi import Header

from gitmem.core.session import Written
from gitmem.errors import Code, GitmemError
from gitmem.features.compatible import context_names
from gitmem.features.compatible.context_files import count_bullets
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.server.compatible import aitne_shapes as shapes
from gitmem.server.compatible.aitne_errors import with_aitne_errors
from gitmem.server.compatible.aitne_locks import LockName
from gitmem.server.replies import stored
from gitmem.server.routing import ANYONE, INSIDERS, Routes
from gitmem.server.state import Server

routes = Routes("Aitne", "/api/context")

T = TypeVar("T")
HeldLock = Annotated[str | None, Header(alias="X-Lock-Id")]

_DONE = {"append": "appended", "append_to_file": "appended", "replace": "replaced"}
_DONE |= {"clear": "cleared", "clear_before": "cleared", "frontmatterMerge": "merged"}


@routes.post("/lock/{name}", INSIDERS)
@with_aitne_errors
def lock(kb: KnowledgeBase, server: Server, name: LockName) -> shapes.Acquired:
    """Take the `morning-routine` lock, on today's page, or the `roadmap` lock."""
    return shapes.Acquired("acquired", server.locks.acquire(kb, name))


@routes.delete("/lock/{name}", INSIDERS)
@with_aitne_errors
def unlock(
    kb: KnowledgeBase, server: Server, name: LockName, body: shapes.LockId | None = None
) -> shapes.Patched:
    """Give a lock back."""
    server.locks.release(kb, name, body.lockId if body else None)
    return shapes.Patched("released")


@routes.post("/archive-today", INSIDERS)
@with_aitne_errors
def archive_today(kb: KnowledgeBase) -> shapes.Rotated:
    """Copy today's page over yesterday's."""
    done = Internal(kb).context_files.archive_today()
    return shapes.Rotated("archived", stored(done.written).path, done.day)


@routes.post("/plans/roadmap/id", INSIDERS)
@with_aitne_errors
def roadmap_id(
    kb: KnowledgeBase, server: Server, body: shapes.RoadmapDay | None = None, held: HeldLock = None
) -> shapes.RoadmapId:
    """Make an id for a new entry of the roadmap."""
    day = (body.creationDate or body.sourceDate) if body else None
    with server.locks.writing(kb, context_names.ROADMAP, held):
        return shapes.RoadmapId(Internal(kb).context_files.new_roadmap_id(day))


@routes.get("/list/{dir:path}", ANYONE)
@with_aitne_errors
def ls(kb: KnowledgeBase, dir: str) -> shapes.ContextEntries:
    """The files of a folder."""
    files: list[shapes.ContextEntry] = []
    for file in Internal(kb).context_files.ls(dir):
        if file.project:
            files.append(shapes.ProjectEntry(file.name, file.modified, file.project))
        else:
            files.append(shapes.ContextEntry(file.name, file.modified))
    return shapes.ContextEntries(files)


@routes.get("/{path:path}", ANYONE)
@with_aitne_errors
def get(kb: KnowledgeBase, path: str) -> shapes.ContextFile:
    """Read a file."""
    files = Internal(kb).context_files
    page = Internal(kb).stamps.get(files.locate(path))
    return shapes.ContextFile(page.text, page.modified, files.is_editable(page.path))


@routes.put("/{path:path}", INSIDERS)
@with_aitne_errors
def put(
    kb: KnowledgeBase, server: Server, path: str, body: shapes.ContextText, held: HeldLock = None
) -> shapes.Updated:
    """Create or replace a file. If `expectedMtime` is stale, the 409 has `currentContent`."""
    path = Internal(kb).context_files.locate(path)
    with server.locks.writing(kb, path, held):
        written, time = Internal(kb).stamps.put(path, body.content, body.expectedMtime)
    stored(written)
    return shapes.Updated("updated", time)


@routes.patch("/{path:path}", INSIDERS)
@with_aitne_errors
def patch(
    kb: KnowledgeBase, server: Server, path: str, body: shapes.ContextPatch, held: HeldLock = None
) -> shapes.Patched | shapes.Trimmed | shapes.Cleared:
    """Edit a section or the frontmatter. An unknown section's 400 has `availableSections`."""
    files = Internal(kb).context_files
    path = files.locate(path)
    status = _DONE[body.mode]
    trims = body.mode == "append" and body.maxEntries is not None
    with server.locks.writing(kb, path, held):
        if not trims and body.mode != "clear_before":
            stored(_apply(kb, path, body))
            return shapes.Patched(status)
        written, gained = files.counting(path, lambda: _apply(kb, path, body))
    stored(written)
    if trims:
        return shapes.Trimmed(status, count_bullets(body.content or "") - gained)
    return shapes.Cleared(status, -gained)


@routes.delete("/{path:path}", INSIDERS)
@with_aitne_errors
def rm(kb: KnowledgeBase, path: str) -> shapes.Patched:
    """Delete a file, unless it is one that Aitne keeps for good."""
    files = Internal(kb).context_files
    stored(files.rm(files.locate(path)))
    return shapes.Patched("deleted")


def _apply(kb: KnowledgeBase, path: str, body: shapes.ContextPatch) -> Written:
    def needed(name: str, value: T | None) -> T:
        if value is None:
            message = f"the mode {body.mode} needs `{name}`; nothing was written"
            raise GitmemError(Code.INVALID_ARGUMENT, message, "add it to the request")
        return value

    if body.mode == "frontmatterMerge":
        return kb.section.merge_frontmatter(path, needed("frontmatter", body.frontmatter))
    if body.mode == "append_to_file":
        return kb.append(path, needed("content", body.content))
    section = needed("section", body.section)
    if body.mode == "clear":
        return kb.section.clear(path, section)
    if body.mode == "clear_before":
        return kb.section.clear_before(path, section, needed("cutoff", body.cutoff))
    text = needed("content", body.content)
    if body.mode == "replace":
        return kb.section.replace(path, section, text)
    return kb.section.append(path, section, text, max_entries=body.maxEntries)
