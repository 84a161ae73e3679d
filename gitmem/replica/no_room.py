"""Files of the branch for which this disk has no room: `a:b.md` on Windows, or `a.md` by `A.md`.

Such a file has no mark in `seen`, so its absence is no edit, and a `Behind` event says why. Git's
staging area has it as left out, as in a sparse checkout, so that `git commit -a` keeps it too.
"""

from __future__ import annotations

from gitmem.model.changes import Entry
from gitmem.replica.path_events import Behind
from gitmem.replica.working_copy import WorkingCopy
from gitmem.worktree.folder import UNKNOWN
from gitmem.worktree.scan import Scanner
from gitmem.worktree.seen import Mark, Update


def behind(path: str, time: float, why: str) -> Behind:
    advice = "search and `gitmem get` find it, and `gitmem mv` gives it another name"
    return Behind(path, time, f"{why}; {advice}")


def unmark(working_copy: WorkingCopy, head: str | None, update: Update) -> None:
    """Take back the marks of those files, where `update` trusts that git has checked all out."""
    folder, repository = working_copy.folder, working_copy.repository
    if not folder.limits_names:
        return
    scanner, now = working_copy.scanner(), working_copy.clock().timestamp()
    marked = {path: mark.entry for path, mark in update.marks.items() if mark}
    for path, entry in marked.items():
        why = folder.why_no_room(path)
        if why is None:
            continue
        if twin := folder.other_spelling(path):
            if not repository.entry(head, twin) and not repository.folder(head, twin):
                continue  # It was renamed by hand.
            written_to = "/".join([twin, *path.split("/")[twin.count("/") + 1 :]])
            if _holds(scanner, written_to, entry):
                # Git has put this file's text under the other name, which is no edit either.
                update.marks[written_to] = Mark(entry, UNKNOWN)
                update.added.append(Behind(written_to, now, ""))
        update.marks[path] = None
        update.added.append(behind(path, now, why))


def _holds(scanner: Scanner, path: str, entry: Entry) -> bool:
    found = scanner.look(path, Mark(entry, UNKNOWN))
    return not found.obstacle and found.after == entry
