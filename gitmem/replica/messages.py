"""Who a commit is by, and what it says."""

from __future__ import annotations

import contextlib
import getpass
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from gitmem.config.people import PersonSettings
from gitmem.git import commits
from gitmem.git.commits import Author
from gitmem.model.changes import Change
from gitmem.model.paths import printable
from gitmem.replica.working_copy import WorkingCopy

OPERATOR = "operator"
"""The actor of hand edits, and of commands that name no other."""
_MOST_PATHS_NAMED = 1000


@dataclass(frozen=True)
class Writer:
    """Who a commit is by."""

    actor: str
    person: str = ""
    """Who is behind the actor. Empty for a job, and where that is not known."""
    client: str = ""


def local_person(working_copy: WorkingCopy) -> str:
    """Whose machine this is: the setting `person`, else git's `user.name`, else the login name.

    A member has the name that their hub knows.
    """
    if member := working_copy.member:
        return member
    if named := working_copy.settings().of(PersonSettings).person:
        return named
    if configured := working_copy.repository.options.inherited("user.name"):
        return configured
    with contextlib.suppress(KeyError, OSError, ImportError):
        return getpass.getuser()
    return ""


def local_operator(working_copy: WorkingCopy) -> Writer:
    """The writer of hand edits."""
    if member := working_copy.member:
        return Writer(f"human:{member}", member)
    return Writer(OPERATOR, local_person(working_copy))


def author(working_copy: WorkingCopy, writer: Writer) -> Author:
    """The person, also for their agent, so that `git blame` is right. Git needs no identity set."""
    kind, _, name = writer.actor.partition(":")
    email = f"{kind}@gitmem.invalid"
    if writer.person and writer.person == local_person(working_copy):
        email = working_copy.repository.options.inherited("user.email") or email
    return Author(writer.person or name or kind, email, working_copy.clock())


def trailers(writer: Writer, action: str, moves: Mapping[str, str]) -> list[tuple[str, str]]:
    found = [(commits.ACTOR, writer.actor), (commits.ACTION, action)]
    if writer.person:
        found.append((commits.PERSON, writer.person))
    if writer.client:
        found.append((commits.CLIENT, writer.client))
    for old, new in sorted(moves.items())[:_MOST_PATHS_NAMED]:
        found.append((commits.MOVED, commits.json_value([old, new])))
    return found


def revivals(paths: Iterable[str]) -> list[tuple[str, str]]:
    """The trailers that let every machine report an edit that beat a deletion."""
    return [(commits.REVIVED, commits.json_value(p)) for p in sorted(paths)[:_MOST_PATHS_NAMED]]


def describe_edits(changes: list[Change], moves: Mapping[str, str]) -> str:
    if len(changes) == 2 and len(moves) == 1:
        ((old, new),) = moves.items()
        return f"Move {printable(old)} to {printable(new)}"
    verbs = {"Add" if not old else "Edit" if new else "Delete" for _, old, new in changes}
    verb = verbs.pop() if len(verbs) == 1 else "Edit"
    return f"{verb} {printable(changes[0].path) if len(changes) == 1 else f'{len(changes)} files'}"
