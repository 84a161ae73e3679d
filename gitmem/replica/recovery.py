"""Making sense of the folder after a crash, a person's git, or the loss of `seen`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager

from gitmem.checks.admission import path_refusals
from gitmem.git.ancestry import is_ancestor
from gitmem.git.refs import HEADS
from gitmem.model.changes import Change, Entry
from gitmem.replica import no_room
from gitmem.replica.checkout import Checkout, restage_all
from gitmem.replica.intent import Intent
from gitmem.replica.path_events import Behind, Dropped
from gitmem.replica.snapshot import is_loss
from gitmem.replica.working_copy import WorkingCopy
from gitmem.worktree.folder import UNKNOWN
from gitmem.worktree.scan import EVERYTHING
from gitmem.worktree.seen import Mark, Update


def catch_up(working_copy: WorkingCopy, intent: Intent | None) -> None:
    """Finish the interrupted write, if there is one, and follow the branch from there."""
    head = working_copy.head()
    if head and not working_copy.staging.load():
        restage_all(working_copy, working_copy.repository.files(head))
    seen = working_copy.seen.head()
    if seen is None or (seen and not working_copy.repository.has_commit(seen)):
        _rebuild_seen(working_copy, head)
    if intent:
        finish(working_copy, intent)
    if (seen := working_copy.seen.head() or None) != head:
        update, changes = _plan_following(working_copy, seen, head)
        Checkout(working_copy, update).run(head, changes)


def follow_git(working_copy: WorkingCopy, require_idle_git: Callable[[], None]) -> bool:
    """Take note of a commit, pull or reset that git has completed, if that is all there is to do.

    Only `seen` changes, so this needs no `index.lock`, on which git's next command would fail.
    """
    repository, seen, head = working_copy.repository, working_copy.seen.head(), working_copy.head()
    if not seen or not repository.has_commit(seen):
        return False
    update, changes = _plan_following(working_copy, seen, head)
    if any(working_copy.staging.entry(path) != new for path, _, new in changes):
        return False
    require_idle_git()
    Checkout(working_copy, update).run(head, changes)
    return True


def finish(working_copy: WorkingCopy, intent: Intent, update: Update | None = None) -> None:
    """Do what follows a branch's move. Safe to repeat. `update` knows more than the intent."""
    if intent.ref != HEADS + working_copy.branch:
        return
    if update is None:
        if working_copy.seen.head() not in (intent.old or "", intent.new):
            return
        if not is_ancestor(working_copy.repository, intent.new, working_copy.head()):
            return
        is_done = working_copy.seen.head() == intent.new
        taken = {} if is_done else intent.taken
        update = Update({path: entry and Mark(entry, UNKNOWN) for path, entry in taken.items()})
    changes = {
        change.path: change for change in working_copy.repository.diff(intent.old, intent.new)
    }
    for path in update.marks.keys() - changes.keys():
        changes[path] = _unchanged(working_copy, intent.new, path)
    Checkout(working_copy, update, by_sync=intent.by_sync).run(intent.new, changes.values())


def _rebuild_seen(working_copy: WorkingCopy, head: str | None) -> None:
    """Start `seen` afresh, deleting nothing that history does not hold."""
    working_copy.exclude_private_files()
    files = working_copy.repository.files(head)
    marks = {p: Mark(e, UNKNOWN) for p, e in files.items() if _belongs_on_disk(p, e)}
    update = Update(dict(marks), is_whole=True)
    no_room.unmark(working_copy, head, update)
    if working_copy.is_new:
        # No write of ours can have been cut short here, so every difference is an edit.
        working_copy.seen.record(update, head)
        return
    scanner, stale = working_copy.scanner(), []
    for path in sorted(update.marks.keys() | scanner.suspects(EVERYTHING)):
        found, wanted = scanner.look(path, update.marks.get(path)), files.get(path)
        if found.obstacle or working_copy.staging.is_left_out(path) or not scanner.takes(path):
            continue
        is_old = (
            found.after and head and working_copy.history.ever_held(head, path, found.after.blob)
        )
        if found.after == wanted or found.after is None or is_old:
            update.marks[path] = found.after and Mark(found.after, found.signature)
            if found.after != wanted:
                stale.append(Change(path, found.after, wanted))
    Checkout(working_copy, update).run(head, stale)


def _plan_following(
    working_copy: WorkingCopy, old: str | None, new: str | None
) -> tuple[Update, list[Change]]:
    """What a checkout needs to catch up with a branch that something else has moved."""
    repository, scanner, update = working_copy.repository, working_copy.scanner(), Update()
    from_here = new is not None and repository.refs.moved_from_here(new)
    is_rewind = is_ancestor(repository, new, old)
    behind = {event.path for event in working_copy.seen.path_events(Behind)}
    changes = repository.diff(old, new)
    for path, before, after in changes:
        if not from_here and working_copy.staging.entry(path) != after:
            continue  # Only the ref moved, as in a push: the file is merely old.
        # Git has dealt with this file, so whatever now differs on disk is an edit.
        update.marks[path] = (
            Mark(after, UNKNOWN) if after and _belongs_on_disk(path, after) else None
        )
        if is_rewind or not before or not before.is_file or not scanner.takes(path):
            continue
        if not from_here and working_copy.folder.why_no_room(path):
            continue
        # A commit lacks our change if the file never got it, or if git staged from before it.
        known = working_copy.seen.get(path)
        if path in behind or scanner.look(path, known).after == before:
            base = (known and known.entry) if path in behind else after
            update.added.append(Dropped(path, 0, before.blob, base.blob if base else ""))
    no_room.unmark(working_copy, new, update)
    return update, [Change(p, n if from_here else o, n) for p, o, n in changes]


def retry_behind(
    working_copy: WorkingCopy,
    head: str | None,
    git_kept_out: Callable[[], AbstractContextManager[None]],
) -> None:
    """Try again to write the files that could not be written."""
    ordinary, to_restage = [], []
    for path in {event.path for event in working_copy.seen.path_events(Behind)}:
        has_room = not working_copy.folder.why_no_room(path)
        change = _unchanged(working_copy, head, path)
        if change.new and has_room == working_copy.staging.is_left_out(path):
            to_restage.append(change)
        elif has_room or not change.new:
            ordinary.append(change)
    if ordinary:
        Checkout(working_copy, Update()).run(head, ordinary)
    if to_restage:
        with git_kept_out():
            Checkout(working_copy, Update()).run(head, to_restage, restage=True)


def put_back(working_copy: WorkingCopy, paths: Iterable[str]) -> None:
    head, scanner, update = working_copy.head(), working_copy.scanner(), Update()
    for path in paths:
        if (edit := scanner.edit(path)) and not edit.obstacle and is_loss(edit):
            update.marks[path] = edit.after and Mark(edit.after, edit.signature)
    Checkout(working_copy, update).run(
        head, [_unchanged(working_copy, head, path) for path in update.marks]
    )


def _unchanged(working_copy: WorkingCopy, head: str | None, path: str) -> Change:
    entry = working_copy.repository.entry(head, path)
    return Change(path, entry, entry)


def _belongs_on_disk(path: str, entry: Entry) -> bool:
    return entry.is_file and not path_refusals(path)
