"""Changes that a race left in neither the branch nor the folder, and that would be lost."""

from __future__ import annotations

from gitmem import disk
from gitmem.checks.admission import refusals
from gitmem.model.changes import Entry
from gitmem.replica import path_events
from gitmem.replica.snapshot import Snapshot
from gitmem.replica.working_copy import WorkingCopy
from gitmem.worktree.seen import PathEvent

_DISPLACED_SECONDS = 3.0
_QUIET_SECONDS = 0.05


def due(working_copy: WorkingCopy) -> list[PathEvent]:
    """The remarks that each stand for a stray change. Lets go of kept files that none is in."""
    now, unwanted = working_copy.clock().timestamp(), working_copy.folder.scratch_files()
    found, expired = [], []
    for event in working_copy.seen.path_events(path_events.DISPLACED):
        name, _, changed, size = event.value.split()
        status = unwanted.get(name)
        if status and (status.st_mtime_ns, status.st_size) != (int(changed), int(size)):
            found += [] if 0 <= now - status.st_mtime < _QUIET_SECONDS else [event]
        elif not status or abs(now - event.time) >= _DISPLACED_SECONDS:
            expired.append(event)
            continue
        del unwanted[name]
    if expired:
        working_copy.seen.forget(expired)
    for name in unwanted:
        disk.remove(working_copy.folder.kept(name))
    return working_copy.seen.path_events(path_events.DROPPED) + found


def take_in(working_copy: WorkingCopy, snapshot: Snapshot, lost_edit: PathEvent) -> None:
    """Merge a stray change into the snapshot, unless a hub would refuse it."""
    path, repository = lost_edit.path, working_copy.repository
    source, base, *_ = lost_edit.value.split(" ")
    if lost_edit.kind == path_events.DISPLACED:
        data = disk.read(working_copy.folder.kept(source))
    else:
        data = (repository.objects.find(source) or (0, None))[1]
    snapshot.include([path])
    current = snapshot.entry(path)
    if not data or refusals(path, data, working_copy.settings()):
        return
    if current or not snapshot.scanner.rules.ignored(path):
        edited = Entry(repository.add_blob(data))
        edited = edited._replace(mode=current.mode) if current and current.is_file else edited
        snapshot.merge_in(path, edited._replace(blob=base) if base else None, edited)
