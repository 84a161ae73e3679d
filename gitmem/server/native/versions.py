"""History."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

from fastapi import Query

from gitmem.core.session import Written
from gitmem.features.history import Activity, Diff, Versions
from gitmem.knowledge_base import KnowledgeBase
from gitmem.server.native.pages import ShownPage
from gitmem.server.routing import ANYONE, INSIDERS, OPERATORS, Count, Routes

routes = Routes("History")


class Reversion(ShownPage):
    when: str
    change_only: bool = False


@dataclass(frozen=True)
class ActivityList:
    activity: list[Activity]


@routes.get("/history", ANYONE)
def history(
    kb: KnowledgeBase,
    path: str | None = None,
    limit: Count = 100,
    offset: Count = 0,
    person: str | None = None,
    actor: str | None = None,
    action: str | None = None,
    since: str | None = None,
) -> Versions:
    """Every change, newest first."""
    return kb.history(
        path, limit=limit, offset=offset, person=person, actor=actor, action=action, since=since
    )


@routes.get("/history/{path:path}", ANYONE)
def page_history(
    kb: KnowledgeBase, path: str, limit: Count = 100, offset: Count = 0, source: str | None = None
) -> Versions:
    """A page's versions, across renames and supersession."""
    return kb.history(path, limit=limit, offset=offset, source=source)


@routes.get("/diff/{path:path}", ANYONE)
def diff(
    kb: KnowledgeBase,
    path: str,
    old: Annotated[str | None, Query(alias="from")] = None,
    new: Annotated[str | None, Query(alias="to")] = None,
    source: str | None = None,
) -> Diff:
    """What changed in a page between two commits or times; by default, its last change."""
    return kb.diff(path, old, new, source=source)


@routes.post("/revert", INSIDERS)
def revert(kb: KnowledgeBase, body: Reversion) -> Written:
    """Bring back an earlier version, or with `change_only` undo one commit's change."""
    return kb.revert(**dict(body))


@routes.get("/activity", OPERATORS)
def activity(kb: KnowledgeBase, days: int = 30) -> ActivityList:
    """Commits by day and by actor."""
    return ActivityList(kb.activity(days))
