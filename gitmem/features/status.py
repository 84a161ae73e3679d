"""The health of a base at a glance."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from gitmem.core.daemon_lock import DaemonInfo
from gitmem.core.session import Session
from gitmem.core.source_map import split
from gitmem.core.store import Store
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.features import attachments, conflicts
from gitmem.git.ancestry import diverge
from gitmem.model.changes import blob_id
from gitmem.model.paths import fold
from gitmem.model.problems import Problem
from gitmem.replica import notices
from gitmem.replica.snapshot import MASS_DELETION
from gitmem.sync import stale_links

if TYPE_CHECKING:
    from gitmem.features.conflicts import Conflict
    from gitmem.recall.corpus import Corpus

_WAITS_FOR_A_PERSON = (
    *(Code.HELD, Code.UNRELATED_HISTORY, Code.REMOTE_REWRITTEN),
    *(Code.SECRET_DETECTED, Code.INVALID_PATH, Code.UNSUPPORTED_FORMAT),
)
_MOST_PAGES_EXPLAINED = 500


@dataclass(frozen=True)
class RepositoryStatus:
    """A private source or a mount."""

    source: str
    head: str | None
    state: str
    ahead: int
    behind: int
    synced_at: str | None
    last_error: dict[str, Any] | None


@dataclass(frozen=True)
class Status:
    head: str | None
    branch: str
    pages: int
    state: str
    """`synced`, `ahead`, `behind`, `diverged`, `local` (no remote), `offline`, `error`, `held` or
    `paused`."""
    ahead: int
    behind: int
    """Both count commits, as of the last fetch."""
    remote: str | None
    synced_at: str | None
    last_error: dict[str, Any] | None
    uncommitted: list[str]
    conflicts: list[Conflict]
    held: list[Problem]
    problems: list[Problem]
    proposals: int
    """How many wait for this caller, or were made by it."""
    index_lag: int
    """Pages that searches see through the overlay, as the stored index lacks them."""
    daemon: DaemonInfo | None
    repositories: list[RepositoryStatus]
    member: str | None = None
    """Whose replica this is, if it is a member's."""
    held_versions: dict[str, str] = dataclasses.field(default_factory=dict)
    """For an operator, the version on disk of each file that is held for what it contains. With
    it, `edit` and `rm` take such a file."""


@os_errors()
def status(session: Session, *, with_attachments: bool = True) -> Status:
    """`with_attachments` names those that have no text, for which new PDFs are read."""
    from gitmem.features.proposals import count_proposals
    from gitmem.git.remote.addresses import shown_url

    base = session.base
    session.refuse_guest("see the status")
    is_operator = session.caller.is_operator
    shared = base.shared
    stores = base.writable_stores() if is_operator else session.stores()
    stores = [store for store in stores if not store.is_mount]
    files = [_Files.of(session, store) for store in stores]
    held = [problem for each in files for problem in each.held]
    repositories = [
        _repository(session, store, each) for store, each in zip(stores, files, strict=True)
    ]
    repositories += [_repository(session, store, _Files()) for store in base.mounted_stores()]
    own = repositories[0]
    corpus = session.corpus()
    url = shared.syncer.upstream.url
    problems = [problem for each in files for problem in each.notices]
    problems += _page_problems(session, corpus)
    if with_attachments:
        problems += attachments.problems(session, corpus)
    if is_operator:
        problems += _machine_problems(session)
    return Status(
        head=own.head,
        branch=shared.working_copy.branch,
        pages=corpus.count,
        state=own.state,
        ahead=own.ahead,
        behind=own.behind,
        remote=shown_url(url) if url and is_operator else None,
        synced_at=own.synced_at,
        last_error=own.last_error,
        uncommitted=[path for each in files for path in each.uncommitted],
        conflicts=conflicts.listing(session).conflicts,
        held=held,
        problems=problems,
        proposals=count_proposals(session),
        index_lag=shared.index.state(own.head).lag,
        daemon=base.daemon_lock.daemon(),
        repositories=repositories[1:],
        member=session.member or None,
        held_versions=_held_versions(session, held) if is_operator else {},
    )


def _held_versions(session: Session, held: list[Problem]) -> dict[str, str]:
    versions = {}
    for problem in [each for each in held if each.code != MASS_DELETION][:_MOST_PAGES_EXPLAINED]:
        prefix, inner = split(problem.path)
        store = session.base.store(prefix)
        if store and (data := store.replica.edit_finder.refused(inner)):
            versions[problem.path] = blob_id(data)
    return versions


