"""Changes that a race left in neither the branch nor the folder, and that would be lost."""

from __future__ import annotations

import contextlib

from gitmem import disk, system
from gitmem.checks.admission import refusals
from gitmem.model.changes import Entry
from gitmem.replica.path_events import Displaced, Dropped
from gitmem.replica.snapshot import Snapshot
from gitmem.replica.working_copy import WorkingCopy

_DISPLACED_SECONDS = 3.0
_QUIET_SECONDS = 0.05


def due(working_copy: WorkingCopy) -> list[Dropped | Displaced]:
    """The lost edits that wait to be committed. Removes the kept files that hold none."""
    now = working_copy.clock().timestamp()
    unwanted = working_copy.folder.scratch_files()
    edited: list[Displaced] = []
    expired: list[Displaced] = []
    for event in working_copy.seen.path_events(Displaced):
        status = unwanted.get(event.kept_as)
        if status and (status.st_mtime_ns, status.st_size) != (event.modified_ns, event.size):
            is_being_written = 0 <= now - status.st_mtime < _QUIET_SECONDS
            if not is_being_written:
                edited.append(event)
        elif not status or abs(now - event.time) >= _DISPLACED_SECONDS:
            expired.append(event)
            continue
        del unwanted[event.kept_as]
    if expired:
        working_copy.seen.forget(expired)
    for name in unwanted:
        # On Windows it stays for as long as a program has it open.
        with contextlib.suppress(FileNotFoundError, PermissionError):
            system.unlink(working_copy.folder.kept(name), 0)
    return [*working_copy.seen.path_events(Dropped), *edited]


def take_in(working_copy: WorkingCopy, snapshot: Snapshot, lost_edit: Dropped | Displaced) -> None:
    """Merge a lost edit into the snapshot, unless a hub would refuse it."""
    path = lost_edit.path
    data = _content(working_copy, lost_edit)
    snapshot.include([path])
    current = snapshot.entry(path)
    if not data or refusals(path, data, working_copy.settings()):
        return
    if not current and snapshot.scanner.rules.ignored(path):
        return
    edited = Entry(working_copy.repository.add_blob(data))
    if current and current.is_file:
        edited = edited._replace(mode=current.mode)
    base = edited._replace(blob=lost_edit.base) if lost_edit.base else None
    snapshot.merge_in(path, base, edited)


def _content(working_copy: WorkingCopy, lost_edit: Dropped | Displaced) -> bytes | None:
    if isinstance(lost_edit, Displaced):
        return disk.read(working_copy.folder.kept(lost_edit.kept_as))
    found = working_copy.repository.objects.find(lost_edit.blob)
    return found[1] if found else None
