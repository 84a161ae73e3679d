"""`setup`: one base for a user, and every client of theirs connected to it."""

from __future__ import annotations

import contextlib
import getpass
import os
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from gitmem.clients import undoing
from gitmem.clients.client import Client
from gitmem.clients.connecting import Connection, Edit
from gitmem.clients.table import CLIENTS
from gitmem.config.capture import CaptureSettings
from gitmem.config.default_base import default_base, set_default_base
from gitmem.core.base import find_root
from gitmem.core.callers import agent_id_of, checked_name
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.git.gitconfig import GitConfig
from gitmem.git.remote.addresses import shown_url
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.model import layout
from gitmem.model.changes import Progress
from gitmem.model.paths import slugify
from gitmem.sync.upstream import absolute_url

Action = Literal["made", "adopted", "cloned", "opened"]


@dataclass(frozen=True)
class Request:
    folder: str | None = None
    remote: str | None = None
    branch: str | None = None
    agent: str | None = None
    clients: Sequence[str] = ()
    """If empty, all that are found."""
    dry_run: bool = False


@dataclass(frozen=True)
class ClientResult:
    client: str
    changed: list[str]
    """The files that were changed, or in a dry run would be."""
    hooks: bool = False
    error: dict[str, Any] | None = None


@dataclass(frozen=True)
class SetUp:
    base: str
    action: Action
    remote: str | None
    agent: str
    clients: list[ClientResult]
    capture: CaptureSettings
    changed: bool
    dry_run: bool
    next_steps: list[str] = field(default_factory=list)
    sync_error: dict[str, Any] | None = None
    member: str = ""
    """Whose replica it is, if the hub took its token for a member's."""


@dataclass(frozen=True)
class Removed:
    base: str | None
    """The base that is no longer the default. Its pages stay."""
    clients: list[ClientResult]
    changed: bool
    dry_run: bool


def set_up(request: Request, progress: Progress) -> SetUp:
    """Safe to repeat. A client whose settings cannot be changed does not hold up the others."""
    root = Path(request.folder or default_base() or "~/memory").expanduser().resolve()
    action = _action_for(root, request)
    steps = [] if request.folder or action == "opened" else _steps_to_the_base_here(root)
    if request.agent is not None:
        checked_name(request.agent, "the agent's id")
    if request.dry_run:
        base = _planned(root, action, request)
    else:
        base = _made(root, action, request, progress)
    is_new_default = default_base() != root
    if is_new_default and not request.dry_run:
        set_default_base(root)
    connection = Connection(root, ["--agent", base.agent], capture=True)
    found = [name for name, client in CLIENTS.items() if client.is_installed()]
    clients = [CLIENTS[name] for name in dict.fromkeys(request.clients or found)]
    results = [_attempt(c, lambda c: _connect(c, connection, request.dry_run)) for c in clients]
    changed = [CLIENTS[result.client] for result in results if result.changed]
    steps += [client.step_for_a_user for client in changed if client.step_for_a_user]
    return SetUp(
        base=str(root),
        action=action,
        remote=base.remote,
        agent=base.agent,
        clients=results,
        capture=base.capture,
        changed=bool(changed) or is_new_default or base.changed,
        dry_run=request.dry_run,
        next_steps=steps,
        sync_error=base.sync_error,
        member=base.member,
    )


def remove(names: Sequence[str], dry_run: bool) -> Removed:
    """Undo `setup` for these clients; with none named, for all, and forget the default base."""
    connected = [name for name, client in CLIENTS.items() if _before(client)]
    clients = [CLIENTS[name] for name in dict.fromkeys(names or connected)]
    results = [_attempt(client, lambda c: _disconnect(c, dry_run)) for client in clients]
    base = None if names else default_base()
    if base and not dry_run:
        set_default_base(None)
    changed = bool(base) or any(result.changed for result in results)
    return Removed(str(base) if base else None, results, changed, dry_run)


@dataclass(frozen=True)
class _Base:
    agent: str
    remote: str | None
    changed: bool
    capture: CaptureSettings
    sync_error: dict[str, Any] | None = None
    member: str = ""


def _steps_to_the_base_here(root: Path) -> list[str]:
    """Someone who runs `setup` inside a base may not have meant to start a second."""
    try:
        here = find_root(".")
    except GitmemError:
        return []
    command = f"gitmem setup {shlex.quote(str(here))}"
    return [f"You are in another base. For your agents to use it and not {root}, run `{command}`."]


def _action_for(root: Path, request: Request) -> Action:
    if root.exists() and not root.is_dir():
        raise GitmemError(Code.INVALID_PATH, f"{root} is not a folder", "name another place")
    if (root / layout.CONFIG).is_file() and (root / ".git").exists():
        action: Action = "opened"
    elif root.is_dir() and os.listdir(root):
        action = "adopted"
    else:
        action = "cloned" if request.remote else "made"
    if request.branch and not request.remote and action != "opened":
        message = "a branch needs a remote; nothing was changed"
        raise GitmemError(Code.NO_REMOTE, message, "add --remote URL")
    return action


