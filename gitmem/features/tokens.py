"""`kb.token`: who may call this machine's server. Only each token's hash is kept."""

from __future__ import annotations

import contextlib
import hashlib
import json
import secrets
from collections.abc import Collection, Iterable
from dataclasses import KW_ONLY, asdict, dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from gitmem import disk
from gitmem.core.callers import Role, agent_id_of, checked_name
from gitmem.core.session import Feature, Session
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.model.dates import iso, parse_until
from gitmem.model.paths import nfc

ANY_USER = "*"
_MINUTE = len("2026-03-04T10:00")
"""Last use is kept to the minute, so that a busy token costs one small write in each."""


@dataclass(frozen=True)
class Token:
    name: str
    role: str
    actor: str
    """Who its bearer is, as `--as` would say it."""
    users: list[str]
    """The people with whom it may act in private; `*` is anyone."""
    created: str
    _: KW_ONLY
    person: str = ""
    """Whose it is. For an agent's, the person whom it works for, if that was given."""
    git: bool = False
    """Whether a member may keep a replica with it. An operator always may."""
    expires: str | None = None
    last_used: str | None = None

    def may_act_for(self, user: str) -> bool:
        return ANY_USER in self.users or nfc(user.removeprefix("human:")) in self.users


@dataclass(frozen=True)
class NewToken(Token):
    token: str
    """The secret. It cannot be shown again."""


@dataclass(frozen=True)
class TokenList:
    tokens: list[Token]


class Tokens(Feature):
    @os_errors()
    def create(
        self,
        name: str,
        role: str,
        *,
        users: Iterable[str] = (),
        identity: str | None = None,
        person: str | None = None,
        git: bool = False,
        expires: str | None = None,
    ) -> NewToken:
        """Make a token. Its bearer is the person or agent `identity`, by default `name`.

        `person` is whom an agent works for; by default its one user. `git` lets a member keep a
        replica. `expires` is a date, or a span such as `90 days`.
        """
        self._session.require_operator("create a token")
        name = checked_name(name, "the token's name")
        identity = checked_name(identity, "the identity") if identity else name
        kind = _role(role)
        actors = {Role.OPERATOR: "operator", Role.MEMBER: "human", Role.AGENT: "agent"}
        actor = f"{actors[kind]}:{identity}" if kind in actors else kind.value
        if git and kind not in (Role.MEMBER, Role.OPERATOR):
            message = "only a person's token can clone, as a clone reads every shared source"
            raise GitmemError(Code.INVALID_ARGUMENT, message, "give --role member")
        now = self._session.now()
        users = _users(kind, identity, users)
        secret = new_secret()
        token = Token(
            name,
            kind.value,
            actor,
            users,
            iso(now),
            person=_person(kind, users, person),
            git=git,
            expires=_expiry(expires, now),
        )
        with self._session.base.shared.replica.locked():
            self._session.require_operator("create a token")
            known = self._read()
            if any(other.name == name for other in known.values()):
                hint = "revoke it first, or give another name"
                raise GitmemError(Code.ALREADY_EXISTS, f"there is a token named {name}", hint)
            _require_own_agent_id(token, known.values())
            self._write({**known, digest(secret): token})
        return NewToken(**asdict(token), token=secret)

    @os_errors()
    def ls(self) -> TokenList:
        """The tokens of this machine, without their secrets."""
        self._session.require_operator("list the tokens")
        known = self._read().items()
        return TokenList([replace(token, last_used=self._last_used(key)) for key, token in known])

    @os_errors()
    def revoke(self, name: str) -> Token:
        """End a token, given its name or its secret. A running server refuses it at once."""
        with self._session.base.shared.replica.locked():
            self._session.require_operator("revoke a token")
            known = self._read()
            key = next((key for key in known if known[key].name == nfc(name)), digest(name))
            if key not in known:
                # Not quoted: it may be a secret.
                hint = "`gitmem token ls` lists them"
                raise GitmemError(Code.NOT_FOUND, "there is no such token", hint)
            self._write({other: token for other, token in known.items() if other != key})
        return known[key]

    @property
    def _file(self) -> Path:
        return self._session.base.shared.working_copy.local / "tokens.json"

    def _last_used(self, key: str) -> str | None:
        return (disk.read(self._use_file(key)) or b"").decode(errors="replace") or None

    def _use_file(self, key: str) -> Path:
        """Not in the file of tokens, where a request's write could undo a revocation."""
        return self._file.with_name("tokens-used") / key[:16]

    def _read(self) -> dict[str, Token]:
        try:
            saved = json.loads(disk.read(self._file) or b"{}")
            return {key: _loaded(fields) for key, fields in saved.items()}
        except (ValueError, TypeError, AttributeError):
            raise GitmemError(
                Code.IO_ERROR,
                "the file of tokens is damaged, so none of them works",
                "restore .git/gitmem-local/tokens.json, or delete it and create the tokens again",
                retryable=False,
            ) from None

    def _write(self, tokens: dict[str, Token]) -> None:
        saved = {key: _saved(token) for key, token in tokens.items()}
        disk.replace(self._file, json.dumps(saved, indent=2).encode() + b"\n", mode=0o600)


