"""`kb.pinned`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from gitmem.kb.core.readable import ReadableTree
from gitmem.kb.core.session import Part, Written
from gitmem.memory.pinned import (
    PinnedItem,
    plan_pinned_add,
    plan_pinned_rm,
    plan_pinned_update,
    read_pinned,
)
from gitmem.model import layout
from gitmem.model.changes import ChangeSet, Tree


@dataclass(frozen=True)
class PinnedListing:
    pinned: list[PinnedItem]


class Pinned(Part):
    """Notices for every prompt. A change by anyone but an operator becomes a proposal."""

    def ls(self) -> PinnedListing:
        """The notices, in the order in which a prompt has them."""
        return PinnedListing(read_pinned(ReadableTree(self._session, self._session.caller.home)))

    def add(self, title: str, text: str, *, level: str = "info") -> Written:
        """Add a notice. `level` is info, warning or critical."""
        return self._write(lambda tree: plan_pinned_add(tree, title, text, level))

    def update(
        self,
        title: str,
        *,
        new_title: str | None = None,
        text: str | None = None,
        level: str | None = None,
    ) -> Written:
        """Change what is given of a notice, and keep the rest."""
        return self._write(
            lambda tree: plan_pinned_update(
                tree, title, new_title=new_title, text=text, level=level
            )
        )

    def rm(self, title: str) -> Written:
        """Remove a notice."""
        return self._write(lambda tree: plan_pinned_rm(tree, title))

    def _write(self, plan: Callable[[Tree], ChangeSet]) -> Written:
        return self._session.write(plan, self._session.caller.home, path=layout.PINNED)
