"""Pages whose links a merge or a scheduled job left behind a move, such as the journal.

A command names such pages in its reply. Nobody waits for the reply of these, so `status` does.
"""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from dataclasses import dataclass

from gitmem.model.paths import join
from gitmem.model.problems import Problem
from gitmem.replica.working_copy import WorkingCopy
from gitmem.worktree.seen import PathEvent

_KEPT_SECONDS = 14 * 24 * 3600


@dataclass(frozen=True)
class StaleLinks(PathEvent):
    kind = "stale_links"
    commit: str
    """The commit that left them."""


def record(working_copy: WorkingCopy, commit: str, paths: Iterable[str]) -> None:
    now = working_copy.clock().timestamp()
    if events := [StaleLinks(path, now, commit) for path in paths]:
        working_copy.seen.add(events)


def open_events(working_copy: WorkingCopy) -> list[StaleLinks]:
    head = working_copy.head()
    since = working_copy.clock().timestamp() - _KEPT_SECONDS
    return [
        event
        for event in working_copy.seen.path_events(StaleLinks)
        if event.time > since and working_copy.repository.entry(head, event.path)
    ]


def open_notices(working_copy: WorkingCopy, prefix: str) -> list[Problem]:
    notices = []
    for path in dict.fromkeys(event.path for event in open_events(working_copy)):
        message = (
            "its links could not follow a move; mend them by hand or leave them, "
            f"then run `gitmem hold confirm {shlex.quote(join(prefix, path))}`"
        )
        notices.append(Problem(path, 1, StaleLinks.kind, message, "warning"))
    return notices
