"""On a member's replica: making unpushed work into what the hub will take.

Hand edits and plain git pass no guard, and rights can change after a write. So before each push the
commits that the hub would refuse are made again, and what they may not hold becomes proposals.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from gitmem.checks.admission import refusals
from gitmem.core import proposal_files
from gitmem.core.callers import Caller
from gitmem.core.member_commits import Entries, MemberRights
from gitmem.core.proposal_files import ProposedChange
from gitmem.core.store import Store
from gitmem.errors import GitmemError
from gitmem.git import commits
from gitmem.git.ancestry import is_ancestor
from gitmem.git.commits import Author, Commit
from gitmem.merge.files import merge_file
from gitmem.model import layout
from gitmem.model.changes import ChangeSet, Entry
from gitmem.model.dates import iso
from gitmem.model.problems import Problem
from gitmem.replica import messages
from gitmem.replica.messages import Writer

_SET_ASIDE = "refs/gitmem/set-aside/"
_UNRELATED_FILES = ("edit", "init", "adopt", "squash", "commit", "merge")
"""Actions whose files are judged one by one. Any other commit passes or waits as a whole."""


def fit_to_rights(store: Store, hub: str | None) -> list[str]:
    """Make the branch one that its member may push onto `hub`. Gives what they should be told."""
    name = store.working_copy.member

    def attempt() -> list[str]:
        head = store.head()
        if not hub or not head or head == hub or not is_ancestor(store.repository, hub, head):
            return []
        rights = MemberRights(store, name, hub)
        if not any(rights.objections(head)):
            return []
        return _Refit(store, rights, hub).run(head)

    return store.replica.transact(attempt)


def set_aside_problems(store: Store) -> list[Problem]:
    """For `status`, as a daemon's sync may have undone a change with nobody looking."""
    problems = []
    for name in store.repository.refs.names(_SET_ASIDE):
        ref = _SET_ASIDE + name
        message = (
            "sync undid a change that a member can neither write nor propose; "
            f"`git show {ref}` has it, and `git update-ref -d {ref}` lets it go"
        )
        problems.append(Problem(ref, 1, "set_aside", message, "warning"))
    return problems


@dataclass(frozen=True)
class _Withheld:
    """One file's change that was taken out of a commit."""

    commit: Commit
    old: Entry | None
    new: Entry | None
    why: str


