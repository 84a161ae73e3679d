"""Reading and writing pages."""

from __future__ import annotations

import mimetypes
from typing import Annotated, Any

from fastapi import Header, Query
from starlette.responses import Response

from gitmem.core.session import Written
from gitmem.errors import Code, GitmemError
from gitmem.features.pages.reading import Document
from gitmem.features.search import PageList
from gitmem.knowledge_base import KnowledgeBase
from gitmem.server.replies import as_json, stored
from gitmem.server.routing import ANYONE, INSIDERS, PEOPLE, Body, Routes, Words

routes = Routes("Pages")

Many = Annotated[list[str] | None, Query()]
Tag = Annotated[str | None, Header()]


class Change(Body):
    source: str | None = None
    message: str = ""


class PageChange(Change):
    path: str


class ShownPage(PageChange):
    if_version: str | None = None
    """Only if the page is at this version; with `""`, only if it is absent."""


class PageText(Change):
    text: str
    confirm: bool = False


class NewPage(Change):
    path: str | None = None
    text: str
    title: str | None = None
    tags: Words
    meta: dict[str, Any] | None = None
    supersedes: str | list[str] | None = None
    replace: bool = False
    if_version: str | None = None


class Addition(PageChange):
    text: str
    key: str = ""


class Move(ShownPage):
    to: str


@routes.get("/pages", ANYONE)
def ls(
    kb: KnowledgeBase,
    folder: str | None = None,
    at: str | None = None,
    status: str = "any",
    tag: Many = None,
    source: Many = None,
    where: Many = None,
    limit: int | None = None,
    offset: int = 0,
    one_level: bool = False,
) -> PageList:
    """List the pages below a folder; with `one_level`, its own pages and its folders."""
    filters: dict[str, Any] = {"status": status, "tags": tag, "source": source, "where": where}
    return kb.ls(folder, at=at, limit=limit, offset=offset, one_level=one_level, **filters)


@routes.post("/pages", INSIDERS)
def memoize(kb: KnowledgeBase, body: NewPage) -> Written:
    """Write a page with metadata. It overwrites only with `replace` or `if_version`."""
    return kb.memoize(**dict(body))


@routes.get("/pages/{path:path}", ANYONE, returns=Document)
def get(kb: KnowledgeBase, path: str, at: str | None = None, source: str | None = None) -> Response:
    """Read a page. Its version is the `ETag`."""
    page = kb.get(path, at=at, source=source)
    return as_json(page, headers={"ETag": f'"{page.version}"'})


@routes.put("/pages/{path:path}", INSIDERS, returns=Written)
def put(
    kb: KnowledgeBase,
    path: str,
    body: PageText,
    confirm: bool = False,
    if_match: Tag = None,
    if_none_match: Tag = None,
) -> Response:
    """Create or replace a page. Takes `If-Match`, and `If-None-Match: *`.

    An operator needs `confirm` to rewrite the journal.
    """
    version, confirm = _version(if_match), confirm or body.confirm
    options: dict[str, Any] = {"source": body.source, "message": body.message}
    written = None
    if (if_match is not None or confirm) and not if_none_match:
        try:
            written = kb.edit(path, body.text, if_version=version, confirm=confirm, **options)
        except GitmemError as error:
            if error.code is not Code.NOT_FOUND:
                raise
            if if_match is not None:
                message = f"{error.message}, so If-Match fails; nothing was written"
                raise GitmemError(
                    Code.VERSION_MISMATCH, message, "leave it out to create"
                ) from None
    written = stored(written or kb.memoize(path, body.text, replace=not if_none_match, **options))
    return as_json(written, headers={"ETag": f'"{written.version}"'})


@routes.delete("/pages/{path:path}", INSIDERS)
def rm(
    kb: KnowledgeBase,
    path: str,
    recursive: bool = False,
    source: str | None = None,
    message: str = "",
    if_match: Tag = None,
) -> Written:
    """Delete a page, or with `recursive` a folder. Takes `If-Match`."""
    version = _version(if_match)
    return kb.rm(path, recursive=recursive, if_version=version, source=source, message=message)


@routes.get("/files/{path:path}", ANYONE, returns="*/*")
def get_file(kb: KnowledgeBase, path: str, at: str | None = None) -> Response:
    """Read the exact bytes of a page or an attachment."""
    data, kind = kb.get_bytes(path, at=at), mimetypes.guess_type(f"/{path}")[0] or ""
    # Anyone may have written it, so a browser is never told to run it.
    is_inert = kind.startswith("image/") or kind == "application/pdf"
    media_type = kind if is_inert else "application/octet-stream"
    return Response(data, headers={"Content-Disposition": "attachment"}, media_type=media_type)


@routes.post("/append", INSIDERS)
def append(kb: KnowledgeBase, body: Addition) -> Written:
    """Add text to a page. A retry with the same `key` changes nothing."""
    return kb.append(**dict(body))


@routes.post("/mv", INSIDERS)
def mv(kb: KnowledgeBase, body: Move) -> Written:
    """Move a page or a folder, and update the links to it."""
    return kb.mv(**dict(body))


@routes.post("/retract", INSIDERS)
def retract(kb: KnowledgeBase, body: ShownPage) -> Written:
    """Mark a page as wrong."""
    return kb.retract(**dict(body))


@routes.post("/restore", INSIDERS)
def restore(kb: KnowledgeBase, body: ShownPage) -> Written:
    """Undo a retraction, an expiry or a deletion."""
    return kb.restore(**dict(body))


@routes.post("/pin", PEOPLE)
def pin(kb: KnowledgeBase, body: ShownPage) -> Written:
    """Vouch for a page."""
    return kb.pin(**dict(body))


def _version(if_match: str | None) -> str | None:
    """A proxy that compresses a reply makes its tag weak; the version in it is still exact."""
    tag = None if if_match is None else if_match.strip().removeprefix("W/").strip('"')
    return None if tag == "*" else tag
