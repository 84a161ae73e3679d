"""A person's answer to a mass deletion, a stale save or a revived page."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from gitmem.core.arguments import PagePath
from gitmem.core.lookup import Lookup
from gitmem.core.session import Feature
from gitmem.core.shown import require_listed
from gitmem.core.source_map import split
from gitmem.core.store import Store
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.features.pages.plans import existing
from gitmem.features.sync import exchange
from gitmem.merge.files import merge_versions
from gitmem.model.changes import ChangeSet, Tree, blob_id
from gitmem.model.paths import conflict_path
from gitmem.model.problems import Problem
from gitmem.replica import notices
from gitmem.replica.path_events import StaleSave
from gitmem.replica.snapshot import MASS_DELETION
from gitmem.sync import stale_links
from gitmem.sync.pulling import MassDeletionError

_Answer = Literal["confirm", "restore"]


@dataclass(frozen=True)
class Settled:
    commit: str | None
    changed: bool
    paths: list[str]


class Holds(Feature):
    """With `if_paths`, an answer is refused if the deletion has grown beyond those files."""

    def confirm(
        self, path: PagePath | None = None, *, if_paths: Sequence[str] | None = None
    ) -> Settled:
        """Let a mass deletion through; or for `path`, accept the flagged save or revival."""
        return self._settle("confirm", path, if_paths)

    def restore(
        self, path: PagePath | None = None, *, if_paths: Sequence[str] | None = None
    ) -> Settled:
        """Undo a mass deletion; or for `path`, bring back the lines that a stale save undid."""
        return self._settle("restore", path, if_paths)

    @os_errors()
    def _settle(
        self, answer: _Answer, path: PagePath | None, if_paths: Sequence[str] | None
    ) -> Settled:
        session = self._session
        session.require_operator("settle a hold")
        if path is None:
            paths = self._deletions(answer, if_paths)
        else:
            paths = self._notice(answer, Lookup(session).existing(path))
        if not paths:
            message = f"nothing is flagged for {path}" if path else "no mass deletion is on hold"
            raise GitmemError(Code.NOT_FOUND, message, "`gitmem status` says what needs you")
        shown = list(filter(session.access.can_read, paths))
        return Settled(session.base.shared.head(), True, shown)

    def _deletions(self, answer: _Answer, if_paths: Sequence[str] | None) -> list[str]:
        stores = self._session.base.writable_stores()
        if if_paths is not None:
            # Another person's private files cannot have been in the list.
            stores = [store for store in stores if store in self._session.stores()]
        here = {store: _vanished(store.replica.pending().held) for store in stores}
        pulled = {store: store.syncer.upstream.report().vanishing for store in stores}
        paths = [store.full(path) for store in stores for path in {*here[store], *pulled[store]}]
        require_listed(paths, if_paths)
        for store in stores:
            if here[store]:
                self._settle_here(store, answer, here[store])
            if pulled[store]:
                self._settle_pulled(store, answer, pulled[store])
        return sorted(paths)

    def _settle_here(self, store: Store, answer: _Answer, paths: list[str]) -> None:
        if answer == "restore":
            store.replica.put_back(paths)
            return
        outcome = store.replica.commit_edits(confirmed=paths)
        self._session.base.changed(store)
        require_listed(map(store.full, _vanished(outcome.held)), map(store.full, paths))

    def _settle_pulled(self, store: Store, answer: _Answer, paths: list[str]) -> None:
        """The answer is for what was fetched. The remote may have lost more since."""
        syncer = store.syncer
        with store.replica.syncs_kept_waiting():
            theirs = syncer.upstream.fetched()
            try:
                syncer.merge(theirs)
            except MassDeletionError as hold:
                require_listed(map(store.full, hold.paths), map(store.full, paths))
                syncer.merge(theirs, answer)
        self._session.base.changed(store)
        # It is settled. If this sync fails or meets another deletion, `status` says so.
        with contextlib.suppress(GitmemError):
            exchange(self._session, store)

    def _notice(self, answer: _Answer, path: str) -> list[str]:
        prefix, inner = split(path)
        working_copy = self._session.base.make_store(prefix).working_copy
        events = [*notices.open_events(working_copy), *stale_links.open_events(working_copy)]
        found = [event for event in events if event.path == inner]
        if answer == "restore":
            stale_saves = [event for event in found if isinstance(event, StaleSave)]
            for stale in stale_saves:
                self._bring_back(prefix, stale)
            found = [*stale_saves]
        working_copy.seen.forget(found)
        return [path] if found else []

    def _bring_back(self, prefix: str, stale: StaleSave) -> None:
        """Merge the save as it would have been, had it been known what the editor began from."""
        repository = self._session.base.make_store(prefix).repository
        path = stale.path
        origin = repository.blob(stale.origin)
        undone = repository.blob(stale.undone)

        def plan(tree: Tree) -> ChangeSet:
            self._session.require_operator("settle a hold")
            merge = merge_versions(path, origin, existing(tree, path), undone)
            files = {path: merge.ours}
            if merge.merged is None:
                files[conflict_path(path, blob_id(undone))] = merge.theirs
            return ChangeSet(
                "restore", f"Bring back lines that a stale save undid in {path}", files
            )

        self._session.write(plan, prefix, confirmed=True)


def _vanished(held: list[Problem]) -> list[str]:
    return [problem.path for problem in held if problem.code == MASS_DELETION]
