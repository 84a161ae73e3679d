"""Whether a member may push some commits. The hub asks, and so does their replica before it pushes.

Each commit is put to the guard as if its writer had asked for it now. Only what the guard cannot
know is decided here: whose a commit is, what a merge adds, and what may happen to a proposal.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, partial, reduce

from gitmem.config.core import GrantSettings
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
from gitmem.git.ambiguity import committer, is_unambiguous
from gitmem.git.ancestry import diverge
from gitmem.git.commits import Commit
from gitmem.git.remote.reachable import Graph
from gitmem.git.repository import Repository
from gitmem.model import layout
from gitmem.model.changes import ChangeSet, Entry, Tree
from gitmem.model.draft import page_at
from gitmem.model.page import Page, parse_page
from gitmem.model.paths import conflict_original, folder_of, is_page, is_under, printable
from gitmem.recall.corpus import Corpus, RepoView
from gitmem.sync.merging import merge_commit, settings_at

Entries = Mapping[str, Entry | None]
"""What some paths become. `None` is a deletion."""

_ANY_THREAD = "*"
"""A commit does not name its thread, so a grant to its writer in any thread counts."""
_AS_WRITTEN = "restore"
"""An action under which the guard lets a faulty page be, as a person's hand edit may have one."""
_BY_HAND = ("edit", "commit", "merge", "squash")
"""The actions of commits that an editor or plain git has made."""
_CLOCK_SKEW = timedelta(days=1)
_NO_ONE = "gitmem"
"""The author of gitmem's own merges."""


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
        self._source_map = SourceMap.of(self.settings)
        self._own_changes: dict[str, tuple[str | None, Entries]] = {}

    def objections(self, head: str) -> Iterator[str]:
        """Why the hub's branch may not move to `head`, in sentences. None if it may."""
        for commit in self.unpushed(head):
            if objection := self.objection_to_commit(commit):
                yield f"in commit {commit.id[:8]}, {objection}"
        if objection := self.objection(self._hub, self.moved_by_merges(head)):
            yield f"after a merge, {objection}"

    def unpushed(self, head: str) -> list[Commit]:
        """Each after its parents."""
        ahead = {commit.id: commit for commit in diverge(self._repository, head, self._hub).ahead}
        ordered = Graph.of(self._repository).down_to([head], lambda name: name not in ahead)
        return [ahead[name] for name in ordered]

    def objection_to_commit(self, commit: Commit) -> str:
        if not is_unambiguous(self._repository, commit.id):
            return "an object is malformed (`git fsck` says how)"
        base, entries = self.own_changes(commit)
        is_gitmems_merge = len(commit.parents) > 1 and not entries and _is_by_no_one(commit)
        is_theirs = is_gitmems_merge or self._is_authored_by_them(commit)
        if not is_theirs or not self.is_committed_by_them(commit.id):
            name = self.person.name
            return f"a name other than {name} is given (`git config user.name '{name}'` sets it)"
        return self.objection(base, entries, commit)

    def is_committed_by_them(self, commit: str) -> bool:
        return committer(self._repository, commit) in (self.person.name, _NO_ONE)

    def writer_of(self, commit: Commit) -> Caller:
        """The member's agent if the commit says so, else the member."""
        return self._agent if commit.actor == self._agent.actor else self.person

    def own_changes(self, commit: Commit) -> tuple[str | None, Entries]:
        """What a commit starts from, and what it changes. A merge starts from gitmem's own."""
        if commit.id not in self._own_changes:
            base = self.merged(commit.parents, may_sign=False)
            changes = self._repository.diff(base, commit.id)
            self._own_changes[commit.id] = base, {path: new for path, _, new in changes}
        return self._own_changes[commit.id]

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

    def objection(self, base: str | None, entries: Entries, commit: Commit | None = None) -> str:
        """Why this change to `base` may not be made unasked, as part of `commit`; or nothing."""
        judged = dict(self._news(entries))
        if commit and commit.action in (APPROVE, REJECT):
            # The hub may never have had the proposal, but it is what the rest is judged by.
            judged |= {p: new for p, new in entries.items() if folder_of(p) == layout.PROPOSALS}
        try:
            self._require_direct(base, judged, commit)
        except GitmemError as error:
            return error.message.removesuffix("; nothing was written")
        return ""

    def retired_by(self, writer: Caller, base: str | None, files: Files) -> Files:
        """What a proposal of these files must also hold, so that the right owner decides on it."""
        return self._guard(writer, base).retired_by(files)

    def _news(self, entries: Entries) -> Entries:
        """Anyone may leave a file as the hub has it."""
        at_hub = partial(self._repository.entry, self._hub)
        return {path: entry for path, entry in entries.items() if entry != at_hub(path)}

    def _is_authored_by_them(self, commit: Commit) -> bool:
        people = {commit.author, *commit.trailers(commits.PERSON)}
        actors = set(commit.trailers(commits.ACTOR))
        return people == {self.person.name} and actors <= set(self._actors)

    def _guard(self, writer: Caller, base: str | None) -> Guard:
        access = Access(writer, self._source_map, (self._agent.name,))
        tree = CommitTree(self._repository, base)
        return Guard(access, self.settings, "", tree, partial(self._granted, base), self._claimed)

    def _require_direct(self, base: str | None, entries: Entries, commit: Commit | None) -> None:
        writer = self.writer_of(commit) if commit else self.person
        guard = self._guard(writer, base)
        files = self._contents(entries, guard.tree, guard.access)
        files = {p: data for p, data in files.items() if not self._is_own_proposal(base, p, data)}
        if any(layout.is_in(path, layout.PROPOSALS) for path in files):
            guard.check(self._as_settlement(files, guard.tree, guard.access), confirmed=False)
            return
        action = _AS_WRITTEN
        if commit and writer.is_agent and commit.action not in (APPROVE, REJECT):
            action = commit.action
        stated = commit.moves.items() if commit else ()
        moves = {old: new for old, new in stated if files.get(old, b"") is None and new in files}
        verdict = guard.check(ChangeSet(action, "", files, moves), confirmed=False)
        if isinstance(verdict, ProposedChange):
            raise _forbidden(f"{_named(verdict.change.files)} needs its owner's approval")
        if capped := [path for path, data in verdict.files.items() if data != files[path]]:
            raise _forbidden(f"{_named(capped)} claims more trust than an agent has, or its name")
        if commit and commit.action in _BY_HAND:
            _require_no_more_trust(files, guard.tree, guard.access)

    def _contents(self, entries: Entries, tree: Tree, access: Access) -> Files:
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

    def _is_own_proposal(self, base: str | None, path: str, data: bytes | None) -> bool:
        """The member and their agent may propose any change to the shared repository."""
        if data is None or not is_under(path, layout.PROPOSALS):
            return False
        proposed = proposal_files.parse(path, data)
        if not proposed or proposed.writer not in self._actors:
            return False
        files = dict(proposed.change.files)
        if self._repository.entry(base, path) or any(map(layout.is_nested_source, files)):
            return False
        writer = self._agent if proposed.writer == self._agent.actor else self.person
        return self.retired_by(writer, base, files).keys() <= files.keys()

    def _as_settlement(self, files: Files, tree: Tree, access: Access) -> ChangeSet:
        """The guard takes it on trust that an approval holds nothing but what was proposed."""
        deleted = (path for path, data in files.items() if data is None)
        found = (proposal_files.parse(path, tree.read(path) or b"") for path in deleted)
        proposed = next(filter(None, found), None)
        if proposed is None:
            raise _forbidden(f"only `gitmem proposal` changes {layout.PROPOSALS}/")
        wanted = {**proposed.change.files, proposal_files.path_of(proposed.id): None}
        scopes = set(map(access.grant_scope, proposed.change.files))
        lapsed = proposal_files.lapsed_grants(tree, self._now)
        latest = self._now + timedelta(hours=self.settings.of(GrantSettings).hours) + _CLOCK_SKEW

        def belongs(path: str, data: bytes | None) -> bool:
            if path in wanted:
                return data == wanted[path]
            if data is None:
                return path in lapsed
            grant = parse_page(path, data)
            is_new_grant = is_under(path, proposal_files.GRANTS) and tree.read(path) is None
            is_writers = grant.value("writer") == proposed.writer
            is_timely = (grant.when("valid_to") or latest) <= latest
            return is_new_grant and is_writers and is_timely and grant.value("scope") in scopes

        if strays := [path for path, data in files.items() if not belongs(path, data)]:
            raise _forbidden(f"{_named(strays)} is no part of the proposal {proposed.id}")
        stores = any(
            data is not None or path in proposed.change.files for path, data in files.items()
        )
        return ChangeSet(APPROVE if stores else REJECT, "", files)

    def _granted(self, base: str | None) -> set[str]:
        """By the hub's grants, and by those that unpushed approvals have opened before `base`."""

        def scopes(commit: str | None) -> set[str]:
            tree = CommitTree(self._repository, commit)
            return proposal_files.granted(tree, self._agent.actor, None, self._now)

        pushed = diverge(self._repository, base, self._hub).bases
        return scopes(self._hub) | scopes(base).difference(*map(scopes, pushed))

    def _claimed(self, page: Page, prefix: str) -> dict[str, str]:
        return claimed_in(self._corpus, page, prefix)

    @cached_property
    def _corpus(self) -> Corpus:
        """The hub's pages alone, so that it and the replica come to one verdict."""
        store = self._store
        access = self._guard(self.person, self._hub).access
        committed = partial(store.committed, self._hub)
        depth = partial(store.depth, self._hub)
        view = RepoView(store.index.view(self._hub), "", access, committed, depth)
        return Corpus([view], self._now, self.settings)


def _require_no_more_trust(files: Files, tree: Tree, access: Access) -> None:
    """Vouching for a page takes `pin`, or its source's owner: any program can edit a file."""
    for path, data in files.items():
        old = page_at(tree, path) if is_page(path) else None
        if old is None or data is None or access.owns(path):
            continue
        before, after = map(layout.trust_of, (old, parse_page(path, data)))
        if layout.trust_rank(after) > layout.trust_rank(before):
            raise _forbidden(f"{_named([path])} would have its trust raised from {before}")


def _is_by_no_one(commit: Commit) -> bool:
    names = {commit.author, *commit.trailers(commits.ACTOR)}
    return names == {commit.actor} == {_NO_ONE} and not commit.person


def _named(paths: Iterable[str]) -> str:
    first, *others = sorted(paths)
    return printable(first) + (f" (with {len(others)} more)" if others else "")


def _forbidden(why: str) -> GitmemError:
    return GitmemError(Code.FORBIDDEN, why)