def _planned(root: Path, action: Action, request: Request) -> _Base:
    """What `_made` would give, with nothing written and no remote contacted."""
    remote = request.remote and shown_url(absolute_url(request.remote))
    if action != "opened":
        person = GitConfig(root / ".git").text("user.name") or getpass.getuser()
        return _Base(request.agent or _id_of(person), remote, True, CaptureSettings())
    with KnowledgeBase.open(root) as kb:
        _refuse_another_remote(kb, request)
        agent = _agent_for(kb, request)
        changed = agent != kb.config("agent").value or _changes_remote(kb, request)
        capture = Internal(kb).settings.of(CaptureSettings)
        return _Base(agent, remote or kb.remote().url, changed, capture)


def _made(root: Path, action: Action, request: Request, progress: Progress) -> _Base:
    with _open(root, action, request, progress) as kb:
        _refuse_another_remote(kb, request)
        is_joining = _changes_remote(kb, request)
        if is_joining or _has_token(request.remote):
            kb.remote(request.remote, branch=request.branch)
        # First, as the hub says whether this is a member's replica.
        sync_error = _sync(kb) if request.remote or request.branch else None
        agent = _agent_for(kb, request)
        is_new_agent = agent != kb.config("agent").value
        if is_new_agent:
            kb.config("agent", agent, local=True)
        changed = action != "opened" or is_joining or is_new_agent
        capture = Internal(kb).settings.of(CaptureSettings)
        return _Base(agent, kb.remote().url, changed, capture, sync_error, Internal(kb).member)


def _open(root: Path, action: Action, request: Request, progress: Progress) -> KnowledgeBase:
    if action == "opened":
        return KnowledgeBase.open(root)
    if action == "cloned" and request.remote:
        return KnowledgeBase.clone(request.remote, root, branch=request.branch, progress=progress)
    try:
        return KnowledgeBase.init(root, progress=progress)
    except GitmemError as error:
        if error.code is Code.NEEDS_CONFIRMATION:
            error.hint = "name a folder of its own; or run `gitmem init --yes` there, then this"
        raise


def _changes_remote(kb: KnowledgeBase, request: Request) -> bool:
    return _is_another_remote(kb, request) or request.branch not in (None, kb.remote().branch)


def _is_another_remote(kb: KnowledgeBase, request: Request) -> bool:
    return bool(request.remote and kb.remote().url != shown_url(absolute_url(request.remote)))


def _has_token(url: str | None) -> bool:
    """Running `setup` again with a new token replaces the old one."""
    return url is not None and shown_url(url) != url


def _refuse_another_remote(kb: KnowledgeBase, request: Request) -> None:
    """Publishing a base in a second place is too much to do by a slip.

    A remote that has failed and never answered was probably mistyped, and may be corrected.
    """
    present = kb.remote().url
    if present and _is_another_remote(kb, request) and not Internal(kb).remote_has_only_failed:
        message = f"{kb.root} syncs with {present} already; nothing was changed"
        hint = "name another folder, or change its remote with `gitmem remote URL`"
        raise GitmemError(Code.ALREADY_EXISTS, message, hint)


def _sync(kb: KnowledgeBase) -> dict[str, Any] | None:
    """Why it failed, if it did. The base works without its remote, so the rest goes on."""
    try:
        kb.sync()
    except GitmemError as error:
        return error.to_dict()
    return None


def _agent_for(kb: KnowledgeBase, request: Request) -> str:
    if member := Internal(kb).member:
        agent = agent_id_of(member)
        if request.agent not in (None, agent):
            message = f"the hub knows the agents of the member {member} only as {agent}"
            raise GitmemError(Code.INVALID_ARGUMENT, message, "run this again without --agent")
        return agent
    return request.agent or kb.config("agent").value or _id_of(Internal(kb).person)


def _id_of(person: str) -> str:
    if not slugify(person):
        message = "your name is not known, so your agents have no id"
        raise GitmemError(Code.INVALID_ARGUMENT, message, "add --agent ID")
    return checked_name(slugify(person), "your name, as an agent's id,")


def _attempt(client: Client, change: Callable[[Client], list[Path]]) -> ClientResult:
    try:
        with os_errors():
            return ClientResult(client.name, list(map(str, change(client))), bool(client.hooks))
    except GitmemError as error:
        return ClientResult(client.name, [], error=error.to_dict())


def _connect(client: Client, connection: Connection, dry_run: bool) -> list[Path]:
    edit = Edit(client, client.for_user())
    edit.connect(connection)
    changed = list(edit.changes())
    if not dry_run:
        if not undoing.noted(client):
            undoing.note(client, undoing.before_setup(client, edit.places, edit.files))
        edit.save()
    return changed


def _before(client: Client) -> undoing.Before | None:
    """What to go back to; `None` if `setup` has not connected the client."""
    if before := undoing.noted(client):
        return before
    with contextlib.suppress(GitmemError, OSError):
        edit = Edit(client, client.for_user())
        if undoing.has_setups_server(client, edit.places, edit.files):
            return undoing.before_setup(client, edit.places, edit.files)
    return None


def _disconnect(client: Client, dry_run: bool) -> list[Path]:
    before = _before(client)
    if before is None:
        return []
    edit = Edit(client, client.for_user())
    edit.disconnect(before)
    changed = list(edit.changes())
    if not dry_run:
        edit.save()
        undoing.remove_new_folders(before)
        undoing.note(client, None)
    return changed
