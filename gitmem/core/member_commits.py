"""Whether a member may push some commits. The hub asks, and so does their replica before it pushes.

Each commit is put to the guard as if its writer had asked for it now. Only what the guard cannot
know is decided here: whose a commit is, what a merge adds, and what may happen to a proposal.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce

from gitmem.core import proposal_files
from gitmem.core.access import Access
from gitmem.core.callers import Caller, Role, agent_id_of
from gitmem.core.guard import APPROVE, REJECT, Files, Guard
from gitmem.core.proposal_files import ProposedChange
from gitmem.core.session import claimed_in
from gitmem.core.source_map import SourceMap
from gitmem.core.store import Store
from gitmem.errors import Code, GitmemError
from gitmem.git import commits
from gitmem.git.ancestry import diverge
from gitmem.git.commits import Commit
from gitmem.git.remote.reachable import Graph
from gitmem.git.repository import Repository
from gitmem.model import layout
from gitmem.model.changes import ChangeSet, Entry
from gitmem.model.page import Page, parse_page
from gitmem.model.paths import conflict_original, is_under, printable
from gitmem.recall.corpus import Corpus, RepoView
from gitmem.sync.merging import merge_commit, settings_at

Entries = Mapping[str, Entry | None]
"""What some paths become. `None` is a deletion."""

_ANY_THREAD = "*"
"""A commit does not name its thread, so a grant to its writer in any thread counts."""
_AS_WRITTEN = "restore"
"""An action under which the guard lets a faulty page be, as a person's hand edit may have one."""


@dataclass(frozen=True)
class CommitTree:
    """A commit's files, as a plan would read them."""

    repository: Repository
    commit: str | None

    def read(self, path: str) -> bytes | None:
        return self.repository.read(self.commit, path)

    def paths(self, folder: str = "") -> list[str]:
        return sorted(self.repository.files(self.commit, folder))


