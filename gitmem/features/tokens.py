"""`kb.token`: who may call this machine's server. Only each token's hash is kept."""

from __future__ import annotations

import hashlib
import json
import secrets
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from gitmem import disk
from gitmem.core.callers import Role, checked_name
from gitmem.core.session import Feature, Session
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.model.dates import iso
from gitmem.model.paths import nfc

ANY_USER = "*"


@dataclass(frozen=True)
class Token:
    name: str
    role: str
    actor: str
    """Who its bearer is, as `--as` would say it."""
    users: list[str]
    """The people with whom it may act in private; `*` is anyone."""
    created: str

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
        self, name: str, role: str, *, users: Iterable[str] = (), identity: str | None = None
    ) -> NewToken:
        """Make a token. Its bearer is the person or agent `identity`, by default `name`."""
        self._session.require_operator("create a token")
        name = checked_name(name, "the token's name")
        identity = checked_name(identity, "the identity") if identity else name
        kind = _role(role)
        actors = {Role.OPERATOR: "operator", Role.MEMBER: "human", Role.AGENT: "agent"}
        actor = f"{actors[kind]}:{identity}" if kind in actors else kind.value
        now = iso(self._session.now())
        secret = new_secret()
        token = Token(name, kind.value, actor, _users(kind, identity, users), now)
        with self._session.base.shared.replica.locked():
            self._session.require_operator("create a token")
            known = self._read()
            if any(other.name == name for other in known.values()):
                hint = "revoke it first, or give another name"
                raise GitmemError(Code.ALREADY_EXISTS, f"there is a token named {name}", hint)
            self._write({**known, digest(secret): token})
        return NewToken(**asdict(token), token=secret)

    @os_errors()
    def ls(self) -> TokenList:
        """The tokens of this machine, without their secrets."""
        self._session.require_operator("list the tokens")
        return TokenList(list(self._read().values()))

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

    def _read(self) -> dict[str, Token]:
        try:
            saved = json.loads(disk.read(self._file) or b"{}")
            return {key: Token(**fields) for key, fields in saved.items()}
        except (ValueError, TypeError, AttributeError):
            raise GitmemError(
                Code.IO_ERROR,
                "the file of tokens is damaged, so none of them works",
                "restore .git/gitmem-local/tokens.json, or delete it and create the tokens again",
                retryable=False,
            ) from None

    def _write(self, tokens: dict[str, Token]) -> None:
        saved = {key: asdict(token) for key, token in tokens.items()}
        disk.replace(self._file, json.dumps(saved, indent=2).encode() + b"\n", mode=0o600)


@os_errors()
def find_token(session: Session, secret: str) -> Token | None:
    """The token that has this secret."""
    return Tokens(session)._read().get(digest(secret))


def new_secret() -> str:
    return "gitmem_" + secrets.token_hex(24)


def digest(secret: str) -> str:
    """A secret is 192 random bits, so a quick hash with no salt gives nothing away."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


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
