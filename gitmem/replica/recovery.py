"""Making sense of the folder after a crash, a person's git, or the loss of `seen`."""

from __future__ import annotations

from collections.abc import Iterable

from gitmem.checks.admission import path_refusals
from gitmem.git.ancestry import is_ancestor
from gitmem.git.refs import HEADS
from gitmem.model.changes import Change, Entry
from gitmem.replica import remarks
from gitmem.replica.checkout import Checkout, restage_all
from gitmem.replica.journal import Intent
from gitmem.replica.site import Site
from gitmem.replica.snapshot import is_loss
from gitmem.worktree.folder import UNKNOWN
from gitmem.worktree.scan import EVERYTHING
from gitmem.worktree.seen import Mark, Remark, Update


def catch_up(site: Site, intent: Intent | None) -> None:
    """Finish the interrupted write, if there is one, and follow the branch from there."""
    head = site.head()
    if head and not site.staging.load():
        restage_all(site, site.repository.files(head))
    seen = site.seen.head()
    if seen is None or (seen and not site.repository.has_commit(seen)):
        _rebuild_seen(site, head)
    if intent:
        finish(site, intent)
    if (seen := site.seen.head() or None) != head:
        _follow_head(site, seen, head)


def finish(site: Site, intent: Intent, update: Update | None = None) -> None:
    """Do what follows a branch's move. Safe to repeat. `update` knows more than the journal."""
    if intent.ref != HEADS + site.branch:
        return
    if update is None:
        if site.seen.head() not in (intent.old or "", intent.new):
            return
        if not is_ancestor(site.repository, intent.new, site.head()):
            return
        is_done = site.seen.head() == intent.new
        taken = {} if is_done else intent.taken
        update = Update({path: entry and Mark(entry, UNKNOWN) for path, entry in taken.items()})
    changes = {change.path: change for change in site.repository.diff(intent.old, intent.new)}
    for path in update.marks.keys() - changes.keys():
        changes[path] = _unchanged(site, intent.new, path)
    Checkout(site, update, by_sync=intent.by_sync).run(intent.new, changes.values())


def _rebuild_seen(site: Site, head: str | None) -> None:
    """Start `seen` afresh, deleting nothing that history does not hold."""
    site.exclude_private_files()
    files = site.repository.files(head)
    marks = {p: Mark(e, UNKNOWN) for p, e in files.items() if _belongs_on_disk(p, e)}
    update = Update(dict(marks), is_whole=True)
    if site.is_new:
        # No write of ours can have been cut short here, so every difference is an edit.
        site.seen.record(update, head)
        return
    scanner, stale = site.scanner(), []
    for path in sorted(update.marks.keys() | scanner.suspects(EVERYTHING)):
        found, wanted = scanner.look(path, update.marks.get(path)), files.get(path)
        if found.obstacle or site.staging.is_left_out(path):
            continue
        is_old = found.after and head and site.history.ever_held(head, path, found.after.blob)
        if found.after == wanted or found.after is None or is_old:
            update.marks[path] = found.after and Mark(found.after, found.signature)
            if found.after != wanted:
                stale.append(Change(path, found.after, wanted))
    Checkout(site, update).run(head, stale)


def _follow_head(site: Site, old: str | None, new: str | None) -> None:
    """Catch up with a branch that something else has moved."""
    repository, scanner, update = site.repository, site.scanner(), Update()
    from_here = new is not None and repository.refs.moved_from_here(new)
    is_rewind = is_ancestor(repository, new, old)
    behind = {remark.path for remark in site.seen.remarks(remarks.BEHIND)}
    changes = repository.diff(old, new)
    for path, before, after in changes:
        if not from_here and site.staging.entry(path) != after:
            continue  # Only the ref moved, as in a push: the file is merely old.
        # Git has dealt with this file, so whatever now differs on disk is an edit.
        update.marks[path] = (
            Mark(after, UNKNOWN) if after and _belongs_on_disk(path, after) else None
        )
        if is_rewind or not before or not before.is_file:
            continue
        # A commit lacks our change if the file never got it, or if git staged from before it.
        known = site.seen.get(path)
        if path in behind or scanner.look(path, known).after == before:
            base = (known and known.entry) if path in behind else after
            value = f"{before.blob} {base.blob if base else ''}"
            update.added.append(Remark(remarks.DROPPED, path, value=value))
    Checkout(site, update).run(new, [Change(p, n if from_here else o, n) for p, o, n in changes])


def retry_behind(site: Site, head: str | None) -> None:
    """Try again to write the files that could not be written."""
    paths = {remark.path for remark in site.seen.remarks(remarks.BEHIND)}
    if paths:
        Checkout(site, Update()).run(head, [_unchanged(site, head, path) for path in paths])


def put_back(site: Site, paths: Iterable[str]) -> None:
    head, scanner, update = site.head(), site.scanner(), Update()
    for path in paths:
        if (edit := scanner.edit(path)) and not edit.obstacle and is_loss(edit):
            update.marks[path] = edit.after and Mark(edit.after, edit.signature)
    Checkout(site, update).run(head, [_unchanged(site, head, path) for path in update.marks])


def _unchanged(site: Site, head: str | None, path: str) -> Change:
    entry = site.repository.entry(head, path)
    return Change(path, entry, entry)


def _belongs_on_disk(path: str, entry: Entry) -> bool:
    return entry.is_file and not path_refusals(path)
