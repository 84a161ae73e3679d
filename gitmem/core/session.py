"""One caller's use of a base: every feature reads and writes through this."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from gitmem.config.core import AccessSettings
from gitmem.config.settings import Settings
from gitmem.core.access import Access
from gitmem.core.arguments import PagePath, When, path_text, when_text
from gitmem.core.base import Base
from gitmem.core.callers import Caller, Role, identify
from gitmem.core.source_map import split
from gitmem.core.store import SavedTree, Store
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.git.ancestry import is_ancestor
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.dates import iso, parse_when
from gitmem.model.page import Page
from gitmem.model.paths import join, printable
from gitmem.replica.replica import Plan

if TYPE_CHECKING:
    from gitmem.core.proposal_files import ProposedChange
    from gitmem.recall.corpus import Corpus

_LONGEST_WHEN = 300


@dataclass(frozen=True)
class Written:
    """What a write did."""

    path: str
    source: str
    version: str | None
    """The page's blob id now; `None` if there is no such page."""
    commit: str | None
    changed: bool
    """False if the content was already so, or if it awaits approval."""
    proposal: str | None = None
    """If set, the write is not yet stored: this proposal waits for an owner."""
    paths: list[str] = field(default_factory=list)
    """Every file that the commit changed."""


@dataclass(frozen=True)
class Moment:
    """A time, and the commit that each readable repository was at, by its folder."""

    time: datetime
    commits: dict[str, str | None]


class Feature:
    """A group of the facade's methods."""

    def __init__(self, session: Session) -> None:
        self._session = session


