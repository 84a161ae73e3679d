"""Moving the branch, and the files after it, so that a crash at any step can be finished."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from contextlib import contextmanager

from gitmem.errors import Code, GitmemError
from gitmem.git.refs import HEADS
from gitmem.replica import messages, recovery
from gitmem.replica.intent import Intent, IntentFile
from gitmem.replica.locks import IndexLock, git_is_busy, release_ref_lock
from gitmem.replica.working_copy import WorkingCopy
from gitmem.worktree.seen import Update


class RacedError(Exception):
    """Something else got in between. This step wrote nothing, so it can start again."""


class BranchUpdater:
    """The caller holds the writer's lock."""

    def __init__(self, working_copy: WorkingCopy) -> None:
        self._working_copy = working_copy
        self._refs = working_copy.repository.refs
        self._intent_file = IntentFile(working_copy.local / "journal.json")
        self._index_lock = IndexLock(working_copy.repository.git_dir, working_copy.local / "claim")
        self._keeps_git_out = False

    def move(
        self, old: str | None, new: str | None, update: Update, *, by_sync: bool = False
    ) -> None:
        """Take the branch from `old` to `new`. `update` holds the hand edits that `new` took in."""
        working_copy = self._working_copy
        if self.needs_recovery():
            raise RacedError
        if new is None or (new == old and not update.marks):
            if update.added or update.dropped:
                working_copy.seen.record(update, old)
            return
        if new == old and self._note_only(new, update):
            return
        working_copy.repository.objects.flush()
        taken = {path: mark and mark.entry for path, mark in update.marks.items()}
        intent = Intent(HEADS + working_copy.branch, old, new, taken, by_sync)
        with self.git_kept_out():
            self._intent_file.write(intent)
            if not self._swap(intent):  # The commit point.
                self._intent_file.clear()
                raise RacedError
            # The write has happened. If the files cannot follow yet, the intent sees to it later.
            with contextlib.suppress(OSError):
                recovery.finish(working_copy, intent, update)
                self._intent_file.clear()

    def set_ref(self, name: str, commit: str) -> None:
        """Move a ref that no file depends on. It may stay behind, for the next sync to move."""
        intent = Intent(name, self._refs.read(name), commit)
        if not self._intent_file.exists() and not self._refs.lock_path(name).exists():
            self._intent_file.write(intent)
            self._swap(intent)
            self._intent_file.clear()

    def needs_recovery(self) -> bool:
        has_stale_lock = not self._keeps_git_out and self._index_lock.is_ours()
        is_cut_short = self._intent_file.exists() or has_stale_lock
        return is_cut_short or self._working_copy.seen.head() != (self._working_copy.head() or "")

    def recover(self) -> bool:
        """Bring the folder to the branch, or refuse to go on. Returns whether it was behind.

        Git's lock is taken only where files must change.
        """
        working_copy = self._working_copy
        if not self._keeps_git_out:
            self._index_lock.release()
        if intent := self._intent_file.read():
            release_ref_lock(self._refs.lock_path(intent.ref), intent.new)
        if pause := working_copy.pause():
            raise pause
        has_staging = self._load_staging()
        if is_behind := self.needs_recovery() or bool(working_copy.head() and not has_staging):
            is_routine = has_staging and not self._intent_file.exists()
            if not (is_routine and recovery.follow_git(working_copy, self._require_idle_git)):
                with self.git_kept_out():
                    recovery.catch_up(working_copy, intent)
                    self._intent_file.clear()
        working_copy.record_branch()
        return is_behind

    @contextmanager
    def git_kept_out(self) -> Iterator[None]:
        with self.index_locked():
            self._require_idle_git()
            yield

    @contextmanager
    def index_locked(self) -> Iterator[None]:
        """Hold git's `index.lock`. May be nested."""
        if self._keeps_git_out:
            yield
            return
        if not self._index_lock.acquire():
            raise RacedError
        self._keeps_git_out = True
        try:
            yield
        finally:
            self._keeps_git_out = False
            # A write that has happened must not seem to fail. The next step removes the lock.
            with contextlib.suppress(OSError):
                self._index_lock.release()

    def busy(self) -> GitmemError:
        """The error for a step that kept being raced."""
        branch_lock = self._refs.lock_path(HEADS + self._working_copy.branch)
        return git_is_busy(branch_lock if self._is_branch_locked() else self._index_lock.file)

    def _note_only(self, head: str, update: Update) -> bool:
        """Record files that turned out to be as committed, with no lock to trip a person's git."""
        entry = self._working_copy.repository.entry
        if any((mark and mark.entry) != entry(head, path) for path, mark in update.marks.items()):
            return False
        self._require_idle_git()
        intent = Intent(HEADS + self._working_copy.branch, head, head)
        recovery.finish(self._working_copy, intent, update)
        return True

    def _require_idle_git(self) -> None:
        """If git has been at the files meanwhile, what was read from them may be its doing."""
        working_copy = self._working_copy
        is_running = self._index_lock.file.exists() and not self._index_lock.is_ours()
        if is_running or self._is_branch_locked():
            raise RacedError
        if working_copy.staging.has_changed() or working_copy.pause():
            raise RacedError

    def _is_branch_locked(self) -> bool:
        return self._refs.lock_path(HEADS + self._working_copy.branch).exists()

    def _load_staging(self) -> bool:
        staging = self._working_copy.staging
        try:
            is_sound = staging.load()
        except GitmemError:
            if self._index_lock.file.exists():
                raise RacedError from None  # Git converts the file, and needs the lock for that.
            raise
        if staging.has_conflicts:
            message = "git has unmerged files here, so gitmem writes nothing for now"
            raise GitmemError(Code.PAUSED, message, "settle what `git status` lists")
        return is_sound

    def _swap(self, intent: Intent) -> bool:
        author = messages.author(self._working_copy, messages.local_operator(self._working_copy))
        why = self._working_copy.repository.commit(intent.new).action
        try:
            return self._refs.swap(intent.ref, intent.old, intent.new, author, why)
        except OSError:
            if self._refs.read(intent.ref) != intent.new:
                raise
            return True
