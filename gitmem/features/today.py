"""What the roadmap and the project pages say about a day."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta

from gitmem.core.arguments import When, when_text
from gitmem.core.readable import readable_trees
from gitmem.core.session import Session
from gitmem.errors import Code, GitmemError
from gitmem.model import layout
from gitmem.model.changes import Tree
from gitmem.model.dates import parse_when, try_date
from gitmem.model.draft import body_at, pages_in
from gitmem.model.markdown import mask_fences
from gitmem.model.paths import conflict_original, name_of, slug_of
from gitmem.model.quoting import inline
from gitmem.model.sections import split_sections

_LABEL = re.compile(r"\*\*([^*]{1,100})\*\*")
_ROW = re.compile(
    r"[-*+]\s+(?:\[ \]\s+)?(\d{4}[-/]\d\d?[-/]\d\d?)\s*\[(notify|today|check|schedule)\]:?(.*)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class DueRow:
    date: str
    tag: str
    """notify, today, check or schedule."""
    text: str
    goal: str
    overdue: bool
    path: str


@dataclass(frozen=True)
class Project:
    path: str
    slug: str
    title: str
    updated: str


@dataclass(frozen=True)
class Today:
    date: str
    due: list[DueRow]
    projects: list[Project]


def today(session: Session, given: When | None) -> Today:
    when = when_text(given) if given else "now"
    now = session.now()
    moment = now + timedelta(days=1) if when == "tomorrow" else parse_when(when, now)
    if not moment:
        message = f"{inline(when, 40)!r} is not a date"
        raise GitmemError(Code.INVALID_ARGUMENT, message, "write it as 2026-06-13")
    day = moment.date()
    trees = readable_trees(session)
    due = [replace(row, path=tree.full(row.path)) for tree in trees for row in due_rows(tree, day)]
    projects = [replace(p, path=tree.full(p.path)) for tree in trees for p in active_projects(tree)]
    return Today(day.isoformat(), sorted(due, key=lambda row: row.date), projects)


def due_rows(tree: Tree, day: date) -> list[DueRow]:
    """The unfinished rows of every preparation timeline that are due by `day`, oldest first."""
    rows = []
    for section in split_sections(body_at(tree, layout.ROADMAP), 6):
        for due, tag, text in _timeline(section.content):
            if due <= day:
                row = DueRow(due.isoformat(), tag, text, section.title, due < day, layout.ROADMAP)
                rows.append(row)
    return sorted(rows, key=lambda row: row.date)


def active_projects(tree: Tree) -> list[Project]:
    return [
        Project(page.path, slug_of(name_of(page.path)), page.title, page.value("updated"))
        for page in pages_in(tree, layout.PROJECTS)
        if page.value("state").lower() != "archived"
        and page.value("status") not in ("retracted", "superseded", "expired")
        and page.value("type").lower() in ("project", "")
        and not name_of(page.path).startswith("_")
        and not conflict_original(page.path)
    ]


def _timeline(content: str) -> Iterator[tuple[date, str, str]]:
    inside = False
    for line in map(str.strip, mask_fences(content).split("\n")):
        if label := _LABEL.match(line):
            inside = label[1].lower().rstrip(": ").split() == ["preparation", "timeline"]
        elif inside and (row := _ROW.match(line)) and (due := try_date(row[1])):
            yield due.date(), row[2].lower(), row[3].strip()
