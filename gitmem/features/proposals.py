"""Seeing and settling the writes that wait for an owner."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from datetime import timedelta

from gitmem.config.core import GrantSettings
from gitmem.core import proposal_files
from gitmem.core.callers import agent_id_of
from gitmem.core.guard import APPROVE, REJECT
from gitmem.core.proposal_files import ProposedChange
from gitmem.core.session import Feature, Session, Written
from gitmem.core.source_map import split
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.merge.unified import unified_diff
from gitmem.model.changes import ChangeSet, Tree, blob_id
from gitmem.model.text import decode

_SHORTEST_ID = 7


@dataclass(frozen=True)
class Proposal:
    id: str
    path: str
    paths: list[str]
    source: str
    owner: str
    """Who decides: a person's name, or `operators`."""
    writer: str
    thread: str
    action: str
    message: str
    created: str
    diff: str
    stale: bool
    """A target has changed since, so it can only be rejected."""


@dataclass(frozen=True)
class ProposalList:
    proposals: list[Proposal]


class Proposals(Feature):
    @os_errors()
    def ls(self) -> ProposalList:
        """Those that this caller decides on, and its own, oldest first."""
        return ProposalList([self._shown(*found) for found in self._waiting()])

    @os_errors()
    def approve(self, id: str) -> Written:
        """Store exactly what `ls` showed. Its writer may then go on in that thread unasked."""
        session = self._session
        home, proposed = self._decidable(id)
        prefix = split(next(iter(proposed.change.files)))[0]
        first = split(_main_path(proposed))[1]
        if prefix == home:
            return session.write(
                lambda tree: _joined(
                    self._applied(tree, proposed), self._closed(tree, proposed, True)
                ),
                prefix,
                path=first,
            )
        # From a private conversation to a wider audience: its person releases it, and it is then
        # that person's own write, which may need an owner's approval in its turn.
        written = session.write(lambda tree: self._applied(tree, proposed), prefix, path=first)
        session.write(lambda tree: self._closed(tree, proposed, False), home)
        return written

    @os_errors()
    def reject(self, id: str, *, message: str = "") -> Written:
        """Drop a proposal. Its writer may withdraw it in the same way."""
        home, proposed = self._find(id)

        def plan(tree: Tree) -> ChangeSet:
            why = f"Reject {proposed.id}"
            if message:
                why += f": {message}"
            return ChangeSet(REJECT, why, self._closed(tree, proposed, False).files)

        return self._session.write(plan, home)

    def _waiting(self) -> list[tuple[str, ProposedChange]]:
        """Each with the folder of the repository that it is filed in."""
        session = self._session
        session.refuse_guest("see proposals")
        homes = [store.prefix for store in session.stores() if not store.is_mount]
        found = (
            (home, proposed)
            for home in homes
            for proposed in proposal_files.waiting(session.tree(home))
        )
        own = {session.writer.actor}
        if session.member and session.caller.is_operator:
            own.add(f"agent:{agent_id_of(session.member)}")
        return [item for item in found if item[1].writer in own or self._decides(*item)]

    def _decides(self, home: str, proposed: ProposedChange) -> bool:
        session = self._session
        access = session.write_access(home) if session.caller.is_operator else session.access
        return access.decides(home, proposed.change.files)

    def _find(self, id: str) -> tuple[str, ProposedChange]:
        start = id.strip().rpartition("/")[2].removesuffix(".md")
        found = [item for item in self._waiting() if item[1].id.startswith(start)]
        if len(found) != 1 or len(start) < _SHORTEST_ID:
            raise GitmemError(
                Code.NOT_FOUND,
                f"no proposal {id[:40]!r} waits for this caller",
                "`gitmem proposal ls` lists those that do",
            )
        return found[0]

    def _decidable(self, id: str) -> tuple[str, ProposedChange]:
        home, proposed = self._find(id)
        if not self._decides(home, proposed):
            raise GitmemError(Code.FORBIDDEN, "only its source's owner may approve it", "ask them")
        for path in proposed.change.files:
            self._session.access.require_writable(path)
        return home, proposed

    def _applied(self, tree: Tree, proposed: ProposedChange) -> ChangeSet:
        change = proposed.change
        for path, data in change.files.items():
            if _has_moved_on(tree.read(split(path)[1]), proposed.bases[path], data):
                raise GitmemError(
                    Code.VERSION_MISMATCH,
                    f"{path} has changed since this was proposed; nothing was written",
                    "reject it, and ask its writer to propose again",
                )
        return ChangeSet(
            APPROVE,
            f"{change.message}\n\nProposed by {proposed.writer} as {proposed.id}.",
            {split(path)[1]: data for path, data in change.files.items()},
            {split(old)[1]: split(new)[1] for old, new in change.moves.items()},
        )

    def _closed(self, tree: Tree, proposed: ProposedChange, grants: bool) -> ChangeSet:
        session = self._session
        file = proposal_files.path_of(proposed.id)
        if tree.read(file) is None:
            raise GitmemError(
                Code.NOT_FOUND, f"{proposed.id} has just been settled", "nothing to do"
            )
        now = session.now()
        hours = session.settings.of(GrantSettings).hours
        files: dict[str, bytes | None] = dict.fromkeys(
            [file, *proposal_files.lapsed_grants(tree, now)]
        )
        if grants and proposed.thread and hours and all(proposed.change.files.values()):
            scopes = set(filter(None, map(session.access.grant_scope, proposed.change.files)))
            for scope in scopes - proposal_files.granted(
                tree, proposed.writer, proposed.thread, now
            ):
                until = now + timedelta(hours=hours)
                files |= proposal_files.grant(proposed.writer, proposed.thread, scope, until)
        return ChangeSet(APPROVE, f"Release {proposed.id}", files)

    def _shown(self, home: str, proposed: ProposedChange) -> Proposal:
        session = self._session
        change = proposed.change
        diffs = []
        stale = False
        for path, data in sorted(change.files.items()):
            prefix, inner = split(path)
            now = session.tree(prefix).read(inner) if session.access.can_read(path) else None
            stale = stale or _has_moved_on(now, proposed.bases[path], data)
            old, new = (decode(session.shown(path, each or b"")).content for each in (now, data))
            diffs.append(unified_diff(old, new, f"a/{path}", f"b/{path}"))
        source = session.access.source_of(_main_path(proposed))
        return Proposal(
            id=proposed.id,
            path=_main_path(proposed),
            paths=sorted(change.files),
            source=source,
            owner=home.partition("-")[2]
            or session.base.source_map().get(source).owner
            or "operators",
            writer=proposed.writer,
            thread=proposed.thread,
            action=change.action,
            message=change.message,
            created=proposed.created,
            diff="".join(diffs),
            stale=stale,
        )


def to_decide(session: Session) -> list[Proposal]:
    """Those of `ls` that this caller decides on."""
    proposals = Proposals(session)
    return [proposals._shown(*one) for one in proposals._waiting() if proposals._decides(*one)]


def count_proposals(session: Session) -> int:
    """How many `ls` would give, without making their diffs."""
    return len(Proposals(session)._waiting())


def _main_path(proposed: ProposedChange) -> str:
    """A new page rather than the one that it retires or is moved from."""
    return min(proposed.change.files, key=lambda path: (bool(proposed.bases[path]), path))


def _has_moved_on(current: bytes | None, base: str, proposed: bytes | None) -> bool:
    version = "" if current is None else blob_id(current)
    return current != proposed and version != base


def _joined(change: ChangeSet, more: ChangeSet) -> ChangeSet:
    return dataclasses.replace(change, files={**change.files, **more.files})
