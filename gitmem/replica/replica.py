"""The only writer. `docs/architecture.md` gives the protocol that this follows."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from gitmem import disk
from gitmem.checks.admission import refusals
from gitmem.config.core import SyncSettings, WriteSettings
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.git import gitconfig
from gitmem.model.changes import REGULAR, ChangeSet, Progress, no_progress
from gitmem.model.problems import Problem
from gitmem.replica import lost_edits, messages, recovery
from gitmem.replica.admission import Plan, ReportingPlan, refusal
from gitmem.replica.branch_updater import BranchUpdater, RacedError
from gitmem.replica.committing import add_edits
from gitmem.replica.edit_finder import EditFinder
from gitmem.replica.group import Group
from gitmem.replica.locks import WriterLock
from gitmem.replica.messages import Writer
from gitmem.replica.purge import Purge, Switch
from gitmem.replica.snapshot import Snapshot
from gitmem.replica.working_copy import WorkingCopy
from gitmem.replica.write_queue import Outcome, Write, WriteQueue
from gitmem.worktree.seen import SeenLostError, Update

__all__ = ["Outcome", "Plan", "Replica", "ReportingPlan"]

T = TypeVar("T")

_YIELDING_SECONDS = 0.2
"""For so long a writer gives way to a run of git commands, before it shuts them out for a turn."""


class Replica:
    def __init__(self, working_copy: WorkingCopy) -> None:
        self.working_copy = working_copy
        self.repository = working_copy.repository
        self.edit_finder = EditFinder(working_copy)
        self._updater = BranchUpdater(working_copy)
        self._purge = Purge(working_copy, self._updater)
        self._lock = WriterLock(working_copy.local / "lock")
        self._queue = WriteQueue()
        self._sync_lock = WriterLock(working_copy.local / "sync-lock")

    def write(self, plan: Plan, actor: str) -> Outcome:
        """Commit what `plan` asks for, after any hand edits to the files that it touches."""
        writer = Writer(actor, messages.local_person(self.working_copy))
        outcome, _ = self.write_reporting(lambda tree: (plan(tree), None), writer)
        return outcome

    def write_reporting(self, plan: ReportingPlan[T], writer: Writer) -> tuple[Outcome, T]:
        """As `write`, and gives the report of the run of `plan` that was committed.

        Writes that wait for each other are committed as a group, so `plan` may run on the thread
        of another.
        """
        write = Write(plan, writer)
        if self._lock.is_held_by_this_thread:
            # Those in line wait for this very thread.
            self._commit_group(write, lambda: ())
        else:
            timeout = self.working_copy.settings().of(WriteSettings).lock_timeout
            with self._queue.turn(write, timeout):
                if write.result is None:
                    self._commit_group(write, self._queue.followers)
        assert write.result is not None
        return write.result

    def commit_edits(
        self,
        *,
        confirmed: Collection[str] = (),
        action: str = "edit",
        progress: Progress = no_progress,
    ) -> Outcome:
        """Commit every hand edit that is not held. `confirmed` files may go, however many."""
        return self.transact(lambda: self._commit(self._snapshot(confirmed, progress), action))

    def commit_settled_edits(self, has_settled: Callable[[str], bool]) -> Outcome | None:
        """The same, or nothing at all if a file that is gone or empty has not settled yet."""

        def attempt() -> Outcome | None:
            snapshot = self._snapshot((), no_progress)
            return self._commit(snapshot) if all(map(has_settled, snapshot.voids())) else None

        return self.transact(attempt)

    def pending(self) -> Outcome:
        """What `commit_edits` would commit, and what it would hold."""

        def attempt() -> Outcome:
            snapshot = self._snapshot((), no_progress)
            return Outcome(snapshot.head, snapshot.changes(), _held(snapshot))

        return self.transact(attempt)

    def save_over_held(
        self, path: str, plan: Callable[[bytes | None], ChangeSet], writer: Writer
    ) -> Outcome:
        """Replace or delete a held file on disk, as an editor would, and commit that edit.

        `plan` is given the held bytes, which never become an object. Like any hand edit, this one
        is merged with what the branch has gained while the file was held.
        """
        folder = self.working_copy.folder

        def save() -> ChangeSet:
            status = folder.status(path)
            change = plan(self.edit_finder.refused(path))
            data = change.files[path]
            if data is not None and (found := refusals(path, data, self.working_copy.settings())):
                raise refusal(found[0])
            prepared = None if data is None else folder.prepare(data, REGULAR, flush=True)
            try:
                if status and (kept := folder.replace(path, prepared, status)):
                    disk.remove(folder.kept(kept))
            except FileExistsError:
                message = f"{path} has just been edited; nothing was written"
                raise GitmemError(Code.VERSION_MISMATCH, message, "get it again") from None
            folder.flush(everything=False)
            return change

        def commit(change: ChangeSet) -> Outcome:
            snapshot = Snapshot(self.working_copy, self.edit_finder.suspects)
            snapshot.include([path])
            head = add_edits(self.working_copy, snapshot, change.message, change.action, writer)
            self._updater.move(snapshot.head, head, snapshot.update)
            return Outcome(head, self.repository.diff(snapshot.head, head))

        # In two steps, as an attempt is repeated if a person's git races it.
        saved = self.transact(save)
        return self.transact(lambda: commit(saved))

    def put_back(self, paths: Iterable[str]) -> None:
        """Write these deleted or emptied pages to disk again, as they were committed."""

        def attempt() -> None:
            with self._updater.git_kept_out():
                recovery.put_back(self.working_copy, paths)

        self.transact(attempt)

    def advance(self, old: str | None, new: str) -> None:
        """Within `transact`: move the branch to a commit that came from elsewhere."""
        self._updater.move(old, new, Update(), by_sync=True)

    def switch(self, switch: Switch) -> None:
        """Within `transact`: take the history that an erasure has made, and destroy the old."""
        self._purge.announce(switch)
        self._updater.move(switch.old, switch.new, Update())
        self.edit_finder.doubt()
        try:
            with os_errors():
                self._finish_switch()
        except GitmemError as error:
            error.message = f"the history has changed, but the old one is not gone: {error.message}"
            error.hint = f"{error.hint}; the next command then finishes the erasure"
            raise

    def _finish_switch(self) -> None:
        """The branch has moved, so a race must not make `transact` start the erasure again."""
        patience = self.working_copy.settings().of(WriteSettings).git_lock_timeout
        deadline = time.monotonic() + patience
        while self._purge.is_due():
            try:
                self._updater.recover()
                self._purge.finish()
            except (RacedError, SeenLostError):
                if time.monotonic() > deadline:
                    raise self._updater.busy() from None
                time.sleep(0.02)

    def set_ref(self, name: str, commit: str) -> None:
        """Move a ref that no file depends on, such as a remote's."""
        with os_errors(), self.locked():
            self._updater.set_ref(name, commit)

    def transact(self, attempt: Callable[[], T], timeout: float | None = None) -> T:
        """Run `attempt` as the only writer, on a folder that has been brought up to date."""
        with os_errors(), self.locked(timeout) as is_outermost:
            if not is_outermost:
                return attempt()
            patience = self.working_copy.settings().of(WriteSettings).git_lock_timeout
            first_race = None
            while True:
                try:
                    waited = time.monotonic() - first_race if first_race else 0
                    is_starved = waited > _YIELDING_SECONDS
                    with self._updater.index_locked() if is_starved else contextlib.nullcontext():
                        self._recover()
                        return attempt()
                except (RacedError, SeenLostError):
                    now = time.monotonic()
                    if first_race and now - first_race > (patience if timeout is None else timeout):
                        raise self._updater.busy() from None
                    first_race = first_race or now
                    time.sleep(0.02)
                finally:
                    self.repository.objects.discard()

    @contextmanager
    def locked(self, timeout: float | None = None) -> Iterator[bool]:
        wait = (
            self.working_copy.settings().of(WriteSettings).lock_timeout
            if timeout is None
            else timeout
        )
        with self._lock.held(wait) as is_outermost:
            yield is_outermost

    @contextmanager
    def syncs_kept_waiting(self) -> Iterator[None]:
        """Taken before the writer's lock, by a sync and by an erasure.

        Of two syncs, the slower would take the faster's news for a rewritten remote. An erasure
        would destroy what a sync has fetched and not yet merged.
        """
        with self._sync_lock.held(4 * self.working_copy.settings().of(SyncSettings).timeout):
            if self._purge.is_due():
                self.transact(lambda: None)  # Finishes an erasure that a crash cut short.
            yield

    def uncommitted(
        self, paths: Sequence[str] | None = None, *, with_held: bool = False
    ) -> dict[str, bytes | None]:
        """Saved edits to these pages, or to any, for a reader. Never waits for a writer."""
        try:
            if self._updater.needs_recovery() or self._purge.is_due():
                if self.working_copy.pause():
                    return {}
                with contextlib.suppress(GitmemError):
                    self.transact(lambda: None, timeout=0)
            seen = self.working_copy.seen.head()
            suspects = [] if seen is None else self.edit_finder.suspects(paths, to_read=True)
            if not suspects or self.working_copy.pause():
                return {}
            # A file that has yet to follow the branch must not hide what was just committed.
            late = {
                change.path
                for change in self.repository.diff(seen or None, self.working_copy.head())
            }
            return self.edit_finder.edits(sorted(set(suspects) - late), with_held=with_held)
        except OSError:
            # A base that cannot be written to is still read, as of its last commit.
            return {}

    def close(self) -> None:
        self.edit_finder.close()
        self.working_copy.seen.close()
        self.working_copy.close_history()
        self.repository.close()

    def _commit_group(
        self, first: Write[Any], followers: Callable[[], Iterable[Write[Any]]]
    ) -> None:
        """Give `first` its result, or raise its error. Followers get a result or stay in line."""
        goes_alone = False

        @gitconfig.one_look()
        def attempt() -> None:
            nonlocal goes_alone
            group = Group(self.working_copy, self.edit_finder.suspects)
            group.gather(first, () if goes_alone else followers())
            try:
                self._updater.move(group.start, group.tip, group.update)
            except OSError:
                if len(group) == 1:
                    raise
                goes_alone = True  # The disk may have room for this write, and not for another.
                raise RacedError from None
            except KeyboardInterrupt:
                if self.working_copy.head() == group.tip:
                    group.acknowledge()  # Or the others would make their writes a second time.
                raise
            group.acknowledge()

        self.transact(attempt)

    def _snapshot(self, confirmed: Collection[str], progress: Progress) -> Snapshot:
        suspects = self.edit_finder.suspects()
        snapshot = Snapshot(self.working_copy, lambda: suspects, confirmed=confirmed)
        snapshot.include(suspects, progress)
        if snapshot.scanner.unchanged:
            self.working_copy.seen.refresh(snapshot.scanner.unchanged)
        return snapshot

    def _commit(self, snapshot: Snapshot, action: str = "edit") -> Outcome:
        head = add_edits(self.working_copy, snapshot, action=action)
        self._updater.move(snapshot.head, head, snapshot.update)
        if not self._updater.needs_recovery():
            with contextlib.suppress(OSError, RacedError):
                recovery.retry_behind(self.working_copy, head, self._updater.git_kept_out)
        return Outcome(head, self.repository.diff(snapshot.head, head), _held(snapshot))

    def _recover(self) -> None:
        self.working_copy.last_purge()
        if self._updater.recover():
            self.edit_finder.doubt()
        if self._purge.is_due():
            self._purge.finish()
        if found := lost_edits.due(self.working_copy):
            snapshot = Snapshot(self.working_copy, self.edit_finder.suspects)
            for lost_edit in found:
                lost_edits.take_in(self.working_copy, snapshot, lost_edit)
            head = add_edits(self.working_copy, snapshot, "Bring back lines that a race left out")
            self._updater.move(snapshot.head, head, snapshot.update)
            self.working_copy.seen.forget(found)


def _held(snapshot: Snapshot) -> list[Problem]:
    return [snapshot.held[path] for path in sorted(snapshot.held)]
