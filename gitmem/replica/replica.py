"""The only writer. `docs/architecture.md` gives the protocol that this follows."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from gitmem import disk
from gitmem.checks.admission import refusals
from gitmem.config.core import WriteSettings
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.git.refs import HEADS
from gitmem.model.changes import Change, ChangeSet, Entry, Progress, Tree, no_progress
from gitmem.model.problems import Problem
from gitmem.replica import messages, recovery
from gitmem.replica.admission import admit
from gitmem.replica.journal import Intent, Journal
from gitmem.replica.locks import IndexLock, WriterLock, git_is_busy, release_ref_lock
from gitmem.replica.site import Site
from gitmem.replica.snapshot import Snapshot
from gitmem.replica.survey import Survey
from gitmem.worktree.seen import Update

T = TypeVar("T")
Plan = Callable[[Tree], ChangeSet]
"""Reads the tree and says what to change. It may be run again, so it does nothing else."""


@dataclass(frozen=True)
class Outcome:
    head: str | None
    changes: list[Change] = field(default_factory=list)
    held: list[Problem] = field(default_factory=list)


class _RacedError(Exception):
    """A person's git got in between. Nothing was written, so the step can start again."""


class Replica:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.repository = site.repository
        self.survey = Survey(site)
        self._journal = Journal(site.local / "journal.json")
        self._lock = WriterLock(site.local / "lock")
        self._index_lock = IndexLock(self.repository.git_dir, site.local / "claim")

    def write(self, plan: Plan, actor: str) -> Outcome:
        """Commit what `plan` asks for, after any hand edits to the files that it touches."""

        def attempt() -> Outcome:
            snapshot = Snapshot(self.site, self.site.head())
            change = plan(snapshot)
            while snapshot.include(change.files):
                change = plan(snapshot)
            files = admit(self.site, snapshot, change)
            edited = self._add_edits(snapshot)
            head = self._add_commit(edited, files, change, actor) if files else edited
            self._move(snapshot.head, head, snapshot.update)
            return Outcome(head, self.repository.diff(edited, head))

        return self.transact(attempt)

    def commit_edits(
        self, *, confirmed: bool = False, action: str = "edit", progress: Progress = no_progress
    ) -> Outcome:
        """Commit every hand edit that is not held. `confirmed` lets a mass deletion through."""

        def attempt() -> Outcome:
            snapshot = self._snapshot(confirmed, progress)
            head = self._add_edits(snapshot, action=action)
            self._move(snapshot.head, head, snapshot.update)
            self.retry_behind()
            return Outcome(head, self.repository.diff(snapshot.head, head), _held(snapshot))

        return self.transact(attempt)

    def pending(self) -> Outcome:
        """What `commit_edits` would commit, and what it would hold."""

        def attempt() -> Outcome:
            snapshot = self._snapshot(False, no_progress)
            entry = self.repository.entry
            changes = [Change(p, entry(snapshot.head, p), e) for p, e in snapshot.files.items()]
            return Outcome(snapshot.head, sorted(changes), _held(snapshot))

        return self.transact(attempt)

    def put_back(self, paths: Iterable[str]) -> None:
        """Write these deleted or emptied pages to disk again, as they were committed."""

        def attempt() -> None:
            with self._git_kept_out():
                recovery.put_back(self.site, paths)

        self.transact(attempt)

    def advance(self, old: str | None, new: str) -> None:
        """Within `transact`: move the branch to a commit that came from elsewhere."""
        self._move(old, new, Update(), by_sync=True)

    def retry_behind(self) -> None:
        """Within `transact`: write the files that could not be written before."""
        recovery.retry_behind(self.site, self.site.head())

    def set_ref(self, name: str, commit: str) -> None:
        """Move a ref that no file depends on, such as a remote's."""
        with os_errors(), self.locked():
            old, lock = self.repository.refs.read(name), self.repository.refs.lock_path(name)
            if old != commit and not lock.exists() and not self._journal.exists():
                self._journal.write(Intent(name, old, commit))
                self._swap(name, old, commit)
                self._journal.clear()

    def transact(self, attempt: Callable[[], T], timeout: float | None = None) -> T:
        """Run `attempt` as the only writer, on a folder that has been brought up to date."""
        with os_errors(), self.locked(timeout) as is_outermost:
            if not is_outermost:
                return attempt()
            patience = self.site.settings().of(WriteSettings).git_lock_timeout
            deadline = time.monotonic() + (patience if timeout is None else timeout)
            while True:
                try:
                    self._recover()
                    return attempt()
                except _RacedError:
                    if time.monotonic() > deadline:
                        ref_lock = self.repository.refs.lock_path(HEADS + self.site.branch)
                        is_ref = ref_lock.exists()
                        raise git_is_busy(ref_lock if is_ref else self._index_lock.file) from None
                    time.sleep(0.02)
                finally:
                    self.repository.objects.discard()

    @contextmanager
    def locked(self, timeout: float | None = None) -> Iterator[bool]:
        wait = self.site.settings().of(WriteSettings).lock_timeout if timeout is None else timeout
        with self._lock.held(wait) as is_outermost:
            yield is_outermost

    def uncommitted(
        self, paths: Sequence[str] | None = None, *, with_held: bool = False
    ) -> dict[str, bytes | None]:
        """Saved edits to these pages, or to any, for a reader. Never waits for a writer."""
        try:
            if self.site.pause():
                return {}
            if self._needs_recovery():
                with contextlib.suppress(GitmemError):
                    self.transact(lambda: None, timeout=0)
                if self.site.seen.head() is None:
                    return {}
            suspects = self.survey.suspects(paths)
            return self.survey.edits(suspects, with_held=with_held) if suspects else {}
        except OSError:
            # A base that cannot be written to is still read, as of its last commit.
            return {}

    def close(self) -> None:
        self.survey.close()
        self.site.seen.close()
        self.site.history.close()
        self.repository.close()

    def _snapshot(self, confirmed: bool, progress: Progress) -> Snapshot:
        snapshot = Snapshot(self.site, self.site.head(), confirmed=confirmed)
        snapshot.include(self.survey.suspects(), progress)
        if snapshot.scanner.unchanged:
            self.site.seen.refresh(snapshot.scanner.unchanged)
        return snapshot

    def _add_edits(self, snapshot: Snapshot, message: str = "", action: str = "edit") -> str | None:
        if not snapshot.files:
            return snapshot.head
        entry = self.repository.entry
        changes = [Change(p, entry(snapshot.head, p), e) for p, e in snapshot.files.items()]
        message = message or messages.describe_edits(changes, snapshot.moves)
        change = ChangeSet(action, message, moves=snapshot.moves)
        return self._add_commit(snapshot.head, snapshot.files, change, messages.OPERATOR)

    def _add_commit(
        self, parent: str | None, files: dict[str, Entry | None], change: ChangeSet, actor: str
    ) -> str:
        return self.repository.add_commit(
            self.repository.edit(parent, files),
            [parent] if parent else [],
            messages.signature(self.site, actor),
            change.message,
            messages.trailers(actor, change.action, change.moves),
        )

    def _move(
        self, old: str | None, new: str | None, update: Update, *, by_sync: bool = False
    ) -> None:
        site = self.site
        if new is None or (new == old and not update.marks):
            if update.added or update.dropped:
                site.seen.record(update, old)
            return
        self.repository.objects.flush()
        taken = {path: mark and mark.entry for path, mark in update.marks.items()}
        intent = Intent(HEADS + site.branch, old, new, taken, by_sync)
        with self._git_kept_out():
            if new != old:
                self._journal.write(intent)
                if not self._swap(intent.ref, old, new):  # The commit point.
                    self._journal.clear()
                    raise _RacedError
            # The write has happened. If the files cannot follow yet, the journal sees to it later.
            with contextlib.suppress(OSError):
                recovery.finish(site, intent, update)
                self._journal.clear()

    def _swap(self, ref: str, old: str | None, new: str) -> bool:
        signature = messages.signature(self.site, messages.OPERATOR)
        why = self.repository.commit(new).action
        try:
            return self.repository.refs.swap(ref, old, new, signature, why)
        except OSError:
            if self.repository.refs.read(ref) != new:
                raise
            return True

    @contextmanager
    def _git_kept_out(self) -> Iterator[None]:
        site, planned_on = self.site, self.site.staging.stamp
        if not self._index_lock.acquire():
            raise _RacedError
        try:
            site.staging.load()
            # If git has been at the files meanwhile, what was read from them may be its doing.
            if site.staging.stamp != planned_on or site.pause():
                raise _RacedError
            if self.repository.refs.lock_path(HEADS + site.branch).exists():
                raise _RacedError
            yield
        finally:
            self._index_lock.release()

    def _needs_recovery(self) -> bool:
        return self._journal.exists() or self.site.seen.head() != (self.site.head() or "")

    def _recover(self) -> None:
        site = self.site
        self._index_lock.release()
        if intent := self._journal.read():
            release_ref_lock(self.repository.refs.lock_path(intent.ref), intent.new)
        if pause := site.pause():
            raise pause
        has_staging = site.staging.load()
        if site.staging.has_conflicts:
            message = "git has unmerged files here, so gitmem writes nothing for now"
            raise GitmemError(Code.PAUSED, message, "settle what `git status` lists")
        strays = []
        if self._needs_recovery() or (site.head() and not has_staging):
            with self._git_kept_out():
                strays = self._catch_up(intent)
        site.record_branch()
        late, kept = recovery.late_writes(site)
        self._rescue([*strays, *late])
        for name in kept:
            disk.remove(site.folder.kept(name))

    def _catch_up(self, intent: Intent | None) -> list[recovery.StrayEdit]:
        site, head = self.site, self.site.head()
        recovery.repair_staging(site, head)
        if intent:
            recovery.finish(site, intent)
        self._journal.clear()
        self.survey.doubt()
        seen = site.seen.head()
        if seen is None or (seen and not self.repository.has_commit(seen)):
            site.seen.reset()
            recovery.rebuild_seen(site, head)
        elif seen != (head or ""):
            return recovery.follow_head(site, seen or None, head)
        return []

    def _rescue(self, strays: Iterable[recovery.StrayEdit]) -> None:
        snapshot = None
        for stray in strays:
            if not refusals(
                stray.path, self.repository.blob(stray.edited.blob), self.site.settings()
            ):
                snapshot = snapshot or Snapshot(self.site, self.site.head())
                snapshot.include([stray.path])
                snapshot.merge_in(stray.path, stray.base, stray.edited)
        if snapshot:
            head = self._add_edits(snapshot, "Bring back lines that a race left out")
            self._move(snapshot.head, head, snapshot.update)


def _held(snapshot: Snapshot) -> list[Problem]:
    return [snapshot.held[path] for path in sorted(snapshot.held)]
