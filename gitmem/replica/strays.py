"""Changes that a race left in neither the branch nor the folder, and that would be lost."""

from __future__ import annotations

from gitmem import disk
from gitmem.checks.admission import refusals
from gitmem.model.changes import Entry
from gitmem.replica import remarks
from gitmem.replica.site import Site
from gitmem.replica.snapshot import Snapshot
from gitmem.worktree.seen import Remark

_DISPLACED_SECONDS = 3.0
_QUIET_SECONDS = 0.05


def due(site: Site) -> list[Remark]:
    """The remarks that each stand for a stray change. Lets go of kept files that none is in."""
    now, unwanted = site.clock().timestamp(), site.folder.scratch_files()
    found, expired = [], []
    for remark in site.seen.remarks(remarks.DISPLACED):
        name, _, changed, size = remark.value.split()
        status = unwanted.get(name)
        if status and (status.st_mtime_ns, status.st_size) != (int(changed), int(size)):
            found += [] if 0 <= now - status.st_mtime < _QUIET_SECONDS else [remark]
        elif not status or abs(now - remark.time) >= _DISPLACED_SECONDS:
            expired.append(remark)
            continue
        del unwanted[name]
    if expired:
        site.seen.forget(expired)
    for name in unwanted:
        disk.remove(site.folder.kept(name))
    return site.seen.remarks(remarks.DROPPED) + found


def take_in(site: Site, snapshot: Snapshot, stray: Remark) -> None:
    """Merge a stray change into the snapshot, unless a hub would refuse it."""
    path, repository = stray.path, site.repository
    source, base, *_ = stray.value.split(" ")
    if stray.kind == remarks.DISPLACED:
        data = disk.read(site.folder.kept(source))
    else:
        data = (repository.objects.find(source) or (0, None))[1]
    snapshot.include([path])
    current = snapshot.entry(path)
    if not data or refusals(path, data, site.settings()):
        return
    if current or not snapshot.scanner.rules.ignored(path):
        edited = Entry(repository.add_blob(data))
        edited = edited._replace(mode=current.mode) if current and current.is_file else edited
        snapshot.merge_in(path, edited._replace(blob=base) if base else None, edited)
