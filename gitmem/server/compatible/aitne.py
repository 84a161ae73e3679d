"""Aitne's context files: whole pages, and edits to one section."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from pydantic import BaseModel
from starlette.responses import Response

from gitmem.core.session import Written
from gitmem.errors import Code, GitmemError
from gitmem.features.compatible.stamps import StaleError
from gitmem.features.sections import UnknownSectionError
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.model.paths import name_of
from gitmem.server.replies import as_error, stored
from gitmem.server.routing import ANYONE, INSIDERS, Routes

routes = Routes("Aitne", "/api/context")

T = TypeVar("T")
_DONE = {"append": "appended", "append_to_file": "appended", "replace": "replaced"}
_DONE |= {"clear": "cleared", "clear_before": "cleared", "frontmatterMerge": "merged"}


class ContextText(BaseModel):
    content: str
    expectedMtime: str | None = None


class ContextPatch(BaseModel):
    mode: Literal[
        "append", "replace", "clear", "clear_before", "append_to_file", "frontmatterMerge"
    ]
    section: str | None = None
    content: str | None = None
    cutoff: str | None = None
    maxEntries: int | None = None
    frontmatter: dict[str, Any] | None = None


@dataclass(frozen=True)
class ContextEntry:
    name: str
    lastModified: str


@dataclass(frozen=True)
class ContextEntries:
    files: list[ContextEntry]


@dataclass(frozen=True)
class ContextFile:
    content: str
    lastModified: str


@dataclass(frozen=True)
class Updated:
    status: str
    lastModified: str


@dataclass(frozen=True)
class Patched:
    status: str


@routes.get("/list/{dir:path}", ANYONE)
def ls(kb: KnowledgeBase, dir: str) -> ContextEntries:
    """The files of a folder."""
    pages = kb.ls(dir, one_level=True).pages
    stamps = Internal(kb).stamps
    return ContextEntries(
        [ContextEntry(name_of(p.path), stamps.modified(p.path, p.version)) for p in pages]
    )


@routes.get("/{path:path}", ANYONE)
def get(kb: KnowledgeBase, path: str) -> ContextFile:
    """Read a file."""
    page = Internal(kb).stamps.get(path)
    return ContextFile(page.text, page.modified)


@routes.put("/{path:path}", INSIDERS, returns=Updated)
def put(kb: KnowledgeBase, path: str, body: ContextText) -> Updated | Response:
    """Create or replace a file. If `expectedMtime` is stale, the 409 has `currentContent`."""
    try:
        written, time = Internal(kb).stamps.put(path, body.content, body.expectedMtime)
    except StaleError as error:
        now = error.current
        return as_error(error, currentContent=now and now.text, lastModified=now and now.modified)
    stored(written)
    return Updated("updated", time)


@routes.patch("/{path:path}", INSIDERS, returns=Patched)
def patch(kb: KnowledgeBase, path: str, body: ContextPatch) -> Patched | Response:
    """Edit a section or the frontmatter. An unknown section's 400 has `availableSections`."""
    try:
        stored(_apply(kb, path, body))
    except UnknownSectionError as error:
        return as_error(error, availableSections=error.available)
    return Patched(_DONE[body.mode])


def _apply(kb: KnowledgeBase, path: str, body: ContextPatch) -> Written:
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
