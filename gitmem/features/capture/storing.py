"""Storing conversations as records in a person's private source, and deleting expired ones."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta, tzinfo
from typing import Any

from gitmem.checks.secrets import redact
from gitmem.config.capture import CaptureSettings
from gitmem.core.session import Session, in_one_view
from gitmem.core.source_map import split
from gitmem.errors import Code, GitmemError
from gitmem.features.capture.cleaning import cleaned
from gitmem.features.clock_check import doubt_about
from gitmem.model import layout, records
from gitmem.model.changes import ChangeSet, Tree, blob_id
from gitmem.model.draft import Draft, page_at
from gitmem.model.paths import join
from gitmem.model.quoting import counted
from gitmem.model.records import Conversation, Message
from gitmem.recall.filters import Filters

RECORD = "record"
EXPIRE = "expire"


@dataclass(frozen=True)
class Stored:
    paths: list[str]
    """The records that were made or extended, or in a dry run would be."""
    unchanged: int
    """The conversations that added nothing."""


@in_one_view
def store_conversations(
    session: Session,
    conversations: Iterable[Conversation],
    *,
    keys: Mapping[str, Any] | None = None,
    dry_run: bool = False,
) -> Stored:
    """Store them in one commit, without their secrets and private parts.

    All are held in memory, so give a large export in batches. `keys` are more frontmatter.
    """
    writer = as_owner(session)
    now = session.now()
    days = session.settings.of(CaptureSettings).days
    expiry = (now + timedelta(days=days)).date().isoformat() if days else None
    meta = {"valid_to": expiry, **(keys or {})}
    pages = [list(_by_day(conversation, now.tzinfo)) for conversation in conversations]
    home = writer.caller.home

    def plan(tree: Tree) -> tuple[ChangeSet, Stored]:
        draft = Draft(tree)
        paths = []
        unchanged = 0
        for of_one in pages:
            added = [path for path, part in of_one if _add(draft, path, part, meta)]
            paths += [join(home, path) for path in added]
            unchanged += not added
        message = f"Record {counted(len(pages) - unchanged, 'conversation')}"
        return draft.changes(RECORD, message), Stored(list(dict.fromkeys(paths)), unchanged)

    if dry_run:
        return plan(writer.tree(home))[1]
    return writer.write_reporting(plan, home)[1]


@in_one_view
def delete_expired(session: Session) -> None:
    """They are out of search already. Like any deletion, this leaves them in the history."""
    owner = as_owner(session)
    home = owner.caller.home
    store = session.base.store(home)
    if store is None or doubt_about(store, session.now()):
        return
    cards = owner.corpus().cards(join(home, layout.RECORDS), Filters(status="expired"))
    versions = {split(card.path)[1]: card.version for card in cards}

    def plan(tree: Tree) -> ChangeSet:
        gone = [path for path in versions if _version(tree, path) == versions[path]]
        return ChangeSet(EXPIRE, f"Expire {counted(len(gone), 'record')}", dict.fromkeys(gone))

    if versions:
        owner.write(plan, home)


def as_owner(session: Session) -> Session:
    """The same caller, in private with the person whose records it has."""
    owner = session.access.records.removeprefix(layout.USER_PREFIX)
    if not owner:
        message = "conversations go to a person's private source, and no person is named"
        raise GitmemError(Code.INVALID_ARGUMENT, message, "give --user NAME, or run `gitmem setup`")
    return Session(session.base, session.caller.actor, owner, None).through(session.client)


def _version(tree: Tree, path: str) -> str:
    return blob_id(tree.read(path) or b"")


def _by_day(conversation: Conversation, zone: tzinfo | None) -> Iterator[tuple[str, Conversation]]:
    """The path of each day's page, and that day's part of the conversation, cleaned."""
    days: dict[str, list[Message]] = {}
    for message in conversation.messages:
        time = message.time.astimezone(zone)
        files = list(map(redact, message.files))
        clean = Message(time, message.role, cleaned(message.text), files)
        days.setdefault(time.date().isoformat(), []).append(clean)
    for day, messages in days.items():
        part = replace(conversation, messages=messages, title=cleaned(conversation.title))
        yield records.path_of(conversation, day), part


def _add(draft: Draft, path: str, part: Conversation, meta: dict[str, Any]) -> bool:
    old = page_at(draft, path)
    if old and old.value("status") == "retracted":
        return False  # Its person had it forgotten.
    text = records.extended(old, part, meta)
    if text is not None:
        # Cutting and joining lines can make what looks like a secret, which would be refused.
        draft.write(path, redact(text).encode(errors="replace"))
    return text is not None
