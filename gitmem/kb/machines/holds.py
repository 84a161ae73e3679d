"""A person's answer to a mass deletion, a stale save or a revived page."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from gitmem.errors import Code, GitmemError, os_errors
from gitmem.kb.core.arguments import PagePath
from gitmem.kb.core.lookup import Lookup
from gitmem.kb.core.places import split
from gitmem.kb.core.session import Part
from gitmem.kb.core.store import Store
from gitmem.kb.machines.syncing import exchange
from gitmem.memory.pages import existing
from gitmem.merge.files import merge_file
from gitmem.model.changes import ChangeSet, Tree, blob_id
from gitmem.model.paths import conflict_path
from gitmem.replica import notices, remarks
from gitmem.replica.snapshot import MASS_DELETION
from gitmem.worktree.seen import Remark

_Answer = Literal["confirm", "restore"]


@dataclass(frozen=True)
class Settled:
    commit: str | None
    changed: bool
    paths: list[str]


class Holds(Part):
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
        site = self._session.base.make_store(prefix).site
        found = [remark for remark in notices.open_remarks(site) if remark.path == inner]
        if answer == "restore":
            found = [remark for remark in found if remark.kind == remarks.STALE_SAVE]
            for remark in found:
                self._bring_back(prefix, remark)
        site.seen.forget(found)
        return [path] if found else []

    def _bring_back(self, prefix: str, stale: Remark) -> None:
        """Merge the save as it would have been, had it been known what the editor began from."""
        repository, path = self._session.base.make_store(prefix).repository, stale.path
        origin, undone = map(repository.blob, stale.value.split())

        def plan(tree: Tree) -> ChangeSet:
            merged = merge_file(path, origin, undone, existing(tree, path))
            files = {path: merged} if merged else {conflict_path(path, blob_id(undone)): undone}
            return ChangeSet(
                "restore", f"Bring back lines that a stale save undid in {path}", files
            )

        self._session.write_trusted(plan, prefix)
