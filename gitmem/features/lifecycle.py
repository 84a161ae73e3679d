"""Retracting, pinning, and bringing back what was."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from gitmem.core.arguments import PagePath
from gitmem.core.lookup import Lookup
from gitmem.core.retractions import FORGET, UNFORGET, is_by_agent, is_retracted, retraction_of
from gitmem.core.session import Session, Written, in_one_view
from gitmem.core.source_map import split
from gitmem.core.store import Store
from gitmem.errors import Code, GitmemError
from gitmem.features.history import Past
from gitmem.features.pages.plans import existing, plan_keys, require_version
from gitmem.features.reverting import as_of_now
from gitmem.model import fields, forgotten, frontmatter, layout
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.dates import try_end
from gitmem.model.draft import Draft
from gitmem.model.page import Page, parse_page
from gitmem.model.paths import clean_path, is_under, join
from gitmem.model.quoting import inline

_PINNED_CONFIDENCE = 0.9
_WITHDRAWN = ("retracted", "expired")


@in_one_view
def retract(
    session: Session,
    path: PagePath,
    *,
    if_version: str | None = None,
    source: str | None = None,
    message: str = "",
) -> Written:
    found = Lookup(session, source).existing_page(path)
    keys = {"status": "retracted"}
    return _set_keys(session, found, "retract", lambda page: keys, if_version, message)


@in_one_view
def pin(
    session: Session,
    path: PagePath,
    *,
    if_version: str | None = None,
    source: str | None = None,
    message: str = "",
) -> Written:
    if session.caller.is_agent:
        raise GitmemError(Code.FORBIDDEN, "only a person may pin a page", "ask an operator")

    def keys_for(page: Page) -> dict[str, Any]:
        confidence = max(page.fraction("confidence") or 0, _PINNED_CONFIDENCE)
        keys = {"trust": "human", "importance": 1, "confidence": confidence}
        revival = _revival(page, session.now())
        if "status" in revival:
            data = _as_before(Past(session), found, Lookup(session).read(found) or b"")
            status = parse_page(found, data).value("status")
            if status and status not in fields.STATUSES:
                revival["status"] = status
        return keys | revival

    found = Lookup(session, source).existing_page(path)
    return _set_keys(session, found, "pin", keys_for, if_version, message)


@in_one_view
def restore(
    session: Session,
    path: PagePath,
    *,
    if_version: str | None = None,
    source: str | None = None,
    message: str = "",
) -> Written:
    past = Past(session)
    given = session.path(path).removesuffix("/")
    try:
        found = past.locate(given, source)
    except GitmemError as error:
        if error.code is not Code.NOT_FOUND:
            raise
        if done := restore_folder(Lookup(session, source), given, message):
            return done
        raise
    if Lookup(session).read(found) is None:
        require_version(found, None, if_version)
        return _undelete(session, past, found, message)
    found = Lookup(session).existing_page(found)
    if is_under(split(found)[1], layout.SWEPT):
        return _unsweep(session, found, if_version, message)

    prefix, inner = split(found)
    if entry := _forgotten_entry(session, found):
        require_version(found, Lookup(session).read(found), if_version)
        return _put_entry_back(session, prefix, entry, message)

    def plan(tree: Tree) -> ChangeSet:
        data = existing(tree, inner)
        require_version(found, data, if_version)
        revived = _as_before(past, found, data)
        keys = _revival(parse_page(inner, revived), session.now())
        if revived == data and not keys:
            _refuse_if_superseded(session, found)
        files = {inner: frontmatter.update(revived, keys) if keys else revived}
        change = ChangeSet("restore", message or f"Restore {inner}", files)
        if is_retracted(parse_page(inner, data)):
            return _undoing_retraction(session, found, change)
        return change

    return session.write(plan, prefix, path=inner)


def _revival(page: Page, now: datetime) -> dict[str, Any]:
    """The keys to remove for the page to be active, each with the value `None`."""
    keys: dict[str, Any] = {}
    if page.value("status") in fields.STATUSES[1:]:
        keys["status"] = None
    end = try_end(page.value("valid_to"))
    if end and end < now:
        keys["valid_to"] = None
    return keys


def _as_before(past: Past, path: str, data: bytes) -> bytes:
    """A page that is out of recall, with the `status` that it had before, such as `accepted`.

    If nothing else has changed since, these are exactly the bytes that it had.
    """
    present = parse_page(path, data).value("status")
    if present not in fields.STATUSES[1:]:
        return data
    marks = {"status": None, "swept": None}
    for version in past.of(path):
        earlier = past.data(path, version.version) if version.version else b""
        status = parse_page(path, earlier).value("status")
        if status in (*_WITHDRAWN, present):
            continue
        withdrawn = {"status": "retracted", "swept": None}
        if frontmatter.update(earlier, withdrawn) == frontmatter.update(data, withdrawn):
            return earlier
        return frontmatter.update(data, marks | {"status": status or None})
    return frontmatter.update(data, marks)


def _undoing_retraction(session: Session, path: str, change: ChangeSet) -> ChangeSet:
    """An agent may undo an agent's retraction, and can only ask for a person's to be undone."""
    if not session.caller.is_agent:
        return change
    retraction = retraction_of(session, path)
    if not retraction or not is_by_agent(retraction):
        return replace(change, needs_approval=True)
    if retraction.action == FORGET:
        return replace(change, action=UNFORGET)
    return change


def _forgotten_entry(session: Session, path: str) -> forgotten.PageEntry | None:
    """The fact or lesson that this page holds since it was forgotten, or that last left it."""
    prefix, inner = split(path)
    tree = session.tree(prefix)
    page = parse_page(inner, existing(tree, inner))
    if page.value("status") in _WITHDRAWN:
        return forgotten.entry_in(page)
    store = session.base.make_store(prefix)
    last = store.working_copy.history.last(store.head(), inner)
    if not last or last.action != FORGET:
        return None
    parent = next(iter(store.repository.commit(last.commit).parents), None)
    before = parse_page(inner, store.repository.read(parent, inner) or b"")
    gone = (entry for entry in forgotten.entries_of(before) if tree.read(entry.forgotten_path))
    return next(gone, None)


def _put_entry_back(
    session: Session, prefix: str, entry: forgotten.PageEntry, message: str
) -> Written:
    def plan(tree: Tree) -> ChangeSet:
        existing(tree, entry.forgotten_path)
        draft = Draft(tree)
        forgotten.put_back(draft, entry)
        change = draft.changes("restore", message or f"Restore: {inline(entry.text, 60)}")
        return _undoing_retraction(session, join(prefix, entry.forgotten_path), change)

    return session.write(plan, prefix, path=entry.path)


def _refuse_if_superseded(session: Session, path: str) -> None:
    card = session.corpus(only=[path]).card(path)
    if card and card.superseded_by:
        raise GitmemError(
            Code.INVALID_ARGUMENT,
            f"{path} is superseded by {card.superseded_by}; nothing was changed",
            f"`gitmem retract {shlex.quote(card.superseded_by)}` brings it back",
        )


def _undelete(session: Session, past: Past, path: str, message: str) -> Written:
    if moved := past.moved_to(path):
        raise GitmemError(
            Code.ALREADY_EXISTS,
            f"{path} was moved to {moved}, not deleted; nothing was changed",
            f"`gitmem mv {shlex.quote(moved)} {shlex.quote(path)}` moves it back",
        )
    last = next((each for each in past.of(path) if each.version), None)
    if last is None:
        raise Lookup(session).missing(path)
    prefix, inner = split(path)
    data = as_of_now(session, past.side_at(last.path, last.commit), path)

    def plan(tree: Tree) -> ChangeSet:
        # A page that was deleted on disk reads as absent here too, as the deletion is taken in.
        if tree.read(inner) not in (None, data):
            why = f"{path} has just been written again; nothing was changed"
            raise GitmemError(Code.ALREADY_EXISTS, why, "`gitmem revert` replaces it")
        return ChangeSet("restore", message or f"Restore {inner}", {inner: data})

    return session.write(plan, prefix, path=inner)


def _unsweep(session: Session, path: str, if_version: str | None, message: str) -> Written:
    prefix, old = split(path)
    new = join(layout.KNOWLEDGE, old[len(layout.SWEPT) + 1 :])

    def plan(tree: Tree) -> ChangeSet:
        if tree.read(new) is not None:
            hint = "move the page out with `gitmem mv`"
            raise GitmemError(Code.ALREADY_EXISTS, f"{new} already exists", hint)
        data = existing(tree, old)
        require_version(path, data, if_version)
        keys = _revival(parse_page(old, data), session.now())
        files = {old: None, new: frontmatter.update(data, keys)}
        return ChangeSet("restore", message or f"Restore {new}", files, {old: new})

    return session.write(plan, prefix, path=new)


def _set_keys(
    session: Session,
    path: str,
    action: str,
    keys_for: Callable[[Page], Mapping[str, Any]],
    if_version: str | None,
    message: str,
) -> Written:
    prefix, inner = split(path)

    def plan(tree: Tree) -> ChangeSet:
        data = existing(tree, inner)
        require_version(path, data, if_version)
        page = parse_page(inner, data)
        return plan_keys(tree, inner, action, keys_for(page), message)

    return session.write(plan, prefix, path=inner)


def restore_folder(lookup: Lookup, given: str, message: str) -> Written | None:
    """Put back the folder's files as they last stood. `None` if it is no folder that has gone."""
    session = lookup.session
    name = clean_path(given)
    for folder in lookup.folders(name):
        prefix, inner = split(folder)
        store = next((each for each in session.stores() if each.prefix == prefix), None)
        blobs = _last_files(lookup, store, inner) if store and inner else {}
        if store and blobs and not any(map(store.working_copy.folder.status, blobs)):
            return _put_back(lookup, store, inner, blobs, message)
    return None


