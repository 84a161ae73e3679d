"""Bringing the files, git's staging area and `seen` to a commit, never over an edit."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterable, Mapping

from gitmem import system
from gitmem.checks.admission import path_refusals
from gitmem.git.staging import Staged, packed
from gitmem.model import steps
from gitmem.model.changes import Change, Entry
from gitmem.model.paths import name_of
from gitmem.model.problems import cause_and_fix
from gitmem.replica import no_room
from gitmem.replica.path_events import ARRIVALS_KEPT, Arrived, Behind, Displaced
from gitmem.replica.working_copy import WorkingCopy
from gitmem.worktree.folder import UNKNOWN, content_stamp, signature
from gitmem.worktree.seen import Mark, Update

_ATTRIBUTES = ".gitattributes"
_BULK = 200
"""From this many files on, one flush of everything is quicker than one for each."""


class Checkout:
    """One update. The caller holds the writer's lock and `index.lock`."""

    def __init__(self, working_copy: WorkingCopy, update: Update, *, by_sync: bool = False) -> None:
        """`update` may already hold marks, which then count in place of those in `seen`."""
        self._working_copy = working_copy
        self._update = update
        self._by_sync = by_sync
        self._scanner = working_copy.scanner()
        self._now = working_copy.clock().timestamp()
        self._behind = {event.path for event in working_copy.seen.path_events(Behind)}
        self._without_room: set[str] = set()

    def run(self, head: str | None, changes: Iterable[Change], *, restage: bool = False) -> None:
        """Put each change's new entry on disk, and record that the folder is at `head`.

        With `restage`, those whose entry is not new are staged again too.
        """
        changes = sorted(changes, key=lambda change: (change.new is not None, change.path))
        due = [change for change in steps.step("Comparing", changes) if self._is_due(change)]
        # These say which line ends the other files get, so they go first.
        if rules := [change for change in due if name_of(change.path) == _ATTRIBUTES]:
            self._write(rules)
            self._scanner = self._working_copy.scanner()
        self._write([change for change in due if name_of(change.path) != _ATTRIBUTES])
        self._stage(changes, restage)
        self._working_copy.seen.record(self._update, head)

    def _write(self, due: list[Change]) -> None:
        is_bulk = len(due) >= _BULK and system.FLUSHES_EVERYTHING
        writing = steps.step("Writing files", due)
        prepared = {path: self._prepare(path, new, is_bulk) for path, _, new in writing if new}
        if is_bulk:
            self._working_copy.folder.flush(everything=True)
        for change in steps.step("Placing files", due):
            self._move(change, prepared.get(change.path))
        self._working_copy.folder.flush(everything=is_bulk)

    def _known(self, path: str) -> Mark | None:
        marks = self._update.marks
        return marks[path] if path in marks else self._working_copy.seen.get(path)

    def _is_due(self, change: Change) -> bool:
        path, _, wanted = change
        if path in self._behind:
            self._update.dropped.append((Behind, path))
        if refused := path_refusals(path):
            cause, _ = cause_and_fix(refused[0].message)
            return self._skip(path, f"{cause}; `git commit` drops it") if wanted else False
        known = self._known(path)
        if why := self._working_copy.folder.why_no_name(path):
            if wanted:
                self._leave_out(path, why)
            else:
                self._update.marks[path] = None
            return False
        if wanted and not wanted.is_file:
            if known or not os.path.lexists(self._working_copy.folder.locate(path)):
                self._skip(path, "links and submodules are never made on disk; `git rm` it")
            return known is not None
        if wanted and self._is_left_out(path):
            self._update.marks[path] = Mark(wanted, UNKNOWN)
            return False
        return (known.entry if known else None) != wanted

    def _is_left_out(self, path: str) -> bool:
        """Whether a sparse checkout keeps the file off the disk, where it then stays."""
        is_marked = self._working_copy.staging.is_left_out(path) and path not in self._behind
        return is_marked and not os.path.lexists(self._working_copy.folder.locate(path))

    def _prepare(self, path: str, entry: Entry, is_bulk: bool) -> bytes | None:
        if not entry.is_file:
            return None
        blob = self._working_copy.repository.blob(entry.blob)
        data = self._scanner.rules.as_checked_out(path, blob)
        return self._working_copy.folder.prepare(data, entry.mode, flush=not is_bulk)

    def _move(self, change: Change, prepared: bytes | None) -> None:
        path, folder = change.path, self._working_copy.folder
        wanted = change.new if prepared else None
        known = self._known(path)
        try:
            status = folder.status(path)
            found = self._scanner.look(path, known)
            if wanted and (why := folder.why_no_room(path)):
                self._leave_out(path, why)
            elif obstacle := folder.obstacle(path) if wanted else None:
                self._skip(path, f"{obstacle}; move it out of the way")
            elif not found.obstacle and found.after == wanted:
                self._update.marks[path] = wanted and Mark(wanted, found.signature)
            elif found.after and not known and self._scanner.rules.ignored(path):
                self._skip(path, "an ignored file has that name; move it out of the way")
            elif found.obstacle or found.after != found.before:
                self._skip(path, "")
            else:
                self._put(path, wanted, prepared, known, status)
        except (FileExistsError, FileNotFoundError):
            self._skip(path, "")
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            advice = "check its folder"
            if system.is_in_use(error):
                advice = "close the program that has it open"
            self._skip(path, f"it cannot be written ({error.strerror}); {advice}")

    def _put(
        self,
        path: str,
        wanted: Entry | None,
        prepared: bytes | None,
        known: Mark | None,
        status: os.stat_result | None,
    ) -> None:
        folder = self._working_copy.folder
        written = os.stat(prepared) if prepared else None
        if known and status:
            if kept := folder.replace(path, prepared, status):
                self._update.added.append(
                    Displaced(
                        path, self._now, kept, known.entry.blob, status.st_mtime_ns, status.st_size
                    )
                )
            if self._by_sync and wanted:
                self._note_arrival(path, known.entry.blob)
        elif prepared:
            folder.create(path, prepared)
        now = folder.status(path) if written else None
        is_ours = now and written and content_stamp(now) == content_stamp(written)
        self._update.marks[path] = wanted and Mark(
            wanted, signature(now) if now and is_ours else UNKNOWN
        )

    def _note_arrival(self, path: str, before: str) -> None:
        arrivals = self._working_copy.seen.path_events(Arrived, path)
        arrivals.append(Arrived(path, self._now, before))
        self._update.dropped.append((Arrived, path))
        self._update.added += arrivals[-ARRIVALS_KEPT:]

    def _skip(self, path: str, why: str) -> bool:
        """The file keeps its old mark, so that its next snapshot merges."""
        self._update.must_last = True
        self._update.added.append(Behind(path, self._now, why))
        return False

    def _leave_out(self, path: str, why: str) -> None:
        self._without_room.add(path)
        self._update.must_last = True
        self._update.dropped.append((Behind, path))
        self._update.added.append(no_room.behind(path, self._now, why))

    def _stage(self, changes: list[Change], restage: bool) -> None:
        staging = self._working_copy.staging
        # An entry that is neither the old one nor the new is a person's staging.
        files = {
            path: new and self._staged(path, new)
            for path, old, new in steps.step("Staging", changes)
            if staging.entry(path) == old and (restage or old != new) and not path_refusals(path)
        }
        if files:
            staging.update(files, [*filter(self._is_left_out, files), *self._without_room])

    def _staged(self, path: str, entry: Entry) -> Staged:
        return staged(self._working_copy, path, entry, self._known(path))


def staged(working_copy: WorkingCopy, path: str, entry: Entry, known: Mark | None) -> Staged:
    """The entry, with its file's status if git may trust that and skip reading the file."""
    if not known or known.entry != entry or known.signature == UNKNOWN:
        return entry, None
    try:
        status = os.lstat(working_copy.folder.locate(path))
    except OSError:
        return entry, None
    return entry, packed(status) if signature(status) == known.signature else None


def restage_all(working_copy: WorkingCopy, files: Mapping[str, Entry]) -> None:
    """Write a staging area that holds these files, in place of one that is missing or damaged."""
    safe = {path: entry for path, entry in files.items() if not path_refusals(path)}
    working_copy.staging.update(
        {p: staged(working_copy, p, e, working_copy.seen.get(p)) for p, e in safe.items()}
    )
