"""`kb.person`: who has rights or private pages here, and taking them from someone who leaves."""

from __future__ import annotations

import os
import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from gitmem import disk, system
from gitmem.config.core import AccessSettings
from gitmem.core import proposal_files
from gitmem.core.callers import agent_id_of, checked_name
from gitmem.core.session import Feature
from gitmem.core.store import Store
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.features.settings import set_shared
from gitmem.features.tokens import ANY_USER, Token, Tokens, withdraw_access
from gitmem.model import layout
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.draft import pages_in

_DAEMON_SECONDS = 1
"""A daemon that is just then updating a source's caches makes their folder again."""


@dataclass(frozen=True)
class Person:
    name: str
    role: str
    """`operator` or `member`."""
    tokens: list[str]
    """The names of their tokens and their agents', on this machine."""
    agents: list[str]
    """The ids of the agents whose tokens work for them."""
    owns: list[str]
    """Sources."""
    private: list[str]
    """Their private sources on this machine: by their name, and by their agents' id."""
    last_used: str | None
    """When one of those tokens was."""


@dataclass(frozen=True)
class PersonList:
    people: list[Person]


@dataclass(frozen=True)
class Departure:
    """What `rm` did, or in a dry run would do."""

    name: str
    revoked: list[str]
    narrowed: list[str]
    """Other agents' tokens that may no longer act in private with them."""
    handed_over: list[str]
    """The sources that they owned."""
    heir: str
    """Who owns those now: a person's name, or `operators`."""
    unlisted: bool
    """Whether they were taken out of the setting `operators`."""
    private: list[str]
    """The private sources that leave this machine."""
    exported_to: str | None
    dry_run: bool


