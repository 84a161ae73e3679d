"""One caller's use of a base: every feature reads and writes through this."""

from __future__ import annotations

import copy
import dataclasses
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from gitmem.config.core import AccessSettings
from gitmem.config.people import PersonSettings
from gitmem.config.settings import Settings
from gitmem.core import proposal_files
from gitmem.core.access import Access
from gitmem.core.arguments import PagePath, When, path_text, when_text
from gitmem.core.base import Base
from gitmem.core.callers import Caller, Role, agent_id_of, identify
from gitmem.core.proposal_files import ProposedChange
from gitmem.core.source_map import split
from gitmem.core.store import SavedTree, Store
from gitmem.core.trouble import write_notices
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.git.ancestry import is_ancestor
from gitmem.model import layout, projects
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.dates import iso, parse_when
from gitmem.model.page import Page
from gitmem.model.paths import join, printable, slugify
from gitmem.replica.messages import Writer, local_person
from gitmem.replica.replica import Plan, ReportingPlan

if TYPE_CHECKING:
    from gitmem.recall.corpus import Corpus

P = ParamSpec("P")
T = TypeVar("T")

SYSTEM = "system"
"""The actor of the jobs that no person started."""
_LONGEST_WHEN = 300
_LONGEST_CLIENT = 40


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
    notices: list[str] = field(default_factory=list)
    """What its writer should know, in sentences: that sync is failing, for one."""
    unmended: list[str] = field(default_factory=list)
    """After a move, the pages whose links could not be updated, such as the journal."""


@dataclass(frozen=True)
class Moment:
    """A time, and the commit that each readable repository was at, by its folder."""

    time: datetime
    commits: dict[str, str | None]


class Feature:
    """A group of public methods, such as `kb.fact`."""

    def __init__(self, session: Session) -> None:
        self._session = session


