"""A person's answer to a mass deletion, a stale save or a revived page."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from gitmem.core.arguments import PagePath
from gitmem.core.lookup import Lookup
from gitmem.core.session import Feature
from gitmem.core.source_map import split
from gitmem.core.store import Store
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.features.pages.plans import existing
from gitmem.features.sync import exchange
from gitmem.merge.files import merge_versions
from gitmem.model.changes import ChangeSet, Tree, blob_id
from gitmem.model.paths import conflict_path
from gitmem.replica import notices
from gitmem.replica.path_events import StaleSave
from gitmem.replica.snapshot import MASS_DELETION

_Answer = Literal["confirm", "restore"]


@dataclass(frozen=True)
class Settled:
    commit: str | None
    changed: bool
    paths: list[str]


class Holds(Feature):
    def confirm(self, path: PagePath | None = None) -> Settled:
        """Let a mass deletion through; or for `path`, accept the flagged save or revival."""
        return self._settle("confirm", path)

    def restore(self, path: PagePath | None = None) -> Settled:
        """Undo a mass deletion; or for `path`, bring back the lines that a stale save undid."""
        return self._settle("restore", path)

    @os_errors()
    def _settle(self, answer: _Answer, path: PagePath | None) -> Settled:
        session = self._session
        session.require_operator("settle a hold")
        if path is None:
            stores = session.base.writable_stores()
            paths = [store.full(p) for store in stores for p in self._deletions(store, answer)]
        else:
            paths = self._notice(answer, Lookup(session).existing(path))
        if not paths:
            message = f"nothing is flagged for {path}" if path else "no mass deletion is on hold"
            raise GitmemError(Code.NOT_FOUND, message, "`gitmem status` says what needs you")
        shown = list(filter(session.access.can_read, paths))
        return Settled(session.base.shared.head(), True, shown)

    def _deletions(self, store: Store, answer: _Answer) -> list[str]:
        here = [p.path for p in store.replica.pending().held if p.code == MASS_DELETION]
        if here and answer == "restore":
            store.replica.put_back(here)
        elif here:
            store.replica.commit_edits(confirmed=True)
            self._session.base.changed(store)
        if pulled := store.syncer.upstream.report().vanishing:
            exchange(self._session, store, answer)
        return sorted({*here, *pulled})

    def _notice(self, answer: _Answer, path: str) -> list[str]:
        prefix, inner = split(path)
        working_copy = self._session.base.make_store(prefix).working_copy
        found = [event for event in notices.open_events(working_copy) if event.path == inner]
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
