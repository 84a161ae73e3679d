"""The checks that a planned change passes before it becomes a commit."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from gitmem.checks.admission import refusals
from gitmem.errors import Code, GitmemError
from gitmem.model.changes import REGULAR, ChangeSet, Entry, Tree
from gitmem.model.paths import ancestors, printable
from gitmem.model.problems import Problem, cause_and_fix
from gitmem.replica.snapshot import STAGED_ADVICE, Snapshot
from gitmem.replica.working_copy import WorkingCopy

T = TypeVar("T")

Plan = Callable[[Tree], ChangeSet]
"""Reads the tree and says what to change. It may be run again, so it does nothing else."""
ReportingPlan = Callable[[Tree], tuple[ChangeSet, T]]
"""A plan that also returns a report of what it found."""


def planned(snapshot: Snapshot, plan: ReportingPlan[T]) -> tuple[ChangeSet, T]:
    """Run a plan until it has seen every hand edit to the files that it changes."""
    try:
        change, report = plan(snapshot)
        while snapshot.include(change.files):
            change, report = plan(snapshot)
    except GitmemError as error:
        # A plan sees a held file as it was committed, so it may deny what the folder shows.
        problem = snapshot.held.get(snapshot.last_read)
        if problem and error.code in (Code.NOT_FOUND, Code.ALREADY_EXISTS, Code.VERSION_MISMATCH):
            raise _held(problem.path, problem.message) from None
        raise
    return change, report


def admit(
    working_copy: WorkingCopy, snapshot: Snapshot, change: ChangeSet, branch_head: str | None
) -> dict[str, Entry | None]:
    """Add the blobs of the files that really change, and give their entries; or refuse them all.

    `branch_head` is the commit that git's staging area is at. In a group the snapshot is ahead.
    """
    files: dict[str, Entry | None] = {}
    origins = {new: old for old, new in change.moves.items()}
    for path, data in change.files.items():
        _refuse_if_held(working_copy, snapshot, path, branch_head)
        if not snapshot.scanner.takes(path):
            raise GitmemError(
                Code.INVALID_PATH,
                f"{printable(path)} is not a page, and gitmem changes only pages in a repository "
                "of source code; nothing was written",
                "commit it with git; if this is no code repository, "
                "run `gitmem config sync.files all`",
            )
        current = snapshot.entry(path)
        if data is not None and (problems := refusals(path, data, working_copy.settings())):
            raise refusal(problems[0])
        if data is not None and (name := snapshot.scanner.rules.filter_of(path)):
            # The filter may be what encrypts the file, and gitmem runs none.
            message = f"git's {name} filter applies to {printable(path)}; nothing was written"
            raise GitmemError(Code.INVALID_PATH, message, "save the file, and commit it with git")
        if data is not None and snapshot.scanner.rules.normalises_eol(path, data):
            data = _as_git_stores(data, snapshot.read(path))
        former = current or snapshot.entry(origins.get(path, path))
        mode = former.mode if former and former.is_file else REGULAR
        entry = None if data is None else Entry(working_copy.repository.add_blob(data), mode)
        if entry != current:
            files[path] = entry
    for path, entry in files.items():
        if entry and not snapshot.entry(path):
            _refuse_if_unplaceable(working_copy, snapshot, path, files)
    return files


def _as_git_stores(data: bytes, stored: bytes | None) -> bytes:
    """With LF, unless the file was committed with CRLF before there was a rule against that."""
    return data if stored and b"\r\n" in stored else data.replace(b"\r\n", b"\n")


def refusal(problem: Problem) -> GitmemError:
    """A problem as an error."""
    cause, fix = cause_and_fix(problem.message)
    where = problem.path if problem.line == 1 else f"{problem.path}:{problem.line}"
    return GitmemError(Code(problem.code), f"{where}: {cause}; nothing was written", fix)


def _refuse_if_held(
    working_copy: WorkingCopy, snapshot: Snapshot, path: str, head: str | None
) -> None:
    if problem := snapshot.held.get(path):
        raise _held(path, problem.message)
    if head and working_copy.staging.entry(path) != working_copy.repository.entry(head, path):
        raise _held(path, STAGED_ADVICE)


def _held(path: str, why: str) -> GitmemError:
    cause, fix = cause_and_fix(why)
    return GitmemError(Code.HELD, f"{printable(path)} is held: {cause}; nothing was written", fix)


def _refuse_if_unplaceable(
    working_copy: WorkingCopy, snapshot: Snapshot, path: str, files: dict[str, Entry | None]
) -> None:
    if other := snapshot.in_the_way(path, files):
        why: str | None = f"it would clash with {printable(other)}, as file and folder"
    elif any(files.get(step, True) is None for step in ancestors(path)):
        why = None
    else:
        why = working_copy.folder.obstacle(path)
    # On a disk that ignores letter case, a page that is renamed in case alone blocks itself.
    if why and not any(old.lower() == path.lower() for old in files if files[old] is None):
        message = f"cannot write {printable(path)}: {why}; nothing was written"
        raise GitmemError(Code.INVALID_PATH, message, "choose another path")
    if snapshot.scanner.rules.ignored(path):
        raise GitmemError(
            Code.PATH_IGNORED,
            f"git ignores {printable(path)}, so it would never sync; nothing was written",
            "choose a path with no leading dots; `git check-ignore -v PATH` names the rule",
        )
