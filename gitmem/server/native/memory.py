"""The inbox, the journal, lessons, facts, episodes and plans."""

from __future__ import annotations

from gitmem.core.session import Written
from gitmem.features.episodes import Recorded
from gitmem.features.facts import FactListing
from gitmem.features.inbox.commands import Consolidated, Curated, InboxListing, Swept
from gitmem.features.jobs import JobListing
from gitmem.features.journal import JournalListing, RolledUp
from gitmem.features.lessons.commands import LessonListing, LessonsFolded
from gitmem.features.pinned import PinnedListing
from gitmem.features.today import Today
from gitmem.knowledge_base import KnowledgeBase
from gitmem.server.routing import ANYONE, INSIDERS, OPERATORS, Body, Routes, Words

routes = Routes("Memory")


class Note(Body):
    text: str
    title: str | None = None
    project: str | None = None
    category: str | None = None
    tags: Words
    supersedes: str | None = None
    author: str | None = None


class NoteName(Body):
    name: str


class Promotion(NoteName):
    if_version: str | None = None
    category: str


class Consolidation(Body):
    force: bool = False
    if_paths: list[str] | None = None


class Sweep(Body):
    dry_run: bool = False
    if_paths: list[str] | None = None


class Notice(Body):
    title: str
    text: str
    level: str = "info"


class NoticeChange(Body):
    title: str
    if_version: str | None = None
    new_title: str | None = None
    text: str | None = None
    level: str | None = None


class Entry(Body):
    text: str
    title: str | None = None
    key: str | None = None


class Signal(Body):
    text: str
    kind: str | None = None
    via: str = "explicit"
    agent: str | None = None
    everyone: bool = False
    project: str | None = None
    key: str | None = None


class NewFact(Body):
    project: str | None = None
    namespace: str
    subject: str
    predicate: str
    value: str = ""
    source: str | None = None
    note: str | None = None
    confidence: float | None = None
    tags: Words
    if_version: str | None = None


class Episode(Body):
    outcome: str
    summary: str
    work_item: str | None = None
    agent: str | None = None
    project: str | None = None
    pr: str | None = None
    failure_class: str | None = None
    files: Words
    tests: Words
    injected: bool = False
    nonce: str | None = None
    expected_nonce: str | None = None


@routes.get("/inbox", ANYONE)
def inbox(kb: KnowledgeBase) -> InboxListing:
    """The notes that wait to be filed."""
    return kb.inbox.ls()


@routes.post("/inbox", INSIDERS)
def note(kb: KnowledgeBase, body: Note) -> Written:
    """Add a note."""
    return kb.note(**dict(body))


@routes.post("/inbox/pin", OPERATORS)
def pin_note(kb: KnowledgeBase, body: NoteName) -> Written:
    """Keep a note in the inbox."""
    return kb.inbox.pin(body.name)


@routes.post("/inbox/unpin", OPERATORS)
def unpin_note(kb: KnowledgeBase, body: NoteName) -> Written:
    """Let a note be filed again."""
    return kb.inbox.unpin(body.name)


@routes.post("/inbox/promote", OPERATORS)
def promote(kb: KnowledgeBase, body: Promotion) -> Curated:
    """File one note under a category, which may be a new one."""
    return kb.inbox.promote(**dict(body))


@routes.post("/consolidate", OPERATORS, pool="slow")
def consolidate(kb: KnowledgeBase, body: Consolidation | None = None) -> Consolidated:
    """File the inbox."""
    return kb.consolidate(**dict(body or {}))


@routes.post("/sweep", OPERATORS, pool="slow")
def sweep(kb: KnowledgeBase, body: Sweep | None = None) -> Swept:
    """Expire what is repeated, routine or old."""
    return kb.sweep(**dict(body or {}))


@routes.get("/notices", ANYONE)
def notices(kb: KnowledgeBase) -> PinnedListing:
    """The pinned notices with their versions, and any other text of `pinned.md`."""
    return kb.pinned.ls()


@routes.post("/notices", INSIDERS)
def add_notice(kb: KnowledgeBase, body: Notice) -> Written:
    """Pin a notice to every prompt."""
    return kb.pinned.add(**dict(body))


@routes.patch("/notices", INSIDERS)
def update_notice(kb: KnowledgeBase, body: NoticeChange) -> Written:
    """Change what is given of a notice, and keep the rest."""
    return kb.pinned.update(**dict(body))


@routes.delete("/notices", INSIDERS)
def rm_notice(kb: KnowledgeBase, title: str, if_version: str | None = None) -> Written:
    """Remove a notice."""
    return kb.pinned.rm(title, if_version=if_version)


@routes.get("/journal", ANYONE)
def journal(kb: KnowledgeBase, limit: int = 10) -> JournalListing:
    """The journal's last entries."""
    return kb.journal.ls(limit)


@routes.post("/journal", INSIDERS)
def add_entry(kb: KnowledgeBase, body: Entry) -> Written:
    """Append a dated entry."""
    return kb.journal.add(**dict(body))


@routes.post("/journal/rollup", OPERATORS)
def rollup(kb: KnowledgeBase) -> RolledUp:
    """Drop repeated and outdated retrospectives."""
    return kb.journal.rollup()


@routes.get("/lessons", ANYONE)
def lessons(kb: KnowledgeBase, agent: str | None = None) -> LessonListing:
    """The lessons, with their evidence."""
    return kb.lessons.ls(agent)


@routes.post("/lessons/signal", INSIDERS)
def signal(kb: KnowledgeBase, body: Signal) -> Written:
    """Record a piece of feedback."""
    given = dict(body)
    return kb.in_project(given.pop("project")).lessons.signal(**given)


@routes.post("/lessons/fold", OPERATORS, pool="slow")
def fold(kb: KnowledgeBase) -> LessonsFolded:
    """Count the pending signals into lessons."""
    return kb.lessons.fold()


@routes.get("/facts", ANYONE)
def facts(
    kb: KnowledgeBase, q: str = "", namespace: str | None = None, subject: str | None = None
) -> FactListing:
    """List facts, or with `q` search them."""
    return kb.fact.search(q, namespace) if q else kb.fact.ls(namespace, subject)


@routes.post("/facts", INSIDERS)
def set_fact(kb: KnowledgeBase, body: NewFact) -> Written:
    """Set a fact."""
    given = dict(body)
    return kb.in_project(given.pop("project")).fact.set(**given)


@routes.delete("/facts", INSIDERS)
def rm_fact(
    kb: KnowledgeBase,
    namespace: str,
    subject: str,
    predicate: str,
    project: str | None = None,
    if_version: str | None = None,
) -> Written:
    """Delete a fact."""
    return kb.in_project(project).fact.rm(namespace, subject, predicate, if_version=if_version)


@routes.post("/episodes", INSIDERS)
def add_episode(kb: KnowledgeBase, body: Episode) -> Recorded:
    """Record how a task ended."""
    return kb.episode.add(**dict(body))


@routes.get("/today", ANYONE)
def today(kb: KnowledgeBase, date: str | None = None) -> Today:
    """The day's due rows and active projects."""
    return kb.today(date)


@routes.get("/jobs", OPERATORS)
def jobs(kb: KnowledgeBase) -> JobListing:
    """The scheduled jobs, and how each last went."""
    return kb.jobs.ls()
