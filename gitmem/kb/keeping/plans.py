"""`kb.today`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import timedelta

from gitmem.errors import Code, GitmemError
from gitmem.kb.core.readable import readable_trees
from gitmem.kb.core.session import Session
from gitmem.memory.plans import DueRow, Project, active_projects, due_rows
from gitmem.memory.quoting import inline
from gitmem.model.dates import parse_when


@dataclass(frozen=True)
class Today:
    date: str
    due: list[DueRow]
    projects: list[Project]


def today(session: Session, when: str | None) -> Today:
    now = session.now()
    moment = now + timedelta(days=1) if when == "tomorrow" else parse_when(when or "now", now)
    if not moment:
        message = f"{inline(when or '', 40)!r} is not a date"
        raise GitmemError(Code.INVALID_ARGUMENT, message, "write it as 2026-06-13")
    day, trees = moment.date(), readable_trees(session)
    due = [replace(row, path=tree.full(row.path)) for tree in trees for row in due_rows(tree, day)]
    projects = [replace(p, path=tree.full(p.path)) for tree in trees for p in active_projects(tree)]
    return Today(day.isoformat(), sorted(due, key=lambda row: row.date), projects)
