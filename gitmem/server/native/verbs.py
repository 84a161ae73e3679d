"""`remember` and `forget`, and a person's corrections of what was learned."""

from __future__ import annotations

from gitmem.core.session import Written
from gitmem.features.learned.listing import Learned
from gitmem.features.verbs.replies import Forgotten, Remembered
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.server.routing import INSIDERS, PEOPLE, Body, Count, Routes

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


class Shown(Body):
    """An item of `GET /api/learned`, by its `path` and `version`."""

    path: str
    if_version: str


class Reworded(Shown):
    text: str


@routes.post("/remember", INSIDERS)
def remember(kb: KnowledgeBase, body: ToRemember) -> Remembered:
    """Store a finding or a rule, with no path or title."""
    return kb.remember(**dict(body))


@routes.post("/forget", INSIDERS)
def forget(kb: KnowledgeBase, body: ToForget) -> Forgotten:
    """Take a page, note, fact or rule out of recall, by its `path` or its `text`."""
    return kb.forget(body.path or body.text or "", message=body.message, project=body.project)


@routes.get("/learned", INSIDERS, pool="search")
def learned(
    kb: KnowledgeBase, project: str = "", person: str = "", client: str = "", limit: Count = 30
) -> Learned:
    """The findings, rules, lessons and facts that hold now, newest first."""
    return Internal(kb).learned(project=project, person=person, client=client, limit=limit)


@routes.post("/learned/edit", PEOPLE)
def edit_learned(kb: KnowledgeBase, body: Reworded) -> Written:
    """Change one's words, unless it has changed since it was listed."""
    return Internal(kb).edit_learned(body.path, body.if_version, body.text)


@routes.post("/learned/replace", PEOPLE)
def replace_learned(kb: KnowledgeBase, body: Reworded) -> Written:
    """Put your own word in one's place, unless it has changed since it was listed."""
    return Internal(kb).replace_learned(body.path, body.if_version, body.text)


@routes.post("/learned/forget", PEOPLE)
def forget_learned(kb: KnowledgeBase, body: Shown) -> Written:
    """Take one out of recall, unless it has changed since it was listed."""
    return Internal(kb).forget_learned(body.path, body.if_version)