class Session:
    def __init__(self, base: Base, actor: str | None, user: str | None, thread: str | None) -> None:
        self.base = base
        self._claim = (actor, user, thread)
        identify(*self._claim, ())

    @property
    def caller(self) -> Caller:
        """Worked out on each use, as the list of operators may change."""
        return identify(*self._claim, self.settings.of(AccessSettings).operators)

    @property
    def access(self) -> Access:
        return Access(self.caller, self.base.source_map())

    @property
    def settings(self) -> Settings:
        return self.base.settings()

    def now(self) -> datetime:
        return self.base.clock()

    def path(self, given: PagePath) -> str:
        return path_text(given, self.base.root)

    def require_operator(self, what: str) -> None:
        """`what` ends the sentence "only an operator may ..."."""
        if not self.caller.is_operator:
            raise GitmemError(Code.FORBIDDEN, f"only an operator may {what}", "ask an operator")

    def refuse_guest(self, what: str) -> None:
        """`what` ends the sentence "a guest may not ..."."""
        if self.caller.role is Role.GUEST:
            hint = "act as a member or an agent"
            raise GitmemError(Code.FORBIDDEN, f"a guest may not {what}", hint)

    def stores(self) -> list[Store]:
        """The repositories in which the caller may read anything, the shared one first."""
        return self._stores(self.access)

    def tree(self, prefix: str = "") -> Tree:
        """One repository as it is saved. It is not filtered: the reader checks `access`."""
        return SavedTree(self.base.store(prefix))

    @os_errors()
    def corpus(
        self, at: When | Moment | None = None, *, with_held: bool = False, only: Sequence[str] = ()
    ) -> Corpus:
        """All that the caller may read, now or at some earlier time.

        `with_held` shows an operator the files on hold too: never use it for a prompt. `only`
        names the full paths whose uncommitted edits matter, to spare a large base a whole scan.
        """
        from gitmem.recall.corpus import Corpus, RepoView

        moment = at if isinstance(at, Moment) else self.moment(at) if at else None
        access, repos = self.access, []
        for store in self._stores(access):
            if moment:
                view = store.index.view(moment.commits[store.prefix])
            else:
                edits = self._edits(store, only, with_held and access.caller.is_operator)
                view = store.index.view(store.head(), edits)
            repos.append(
                RepoView(view, store.prefix, access, partial(store.committed, view.commit))
            )
        return Corpus(repos, moment.time if moment else self.now(), self.settings)

    @os_errors()
    def moment(self, given: When) -> Moment:
        """What a commit, a date or `3 days ago` means in each repository."""
        when = printable(when_text(given)[:_LONGEST_WHEN])
        stores, time = self.stores(), parse_when(when, self.now())
        known: dict[str, str | None] = {}
        for store in stores if time is None else ():
            head = store.head()
            commit = store.repository.resolve(when.strip(), head)
            if commit and (self.caller.is_operator or is_ancestor(store.repository, commit, head)):
                time, known = store.repository.commit(commit).time, {store.prefix: commit}
                break
        if time is None:
            raise GitmemError(
                Code.INVALID_ARGUMENT,
                f"{when[:80]!r} is neither a commit here nor a time",
                "give a commit from `gitmem history`, a date such as 2026-03-04, or `3 days ago`",
            )
        for store in stores:
            if store.prefix not in known:
                head = store.head()
                known[store.prefix] = head and store.working_copy.history.commit_at(head, time)
        return Moment(time, known)

    def write(
        self, plan: Plan, prefix: str = "", *, path: str | None = None, confirmed: bool = False
    ) -> Written:
        """Commit a plan under the caller's rights, or file it as a proposal.

        The plan's paths, and the `path` to report on, are relative to the repository at `prefix`.
        `confirmed` lets an operator rewrite the journal.
        """
        from gitmem.core.guard import Guard, NeedsApprovalError

        access = self.access
        access.require_writable(join(prefix, path or "page.md"))
        guard = Guard(access, self.settings, prefix, self._granted, self._claimed)
        try:
            return self.write_trusted(
                lambda tree: guard.check(tree, plan(tree), confirmed=confirmed), prefix, path=path
            )
        except NeedsApprovalError as waiting:
            return self._propose(waiting.proposed, None if path is None else join(prefix, path))

    def write_trusted(
        self, plan: Plan, prefix: str = "", *, path: str | None = None, actor: str | None = None
    ) -> Written:
        """Commit a plan whose feature has itself checked the caller and set the pages' trust."""
        from gitmem.core.guard import require_clean_names

        self.refuse_guest("write")
        planned: list[str] = []

        def checked(tree: Tree) -> ChangeSet:
            change = plan(tree)
            require_clean_names(change, self.settings)
            planned[:] = change.files
            return change

        store = self.base.make_store(prefix)
        outcome = store.replica.write(checked, actor or self.caller.actor)
        if outcome.changes:
            self.base.changed(store)
        path = next(iter(planned), "") if path is None else path
        entry = store.repository.entry(outcome.head, path)
        return Written(
            path=store.full(path),
            source=self.base.source_map().source_of(store.full(path)),
            version=entry and entry.blob,
            commit=outcome.head,
            changed=bool(outcome.changes),
            paths=[store.full(change.path) for change in outcome.changes],
        )

    def _propose(self, proposed: ProposedChange, path: str | None) -> Written:
        from gitmem.core import proposal_files

        file = proposal_files.path_of(proposed.id)
        data = proposal_files.render(dataclasses.replace(proposed, created=iso(self.now())))
        message = f"Propose {proposed.id}"
        written = self.write_trusted(
            lambda tree: ChangeSet("propose", message, {file: tree.read(file) or data}),
            self.caller.home,
        )
        path = path or next(iter(proposed.change.files))
        source = self.base.source_map().source_of(path)
        return Written(
            path, source, proposed.bases.get(path) or None, written.commit, False, proposed.id
        )

    def _granted(self) -> set[str]:
        from gitmem.core import proposal_files

        caller = self.caller
        return proposal_files.granted(
            self.tree(caller.home), caller.actor, caller.thread, self.now()
        )

    def _claimed(self, page: Page, prefix: str) -> dict[str, str]:
        from gitmem.model.links import Link, target_of

        corpus, source = self.corpus(), join(prefix, page.path)
        claims = (Link("supersedes", target_of(claim)) for claim in page.values("supersedes"))
        paths = (corpus.resolver.resolve(source, claim) for claim in claims)
        cards = filter(None, (corpus.card(path) for path in paths if path and path != source))
        return {card.path: card.trust for card in cards}

    def _stores(self, access: Access) -> list[Store]:
        caller, base = access.caller, self.base
        if caller.role is Role.GUEST:
            return [base.shared]
        private = base.store(caller.private) if caller.private else None
        return [base.shared, *filter(None, [private]), *base.mounted_stores(access.source_map)]

    def _edits(self, store: Store, only: Sequence[str], with_held: bool) -> dict[str, bytes | None]:
        if store.is_mount:
            return {}
        replica = store.replica
        if replica.edit_finder.is_small or not (only or self.base.daemon_lock.daemon()):
            return replica.uncommitted(with_held=with_held)
        # A daemon commits edits within a moment, so a large base is spared the scan.
        paths = [path for prefix, path in map(split, only) if prefix == store.prefix]
        return replica.uncommitted(paths, with_held=with_held)
