"""Answering a hook's event. The daemon and a hook on its own both come here."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from gitmem.config.people import PersonSettings
from gitmem.core.session import Session
from gitmem.core.trouble import sync_trouble
from gitmem.features.capture import listening
from gitmem.features.cited import watch_list
from gitmem.features.cited.staleness import cited_files
from gitmem.features.proposals import count_proposals
from gitmem.features.recalling.turns import Turn, forget_given, recall
from gitmem.features.runs import MACHINE_USER
from gitmem.git.project import project_of
from gitmem.model import events
from gitmem.model.events import Answer, Event
from gitmem.model.paths import cut_bytes
from gitmem.recall.packing import GAP

_MESSAGE_BYTES = 330


def answer(operator: Session, event: Event) -> Answer:
    """Act as the event's caller, in its project."""
    operator.require_operator("answer a hook")
    actor = operator.settings.of(PersonSettings).acting_for(event.actor)
    session = Session(operator.base, actor, event.user, event.thread).through(event.client)
    return _HANDLERS[event.kind](session.working_in(event.folder or None), event)


def _start(session: Session, event: Event) -> Answer:
    unrecorded = listening.on_start(session, event)
    if not event.recalls:
        return Answer()
    context = recall(session, _turn(session, event)).context
    if event.subagent:
        return Answer(context)
    return Answer(context, _trouble(session, unrecorded))


def _prompt(session: Session, event: Event) -> Answer:
    if not event.prompt.strip():
        return Answer()
    turn = _turn(session, event)
    kept = listening.on_prompt(session, event, turn.project)
    context = recall(session, turn).context if event.recalls else ""
    if event.conversation:
        # The base is open now, which spares the turn's first tool call opening it.
        _renew_watch_list(session, event)
    return Answer(GAP.join(filter(None, [kept.context, context])), kept.message)


def _tool(session: Session, event: Event) -> Answer:
    listening.on_event(session, event)
    _renew_watch_list(session, event)
    if not watch_list.may_concern_a_page(str(session.base.root), event):
        return Answer()
    turn = replace(_turn(session, event), files=(*event.read, *event.edited), error=event.error)
    return Answer(recall(session, turn).context)


def _renew_watch_list(session: Session, event: Event) -> None:
    root = str(session.base.root)
    stamp = watch_list.stamp_of(root)
    watch_list.refresh(root, event, stamp, lambda: cited_files(session.corpus()))


def _reset(session: Session, event: Event) -> Answer:
    forget_given(session, _turn(session, event))
    return Answer()


_HANDLERS: dict[str, Callable[[Session, Event], Answer]] = {
    events.START: _start,
    events.RESTART: _start,
    events.PROMPT: _prompt,
    events.RESET: _reset,
    events.TOOL: _tool,
    events.TURN_END: listening.on_event,
    events.END: listening.on_event,
}


def _turn(session: Session, event: Event) -> Turn:
    project = event.project
    if project is None and event.folder:
        # An agent that steps outside its repository for a moment is still at work on it.
        project = project_of(event.folder, session.base.root) or None
    return Turn(
        event.prompt,
        event.conversation,
        event.subagent,
        project,
        afresh=event.kind == events.RESTART,
        is_nameless=not event.conversation,
        person=MACHINE_USER,
        id=event.id,
    )


def _trouble(session: Session, unrecorded: str) -> str:
    """One line for the person at this machine, or none if all is well."""
    person = Session(session.base, None, session.caller.user or None, None)
    troubles = [sync_trouble(store) for store in person.stores() if not store.is_mount]
    if count := count_proposals(person):
        waiting = "1 proposal waits" if count == 1 else f"{count:,} proposals wait"
        troubles.insert(0, f"{waiting} for approval; see `gitmem proposal ls`.")
    line = " ".join(filter(None, [*troubles, unrecorded]))
    return line and cut_bytes(f"gitmem: {line}", _MESSAGE_BYTES)
