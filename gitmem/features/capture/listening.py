"""What capture does when a hook's event arrives."""

from __future__ import annotations

import contextlib

from gitmem.config.capture import CaptureSettings
from gitmem.core.session import Session
from gitmem.errors import GitmemError, os_errors
from gitmem.features.capture.keeping import keep_wishes
from gitmem.features.capture.spool import About
from gitmem.features.capture.upkeep import delete_all_expired, spool_of, store_waiting
from gitmem.features.llm.advice import is_own_prompt
from gitmem.model import projects
from gitmem.model.events import Answer, Event


def on_start(session: Session, event: Event) -> str:
    """Store what earlier conversations left, so that this one can be told of it.

    Gives a sentence for the user if that fails. What waits is then tried again later.
    """
    if not event.capture or event.subagent:
        return ""
    try:
        store_waiting(session)
        delete_all_expired(session)
    except GitmemError as error:
        return f"Conversations wait to be recorded: {error.message}."
    return ""


def on_prompt(session: Session, event: Event, project: str | None) -> Answer:
    """`project` is `None` where the agent is outside any repository."""
    if not event.capture or event.subagent or not session.caller.is_agent:
        return Answer()
    about = _about(session, event, project)
    trouble = Answer()
    try:
        _record(session, event, about)
    except GitmemError as error:
        trouble = Answer(message=f"gitmem: this prompt is not recorded: {error.message}")
    if not about.is_on:
        return Answer()
    kept = keep_wishes(session.in_project(about.project), event.prompt)
    return kept if kept.message else trouble


@os_errors()
def on_event(session: Session, event: Event) -> Answer:
    """For an answer, an edit or an end. The `hook` command does this without opening the base."""
    spool_of(session).add(event, session.now())
    return Answer()


def _about(session: Session, event: Event, project: str | None) -> About:
    if project is None:
        # An agent that steps outside its repository for a moment is still at work on it.
        earlier = spool_of(session).about(event.conversation)
        project = earlier.project if earlier else ""
    caller = session.caller
    settings = session.settings.of(CaptureSettings)
    return About(
        conversation=event.conversation,
        client=session.client,
        agent=caller.name,
        owner=caller.user or caller.name,
        project=projects.checked(project),
        folder=event.folder,
        is_on=settings.is_on_in(project) and not is_own_prompt(event.prompt),
        # What is said in private with `--user` never leaves that source.
        distil=settings.distil and not caller.in_private,
    )


@os_errors()
def _record(session: Session, event: Event, about: About) -> None:
    if not event.conversation:
        return
    # First, as this prompt ends the silence that makes them due. The next start reports a failure.
    with contextlib.suppress(GitmemError):
        store_waiting(session, only_if_due=True)
    spool = spool_of(session)
    spool.open(about)
    spool.add(event, session.now())