class Session:
    def __init__(
        self,
        base: Base,
        actor: str | None,
        user: str | None,
        thread: str | None,
        project: str | None = None,
    ) -> None:
        self.base = base
        self.project = projects.checked(project)
        """The project that the caller works in; empty for none. It grants and denies nothing."""
        self.client = ""
        """The program that the caller works through, for the record."""
        self.folder: str | None = None
        """Where on this machine the caller works, if not in this process's own folder."""
        self.may_clone = False
        """Whether the caller's token lets a member keep a replica of this base."""
        self._person: str | None = None
        self._claim = (actor, user, thread)
        self._access: tuple[Settings, Access] | None = None
        identify(*self._claim, ())

    def in_project(self, project: str | None) -> Session:
        """The same caller in another project, or in none."""
        other = copy.copy(self)
        other.project = projects.checked(project)
        return other

    def working_in(self, folder: str | None) -> Session:
        """The same caller, whose project's files are in or above this folder."""
        other = copy.copy(self)
        other.folder = folder
        return other

    def through(self, client: str | None) -> Session:
        """The same caller, working through a program such as `codex`."""
        other = copy.copy(self)
        other.client = slugify(client or "")[:_LONGEST_CLIENT]
        return other

    def from_elsewhere(self, person: str, *, may_clone: bool = False) -> Session:
        """The same caller on another machine, whose agents work for `person`, if that is known."""
        other = copy.copy(self)
        other._person = person
        other.may_clone = may_clone
        other._access = None
        return other

    @property
    def is_remote(self) -> bool:
        return self._person is not None

    @property
    def person(self) -> str:
        """Who is behind the caller: a person themselves, or the one whom an agent works for."""
        if self.caller.user:
            return self.caller.user
        if self._person is not None:
            return self._person
        return local_person(self.base.shared.working_copy)

    @property
    def own_agent(self) -> str:
        """For the person at this machine, the id that their agents share. Otherwise empty."""
        return self._own_agent(self.caller)

    def _own_agent(self, caller: Caller) -> str:
        agent = self.settings.of(PersonSettings).agent
        if not agent or caller.is_agent or self._person is not None:
            return ""
        if caller.name:
            is_theirs = caller.name in (agent, local_person(self.base.shared.working_copy))
            return agent if is_theirs else ""
        return agent if caller.is_operator else ""

    @property
    def writer(self) -> Writer:
        actor = self.caller.actor
        if self.member and self.caller.is_operator:
            actor = f"human:{self.member}"
        return Writer(actor, self.person, self.client)

    @property
    def member(self) -> str:
        """Whose replica this is, if it is a member's. Otherwise empty."""
        return self.base.shared.working_copy.member

    def write_access(self, prefix: str) -> Access:
        """The caller's rights to change one repository.

        A member is the operator of their own machine, but the shared repository is the hub's. There
        they have a member's rights, and of the agents only their own writes.
        """
        access = self.access
        caller = access.caller
        member = self.member
        if prefix or not member or caller.role is Role.GUEST:
            return access
        agent = agent_id_of(member)
        if caller.is_operator or caller.actor == f"human:{member}":
            caller = dataclasses.replace(caller, role=Role.MEMBER, name=member)
        elif caller.actor != f"agent:{agent}":
            raise GitmemError(
                Code.FORBIDDEN,
                f"this is the replica of the member {member}, so {caller.actor} cannot write here",
                f"act as agent:{agent}, as the clients do that `gitmem setup` connects",
            )
        return dataclasses.replace(access, caller=caller, agent_ids=(agent,))

    @property
    def caller(self) -> Caller:
        return self.access.caller

    @property
    def access(self) -> Access:
        """Worked out again when the settings change, as they list operators and owners."""
        with self.base.one_view():
            settings = self.settings
            known = self._access
            if known is None or known[0] is not settings:
                caller = identify(*self._claim, settings.of(AccessSettings).operators)
                ids = settings.of(PersonSettings).ids_of(caller.name) if caller.is_agent else ()
                if self.member:
                    ids = ids[:1]  # On a hub, `default` is no one member's agent.
                access = Access(caller, self.base.source_map(), ids, self._records(caller))
                known = self._access = (settings, access)
        return known[1]

    def _records(self, caller: Caller) -> str:
        """The private source with the caller's conversations. An agent's id is its person's.

        That holds only on this machine: a token's agent may be anyone's, whatever it is called.
        """
        if caller.in_private or self._person is not None:
            return caller.private
        owner = self._own_agent(caller) or caller.name
        return owner and layout.USER_PREFIX + owner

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
        """The repositories that are open to the caller, the shared one first."""
        return self._stores(self.access)

    def stores_with_pages(self) -> list[Store]:
        """Those, and one of which it may read only the conversation records, as they are now."""
        access = self.access
        stores = self._stores(access)
        records = self.base.store(access.records)
        return stores if records is None or records in stores else [*stores, records]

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

        moment = at if isinstance(at, Moment) else self.moment_if_any(at)
        access = self.access
        repos = []
        stores = self.stores() if moment else self.stores_with_pages()
        for store in stores:
            if moment:
                view = store.index.view(moment.commits[store.prefix])
            else:
                edits = self._edits(store, only, with_held and access.caller.is_operator)
                view = store.index.view(store.head(), edits)
            committed = partial(store.committed, view.commit)
            depth = partial(store.depth, view.commit)
            repos.append(RepoView(view, store.prefix, access, committed, depth))
        return Corpus(repos, moment.time if moment else self.now(), self.settings)

    def moment_if_any(self, given: When | None) -> Moment | None:
        return self.moment(given) if given else None

    @os_errors()
    def moment(self, given: When) -> Moment:
        """What a commit, a date or `3 days ago` means in each repository."""
        when = printable(when_text(given)[:_LONGEST_WHEN])
        time = parse_when(when, self.now())
        moment = Moment(time, {}) if time else self._moment_of_commit(when)
        for store in self.stores():
            if store.prefix not in moment.commits:
                head = store.head()
                history = store.working_copy.history
                moment.commits[store.prefix] = head and history.commit_at(head, moment.time)
        return moment

    def write(
        self, plan: Plan, prefix: str = "", *, path: str | None = None, confirmed: bool = False
    ) -> Written:
        """Commit a plan under the caller's rights, or file it as a proposal.

        The plan runs under the write lock, where the settings are read afresh. So whatever it asks
        this session about the caller's rights still holds when the commit is made.

        The plan's paths, and the `path` to report on, are relative to the repository at `prefix`.
        `confirmed` lets an operator rewrite the journal.
        """
        written, _ = self.write_reporting(
            lambda tree: (plan(tree), None), prefix, path=path, confirmed=confirmed
        )
        return written

    def write_reporting(
        self,
        plan: ReportingPlan[T],
        prefix: str = "",
        *,
        path: str | None = None,
        confirmed: bool = False,
    ) -> tuple[Written, T]:
        """As `write`, for a plan that returns a report beside its change set."""
        from gitmem.core.guard import Guard
        from gitmem.core.retractions import require_nothing_revived
        from gitmem.core.rewrites import with_authors_marks

        def guarded(tree: Tree) -> tuple[ChangeSet, tuple[T, ProposedChange | None]]:
            change, report = plan(tree)
            change = with_authors_marks(change, tree, by_agent=self.caller.is_agent)
            change = self._with_citations(change, tree)
            change = self._with_links_mended(change, tree, prefix)
            access = self.write_access(prefix)
            guard = Guard(access, self.settings, prefix, tree, self._granted, self._claimed)
            verdict = guard.check(change, confirmed=confirmed)
            if self.caller.is_agent:
                require_nothing_revived(self, prefix, tree, change)
            if isinstance(verdict, ProposedChange):
                return dataclasses.replace(change, files={}, moves={}), (report, verdict)
            return verdict, (report, None)

        with self.base.one_view():
            # Before the plan runs, as its errors could tell whether a hidden page exists.
            full = join(prefix, path or "page.md")
            if not self.access.is_own_signal(full):
                self.write_access(prefix).require_writable(full)
            written, (report, proposed) = self._commit(guarded, prefix, path, self.writer)
            if proposed:
                filed = self._propose(proposed, None if path is None else full)
                written = dataclasses.replace(filed, unmended=written.unmended)
        return written, report

    def write_for_job(
        self, plan: ReportingPlan[T], prefix: str, *, scheduled: bool
    ) -> tuple[Written, T]:
        """Commit the plan of one of gitmem's own jobs, such as the sweep, with no guard.

        A job takes no text from its caller, and its pages keep the trust of their inputs. Unless it
        is `scheduled`, only an operator may run it. On a member's replica, a job in the shared
        repository is that member's write.
        """
        if self.member and not prefix:
            self.refuse_guest("write")
            if not scheduled:
                self.require_operator("run this job")
            return Session(self.base, None, None, None).write_reporting(plan)

        def permitted(tree: Tree) -> tuple[ChangeSet, T]:
            if not scheduled:
                self.require_operator("run this job")
            change, report = plan(tree)
            return self._with_links_mended(change, tree, prefix), report

        with self.base.one_view():
            self.refuse_guest("write")
            writer = Writer(SYSTEM) if scheduled else self.writer
            return self._commit(permitted, prefix, None, writer)

    def shown(self, path: str, data: bytes) -> bytes:
        """A file as this caller is given it: an agent gets no `%% comments %%`."""
        from gitmem.model import comments

        return comments.shown(path, data) if self.caller.is_agent else data

    def _with_citations(self, change: ChangeSet, tree: Tree) -> ChangeSet:
        if not self.project:
            return change
        from gitmem.core.citing import with_citations

        return with_citations(self, change, tree)

    def _with_links_mended(self, change: ChangeSet, tree: Tree, prefix: str) -> ChangeSet:
        if not any(map(layout.is_recalled, change.moves)):
            return change
        from gitmem.core.guard import APPROVE
        from gitmem.core.moves import with_links_mended

        if change.action == APPROVE:
            return change  # It stores exactly what was proposed, with its links mended then.
        return with_links_mended(change, tree, prefix, self.corpus(), self.write_access(prefix))

    def _commit(
        self, plan: ReportingPlan[T], prefix: str, path: str | None, writer: Writer
    ) -> tuple[Written, T]:
        from gitmem.core.guard import require_clean_names

        def checked(tree: Tree) -> tuple[ChangeSet, tuple[T, ChangeSet]]:
            # The writer that this one waited for may have changed who may do what.
            self.base.reread_settings()
            change, report = plan(tree)
            require_clean_names(change, self.settings)
            return change, (report, change)

        store = self.base.make_store(prefix)
        outcome, (report, planned) = store.replica.write_reporting(checked, writer)
        paths = [store.full(change.path) for change in outcome.changes]
        if layout.CONFIG in paths:
            self.base.reread_settings()
        if paths:
            self.base.changed(store)
        if path is None:
            path = next(iter(planned.files), "")
        entry = store.repository.entry(outcome.head, path)
        written = Written(
            path=store.full(path),
            source=self.base.source_map().source_of(store.full(path)),
            version=entry and entry.blob,
            commit=outcome.head,
            changed=bool(paths),
            paths=paths,
            notices=write_notices(store),
            unmended=list(planned.unmended),
        )
        return written, report

    def _propose(self, proposed: ProposedChange, path: str | None) -> Written:
        file = proposal_files.path_of(proposed.id)
        data = proposal_files.render(dataclasses.replace(proposed, created=iso(self.now())))

        def plan(tree: Tree) -> tuple[ChangeSet, None]:
            files = {file: tree.read(file) or data}
            return ChangeSet("propose", f"Propose {proposed.id}", files), None

        filed, _ = self._commit(plan, self.caller.home, file, self.writer)
        path = path or next(iter(proposed.change.files))
        return Written(
            path=path,
            source=self.base.source_map().source_of(path),
            version=proposed.bases.get(path) or None,
            commit=filed.commit,
            changed=False,
            proposal=proposed.id,
            notices=filed.notices,
        )

    def _moment_of_commit(self, name: str) -> Moment:
        for store in self.stores():
            head = store.head()
            commit = store.repository.resolve(name.strip(), head)
            if commit and (self.caller.is_operator or is_ancestor(store.repository, commit, head)):
                return Moment(store.repository.commit(commit).time, {store.prefix: commit})
        raise GitmemError(
            Code.INVALID_ARGUMENT,
            f"{name[:80]!r} is neither a commit here nor a time",
            "give a commit from `gitmem history`, a date such as 2026-03-04, or `3 days ago`",
        )

    def _granted(self) -> set[str]:
        caller = self.caller
        tree = self.tree(caller.home)
        return proposal_files.granted(tree, caller.actor, caller.thread, self.now())

    def _claimed(self, page: Page, prefix: str) -> dict[str, str]:
        return claimed_in(self.corpus(), page, prefix)

    def _stores(self, access: Access) -> list[Store]:
        caller = access.caller
        base = self.base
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


def claimed_in(corpus: Corpus, page: Page, prefix: str) -> dict[str, str]:
    """The full paths of the pages that a page claims to supersede, each with its trust."""
    from gitmem.model.links import Link, target_of

    source = join(prefix, page.path)
    claims = (Link("supersedes", target_of(claim)) for claim in page.values("supersedes"))
    paths = (corpus.resolver.resolve(source, claim) for claim in claims)
    cards = filter(None, (corpus.card(path) for path in paths if path and path != source))
    return {card.path: card.trust for card in cards}


def in_one_view(
    function: Callable[Concatenate[Session, P], T],
) -> Callable[Concatenate[Session, P], T]:
    """For a feature's function that looks things up before it writes: see `Base.one_view`."""

    @functools.wraps(function)
    def wrapped(session: Session, /, *args: P.args, **kwargs: P.kwargs) -> T:
        with os_errors(), session.base.one_view():
            return function(session, *args, **kwargs)

    return wrapped