class _Refit:
    def __init__(self, store: Store, rights: MemberRights, hub: str) -> None:
        self._store = store
        self._repository = store.repository
        self._rights = rights
        self._hub = hub
        self._withheld: dict[str, _Withheld] = {}

    def run(self, head: str) -> list[str]:
        remade: dict[str, str] = {}
        for commit in self._rights.unpushed(head):
            parents = [remade.get(parent, parent) for parent in commit.parents]
            if tuple(parents) != commit.parents or self._rights.objection_to_commit(commit):
                remade[commit.id] = self._remade(commit, parents)
        tip = self._without_side_effects(remade.get(head, head))
        tip, notices = self._with_proposals(tip)
        self._store.replica.advance(head, tip)
        return notices

    def _remade(self, commit: Commit, parents: list[str]) -> str:
        """The commit on its new parents, in the member's name, with only what they may write."""
        writer = self._rights.writer_of(commit)
        base = self._rights.merged(parents, may_sign=True)
        if base and len(parents) > 1 and not self._rights.is_committed_by_them(base):
            base = self._rights.merged(parents, may_sign=False)
        entries = dict(self._rights.own_changes(commit)[1])
        if base is None:
            entries.pop(layout.CONFIG, None)  # A base that joins the hub takes the hub's settings.
        for path in entries:
            self._withheld.pop(path, None)
        entries = {p: new for p, new in entries.items() if new != self._repository.entry(base, p)}
        kept: dict[str, Entry | None] = {}
        for part in self._parts(commit, base, entries):
            if why := self._rights.objection(base, part, commit):
                self._withhold(commit, base, part, why)
            else:
                kept |= part
        if base and not kept and not commit.trailers(commits.CONFIRMS):
            return base
        return self._commit(base, kept, writer, commit.action, commit.message, commit)

    def _parts(self, commit: Commit, base: str | None, entries: Entries) -> list[Entries]:
        """The changes that stand or fall together. The two halves of a move do."""
        if commit.action not in _UNRELATED_FILES:
            return [entries]
        deleted = (path for path, new in entries.items() if new is None)
        by_content = {self._repository.entry(base, path): path for path in deleted}
        origins = {new: old for old, new in commit.moves.items()}
        parts: dict[str, dict[str, Entry | None]] = {}
        for path, new in entries.items():
            origin = origins.get(path) or (by_content.get(new) if new else None)
            parts.setdefault(origin or path, {})[path] = new
        return list(parts.values())

    def _without_side_effects(self, tip: str) -> str:
        """A merge can carry the member's edit to where its page has moved, out of their reach."""
        rights = self._rights
        moved = rights.moved_by_merges(tip)
        if not (why := rights.objection(self._hub, moved)):
            return tip
        self._withhold(self._repository.commit(tip), self._hub, moved, why)
        as_before = {path: self._repository.entry(self._hub, path) for path in moved}
        return self._commit(tip, as_before, rights.person, "propose", "Take back what must wait")

    def _withhold(self, commit: Commit, base: str | None, entries: Entries, why: str) -> None:
        for path, new in entries.items():
            self._withheld[path] = _Withheld(commit, self._repository.entry(base, path), new, why)

    def _with_proposals(self, tip: str) -> tuple[str, list[str]]:
        """One proposal for each part of a commit. What none can hold stays under a ref."""
        shares: dict[tuple[Commit, str], dict[str, _Withheld]] = {}
        for path, withheld in sorted(self._withheld.items()):
            shares.setdefault((withheld.commit, withheld.why), {})[path] = withheld
        notices = []
        by_writer: dict[Caller, list[ProposedChange]] = {}
        for (commit, why), share in shares.items():
            if proposal := self._proposal(tip, commit, share):
                by_writer.setdefault(self._rights.writer_of(commit), []).append(proposal)
                notices.append(f"{why}; the change waits as the proposal {proposal.id}")
            else:
                self._repository.objects.flush()
                self._store.replica.set_ref(_SET_ASIDE + commit.id[:12], commit.id)
                where = f"`git show {commit.id[:12]}` has it"
                notices.append(f"{why}; no proposal can hold the change, so it was undone: {where}")
        for writer, proposals in by_writer.items():
            tip = self._filed(tip, proposals, writer)
        return tip, notices

    def _proposal(
        self, tip: str, commit: Commit, share: dict[str, _Withheld]
    ) -> ProposedChange | None:
        files: dict[str, bytes | None] = {}
        bases = {}
        for path, withheld in share.items():
            # A refused approval leaves its proposal waiting, and needs no second one.
            if layout.is_in(path, layout.PROPOSALS) or layout.is_nested_source(path):
                return None
            if withheld.new and not withheld.new.is_file:
                return None
            bases[path], files[path] = self._caught_up(tip, path, withheld)
        writer = self._rights.writer_of(commit)
        try:
            retired = self._rights.retired_by(writer, tip, files)
        except GitmemError:
            return None
        for path in retired.keys() - files.keys():
            files[path] = retired[path]
            bases[path] = _version(self._repository.entry(tip, path))
        moves = {old: new for old, new in commit.moves.items() if old in files and new in files}
        change = ChangeSet(commit.action, commit.message, files, moves)
        proposed = ProposedChange(writer.actor, "", change, bases, iso(commit.time))
        file = proposal_files.path_of(proposed.id)
        data = proposal_files.render(proposed)
        stored = [(file, data), *((path, new) for path, new in files.items() if new is not None)]
        if any(refusals(path, new, self._rights.settings) for path, new in stored):
            return None
        return proposed if proposal_files.parse(file, data) else None

    def _caught_up(self, tip: str, path: str, withheld: _Withheld) -> tuple[str, bytes | None]:
        """The version that the change applies to, and its result: with others' edits since, if
        they merge, as a proposal for an older version could only be rejected."""
        blob = self._repository.blob
        old, now = withheld.old, self._repository.entry(tip, path)
        new = blob(withheld.new.blob) if withheld.new else None
        if old and now and now.is_file and new is not None:
            merged = merge_file(path, blob(old.blob), new, blob(now.blob))
            if merged is not None:
                return now.blob, merged
        return _version(old), new

    def _filed(self, tip: str, proposals: list[ProposedChange], writer: Caller) -> str:
        entries = {}
        for proposed in proposals:
            file = proposal_files.path_of(proposed.id)
            if not self._repository.entry(tip, file):
                entries[file] = Entry(self._repository.add_blob(proposal_files.render(proposed)))
        if not entries:
            return tip
        what = proposals[0].id if len(proposals) == 1 else f"{len(proposals)} changes"
        return self._commit(tip, entries, writer, "propose", f"Propose {what}")

    def _commit(
        self,
        parent: str | None,
        entries: Entries,
        caller: Caller,
        action: str,
        message: str,
        original: Commit | None = None,
    ) -> str:
        writer = Writer(caller.actor, self._rights.person.name, original.client if original else "")
        author = messages.author(self._store.working_copy, writer)
        trailers = messages.trailers(writer, action, {})
        if original:
            author = Author(author.name, author.email, original.time)
            moves = {old: new for old, new in original.moves.items() if new in entries}
            trailers = messages.trailers(writer, action, moves)
            trailers += [(commits.CONFIRMS, name) for name in original.trailers(commits.CONFIRMS)]
            if not original.is_ours:
                # With no action it is still plain git's, whose mass deletions other replicas hold.
                trailers = []
        tree = self._repository.edit(parent, entries)
        parents = [parent] if parent else []
        add = partial(self._repository.add_commit, tree, parents, author, message, trailers)
        signed = add()
        # A signed commit names the key's owner, whom the hub may not know by that name.
        return signed if self._rights.is_committed_by_them(signed) else add(may_sign=False)


def _version(entry: Entry | None) -> str:
    return entry.blob if entry else ""
