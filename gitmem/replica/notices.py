"""What the replica has done or left undone that a person should know of."""

from __future__ import annotations

import shlex

from gitmem.model.paths import join, printable
from gitmem.model.problems import Problem
from gitmem.replica import path_events
from gitmem.replica.working_copy import WorkingCopy
from gitmem.worktree.seen import PathEvent

_KEPT_SECONDS = 14 * 24 * 3600


def open_events(working_copy: WorkingCopy) -> list[PathEvent]:
    """Stale saves, and revived pages that nobody has touched since."""
    head, since = working_copy.head(), working_copy.clock().timestamp() - _KEPT_SECONDS

    def stands(event: PathEvent) -> bool:
        entry = working_copy.repository.entry(head, event.path)
        is_same = entry and (event.kind == path_events.STALE_SAVE or entry.blob == event.value)
        return bool(is_same) and event.time > since

    kinds = (path_events.STALE_SAVE, path_events.REVIVED)
    return [
        event for kind in kinds for event in working_copy.seen.path_events(kind) if stands(event)
    ]


def open_notices(working_copy: WorkingCopy, prefix: str) -> list[Problem]:
    advice = {
        path_events.STALE_SAVE: "a save undid lines that had just arrived by sync; "
        "`gitmem hold restore {path}` brings them back, and `gitmem hold confirm {path}` does not",
        path_events.REVIVED: "it or a line in it was deleted, and an edit made elsewhere at the time "
        "brought that back; delete it again, or keep it with `gitmem hold confirm {path}`",
    }
    found = dict.fromkeys((event.path, event.kind) for event in open_events(working_copy))
    return [
        Problem(path, 1, kind, advice[kind].format(path=shlex.quote(join(prefix, path))), "warning")
        for path, kind in found
    ]


def unwritten(working_copy: WorkingCopy) -> list[Problem]:
    """Files that are in the branch, and that could not be put on disk."""
    return [
        Problem(printable(event.path), 1, "not_written", f"it is not on disk: {event.value}")
        for event in working_copy.seen.path_events(path_events.BEHIND)
        if event.value
    ]