def _put_back(
    lookup: Lookup, store: Store, folder: str, blobs: dict[str, str], message: str
) -> Written:
    def plan(tree: Tree) -> ChangeSet:
        gone = [path for path in blobs if tree.read(path) is None]
        if not gone:
            hint = "if `gitmem status` shows a mass deletion, `gitmem hold restore` undoes it"
            raise GitmemError(Code.HELD, f"the deletion of {folder}/ is not committed", hint)
        files = {path: store.repository.blob(blobs[path]) for path in gone}
        return ChangeSet("restore", message or f"Restore {folder}/", files)

    return lookup.session.write(plan, store.prefix, path=min(blobs))


def _last_files(lookup: Lookup, store: Store, folder: str) -> dict[str, str]:
    """The blob of each readable file, in the newest commit that has any in the folder."""
    can_read = lookup.session.access.can_read
    for commit in _commits_that_may_hold(store, folder):
        if blobs := {
            path: entry.blob
            for path, entry in store.repository.files(commit, folder).items()
            if path != folder and entry.is_file and can_read(store.full(path))
        }:
            return blobs
    return {}


def _commits_that_may_hold(store: Store, folder: str) -> Iterator[str | None]:
    # The head comes first, as a deletion on disk may not be committed yet.
    yield (head := store.head())
    for revision in store.working_copy.history.revisions(head, None):
        if any(is_under(path, folder) for path in revision.paths):
            yield from store.repository.commit(revision.commit).parents