@os_errors()
def find_token(session: Session, secret: str) -> Token | None:
    """The token that has this secret, whose use is noted. An expired one is refused."""
    tokens = Tokens(session)
    key = digest(secret)
    token = tokens._read().get(key)
    if token is None:
        return None
    now = iso(session.now())
    if token.expires and token.expires <= now:
        message = f"the token expired at {token.expires}"
        raise GitmemError(Code.UNAUTHORIZED, message, "ask an operator for a new one")
    # A full disk must not shut everyone out.
    with contextlib.suppress(OSError):
        if (tokens._last_used(key) or "")[:_MINUTE] != now[:_MINUTE]:
            tokens._use_file(key).parent.mkdir(exist_ok=True)
            disk.replace(tokens._use_file(key), now.encode(), flush=False)
    return token


def withdraw_access(session: Session, names: Collection[str], user: str) -> None:
    """Revoke the tokens with these names, and let no other act in private with `user`."""
    tokens = Tokens(session)
    with session.base.shared.replica.locked():
        session.require_operator("revoke a token")
        kept = {
            key: replace(token, users=[other for other in token.users if other != user])
            for key, token in tokens._read().items()
            if token.name not in names
        }
        tokens._write(kept)


def new_secret() -> str:
    return "gitmem_" + secrets.token_hex(24)


def digest(secret: str) -> str:
    """A secret is 192 random bits, so a quick hash with no salt gives nothing away."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _loaded(fields: dict[str, Any]) -> Token:
    token = Token(**fields)
    if token.role in (Role.OPERATOR, Role.MEMBER):
        return replace(token, person=token.actor.partition(":")[2])
    return token


def _saved(token: Token) -> dict[str, Any]:
    """Without the newer fields where they say nothing, as version 1.0 reads no others."""
    saved = asdict(token)
    if token.role != Role.AGENT:
        del saved["person"]
    return {key: value for key, value in saved.items() if value or key == "users"}


def _person(role: Role, users: list[str], given: str | None) -> str:
    if given and role is not Role.AGENT:
        message = "only an agent's token works for another person; no token was made"
        raise GitmemError(Code.INVALID_ARGUMENT, message, "name its bearer with --identity")
    if given:
        return checked_name(given.removeprefix("human:"), "the person")
    return users[0] if len(users) == 1 and users != [ANY_USER] else ""


def _expiry(given: str | None, now: datetime) -> str | None:
    if given is None:
        return None
    end = parse_until(given, now)
    if end is None or end <= now:
        message = f"{given[:40]!r} is not a time to come; no token was made"
        hint = "give a date such as 2031-03-04, or a span such as 90d or `12 hours`"
        raise GitmemError(Code.INVALID_ARGUMENT, message, hint)
    return iso(end)


def _require_own_agent_id(token: Token, others: Iterable[Token]) -> None:
    """A member with a replica writes as the agent of their name, so no other's may have it."""
    for other in others:
        is_rival = other.person not in ("", token.person) and token.person
        agent = _agent_of(token)
        if is_rival and (token.git or other.git) and agent and agent == _agent_of(other):
            message = f"the agent {agent} is {other.person}'s already; no token was made"
            raise GitmemError(Code.ALREADY_EXISTS, message, "give another name or --identity")


def _agent_of(token: Token) -> str:
    """The agent that its bearer may write as, if any."""
    if token.role == Role.AGENT:
        return token.actor.partition(":")[2]
    return agent_id_of(token.person) if token.git else ""


def _role(given: str) -> Role:
    try:
        return Role(given)
    except ValueError:
        message = f"there is no role {given[:40]!r}"
        raise GitmemError(Code.INVALID_ARGUMENT, message, f"give {', '.join(Role)}") from None


def _users(role: Role, identity: str, given: Iterable[str]) -> list[str]:
    given = [given] if isinstance(given, str) else given
    names = (user.removeprefix("human:") for user in given)
    users = sorted({user if user == ANY_USER else checked_name(user, "the user") for user in names})
    if role is Role.AGENT:
        return users
    own = [] if role is Role.GUEST else [identity]
    if users not in ([], own):
        message = "only an agent's token can act for other people; no token was made"
        raise GitmemError(Code.INVALID_ARGUMENT, message, "leave the users out")
    return own
