"""Who is calling."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from gitmem.errors import Code, GitmemError
from gitmem.model import layout
from gitmem.model.paths import nfc, printable, slugify

_NAME = re.compile(r"\w(?:[\w .@+-]{0,62}[\w@+-])?")
_LONGEST_THREAD = 200


class Role(StrEnum):
    OPERATOR = "operator"
    MEMBER = "member"
    AGENT = "agent"
    GUEST = "guest"


@dataclass(frozen=True)
class Caller:
    role: Role
    name: str = ""
    """Empty for a guest, and for the operator who has given none."""
    user: str = ""
    """The person whose private source it may use."""
    in_private: bool = False
    """Its writes go to that source."""
    thread: str = ""

    @property
    def actor(self) -> str:
        """As commits and the `--as` option name it."""
        if not self.name:
            return self.role.value
        kind = "agent" if self.is_agent else "human"
        return f"{kind}:{self.name}"

    @property
    def is_operator(self) -> bool:
        return self.role is Role.OPERATOR

    @property
    def is_agent(self) -> bool:
        return self.role is Role.AGENT

    @property
    def agent(self) -> str | None:
        return self.name if self.is_agent else None

    @property
    def private(self) -> str:
        """The folder of the private source that it may use, or `""`."""
        return self.user and layout.USER_PREFIX + self.user

    @property
    def home(self) -> str:
        """The folder of the repository for its notes, facts and the like; `""` if shared."""
        return self.private if self.in_private else ""


def identify(
    actor: str | None, user: str | None, thread: str | None, operators: Collection[str]
) -> Caller:
    kind, _, name = (actor or Role.OPERATOR).partition(":")
    if kind in ("human", "agent", Role.OPERATOR) and (name or kind != Role.OPERATOR):
        name = checked_name(name, f"the name in {printable(str(actor))[:80]!r}")
    elif name or kind not in (Role.OPERATOR, Role.GUEST):
        raise GitmemError(
            Code.INVALID_ARGUMENT,
            f"{printable(str(actor))[:80]!r} is not an actor",
            "give human:NAME, agent:ID, guest or operator",
        )
    is_listed = name in operators or f"human:{name}" in operators
    if kind != "human":
        role = Role(kind)
    elif is_listed:
        role = Role.OPERATOR
    else:
        role = Role.MEMBER
    user = checked_name(user.removeprefix("human:"), "the user") if user else ""
    own = "" if role is Role.AGENT else name
    if user and (role is Role.GUEST or own not in ("", user)):
        message = f"{actor} cannot act in private with another person"
        raise GitmemError(Code.FORBIDDEN, message, "leave the user out")
    if thread and (len(thread) > _LONGEST_THREAD or not thread.isprintable()):
        hint = f"give one line of at most {_LONGEST_THREAD} characters"
        raise GitmemError(Code.INVALID_ARGUMENT, "the thread's name cannot be used", hint)
    return Caller(role, name, user or own, bool(user), thread or "")


def agent_id_of(person: str) -> str:
    """The id that a person's own agents share."""
    return slugify(person) or person


def checked_name(name: str, what: str) -> str:
    """A name that is safe as a folder's."""
    if not _NAME.fullmatch(nfc(name)) or ".." in name:
        raise GitmemError(
            Code.INVALID_ARGUMENT,
            f"{what} cannot be used",
            "give up to 64 letters, digits and . _ - @ +, starting with a letter or digit",
        )
    return nfc(name)
