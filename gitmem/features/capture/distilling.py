"""Letting the model turn finished conversations into a few findings, which are shared."""

from __future__ import annotations

from collections.abc import Callable

from gitmem.config.capture import CaptureSettings
from gitmem.core.session import Session
from gitmem.core.source_map import split
from gitmem.errors import Code, GitmemError
from gitmem.features.capture.cleaning import cleaned
from gitmem.features.capture.upkeep import DISTIL, PENDING, QUIET, owners, spool_of
from gitmem.features.llm.advice import json_list, prompt_for
from gitmem.features.llm.client import Ask, model_for
from gitmem.features.verbs.remembering import remember
from gitmem.model import frontmatter, layout, records
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.fence import fence
from gitmem.model.page import Page
from gitmem.model.paths import join
from gitmem.model.text import one_line
from gitmem.recall.filters import Filters

_MOST_FINDINGS = 5
_FINDING_CHARS = 500
_TASK = f"""\
That is the record of a conversation between a user and a coding agent. List what was found out \
in it that a teammate would want to know months from now: a decision and its reason, the cause of \
a fault and its cure, or a fact about the project that the code does not show. Leave out progress, \
plans, guesses, and anything personal or confidential. Each finding is one or two sentences that \
make sense alone. Give at most {_MOST_FINDINGS}; most conversations have none.
Answer with only a JSON list of strings, which may be empty."""
# `remember` gives these for a finding that must not be stored, such as one that was forgotten.
_REFUSALS = (Code.FORBIDDEN, Code.SECRET_DETECTED, Code.INVALID_ARGUMENT)


def distil_finished(operator: Session, should_stop: Callable[[], bool]) -> None:
    """Only what was captured while `capture.distil` was on is read, and only while it still is."""
    operator.require_operator("distil conversations")
    ask = model_for(operator.settings)
    if ask is None or not operator.settings.of(CaptureSettings).distil:
        return
    for owner in owners(operator):
        person = Session(operator.base, None, owner, None)
        done = {}
        try:
            for page, data in _finished(person):
                if should_stop():
                    break
                _distil(Session(operator.base, f"agent:{owner}", None, None), page, ask)
                done[split(page.path)[1]] = data
        finally:
            _mark_done(person, done)


def _finished(person: Session) -> list[tuple[Page, bytes]]:
    corpus = person.corpus()
    settings = person.settings.of(CaptureSettings)
    spool = spool_of(person)
    speaking = {item.about.conversation for item in spool.waiting().values()}
    folder = join(person.caller.home, layout.RECORDS)
    waiting = Filters(folder=folder, status="active", where=((DISTIL, PENDING),))
    found = []
    for row in reversed(corpus.rows_matching(waiting)):
        page = corpus.page_at(row)
        conversation = page.value("conversation")
        is_quiet = corpus.now - (page.when("updated") or corpus.now) >= QUIET
        is_over = conversation not in speaking and (is_quiet or not spool.about(conversation))
        if is_over and settings.is_on_in(page.value("project")):
            found.append((page, corpus.data(row)))
    return found


def _distil(agent: Session, page: Page, ask: Ask) -> None:
    if not any(entry.role == records.AGENT for entry in records.read(page.body).entries):
        return
    answer = ask(prompt_for(_TASK, fence("conversation", "record", page.body)))
    texts = [one_line(text) for text in json_list(answer) if isinstance(text, str)]
    findings = [text for text in texts if 0 < len(text) <= _FINDING_CHARS and cleaned(text) == text]
    agent = agent.in_project(page.value("project")).through(page.value("client"))
    for finding in findings[:_MOST_FINDINGS]:
        try:
            remember(agent, finding, meta={"conversation": page.value("conversation")})
        except GitmemError as error:
            if error.code not in _REFUSALS:
                raise


def _mark_done(person: Session, done: dict[str, bytes]) -> None:
    def plan(tree: Tree) -> ChangeSet:
        # One that has grown in the meantime is read again.
        files: dict[str, bytes | None] = {
            path: frontmatter.update(data, {DISTIL: None})
            for path, data in done.items()
            if tree.read(path) == data
        }
        return ChangeSet("distil", "Mark records as distilled", files)

    if done:
        person.write(plan, person.caller.home)