class People(Feature):
    @os_errors()
    def ls(self) -> PersonList:
        """Everyone who has a token, a source or a place among the operators."""
        self._session.require_operator("list the people")
        tokens = Tokens(self._session).ls().tokens
        names = {*self._operators(), *self._owners().values()}
        names |= {name for token in tokens for name in (token.person, *token.users)}
        names -= {"", ANY_USER}
        agents = set(map(agent_id_of, names))
        names |= set(self._private_stores()) - agents
        return PersonList([self._described(name, tokens) for name in sorted(names)])

    @os_errors()
    def rm(
        self,
        name: str,
        *,
        to: str | None = None,
        export: str | os.PathLike[str] | None = None,
        delete_private: bool = False,
        dry_run: bool = False,
    ) -> Departure:
        """Revoke a person's tokens and their agents', and give their sources `to` another.

        A private source moves into the folder `export`, or goes with `delete_private`. What they
        wrote in other sources stays.
        """
        session = self._session
        session.require_operator("remove a person")
        if session.member:
            message = "this is a member's replica, and only an operator may remove a person"
            raise GitmemError(Code.FORBIDDEN, message, "run this where the server runs")
        name = checked_name(name.removeprefix("human:"), "the person's name")
        heir = checked_name(to.removeprefix("human:"), "the new owner") if to else ""
        person = next((each for each in self.ls().people if each.name == name), None)
        if person is None:
            message = f"no one named {name} has a token, a source or rights here"
            raise GitmemError(Code.NOT_FOUND, message, "`gitmem person ls` lists those who do")
        if heir == name:
            message = f"{name} cannot hand over to {name}"
            raise GitmemError(Code.INVALID_ARGUMENT, message, "name someone who stays")
        folder = self._export_folder(person, export, delete_private) if export else None
        if person.private and not (folder or delete_private or dry_run):
            raise GitmemError(
                Code.NEEDS_CONFIRMATION,
                f"{name} has the private source {person.private[0]}; nothing was changed",
                "pass --export DIR to move it there, or --delete-private",
            )
        tokens = Tokens(session).ls().tokens
        others = (token for token in tokens if token.name not in person.tokens)
        departure = Departure(
            name=name,
            revoked=person.tokens,
            narrowed=[token.name for token in others if name in token.users],
            handed_over=person.owns,
            heir=heir or "operators",
            unlisted=name in self._operators(),
            private=person.private,
            exported_to=str(folder) if folder and person.private else None,
            dry_run=dry_run,
        )
        if not dry_run:
            # Access ends first. Each step can be repeated, should a later one fail.
            withdraw_access(session, person.tokens, name)
            self._end_grants(person)
            for source in person.private:
                self._remove_private(session.base.make_store(f"@{source}"), folder)
            self._hand_over(person, heir)
        return departure

    def _described(self, name: str, tokens: list[Token]) -> Person:
        theirs = [token for token in tokens if _is_of(name, token)]
        is_operator = name in self._operators() or any(t.role == "operator" for t in theirs)
        agents = {token.actor.partition(":")[2] for token in theirs if token.role == "agent"}
        private = {name, agent_id_of(name)} & set(self._private_stores())
        return Person(
            name=name,
            role="operator" if is_operator else "member",
            tokens=[token.name for token in theirs],
            agents=sorted(agents),
            owns=sorted(source for source, owner in self._owners().items() if owner == name),
            private=[f"user-{each}" for each in sorted(private)],
            last_used=max(filter(None, (token.last_used for token in theirs)), default=None),
        )

    def _operators(self) -> list[str]:
        listed = self._session.settings.of(AccessSettings).operators
        return [name.removeprefix("human:") for name in listed]

    def _owners(self) -> dict[str, str]:
        return {source.name: source.owner for source in self._session.base.source_map().declared}

    def _private_stores(self) -> list[str]:
        stores = self._session.base.writable_stores()
        return [store.prefix.removeprefix(layout.USER_PREFIX) for store in stores if store.prefix]

    def _export_folder(
        self, person: Person, given: str | os.PathLike[str], delete_private: bool
    ) -> Path:
        if delete_private:
            message = "a private source is either exported or deleted"
            raise GitmemError(Code.INVALID_ARGUMENT, message, "give one of the two")
        folder = Path(given).expanduser().resolve()
        if folder.is_relative_to(self._session.base.root):
            message = f"{folder} is inside the base, where others would read it"
            raise GitmemError(Code.INVALID_ARGUMENT, message, "name a folder outside it")
        for source in person.private:
            if (folder / source).exists():
                message = f"{folder / source} is there already; nothing was changed"
                raise GitmemError(Code.ALREADY_EXISTS, message, "name another folder")
        return folder

    def _end_grants(self, person: Person) -> None:
        agents = {agent_id_of(person.name), *person.agents}
        writers = {f"human:{person.name}", *(f"agent:{agent}" for agent in agents)}

        def plan(tree: Tree) -> ChangeSet:
            grants = pages_in(tree, proposal_files.GRANTS)
            theirs = [grant.path for grant in grants if grant.value("writer") in writers]
            return ChangeSet("person-rm", f"End the grants of {person.name}", dict.fromkeys(theirs))

        self._session.write(plan)

    def _hand_over(self, person: Person, heir: str) -> None:
        session = self._session
        for source in person.owns:
            message = f"Hand {source} over from {person.name} to {heir or 'the operators'}"
            set_shared(session, ["sources", source, "owner"], heir or None, message)
        if person.name in self._operators():
            staying = [name for name in self._operators() if name != person.name]
            message = f"Take {person.name} off the operators"
            set_shared(session, ["operators"], staying or None, message)

    def _remove_private(self, store: Store, folder: Path | None) -> None:
        base = self._session.base
        root = store.working_copy.root
        if folder:
            _export(store, folder / store.prefix.removeprefix("@"))
        store.close_for_removal()
        # In one step, so that no process and no crash meets half a repository.
        removed = base.shared.working_copy.local / "removed"
        removed.mkdir(mode=0o700, exist_ok=True)
        system.rename(root, removed / disk.unique_name())
        if base.daemon_lock.daemon():
            time.sleep(_DAEMON_SECONDS)
            system.remove_folder(root, ignore_errors=True)
        system.remove_folder(removed)


def _export(store: Store, target: Path) -> None:
    """The folder as it is: plain files, with their history in git. Whole, or not at all."""
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    working_copy = store.working_copy
    own_state = (working_copy.cache, working_copy.local)

    def left_out(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if Path(folder, name) in own_state]

    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".unfinished-") as scratch:
        draft = Path(scratch, target.name)
        with store.replica.locked():
            shutil.copytree(working_copy.root, draft, symlinks=True, ignore=left_out)
        for path in (draft, *draft.rglob("*")):
            if not path.is_symlink():
                disk.flush_path(path)
        system.rename(draft, target)
    disk.flush_path(target.parent)


def _is_of(name: str, token: Token) -> bool:
    """An agent's token that names no person is known by the agent's id, or by its one user."""
    if token.person:
        return token.person == name
    return token.actor == f"agent:{agent_id_of(name)}" or token.users == [name]
