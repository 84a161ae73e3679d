"""Taking in hand edits, and syncing with the remote."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, cast

from gitmem.core.session import Session
from gitmem.core.store import Store
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.features import conflicts
from gitmem.features.status import discreet, state_of, visible
from gitmem.model.changes import Progress, no_progress
from gitmem.model.problems import Problem, cause_and_fix
from gitmem.replica.snapshot import MASS_DELETION

if TYPE_CHECKING:
    from gitmem.features.conflicts import Conflict
    from gitmem.sync.pulling import Decision
    from gitmem.sync.syncer import Exchange


@dataclass(frozen=True)
class Committed:
    commit: str | None
    changed: bool
    paths: list[str]
    held: list[Problem]
    """The files that were left as they are, each with the reason."""


@dataclass(frozen=True)
class Synced:
    state: str
    head: str | None
    pulled: int
    pushed: int
    """Both count commits."""
    conflicts: list[Conflict]
    held: list[Problem]
    notices: list[str] = field(default_factory=list)
    """On a member's replica, in sentences: what became a proposal and was not pushed."""


@dataclass(frozen=True)
class RemoteInfo:
    url: str | None
    """With any password left out."""
    branch: str | None
    push_urls: list[str] = field(default_factory=list)
    """Where git's settings send pushes, unless that is to `url` alone."""


@os_errors()
def commit(session: Session, *, progress: Progress = no_progress) -> Committed:
    session.refuse_guest("commit")
    paths = []
    held = []
    for store in session.base.writable_stores():
        outcome = store.replica.commit_edits(progress=progress)
        if outcome.changes:
            session.base.changed(store)
        paths += [store.full(change.path) for change in outcome.changes]
        held += visible(session, store, outcome.held)
    shown = list(filter(session.access.can_read, paths))
    return Committed(session.base.shared.head(), bool(paths), shown, held)


@os_errors()
def remote(
    session: Session,
    url: str | os.PathLike[str] | None = None,
    *,
    unset: bool = False,
    branch: str | None = None,
) -> RemoteInfo:
    session.require_operator("see or change the remote")
    return set_remote(session.base.shared, url, unset=unset, branch=branch)


@os_errors()
def sync(
    session: Session,
    *,
    join: bool = False,
    adopt: bool = False,
    republish: bool = False,
    squash: bool = False,
) -> Synced:
    from gitmem.features import mounts

    decision = _decision(session, join=join, adopt=adopt, republish=republish, squash=squash)
    held = commit(session).held
    pulled = 0
    pushed = 0
    notices: list[str] = []
    failures = []
    for store in session.base.writable_stores():
        # Another person's source is synced too, but how that went is not this caller's to know.
        is_reported = session.caller.is_operator or store in session.stores_with_pages()
        try:
            done = exchange(session, store, decision)
        except GitmemError as error:
            if is_reported:
                failures.append(error)
            continue
        if is_reported:
            pulled += done.pulled
            pushed += done.pushed
            notices += done.notices
    failures += mounts.refresh_all(session.base)
    failures += [_as_error(problem) for problem in held if problem.code == MASS_DELETION]
    if failures:
        if session.caller.is_operator:
            raise failures[0]
        raise discreet(failures[0])
    shared = session.base.shared
    clashes = conflicts.listing(session).conflicts
    return Synced(state_of(shared), shared.head(), pulled, pushed, clashes, held, notices)


def _decision(session: Session, **options: bool) -> Decision | None:
    chosen = [name for name, is_on in options.items() if is_on]
    if len(chosen) > 1:
        message = f"{' and '.join(chosen)} exclude each other"
        raise GitmemError(Code.INVALID_ARGUMENT, message, "give one of them")
    if chosen:
        session.require_operator(f"sync with {chosen[0]}")
    return cast("Decision", chosen[0]) if chosen else None


def exchange(session: Session, store: Store, decision: Decision | None = None) -> Exchange:
    """Sync one repository, if it has a remote."""
    from gitmem.sync.syncer import Exchange

    if not store.syncer.upstream.url:
        return Exchange()
    if decision == "republish" and store.working_copy.member:
        message = "this is a member's replica, and only an operator may replace the hub's history"
        hint = "ask an operator to republish from theirs, or run `gitmem sync --adopt`"
        raise GitmemError(Code.FORBIDDEN, message, hint)
    before = store.head()
    try:
        return store.syncer.sync(decision, partial(_fit_to_rights, store))
    except GitmemError as error:
        if store.prefix:
            error.message = f"{store.prefix}: {error.message}"
        raise
    finally:
        if store.head() != before:
            session.base.changed(store)


def _fit_to_rights(store: Store, hub: str | None) -> list[str]:
    if not store.working_copy.member:
        return []
    from gitmem.core.member_replica import fit_to_rights

    return fit_to_rights(store, hub)


def set_remote(
    store: Store, url: str | os.PathLike[str] | None, *, unset: bool, branch: str | None = None
) -> RemoteInfo:
    from gitmem.git.remote.addresses import shown_url

    upstream = store.syncer.upstream
    if branch is not None:
        upstream.check_branch(branch)
        if url is None and (unset or not upstream.url):
            hint = "run `gitmem remote URL --branch NAME`"
            raise GitmemError(Code.NO_REMOTE, "a branch needs a remote; nothing was changed", hint)
    if url is not None or unset:
        upstream.set_url(None if url is None else os.fspath(url))
    if branch is not None:
        upstream.choose_branch(branch)
    if not upstream.url:
        return RemoteInfo(None, upstream.branch)
    destinations = upstream.push_urls()
    if destinations == [store.repository.options.effective().rewritten(upstream.url)]:
        destinations = []
    return RemoteInfo(shown_url(upstream.url), upstream.branch, list(map(shown_url, destinations)))


def _as_error(problem: Problem) -> GitmemError:
    cause, fix = cause_and_fix(problem.message)
    return GitmemError(Code.HELD, f"{cause}, and that is on hold; all else was synced", fix)
