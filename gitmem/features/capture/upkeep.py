"""Moving what waits in the spool into records, in few commits."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from gitmem import disk
from gitmem.core.session import Session
from gitmem.errors import os_errors
from gitmem.features.capture.spool import About, Item, Spool
from gitmem.features.capture.storing import delete_expired, store_conversations
from gitmem.model import events, layout, records
from gitmem.model.records import Conversation, Message

QUIET = timedelta(minutes=15)
"""After this long without a word, a conversation counts as finished."""
DISTIL = "distil"
"""The key of a record that waits to be distilled, whose value is then `PENDING`."""
PENDING = "pending"
_LONGEST_WAIT = timedelta(hours=1)


def spool_of(session: Session) -> Spool:
    return Spool(session.base.shared.working_copy.local)


@os_errors()
def store_waiting(session: Session, *, only_if_due: bool = False) -> None:
    """Store all that waits. A file goes only once its words are committed, so none is lost."""
    waiting = spool_of(session).waiting()
    if not waiting or (only_if_due and not _is_due(waiting.values(), session.now())):
        return
    commits: dict[tuple[str, str, bool], list[Item]] = {}
    for item in waiting.values():
        about = item.about
        commits.setdefault((about.agent, about.owner, about.distil), []).append(item)
    for (agent, owner, distil), items in commits.items():
        writer = Session(session.base, f"agent:{agent}", owner, None)
        clients = {item.about.client for item in items}
        if len(clients) == 1:
            writer = writer.through(clients.pop())
        keys = {DISTIL: PENDING if distil else None}
        store_conversations(writer, _conversations(items), keys=keys)
    for file in waiting:
        disk.remove(file)


@os_errors()
def delete_all_expired(session: Session) -> None:
    for owner in owners(session):
        delete_expired(Session(session.base, None, owner, None))
    spool_of(session).close_abandoned()


def owners(session: Session) -> list[str]:
    """The people who have records on this machine."""
    private = session.base.writable_stores()[1:]
    having = (store for store in private if (store.working_copy.root / layout.RECORDS).is_dir())
    return [store.prefix.removeprefix(layout.USER_PREFIX) for store in having]


def _is_due(items: Iterable[Item], now: datetime) -> bool:
    """Whether some conversation has ended or gone quiet, or anything has waited long."""
    last = {}
    for item in items:
        if now - item.time >= _LONGEST_WAIT:
            return True
        last[item.about.conversation] = item
    return any(item.kind == events.END or now - item.time >= QUIET for item in last.values())


def _conversations(items: Sequence[Item]) -> list[Conversation]:
    found: dict[tuple[str, str], tuple[About, list[Message]]] = {}
    for item in items:
        about = item.about
        role = records.USER if item.kind == events.PROMPT else records.AGENT
        _, messages = found.setdefault((about.conversation, about.project), (about, []))
        messages.append(Message(item.time, role, item.text, item.files))
    return [
        Conversation(about.conversation, about.client, messages, about.project)
        for about, messages in found.values()
    ]
