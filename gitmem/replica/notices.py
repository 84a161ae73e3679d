"""What the replica has done or left undone that a person should know of."""

from __future__ import annotations

import shlex

from gitmem.model.paths import join, printable
from gitmem.model.problems import Problem
from gitmem.replica.path_events import Behind, Revived, StaleSave
from gitmem.replica.working_copy import WorkingCopy

_KEPT_SECONDS = 14 * 24 * 3600


def open_events(working_copy: WorkingCopy) -> list[StaleSave | Revived]:
    """Stale saves, and revived pages that nobody has touched since."""
    head = working_copy.head()
    since = working_copy.clock().timestamp() - _KEPT_SECONDS

    def stands(event: StaleSave | Revived) -> bool:
        entry = working_copy.repository.entry(head, event.path)
        if entry is None or event.time <= since:
            return False
        return isinstance(event, StaleSave) or entry.blob == event.blob

    stale_saves = filter(stands, working_copy.seen.path_events(StaleSave))
    revivals = filter(stands, working_copy.seen.path_events(Revived))
    return [*stale_saves, *revivals]


def open_notices(working_copy: WorkingCopy, prefix: str) -> list[Problem]:
    advice = {
        StaleSave.kind: "a save undid lines that had just arrived by sync; "
        "`gitmem hold restore {path}` brings them back, and `gitmem hold confirm {path}` does not",
        Revived.kind: "edits made at the same time brought back deleted text, or could not all "
        "keep their place; mend or delete the page, or keep it with `gitmem hold confirm {path}`",
    }
    found = dict.fromkeys((event.path, event.kind) for event in open_events(working_copy))
    return [
        Problem(path, 1, kind, advice[kind].format(path=shlex.quote(join(prefix, path))), "warning")
        for path, kind in found
    ]


def unwritten(working_copy: WorkingCopy) -> list[Problem]:
    """Files that are in the branch, and that could not be put on disk."""
    return [
        Problem(printable(event.path), 1, "not_written", f"it is not on disk: {event.why}")
        for event in working_copy.seen.path_events(Behind)
        if event.why
    ]
