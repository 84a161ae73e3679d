"""Reading one page."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from gitmem.core.arguments import PagePath, When
from gitmem.core.lookup import Lookup
from gitmem.core.session import Session
from gitmem.core.source_map import split
from gitmem.errors import os_errors
from gitmem.features import attachments
from gitmem.model import layout
from gitmem.model.changes import blob_id
from gitmem.model.page import parse_page
from gitmem.model.paths import is_page
from gitmem.model.problems import Problem


@dataclass(frozen=True)
class Document:
    path: str
    title: str
    text: str
    """The whole page, with its frontmatter and its own line ends; or an attachment's text."""
    body: str
    meta: dict[str, Any]
    status: str
    version: str
    source: str
    trust: str
    supersedes: list[str]
    superseded_by: str | None
    current: list[str]
    """The pages at the end of its chain, if it is superseded."""
    contested: bool
    conflict: bool
    problems: list[Problem]


@os_errors()
def get(
    session: Session, path: PagePath, *, at: When | None = None, source: str | None = None
) -> Document:
    lookup = Lookup(session, source, session.moment_if_any(at))
    path = lookup.existing(path)
    data = lookup.read(path)
    if data is None:
        raise lookup.missing(path)
    if not is_page(path):
        return _attachment(session, path, blob_id(data))
    page = parse_page(path, session.shown(path, data))
    card = session.corpus(lookup.moment, with_held=True, only=[path]).card(path)
    return Document(
        path=path,
        title=page.title,
        text=page.text.raw,
        body=page.body,
        meta=page.meta,
        status=card.status if card else "active",
        version=blob_id(data),
        source=session.access.source_of(path),
        trust=card.trust if card else layout.trust_of(parse_page(split(path)[1], data)),
        supersedes=card.supersedes if card else [],
        superseded_by=card.superseded_by if card else None,
        current=card.current if card else [],
        contested=bool(card and card.contested),
        conflict=bool(card and card.conflict),
        problems=page.problems,
    )


def _attachment(session: Session, path: str, version: str) -> Document:
    text = attachments.text_of(session, path, version)
    return Document(
        path=path,
        title=path.rpartition("/")[2],
        text=text,
        body=text,
        meta={},
        status="active",
        version=version,
        source=session.access.source_of(path),
        trust="external",
        supersedes=[],
        superseded_by=None,
        current=[],
        contested=False,
        conflict=False,
        problems=[],
    )


@os_errors()
def get_bytes(
    session: Session, path: PagePath, *, at: When | None = None, source: str | None = None
) -> bytes:
    lookup = Lookup(session, source, session.moment_if_any(at))
    path = lookup.existing(path)
    return session.shown(path, lookup.read(path) or b"")
