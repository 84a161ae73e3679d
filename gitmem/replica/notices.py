"""What the replica has done or left undone that a person should know of."""

from __future__ import annotations

import shlex

from gitmem.model.paths import join, printable
from gitmem.model.problems import Problem
from gitmem.replica import remarks
from gitmem.replica.site import Site
from gitmem.worktree.seen import Remark

_KEPT_SECONDS = 14 * 24 * 3600


def open_remarks(site: Site) -> list[Remark]:
    """Stale saves, and revived pages that nobody has touched since."""
    head, since = site.head(), site.clock().timestamp() - _KEPT_SECONDS

    def stands(remark: Remark) -> bool:
        entry = site.repository.entry(head, remark.path)
        is_same = entry and (remark.kind == remarks.STALE_SAVE or entry.blob == remark.value)
        return bool(is_same) and remark.time > since

    kinds = (remarks.STALE_SAVE, remarks.REVIVED)
    return [remark for kind in kinds for remark in site.seen.remarks(kind) if stands(remark)]


def open_notices(site: Site, prefix: str) -> list[Problem]:
    advice = {
        remarks.STALE_SAVE: "a save undid lines that had just arrived by sync; "
        "`gitmem hold restore {path}` brings them back, and `gitmem hold confirm {path}` does not",
        remarks.REVIVED: "it or a line in it was deleted, and an edit made elsewhere at the time "
        "brought that back; delete it again, or keep it with `gitmem hold confirm {path}`",
    }
    found = dict.fromkeys((remark.path, remark.kind) for remark in open_remarks(site))
    return [
        Problem(path, 1, kind, advice[kind].format(path=shlex.quote(join(prefix, path))), "warning")
        for path, kind in found
    ]


def unwritten(site: Site) -> list[Problem]:
    """Files that are in the branch, and that could not be put on disk."""
    return [
        Problem(printable(remark.path), 1, "not_written", f"it is not on disk: {remark.value}")
        for remark in site.seen.remarks(remarks.BEHIND)
        if remark.value
    ]
