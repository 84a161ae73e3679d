"""Sync in a repository of source code. Publishing, merging or overwriting code is a person's."""

from __future__ import annotations

from collections.abc import Sequence

from gitmem.errors import Code, GitmemError
from gitmem.git.commits import Commit
from gitmem.model.changes import Change
from gitmem.model.paths import printable
from gitmem.replica.code_repository import is_memory
from gitmem.replica.working_copy import WorkingCopy
from gitmem.sync.gate import own_changes
from gitmem.worktree.scan import Scanner


def refuse_to_push_code(working_copy: WorkingCopy, ahead: Sequence[Commit]) -> None:
    """A commit of gitmem's that a person amended keeps its trailers, so its files count too."""
    if not working_copy.takes_only_pages:
        return
    for commit in reversed(ahead):
        changes = own_changes(working_copy.repository, commit)
        if commit.is_ours and all(is_memory(change.path) for change in changes):
            continue
        raise GitmemError(
            Code.HELD,
            f"nothing was pushed: this is a repository of source code, and commit {commit.id[:8]} "
            "is not one of gitmem's own changes to pages",
            "run `git push` when it is ready, and sync goes on; if this is no code repository, "
            "run `gitmem config sync.files all`",
        )


def refuse_to_pull_over_code(
    working_copy: WorkingCopy, base: str | None, ours: str | None, theirs: str
) -> None:
    """Source files may follow the remote only where nothing here has changed them."""
    if not ours or not working_copy.takes_only_pages:
        return
    scanner = working_copy.scanner()
    for change in working_copy.repository.diff(base, theirs):
        if not is_memory(change.path) and (why := _why_not(working_copy, scanner, ours, change)):
            raise GitmemError(
                Code.HELD,
                f"nothing was pulled: the remote changes {printable(change.path)}, {why}",
                "run `git pull` when your work is ready for it, and sync goes on",
            )


def _why_not(working_copy: WorkingCopy, scanner: Scanner, ours: str, change: Change) -> str | None:
    path, old, new = change
    here = working_copy.repository.entry(ours, path)
    if here == new:
        return None
    if any(entry and not entry.is_file for entry in (old, new)) or scanner.rules.filter_of(path):
        return "which only git can put on disk"
    is_edited = scanner.edit(path) and not working_copy.staging.is_left_out(path)
    if here != old or working_copy.staging.entry(path) != here or is_edited:
        return "which is not a page and has changed here too"
    return None