class MemberRights:
    """One member's rights under the settings of the commit `hub`. Use it inside `transact`."""

    def __init__(self, store: Store, name: str, hub: str | None) -> None:
        self._store = store
        self._repository = store.repository
        self._hub = hub
        self._now = store.working_copy.clock()
        self.settings = settings_at(store.repository, hub)
        self.person = Caller(Role.MEMBER, name)
        self._agent = Caller(Role.AGENT, agent_id_of(name), thread=_ANY_THREAD)
        self._actors = (self.person.actor, self._agent.actor)

    def objections(self, head: str) -> Iterator[str]:
        """Why the hub's branch may not move to `head`, in sentences. None if it may."""
        for commit in self.unpushed(head):
            if objection := self.objection_to_commit(commit):
                yield f"in commit {commit.id[:8]}, {objection}"
        if objection := self.objection(self.person, "", self._hub, self.moved_by_merges(head)):
            yield f"after a merge, {objection}"

    def unpushed(self, head: str) -> list[Commit]:
        """Each after its parents."""
        ahead = {commit.id: commit for commit in diverge(self._repository, head, self._hub).ahead}
        ordered = Graph.of(self._repository).down_to([head], lambda name: name not in ahead)
        return [ahead[name] for name in ordered]

    def objection_to_commit(self, commit: Commit) -> str:
        base, entries = self.own_changes(commit)
        is_gitmems_merge = len(commit.parents) > 1 and not entries and _is_by_no_one(commit)
        if not is_gitmems_merge and not self._is_signed_as_theirs(commit):
            name = self.person.name
            return f"the author is not {name} (`git config user.name '{name}'` sets that)"
        return self.objection(self.writer_of(commit), commit.action, base, entries)

    def writer_of(self, commit: Commit) -> Caller:
        """The member's agent if the commit says so, else the member."""
        return self._agent if commit.actor == self._agent.actor else self.person

    def own_changes(self, commit: Commit) -> tuple[str | None, Entries]:
        """What a commit starts from, and what it changes. A merge starts from gitmem's own."""
        base = self.merged(commit.parents, may_sign=False)
        return base, {path: new for path, _, new in self._repository.diff(base, commit.id)}

    def merged(self, parents: Sequence[str], *, may_sign: bool) -> str | None:
        if not parents:
            return None
        merge = partial(merge_commit, self._repository, may_sign=may_sign)
        return reduce(merge, dict.fromkeys(parents))

    def moved_by_merges(self, head: str) -> Entries:
        """What the push changes though no commit does, as where an edit follows a move."""
        written = {
            path
            for commit in self.unpushed(head)
            for path in self._news(self.own_changes(commit)[1])
        }
        return {
            path: new
            for path, _, new in self._repository.diff(self._hub, head)
            if path not in written and conflict_original(path) not in written
        }

    def objection(self, writer: Caller, action: str, base: str | None, entries: Entries) -> str:
        """Why `writer` may not make this change to `base` unasked; empty if they may."""
        try:
            self._require_direct(writer, action, base, self._news(entries))
        except GitmemError as error:
            return error.message.removesuffix("; nothing was written")
        return ""

    def _news(self, entries: Entries) -> Entries:
        """Anyone may leave a file as the hub has it."""
        at_hub = partial(self._repository.entry, self._hub)
        return {path: entry for path, entry in entries.items() if entry != at_hub(path)}

    def _is_signed_as_theirs(self, commit: Commit) -> bool:
        people = {commit.author, *commit.trailers(commits.PERSON)}
        actors = set(commit.trailers(commits.ACTOR))
        return people == {self.person.name} and actors <= set(self._actors)

    def _require_direct(
        self, writer: Caller, action: str, base: str | None, entries: Entries
    ) -> None:
        tree = CommitTree(self._repository, base)
        access = Access(writer, SourceMap.of(self.settings), (self._agent.name,))
        guard = Guard(access, self.settings, "", tree, self._granted, self._claimed)
        files = self._without_new_proposals(self._contents(entries, tree, access), tree)
        if any(layout.is_in(path, layout.PROPOSALS) for path in files):
            guard.check(self._as_settlement(files, tree, access), confirmed=False)
            return
        if not writer.is_agent or action in (APPROVE, REJECT):
            action = _AS_WRITTEN
        verdict = guard.check(ChangeSet(action, "", files), confirmed=False)
        if isinstance(verdict, ProposedChange):
            raise _forbidden(f"{_named(verdict.change.files)} needs its owner's approval")
        if capped := [path for path, data in verdict.files.items() if data != files[path]]:
            raise _forbidden(f"{_named(capped)} claims more trust than an agent has, or its name")

    def _contents(self, entries: Entries, tree: CommitTree, access: Access) -> Files:
        """The guard sees only bytes, so a link or a new mode is judged here."""
        files: Files = {}
        for path, entry in entries.items():
            if entry and not entry.is_file:
                raise _forbidden(f"{_named([path])} is a link or a submodule")
            files[path] = self._repository.blob(entry.blob) if entry else None
            is_open = access.writes_directly(path, is_new=False, is_deletion=entry is None)
            if files[path] == tree.read(path) and not is_open:
                raise _forbidden(f"{_named([path])} needs its owner's approval")
        return files

    def _without_new_proposals(self, files: Files, tree: CommitTree) -> Files:
        """The member and their agent may propose anything, in their own names."""

        def is_own_proposal(path: str, data: bytes | None) -> bool:
            if data is None or not is_under(path, layout.PROPOSALS) or tree.read(path) is not None:
                return False
            proposed = proposal_files.parse(path, data)
            return proposed is not None and proposed.writer in self._actors

        return {path: data for path, data in files.items() if not is_own_proposal(path, data)}

    def _as_settlement(self, files: Files, tree: CommitTree, access: Access) -> ChangeSet:
        """The guard takes it on trust that an approval holds nothing but what was proposed."""
        deleted = (path for path, data in files.items() if data is None)
        found = (proposal_files.parse(path, tree.read(path) or b"") for path in deleted)
        proposed = next(filter(None, found), None)
        if proposed is None:
            raise _forbidden(f"only `gitmem proposal` changes {layout.PROPOSALS}/")
        wanted = {**proposed.change.files, proposal_files.path_of(proposed.id): None}
        scopes = set(map(access.grant_scope, proposed.change.files))
        lapsed = proposal_files.lapsed_grants(tree, self._now)

        def belongs(path: str, data: bytes | None) -> bool:
            if path in wanted:
                return data == wanted[path]
            if data is None:
                return path in lapsed
            grant = parse_page(path, data)
            is_new_grant = is_under(path, proposal_files.GRANTS) and tree.read(path) is None
            is_writers = grant.value("writer") == proposed.writer
            return is_new_grant and is_writers and grant.value("scope") in scopes

        if strays := [path for path, data in files.items() if not belongs(path, data)]:
            raise _forbidden(f"{_named(strays)} is no part of the proposal {proposed.id}")
        stores = any(
            data is not None or path in proposed.change.files for path, data in files.items()
        )
        return ChangeSet(APPROVE if stores else REJECT, "", files)

    def _granted(self) -> set[str]:
        tree = CommitTree(self._repository, self._hub)
        return proposal_files.granted(tree, self._agent.actor, None, self._now)

    def _claimed(self, page: Page, prefix: str) -> dict[str, str]:
        return claimed_in(self._corpus, page, prefix)

    @cached_property
    def _corpus(self) -> Corpus:
        """The hub's pages alone, so that it and the replica come to one verdict."""
        store = self._store
        access = Access(self.person, SourceMap.of(self.settings), (self._agent.name,))
        committed = partial(store.committed, self._hub)
        depth = partial(store.depth, self._hub)
        view = RepoView(store.index.view(self._hub), "", access, committed, depth)
        return Corpus([view], self._now, self.settings)


def _is_by_no_one(commit: Commit) -> bool:
    return commit.author == commit.actor == "gitmem" and not commit.person


def _named(paths: Iterable[str]) -> str:
    first, *others = sorted(paths)
    return printable(first) + (f" (with {len(others)} more)" if others else "")


def _forbidden(why: str) -> GitmemError:
    return GitmemError(Code.FORBIDDEN, why)
