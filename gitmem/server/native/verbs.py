"""`remember` and `forget`."""

from __future__ import annotations

from gitmem.features.verbs.replies import Forgotten, Remembered
from gitmem.knowledge_base import KnowledgeBase
from gitmem.server.routing import INSIDERS, Body, Routes

routes = Routes("Remember and forget")


class ToRemember(Body):
    text: str
    rule: bool = False
    everywhere: bool = False
    replaces: str | None = None
    agent: str | None = None
    cites: list[str] | str | None = None
    project: str | None = None


class ToForget(Body):
    text: str | None = None
    path: str | None = None
    message: str = ""
    project: str | None = None


@routes.post("/remember", INSIDERS)
def remember(kb: KnowledgeBase, body: ToRemember) -> Remembered:
    """Store a finding or a rule, with no path or title."""
    return kb.remember(**dict(body))


@routes.post("/forget", INSIDERS)
def forget(kb: KnowledgeBase, body: ToForget) -> Forgotten:
    """Take a page, note, fact or rule out of recall, by its `path` or its `text`."""
    return kb.forget(body.path or body.text or "", message=body.message, project=body.project)
