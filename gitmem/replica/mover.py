"""Moving the branch, and the files after it, so that a crash at any step can be finished."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from contextlib import contextmanager

from gitmem.errors import Code, GitmemError
from gitmem.git.refs import HEADS
from gitmem.replica import messages, recovery
from gitmem.replica.journal import Intent, Journal
from gitmem.replica.locks import IndexLock, git_is_busy, release_ref_lock
from gitmem.replica.site import Site
from gitmem.worktree.seen import Update


class RacedError(Exception):
    """Something else got in between. This step wrote nothing, so it can start again."""


class Mover:
    """The caller holds the writer's lock."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._refs = site.repository.refs
        self._journal = Journal(site.local / "journal.json")
        self._index_lock = IndexLock(site.repository.git_dir, site.local / "claim")

    def move(
        self, old: str | None, new: str | None, update: Update, *, by_sync: bool = False
    ) -> None:
        """Take the branch from `old` to `new`. `update` holds the hand edits that `new` took in."""
        site = self._site
        if self.needs_recovery():
            raise RacedError
        if new is None or (new == old and not update.marks):
            if update.added or update.dropped:
                site.seen.record(update, old)
            return
        site.repository.objects.flush()
        taken = {path: mark and mark.entry for path, mark in update.marks.items()}
        intent = Intent(HEADS + site.branch, old, new, taken, by_sync)
        with self.git_kept_out():
            self._journal.write(intent)
            if not self._swap(intent):  # The commit point.
                self._journal.clear()
                raise RacedError
            # The write has happened. If the files cannot follow yet, the journal sees to it later.
            with contextlib.suppress(OSError):
                recovery.finish(site, intent, update)
                self._journal.clear()

    def set_ref(self, name: str, commit: str) -> None:
        """Move a ref that no file depends on. It may stay behind, for the next sync to move."""
        intent = Intent(name, self._refs.read(name), commit)
        if not self._journal.exists() and not self._refs.lock_path(name).exists():
            self._journal.write(intent)
            self._swap(intent)
            self._journal.clear()

    def needs_recovery(self) -> bool:
        is_cut_short = self._journal.exists() or self._index_lock.is_ours()
        return is_cut_short or self._site.seen.head() != (self._site.head() or "")

    def recover(self) -> bool:
        """Bring the folder to the branch, or refuse to go on. Returns whether it was behind."""
        site = self._site
        self._index_lock.release()
        if intent := self._journal.read():
            release_ref_lock(self._refs.lock_path(intent.ref), intent.new)
        if pause := site.pause():
            raise pause
        has_staging = self._load_staging()
        if is_behind := self.needs_recovery() or bool(site.head() and not has_staging):
            with self.git_kept_out():
                recovery.catch_up(site, intent)
                self._journal.clear()
        site.record_branch()
        return is_behind

    @contextmanager
    def git_kept_out(self) -> Iterator[None]:
        site = self._site
        if not self._index_lock.acquire():
            raise RacedError
        try:
            # If git has been at the files meanwhile, what was read from them may be its doing.
            if site.staging.has_changed() or site.pause() or self._is_branch_locked():
                raise RacedError
            yield
        finally:
            self._index_lock.release()

    def busy(self) -> GitmemError:
        """The error for a step that kept being raced."""
        branch_lock = self._refs.lock_path(HEADS + self._site.branch)
        return git_is_busy(branch_lock if self._is_branch_locked() else self._index_lock.file)

    def _is_branch_locked(self) -> bool:
        return self._refs.lock_path(HEADS + self._site.branch).exists()

    def _load_staging(self) -> bool:
        staging = self._site.staging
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
        signature = messages.signature(self._site, messages.OPERATOR)
        why = self._site.repository.commit(intent.new).action
        try:
            return self._refs.swap(intent.ref, intent.old, intent.new, signature, why)
        except OSError:
            if self._refs.read(intent.ref) != intent.new:
                raise
            return True