def _machine_problems(session: Session) -> list[Problem]:
    from gitmem.features.jobs import job_problems
    from gitmem.features.settings import committed_problems

    problems = [*committed_problems(session.base), *job_problems(session)]
    if session.member:
        from gitmem.core.member_replica import set_aside_problems

        problems += set_aside_problems(session.base.shared)
    return problems


@dataclass(frozen=True)
class _Files:
    """What one repository's folder holds that its branch does not."""

    uncommitted: list[str] = dataclasses.field(default_factory=list)
    held: list[Problem] = dataclasses.field(default_factory=list)
    notices: list[Problem] = dataclasses.field(default_factory=list)
    error: GitmemError | None = None

    @classmethod
    def of(cls, session: Session, store: Store) -> _Files:
        try:
            pending = store.replica.pending()
        except GitmemError as error:
            return cls(error=error)
        named = {problem.path for problem in pending.held}
        held = pending.held + [
            p for p in notices.unwritten(store.working_copy) if p.path not in named
        ]
        advice = "the remote deletes or empties it, with many more; see `gitmem hold --help`"
        vanishing = store.syncer.upstream.report().vanishing
        held += [Problem(path, 1, MASS_DELETION, advice) for path in vanishing]
        paths = (store.full(change.path) for change in pending.changes)
        flagged = notices.open_notices(store.working_copy, store.prefix)
        flagged += stale_links.open_notices(store.working_copy, store.prefix)
        return cls(
            list(filter(session.access.can_read, paths)),
            visible(session, store, held),
            visible(session, store, flagged),
        )


def visible(session: Session, store: Store, problems: Iterable[Problem]) -> list[Problem]:
    """Those that the caller may read, with full paths."""
    full = (dataclasses.replace(problem, path=store.full(problem.path)) for problem in problems)
    # A path such as `@user-ann/a.md` that arrives in the shared repository is nobody's private one.
    sees_all = session.caller.is_operator and not store.prefix
    can_read = session.access.can_read
    return [problem for problem in full if sees_all or can_read(problem.path)]


def discreet(error: GitmemError) -> GitmemError:
    """For a caller who is no operator: a sync's error may name any page, and the remote."""
    return GitmemError(
        error.code, error.code.meaning, "tell an operator", retryable=error.retryable
    )


def state_of(store: Store) -> str:
    upstream = store.syncer.upstream
    if store.working_copy.pause():
        return "paused"
    if error := upstream.report().error:
        if error["code"] in _WAITS_FOR_A_PERSON:
            return "held"
        return "offline" if error["code"] == Code.REMOTE_UNREACHABLE else "error"
    if not upstream.url:
        return "synced" if store.is_mount else "local"
    ahead, behind = _distance(store)
    if ahead and behind:
        return "diverged"
    if ahead:
        return "ahead"
    if behind:
        return "behind"
    return "synced"


def _distance(store: Store) -> tuple[int, int]:
    if not store.syncer.upstream.url:
        return 0, 0
    apart = diverge(store.repository, store.head(), store.syncer.upstream.fetched())
    return len(apart.ahead), len(apart.behind)


def _repository(session: Session, store: Store, files: _Files) -> RepositoryStatus:
    report = store.syncer.upstream.report()
    state = state_of(store)
    error = files.error.to_dict() if files.error else report.error
    if files.error:
        state = "paused" if files.error.code in (Code.PAUSED, Code.BUSY) else "error"
    elif any(problem.code == MASS_DELETION for problem in files.held):
        state = "held"
    if error and not session.caller.is_operator:
        error = discreet(GitmemError(Code(str(error["code"])), "")).to_dict()
    source = store.prefix[1:] or "shared"
    return RepositoryStatus(source, store.head(), state, *_distance(store), report.synced_at, error)


def _page_problems(session: Session, corpus: Corpus) -> list[Problem]:
    from gitmem.checks.portability import misnamed
    from gitmem.checks.rules import page_problems

    pages = filter(None, map(corpus.page, corpus.invalid()[:_MOST_PAGES_EXPLAINED]))
    found = [problem for page in pages for problem in page_problems(page, session.settings)]
    first: dict[str, str] = {}
    for path in corpus.paths():
        if first.setdefault(fold(path), path) != path:
            message = f"some disks cannot tell it from {first[fold(path)]}; rename one"
            found.append(Problem(path, 1, "unportable_name", message, "warning"))
    return found + misnamed(first.values()) + corpus.lifecycle_problems()
