"""Turning hand edits into the files of a commit, and holding those that must not be one."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping

from gitmem.checks.admission import refusals
from gitmem.config.core import HoldSettings
from gitmem.model import layout
from gitmem.model.changes import EMPTY_BLOB, Change, Entry, Progress, no_progress
from gitmem.model.paths import ancestors, decode_path, is_page, is_under, printable
from gitmem.model.problems import Problem
from gitmem.replica.path_events import ARRIVAL_SECONDS, Arrived, Revived, StaleSave, stale_origin
from gitmem.replica.working_copy import WorkingCopy
from gitmem.worktree.scan import Edit, Scanner
from gitmem.worktree.seen import Mark, Update

MASS_DELETION = "mass_deletion"
STAGED_ADVICE = "it is staged in git; commit it, or unstage it with `git restore --staged`"


class Snapshot:
    """The tree at `head` with the hand edits met so far. It writes only objects.

    It is also the `Tree` that a plan reads, and takes in each edit as the plan comes to it. So a
    plan sees what is on disk, at a cost that follows what it reads.
    """

    def __init__(
        self,
        working_copy: WorkingCopy,
        all_suspects: Callable[[], list[str]],
        *,
        confirmed: Collection[str] = (),
        scanner: Scanner | None = None,
    ) -> None:
        """`all_suspects` is called only to tell one deletion from part of a mass deletion.

        `confirmed` are the files whose loss was meant, as `held` has named them.
        """
        self.head = working_copy.head()
        self.files: dict[str, Entry | None] = {}
        """What differs from `head`."""
        self.moves: dict[str, str] = {}
        self.revived: list[str] = []
        self.held: dict[str, Problem] = {}
        self.last_read = ""
        self.update = Update()
        self.scanner = scanner or working_copy.scanner()
        self._working_copy = working_copy
        self._repository = working_copy.repository
        self._settings = working_copy.settings()
        self._all_suspects = all_suspects
        self._confirmed = set(confirmed)
        self._met: set[str] = set()
        self._scanned: set[str] = set()

    def entry(self, path: str) -> Entry | None:
        return self.files[path] if path in self.files else self._repository.entry(self.head, path)

    def changes(self) -> list[Change]:
        entry = self._repository.entry
        return sorted(Change(path, entry(self.head, path), new) for path, new in self.files.items())

    def voids(self) -> list[str]:
        """The files that were taken in as gone or empty."""
        marks = self.update.marks
        return [path for path, mark in marks.items() if not mark or mark.entry.blob == EMPTY_BLOB]

    def read(self, path: str) -> bytes | None:
        self.last_read = path
        self.include([path])
        entry = self.entry(path)
        return self._repository.blob(entry.blob) if entry and entry.is_file else None

    def paths(self, folder: str = "") -> list[str]:
        self.include([folder])
        edited = {path: entry for path, entry in self.files.items() if is_under(path, folder)}
        files = {**self._repository.files(self.head, folder), **edited}
        return sorted(path for path, entry in files.items() if entry and entry.is_file)

    def include(self, scope: Iterable[str], progress: Progress = no_progress) -> bool:
        """Take in the edits at or below these paths. Returns whether there were any."""
        scope = [p for p in scope if self._scanned.isdisjoint(("", *ancestors(p), p))]
        self._scanned.update(scope)
        taken = len(self.update.marks)
        if losses := self._take_all_but_losses(self.scanner.suspects(scope), progress):
            self._take_losses(losses + self._take_all_but_losses(self._all_suspects(), progress))
        if is_changed := len(self.update.marks) != taken:
            self._hold_clashes()
        return is_changed

    def merge_in(self, path: str, base: Entry | None, edited: Entry | None) -> None:
        """Apply to the tree the change that turned `base` into `edited`."""
        current = self.entry(path)
        if current in (base, edited):
            self._set({path: edited})
            return
        if base and not self._repository.objects.find(base.blob):
            base = None
        from gitmem.merge.trees import merge_trees  # Slow to import, and seldom needed.

        merged = merge_trees(
            [Change(path, base, current)] if base != current else [],
            [Change(path, base, edited)] if base != edited else [],
            self._repository.blob,
            lambda name, data: not refusals(name, data, self._settings),
            lambda name: base if name == path else self.entry(name),
        )
        for data in merged.blobs.values():
            self._repository.add_blob(data)
        self._set({path: base, **merged.files})
        if merged.revived and (revived := self.entry(path)):
            self.revived.append(path)
            self.update.added.append(Revived(path, self._now(), revived.blob))

    def in_the_way(self, path: str, files: Mapping[str, Entry | None]) -> str | None:
        """The file that stops `path` being one, once `files` too are applied."""

        def stands(other: str) -> bool:
            return (files[other] if other in files else self.entry(other)) is not None

        below = self._repository.files(self.head, path)
        return next(filter(stands, (*ancestors(path), *below)), None)

    def _take_all_but_losses(self, suspects: list[str], progress: Progress) -> list[Edit]:
        losses: list[Edit] = []
        suspects = [path for path in suspects if path not in self._met]
        for done, path in enumerate(suspects, 1):
            progress("Reading files", done, len(suspects))
            if edit := self._edit(path):
                (losses.append if is_loss(edit) else self._take)(edit)
        return losses

    def _edit(self, path: str) -> Edit | None:
        self._met.add(path)
        edit = self.scanner.edit(path)
        if edit is None:
            return None
        committed = self._repository.entry(self.head, path)
        if edit.obstacle:
            if not committed or committed.is_file:
                self.held[path] = edit.obstacle
        elif edit.after == committed:
            self._mark(edit)
        elif edit.after is None and self._working_copy.staging.is_left_out(path):
            pass
        elif problem := self._reason_to_hold(edit, committed):
            self.held[path] = problem
        else:
            return edit
        return None

    def _reason_to_hold(self, edit: Edit, committed: Entry | None) -> Problem | None:
        path = edit.path
        if self.head and self._working_copy.staging.entry(path) != committed:
            return Problem(printable(path), 1, "staged", STAGED_ADVICE)
        if edit.data is None:
            return None
        if name := self.scanner.rules.filter_of(path):
            advice = f"git's {name} filter applies to it; commit it with git"
            return Problem(printable(path), 1, "unsupported_file", advice)
        return next(iter(refusals(path, edit.data, self._settings)), None)

    def _take(self, edit: Edit) -> None:
        if edit.data is not None:
            self._repository.add_blob(edit.data)
        self.merge_in(edit.path, edit.before, edit.after)
        self._mark(edit)
        if edit.before and edit.data is not None and is_page(edit.path):
            self._notice_stale_save(edit.path, edit.before, edit.data)

    def _take_losses(self, losses: list[Edit]) -> None:
        """Deleted files and emptied pages, which are all held when too many pages go at once."""
        self.moves |= self._renames(losses)
        lost = [edit.path for edit in losses if edit.path not in self.moves]
        is_meant = self._confirmed.issuperset(map(printable, lost))
        if not is_meant and (cause := why_hold(self._working_copy, lost)):
            advice = (
                f"{cause}; run `gitmem hold restore`, or `gitmem hold confirm` if that was meant"
            )
            self.held |= {path: Problem(printable(path), 1, MASS_DELETION, advice) for path in lost}
        for edit in losses:
            if edit.path not in self.held:
                self._take(edit)

    def _renames(self, losses: list[Edit]) -> dict[str, str]:
        gone = [Change(edit.path, edit.before, None) for edit in losses if edit.after is None]
        come = [
            Change(path, None, entry)
            for path, entry in self.files.items()
            if entry and not self._repository.entry(self.head, path)
        ]
        if not (gone and come):
            return {}
        from gitmem.merge.renames import find_renames

        return find_renames(gone + come, self._repository.blob)

    def _hold_clashes(self) -> None:
        """A new file may be named as a folder that the tree still has, or the other way round."""
        for path in [path for path, entry in self.files.items() if entry and self.head]:
            if other := self.in_the_way(path, {}):
                advice = f"it clashes with {printable(other)}, as file and folder; rename it"
                self.held[path] = Problem(printable(path), 1, "invalid_path", advice)
                del self.files[path]
                self.update.marks.pop(path, None)

    def _notice_stale_save(self, path: str, before: Entry, saved: bytes) -> None:
        since = self._now() - ARRIVAL_SECONDS
        arrivals = self._working_copy.seen.path_events(Arrived, path)
        if not arrivals:
            return
        self.update.dropped.append((Arrived, path))
        recent = [arrival.before for arrival in arrivals if arrival.time > since]
        earlier = {blob: raw[1] for blob in recent if (raw := self._repository.objects.find(blob))}
        if origin := stale_origin(saved, self._repository.blob(before.blob), earlier):
            self.update.added.append(StaleSave(path, self._now(), origin, before.blob))

    def _set(self, files: Mapping[str, Entry | None]) -> None:
        for path, entry in files.items():
            if entry == self._repository.entry(self.head, path):
                self.files.pop(path, None)
            else:
                self.files[path] = entry

    def _mark(self, edit: Edit) -> None:
        self.update.marks[edit.path] = edit.after and Mark(edit.after, edit.signature)

    def _now(self) -> float:
        return self._working_copy.clock().timestamp()


def is_loss(edit: Edit) -> bool:
    """Whether a file was deleted, or a page emptied."""
    is_blank = is_page(edit.path) and not (edit.data or b"").strip()
    return edit.before is not None and (edit.after is None or is_blank)


def why_hold(working_copy: WorkingCopy, lost: list[str]) -> str | None:
    """Why the loss of these files looks like an accident, if it does."""
    limits, pages = working_copy.settings().of(HoldSettings), sum(map(is_page, lost))
    if pages > limits.files:
        total = sum(is_page(decode_path(path)) for path in working_copy.seen.signatures(""))
        if pages > limits.share * total:
            return f"{pages} pages vanished or were emptied at once"
    return f"{layout.CONFIG} vanished" if layout.CONFIG in lost else None
