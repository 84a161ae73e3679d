"""The doctor's checks of one repository. None of them pushes, or deletes a page."""

from __future__ import annotations

import shlex
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

from gitmem.core.store import Store
from gitmem.errors import Code, GitmemError
from gitmem.features.doctor.findings import Finding
from gitmem.features.doctor.object_recovery import ObjectRecovery
from gitmem.git import housekeeping, partial_clone, soundness
from gitmem.git.ancestry import diverge, is_ancestor
from gitmem.git.remote.transport import shown_url
from gitmem.git.repository import Repository
from gitmem.model.changes import Progress
from gitmem.model.limits import MIB, human_size
from gitmem.model.paths import printable
from gitmem.model.quoting import counted
from gitmem.sync.erasure import records

_YOUNG_LOCK_SECONDS = 30
_LOW_SPACE = 200 * MIB
_MOST_NAMED = 3
_REACHING = (Code.REMOTE_UNREACHABLE, Code.REMOTE_AUTH, Code.MISSING_DEPENDENCY)


class StoreCheckup:
    def __init__(self, store: Store, progress: Progress, *, thorough: bool, offline: bool) -> None:
        self._store = store
        self._working_copy = store.working_copy
        self._progress = progress
        self._thorough = thorough
        self._offline = offline

    def checks(self) -> list[tuple[str, Callable[[], Iterator[Finding]]]]:
        """In the order in which each one's repairs help the next."""
        return [
            ("repository", self._repository),
            ("files", self._files),
            ("locks", self._locks),
            ("index", self._index),
            ("storage", self._storage),
            ("remote", self._remote),
        ]

    def _repository(self) -> Iterator[Finding]:
        faults = [*self._refs(), *self._partial_clone()]
        if all(fault.status == "repaired" for fault in faults):
            faults += self._objects()
        scope = "every version of every file" if self._thorough else "every current file"
        yield from faults or [Finding("repository", "ok", f"every commit and {scope} is sound")]

    def _refs(self) -> Iterator[Finding]:
        for ref in soundness.damaged_refs(self._working_copy.repository):
            with self._store.replica.locked():
                mended = soundness.mend_ref(self._working_copy.repository, ref)
            if mended:
                yield Finding("repository", "repaired", f"the damaged ref {ref} was reset")
            else:
                hint = f"`git fsck --lost-found` lists commits; write the last one into .git/{ref}"
                raise GitmemError(Code.CORRUPT_REPOSITORY, f"the ref {ref} is damaged", hint)

    def _partial_clone(self) -> Iterator[Finding]:
        git_dir, head = self._working_copy.repository.git_dir, self._store.head()
        if head is None or not partial_clone.promisor_of(git_dir):
            return
        if not self._offline:
            if fetched := partial_clone.complete(git_dir, [head]):
                message = f"this partial clone lacked {counted(fetched, 'object')}, now fetched"
                yield Finding("repository", "repaired", message)
        elif lacking := partial_clone.missing(git_dir, [head]):
            message = f"this partial clone lacks {counted(len(lacking), 'object')} of its history"
            yield Finding("repository", "warning", message, "`gitmem sync` fetches them")

    def _objects(self) -> Iterator[Finding]:
        if (head := self._store.head()) is None:
            return
        # A handle of its own, as the writer's caches could hide damage.
        with (
            closing(Repository(self._working_copy.root)) as repository,
            closing(ObjectRecovery(self._store, offline=self._offline)) as recovery,
        ):
            mended, lost = soundness.mend_objects(
                repository, head, recovery.find, all_versions=self._thorough
            )
        if mended:
            yield Finding("repository", "repaired", f"put back {_objects(mended)}")
        if lost:
            yield Finding(
                "repository",
                "error",
                f"found no sound copy of {_objects(lost)}{recovery.remote_failure}",
                "copy .git/objects from a backup or another machine over this one, and run this "
                f"again; or keep the pages with `gitmem init NEW --from {self._working_copy.root}`",
            )

    def _files(self) -> Iterator[Finding]:
        working_copy = self._working_copy
        if working_copy.exclude_private_files():
            message = "gitmem's lines in .git/info/exclude were put back"
            yield Finding("files", "repaired", message)
        if pause := working_copy.pause():
            yield Finding("files", "warning", pause.message, pause.hint)
            return
        was_behind = working_copy.seen.head() != (working_copy.head() or "")
        pending = self._store.replica.pending()
        if was_behind:
            yield Finding("files", "repaired", "the record of the files caught up with the branch")
        if pending.held:
            paths = self._named([problem.path for problem in pending.held])
            yield Finding("files", "warning", f"on hold: {paths}", "`gitmem status` says why")
        elif pending.changes:
            paths = self._named([change.path for change in pending.changes])
            yield Finding("files", "ok", f"not yet committed: {paths}", "run `gitmem commit`")
        else:
            what = "all"
            if working_copy.takes_only_pages:
                what = "this is a repository of source code, in which all pages"
            yield Finding("files", "ok", f"{what} are committed")

    def _named(self, paths: list[str]) -> str:
        """The names of a person's private pages are not the operator's to read."""
        if self._store.prefix and not self._store.is_mount:
            return f"{len(paths):,} in this private source"
        return _some(list(map(self._store.full, paths)))

    def _locks(self) -> Iterator[Finding]:
        """The check before has removed any that a gitmem left. These may be a live git's."""
        locks = soundness.old_locks(self._working_copy.repository, 0)
        old = soundness.old_locks(self._working_copy.repository, _YOUNG_LOCK_SECONDS)
        for lock in locks:
            yield Finding(
                "locks",
                "error" if lock in old else "warning",
                f"git's lock {lock} is held",
                "if no git command is running, and no editor has a commit message open, run "
                f"`rm {shlex.quote(str(lock))}`",
            )
        if not locks:
            yield Finding("locks", "ok", "none is left behind")

    def _index(self) -> Iterator[Finding]:
        index = self._store.index
        head = self._store.head()
        # A private source is made by a write, and stores no index until its first `keep_up`.
        if head and index.state(head).commit is None and not self._store.prefix:
            pages = index.rebuild(head, self._progress)
            message = f"it was missing or damaged, and was built again: {counted(pages, 'page')}"
            yield Finding("index", "repaired", message)
        else:
            # Opening a view checks the files, and replaces any that are damaged.
            index.catch_up(head, self._progress)
            yield Finding("index", "ok", counted(len(index.view(head)), "page"))

    def _storage(self) -> Iterator[Finding]:
        git_dir = self._working_copy.repository.common_dir
        free = shutil.disk_usage(git_dir).free
        if free < _LOW_SPACE:
            hint = "free some space: writes are refused once the disk is full"
            yield Finding("storage", "warning", f"only {human_size(free)} is free", hint)
        elif housekeeping.is_due(git_dir):
            housekeeping.tidy(git_dir, wait=True)
            yield Finding("storage", "repaired", "loose objects and small packs were gathered")
        else:
            yield Finding("storage", "ok", "objects are packed, and the disk has room")

    def _remote(self) -> Iterator[Finding]:
        syncer = self._store.syncer
        upstream = syncer.upstream
        repository = self._working_copy.repository
        if not upstream.url:
            hint = "`gitmem remote URL` keeps a copy elsewhere"
            yield Finding("remote", "ok", "none is set", hint)
            return
        url = shown_url(upstream.url)
        if self._offline:
            yield Finding("remote", "ok", f"{url} was not tried")
            return
        # Read before the fetch, which a daemon's sync could overtake.
        merged = upstream.merged()
        ours = self._store.head()
        with closing(syncer.remote()) as remote:
            theirs = upstream.fetch(remote).head
        apart = diverge(repository, ours, theirs)
        last_error = upstream.report().error or {}
        if ours and any(records.unshared(apart)):
            message = f"an erasure has yet to pass between this base and {url}"
            yield Finding("remote", "warning", message, "run `gitmem sync`")
        elif not is_ancestor(repository, merged, theirs):
            message = f"{url} was force-pushed or replaced"
            yield Finding("remote", "error", message, "`gitmem sync` lists the ways on")
        elif ours and theirs and not apart.bases:
            hint = "check the URL; to merge the two sets of pages, run `gitmem sync --join`"
            yield Finding("remote", "error", f"{url} shares no history with this base", hint)
        elif last_error and last_error.get("code") not in _REACHING:
            message = f"the last sync failed: {last_error.get('message')}"
            yield Finding("remote", "warning", message, str(last_error.get("hint", "")))
        else:
            message = f"{url} answers; {len(apart.ahead)} to push, {len(apart.behind)} to pull"
            yield Finding("remote", "ok", message)


def _objects(damages: Sequence[soundness.Damage]) -> str:
    named = _some([damage.path or damage.name[:8] for damage in damages])
    return f"{counted(len(damages), 'damaged object')} ({named})"


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(map(printable, names[:_MOST_NAMED])) + more
