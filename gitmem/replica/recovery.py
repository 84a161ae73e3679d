"""Making sense of the folder after a crash, a person's git, or the loss of `seen`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from gitmem import disk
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
from gitmem.worktree.seen import Mark, Update

_DISPLACED_SECONDS = 3.0
_QUIET_SECONDS = 0.05


@dataclass(frozen=True)
class StrayEdit:
    """A change that is in neither the branch nor the folder, and would otherwise be lost."""

    path: str
    base: Entry | None
    edited: Entry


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


def rebuild_seen(site: Site, head: str | None) -> None:
    """Start `seen` afresh, deleting nothing that history does not hold."""
    site.exclude_private_files()
    files = site.repository.files(head)
    update = Update({p: Mark(e, UNKNOWN) for p, e in files.items() if _belongs_on_disk(p, e)})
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


def follow_head(site: Site, old: str | None, new: str | None) -> list[StrayEdit]:
    """Catch up with a branch that something else has moved."""
    from_here = new is not None and site.repository.refs.moved_from_here(new)
    behind = {remark.path for remark in site.seen.remarks(remarks.BEHIND)}
    update, strays = Update(), []
    changes = site.repository.diff(old, new)
    for path, before, after in changes:
        if not from_here and site.staging.entry(path) != after:
            continue  # Only the ref moved, as in a push: the file is merely old.
        # Git has dealt with this file, so whatever now differs on disk is an edit. That also puts
        # back a page that a racing `git commit` dropped.
        known = site.seen.get(path)
        if path in behind and before and before.is_file:
            strays.append(StrayEdit(path, known.entry if known else None, before))
        update.marks[path] = (
            Mark(after, UNKNOWN) if after and _belongs_on_disk(path, after) else None
        )
    Checkout(site, update).run(new, [Change(p, n if from_here else o, n) for p, o, n in changes])
    return strays


def retry_behind(site: Site, head: str | None) -> None:
    """Try again to write the files that could not be written."""
    paths = {remark.path for remark in site.seen.remarks(remarks.BEHIND)}
    if paths:
        Checkout(site, Update()).run(head, [_unchanged(site, head, path) for path in paths])


def put_back(site: Site, paths: Iterable[str]) -> None:
    head, scanner, update = site.head(), site.scanner(), Update()
    for path in paths:
        update.dropped.append((remarks.VANISHED, path))
        if (edit := scanner.edit(path)) and not edit.obstacle and is_loss(edit):
            update.marks[path] = edit.after and Mark(edit.after, edit.signature)
    Checkout(site, update).run(head, [_unchanged(site, head, path) for path in update.marks])


def repair_staging(site: Site, head: str | None) -> None:
    if head and not site.staging.load():
        restage_all(site, site.repository.files(head))


def late_writes(site: Site) -> tuple[list[StrayEdit], list[str]]:
    """What programs wrote to files that they still had open when gitmem replaced them.

    Also gives the kept files to which that happened. Others are let go after a few seconds.
    """
    now, strays, written, expired, names = site.clock().timestamp(), [], [], [], set()
    for remark in site.seen.remarks(remarks.DISPLACED):
        name, blob, changed, size = remark.value.split()
        file = site.folder.kept(name)
        status = file.stat() if file.exists() else None
        if status and (status.st_mtime_ns, status.st_size) != (int(changed), int(size)):
            names.add(name)
            is_quiet = not 0 <= now - status.st_mtime < _QUIET_SECONDS
            if is_quiet and (data := disk.read(file)):
                edited = Entry(site.repository.add_blob(data))
                strays.append(StrayEdit(remark.path, Entry(blob), edited))
                written.append(name)
        elif status and abs(now - remark.time) < _DISPLACED_SECONDS:
            names.add(name)
        else:
            expired.append(remark)
    if expired:
        site.seen.forget(expired)
    site.folder.clear_scratch(keep=names)
    return strays, written


def _unchanged(site: Site, head: str | None, path: str) -> Change:
    entry = site.repository.entry(head, path)
    return Change(path, entry, entry)


def _belongs_on_disk(path: str, entry: Entry) -> bool:
    return entry.is_file and not path_refusals(path)
