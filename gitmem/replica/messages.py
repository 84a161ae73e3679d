"""Who a commit is by, and what it says."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from gitmem.git import commits
from gitmem.git.commits import Author
from gitmem.model.changes import Change
from gitmem.model.paths import printable
from gitmem.replica.working_copy import WorkingCopy

OPERATOR = "operator"
"""The actor of hand edits, and of commands that name no other."""
_MOST_PATHS_NAMED = 1000


def author(working_copy: WorkingCopy, actor: str) -> Author:
    """An operator signs with git's identity where there is one. None needs to be set."""
    options, name = working_copy.repository.options, actor.partition(":")[2] or actor
    if actor == OPERATOR and (configured := options.inherited("user.name")):
        return Author(configured, options.inherited("user.email") or "", working_copy.clock())
    return Author(name, f"{actor.partition(':')[0]}@gitmem.invalid", working_copy.clock())


def trailers(actor: str, action: str, moves: Mapping[str, str]) -> list[tuple[str, str]]:
    named = sorted(moves.items())[:_MOST_PATHS_NAMED]
    moved = [(commits.MOVED, commits.json_value([old, new])) for old, new in named]
    return [(commits.ACTOR, actor), (commits.ACTION, action), *moved]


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
