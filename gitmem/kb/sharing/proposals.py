"""Seeing and settling the writes that wait for an owner."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from datetime import timedelta

from gitmem.config.core import GrantSettings
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.kb.core.places import split
from gitmem.kb.core.session import Part, Session, Written
from gitmem.memory import proposals
from gitmem.memory.proposals import Draft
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


class Proposals(Part):
    @os_errors()
    def ls(self) -> ProposalList:
        """Those that this caller decides on, and its own, oldest first."""
        return ProposalList([self._shown(*found) for found in self._waiting()])

    @os_errors()
    def approve(self, id: str) -> Written:
        """Store exactly what `ls` showed. Its writer may then go on in that thread unasked."""
        session = self._session
        home, draft = self._decidable(id)
        prefix = split(next(iter(draft.change.files)))[0]
        first = split(_main_path(draft))[1]
        if prefix == home:
            return session.write_trusted(
                lambda tree: _joined(self._applied(tree, draft), self._closed(tree, draft, True)),
                prefix,
                path=first,
            )
        # From a private conversation to a wider audience: its person releases it, and it is then
        # that person's own write, which may need an owner's approval in its turn.
        written = session.write(lambda tree: self._applied(tree, draft), prefix, path=first)
        session.write_trusted(lambda tree: self._closed(tree, draft, False), home)
        return written

    @os_errors()
    def reject(self, id: str, *, message: str = "") -> Written:
        """Drop a proposal. Its writer may withdraw it in the same way."""
        home, draft = self._find(id)

        def plan(tree: Tree) -> ChangeSet:
            why = f"Reject {draft.id}" + (f": {message}" if message else "")
            return ChangeSet("reject", why, self._closed(tree, draft, False).files)

        return self._session.write_trusted(plan, home)

    def _waiting(self) -> list[tuple[str, Draft]]:
        """Each with the folder of the repository that it is filed in."""
        session = self._session
        session.refuse_guest("see proposals")
        homes = [store.prefix for store in session.stores() if not store.is_mount]
        found = ((home, draft) for home in homes for draft in proposals.waiting(session.tree(home)))
        actor = session.caller.actor
        return [item for item in found if item[1].writer == actor or self._decides(*item)]

    def _decides(self, home: str, draft: Draft) -> bool:
        access = self._session.access
        if home:
            return not access.caller.is_agent and all(map(access.can_read, draft.change.files))
        return all(map(access.owns, draft.change.files))

    def _find(self, id: str) -> tuple[str, Draft]:
        start = id.strip().rpartition("/")[2].removesuffix(".md")
        found = [item for item in self._waiting() if item[1].id.startswith(start)]
        if len(found) != 1 or len(start) < _SHORTEST_ID:
            raise GitmemError(
                Code.NOT_FOUND,
                f"no proposal {id[:40]!r} waits for this caller",
                "`gitmem proposal ls` lists those that do",
            )
        return found[0]

    def _decidable(self, id: str) -> tuple[str, Draft]:
        home, draft = self._find(id)
        if not self._decides(home, draft):
            raise GitmemError(Code.FORBIDDEN, "only its source's owner may approve it", "ask them")
        for path in draft.change.files:
            self._session.access.require_writable(path)
        return home, draft

    def _applied(self, tree: Tree, draft: Draft) -> ChangeSet:
        change = draft.change
        for path, data in change.files.items():
            if _has_moved_on(tree.read(split(path)[1]), draft.bases[path], data):
                raise GitmemError(
                    Code.VERSION_MISMATCH,
                    f"{path} has changed since this was proposed; nothing was written",
                    "reject it, and ask its writer to propose again",
                )
        return ChangeSet(
            "approve",
            f"{change.message}\n\nProposed by {draft.writer} as {draft.id}.",
            {split(path)[1]: data for path, data in change.files.items()},
            {split(old)[1]: split(new)[1] for old, new in change.moves.items()},
        )

    def _closed(self, tree: Tree, draft: Draft, grants: bool) -> ChangeSet:
        session, file = self._session, proposals.path_of(draft.id)
        if tree.read(file) is None:
            raise GitmemError(Code.NOT_FOUND, f"{draft.id} has just been settled", "nothing to do")
        now, hours = session.now(), session.settings.of(GrantSettings).hours
        files: dict[str, bytes | None] = dict.fromkeys([file, *proposals.lapsed_grants(tree, now)])
        if grants and draft.thread and hours and all(draft.change.files.values()):
            scopes = set(filter(None, map(session.access.grant_scope, draft.change.files)))
            for scope in scopes - proposals.granted(tree, draft.writer, draft.thread, now):
                until = now + timedelta(hours=hours)
                files |= proposals.grant(draft.writer, draft.thread, scope, until)
        return ChangeSet("approve", f"Release {draft.id}", files)

    def _shown(self, home: str, draft: Draft) -> Proposal:
        session, change, diffs, stale = self._session, draft.change, [], False
        for path, data in sorted(change.files.items()):
            prefix, inner = split(path)
            now = session.tree(prefix).read(inner) if session.access.can_read(path) else None
            stale = stale or _has_moved_on(now, draft.bases[path], data)
            old, new = (decode(each or b"").content for each in (now, data))
            diffs.append(unified_diff(old, new, f"a/{path}", f"b/{path}"))
        source = session.access.source_of(_main_path(draft))
        return Proposal(
            id=draft.id,
            path=_main_path(draft),
            paths=sorted(change.files),
            source=source,
            owner=home.partition("-")[2] or session.base.places().get(source).owner or "operators",
            writer=draft.writer,
            thread=draft.thread,
            action=change.action,
            message=change.message,
            created=draft.created,
            diff="".join(diffs),
            stale=stale,
        )


def count_proposals(session: Session) -> int:
    """How many `ls` would give, without making their diffs."""
    return len(Proposals(session)._waiting())


def _main_path(draft: Draft) -> str:
    """A new page rather than the one that it retires or is moved from."""
    return min(draft.change.files, key=lambda path: (bool(draft.bases[path]), path))


def _has_moved_on(current: bytes | None, base: str, proposed: bytes | None) -> bool:
    return current != proposed and ("" if current is None else blob_id(current)) != base


def _joined(change: ChangeSet, more: ChangeSet) -> ChangeSet:
    return dataclasses.replace(change, files={**change.files, **more.files})
