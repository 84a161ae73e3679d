"""Finding things."""

from __future__ import annotations

from typing import Annotated, Literal

from fastapi import Query

from gitmem.features.previewing import Preview
from gitmem.features.recalling.turns import Recalled
from gitmem.features.runs import ContextRuns, Told
from gitmem.features.search import Reindexed
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.recall.context import Context
from gitmem.recall.graph import Graph
from gitmem.recall.search import SearchResult
from gitmem.recall.think import Thought
from gitmem.server.native.pages import Many
from gitmem.server.routing import ANYONE, INSIDERS, OPERATORS, PEOPLE, Body, Count, Routes, Words

routes = Routes("Recall")

Mode = Literal["keyword", "hybrid"] | None


class Question(Body):
    question: str
    limit: int = 8
    at: str | None = None
    tags: Words
    source: Words
    mode: Mode = None


class Task(Body):
    task: str | None = None
    agent: str | None = None
    project: str | None = None
    max_bytes: int | None = None
    top_k: int | None = None
    total_bytes: int | None = None
    at: str | None = None
    mode: Mode = None
    preview: bool = False


class Prompt(Body):
    prompt: str = ""
    conversation: str | None = None
    project: str | None = None
    agent: str | None = None
    mode: Mode = None
    afresh: bool = False
    preview: bool = False


class Rehearsal(Body):
    prompt: str = ""
    agent: str | None = None
    project: str | None = None
    as_block: bool = False
    """One block from `context`, in place of a conversation's start and first prompt."""
    max_bytes: int | None = None


@routes.post("/recall", ANYONE, pool="search")
def recall(kb: KnowledgeBase, body: Prompt) -> Recalled:
    """What memory has for a prompt, and a conversation has not been given yet."""
    return kb.recall(**dict(body))


@routes.get("/told", PEOPLE)
def told(kb: KnowledgeBase, conversation: str | None = None, limit: Count = 100) -> Told:
    """What conversations were given, turn by turn. A prompt shows only to its own person."""
    return kb.told(conversation, limit=limit)


@routes.post("/preview", INSIDERS, pool="search")
def preview(kb: KnowledgeBase, body: Rehearsal) -> Preview:
    """What an agent would be given in a project, and why other pages are absent."""
    return Internal(kb.in_project(body.project)).preview(
        body.prompt, body.agent, as_block=body.as_block, max_bytes=body.max_bytes
    )


@routes.get("/search", ANYONE, pool="search")
def search(
    kb: KnowledgeBase,
    q: str,
    limit: int = 10,
    at: str | None = None,
    status: str = "active",
    tag: Many = None,
    source: Many = None,
    where: Many = None,
    folder: str | None = None,
    project: str | None = None,
    mode: Mode = None,
    explain: bool = False,
    prefix: bool = False,
) -> SearchResult:
    """Search. With `prefix`, the last word may be unfinished."""
    return kb.search(
        q,
        limit=limit,
        at=at,
        status=status,
        tags=tag,
        source=source,
        where=where,
        folder=folder,
        project=project,
        mode=mode,
        explain=explain,
        prefix=prefix,
    )


@routes.post("/think", ANYONE, pool="slow")
def think(kb: KnowledgeBase, body: Question) -> Thought:
    """Cited passages for a question, and an answer if a model is set."""
    return kb.think(**dict(body))


@routes.get("/context", ANYONE, pool="search")
def get_context(kb: KnowledgeBase, query: Annotated[Task, Query()]) -> Context:
    """The block to put in a prompt."""
    return kb.context(**dict(query))


@routes.post("/context", ANYONE, pool="search")
def context(kb: KnowledgeBase, body: Task) -> Context:
    """The block to put in a prompt, for a task too long for a URL."""
    return kb.context(**dict(body))


@routes.get("/context-runs", OPERATORS)
def context_runs(kb: KnowledgeBase, limit: Count = 20) -> ContextRuns:
    """This machine's record of the contexts it gave."""
    return kb.context_runs(limit)


@routes.get("/graph/{path:path}", ANYONE)
def graph(kb: KnowledgeBase, path: str, at: str | None = None, source: str | None = None) -> Graph:
    """A page's links and backlinks."""
    return kb.graph(path, at=at, source=source)


@routes.post("/reindex", OPERATORS, pool="slow")
def reindex(kb: KnowledgeBase) -> Reindexed:
    """Build the index again."""
    return kb.reindex()
