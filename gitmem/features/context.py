"""The facade's part in making a prompt."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gitmem.core.agents import known_agent
from gitmem.core.arguments import When
from gitmem.core.callers import Role, checked_name
from gitmem.core.session import Session
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.features.hybrid import semantic_for
from gitmem.model.dates import iso
from gitmem.model.fence import fence
from gitmem.model.paths import fold

if TYPE_CHECKING:
    from gitmem.recall.context import Context, ContextRequest
    from gitmem.recall.corpus import Corpus

_RECENT_COMMITS = 50
_LARGEST_EDIT = 20


@os_errors()
def context(
    session: Session,
    task: str | None = None,
    *,
    agent: str | None = None,
    project: str | None = None,
    max_bytes: int | None = None,
    top_k: int | None = None,
    total_bytes: int | None = None,
    at: When | None = None,
    mode: str | None = None,
    preview: bool = False,
) -> Context:
    from gitmem.recall.context import ContextRequest, context
    from gitmem.recall.past import without_records

    started, agent = time.perf_counter(), agent_for(session, agent)
    request = ContextRequest(
        task or "", agent, project or session.project, max_bytes, top_k, total_bytes
    )
    semantic, notices = semantic_for(session, mode) if request.task.strip() else (None, [])
    corpus = without_records(session.corpus(at))
    lessons, recent = _lessons(corpus, request), recently_changed(session, corpus)
    result = context(corpus, request, lessons=lessons, recent=recent, similarity=semantic)
    if at is None and not preview:
        _record(session, result, request, time.perf_counter() - started)
    return dataclasses.replace(result, notices=notices + result.notices)


def agent_for(session: Session, named: str | None) -> str:
    """The agent whose memory is asked for; empty for none."""
    caller = session.caller
    if caller.is_agent and named and named.removeprefix("agent:") != caller.name:
        message = f"{caller.actor} cannot ask for another agent's context"
        raise GitmemError(Code.FORBIDDEN, message, "leave the agent out")
    if not named:
        return caller.agent or session.own_agent
    name = checked_name(named.removeprefix("agent:"), "the agent")
    # Finding the known spelling lists every agent's files, which the usual prompt is spared.
    if name == fold(name) or caller.role is Role.GUEST:
        return name
    return known_agent(session, name)


def _record(session: Session, result: Context, request: ContextRequest, seconds: float) -> None:
    from gitmem.features.runs import person_of, record
    from gitmem.recall.telemetry import ContextRun

    run = ContextRun(
        time=iso(session.now()),
        mode=result.mode,
        agent=request.agent,
        project=request.project,
        retrieved=result.retrieved,
        paths=result.paths,
        size=result.size,
        milliseconds=round(seconds * 1000, 1),
        person=person_of(session),
        client=session.client,
    )
    record(session, run)


def recently_changed(session: Session, corpus: Corpus) -> Iterator[str]:
    """Paths from the last commits, newest first; those of a private source before the shared."""
    for repo in reversed(corpus.repos):
        store, commit = session.base.store(repo.prefix), repo.view.commit
        is_small = len(repo.view) <= _LARGEST_EDIT
        for _ in range(0 if repo.is_mount else _RECENT_COMMITS):
            if not store or not commit:
                break
            parent = next(iter(store.repository.commit(commit).parents), None)
            changes = store.repository.diff(parent, commit) if parent or is_small else []
            # An import says nothing of which of its pages is the newest.
            if len(changes) <= _LARGEST_EDIT:
                yield from (store.full(change.path) for change in changes)
            commit = parent


def _lessons(corpus: Corpus, request: ContextRequest) -> str:
    """The rules and active lessons, in a fence for each file."""
    from gitmem.features.lessons.rules import rules_for

    lines: dict[str, list[str]] = {}
    for rule in rules_for(corpus, request.agent or None, request.project):
        lines.setdefault(rule.path, []).append(f"- {rule.text}")
    return "\n\n".join(fence("lessons", path, "\n".join(lines[path])) for path in lines)
