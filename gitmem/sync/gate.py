"""What may not pass between repositories: checked before a push, and by a hub that takes one."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator

from gitmem.checks.admission import path_refusals, refusals, secret_refusals
from gitmem.config.settings import Settings
from gitmem.git.ancestry import diverge
from gitmem.git.commits import Commit
from gitmem.git.repository import Repository
from gitmem.model import layout
from gitmem.model.changes import Change
from gitmem.model.problems import Problem
from gitmem.sync.merging import settings_at

IN_MESSAGE = "its message"
"""The path of a leak that is in a commit's message."""


def leaks(repository: Repository, new: Iterable[Commit], settings: Settings) -> Iterator[Problem]:
    """Secrets and private pages anywhere in these commits: a later mending does not unsend them."""
    checked: set[str] = set()
    for commit in new:
        found = secret_refusals(IN_MESSAGE, commit.text.encode(), settings)
        for path, _, entry in own_changes(repository, commit):
            if entry and layout.is_nested_source(path):
                found += path_refusals(path)
            elif entry and entry.is_file and entry.blob not in checked:
                checked.add(entry.blob)
                found += secret_refusals(path, repository.blob(entry.blob), settings)
        for problem in found:
            message = f"in commit {commit.id[:8]}, {problem.message}"
            yield dataclasses.replace(problem, message=message)


def push_refusals(
    repository: Repository, old: str | None, new: str, settings: Settings | None = None
) -> list[Problem]:
    """Why a hub refuses to move a branch from `old` to `new`; by default under `new`'s settings.

    Apart from leaks only the tip counts, so that a mended mistake passes.
    """
    settings = settings or settings_at(repository, new)
    found = list(leaks(repository, diverge(repository, new, old).ahead, settings))
    named = {(problem.path, problem.code) for problem in found}
    for path, _, entry in repository.diff(old, new):
        if entry:
            data = repository.blob(entry.blob) if entry.is_file else b""
            found += [p for p in refusals(path, data, settings) if (p.path, p.code) not in named]
    return found


def own_changes(repository: Repository, commit: Commit) -> list[Change]:
    """What a commit changes from every one of its parents."""
    first, *others = commit.parents or (None,)
    return [
        change
        for change in repository.diff(first, commit.id)
        if all(repository.entry(other, change.path) != change.new for other in others)
    ]
