"""A base as the remote of others."""

from __future__ import annotations

from gitmem.errors import GitmemError
from gitmem.git.refs import HEADS
from gitmem.kb.session import Part
from gitmem.sync.receiving import receive


class Hub(Part):
    """Only the shared repository is served, and only to operators."""

    def accept(self, ref: str, old: str | None, new: str | None) -> str | None:
        """Take one update of a push whose objects have arrived, or give the reason not to."""
        base = self._session.base
        self._session.require_operator("push")
        if ref != HEADS + base.shared.site.branch or not new:
            return f"only the branch {base.shared.site.branch} can be pushed to"
        try:
            if not receive(base.shared.replica, old, new):
                return "fetch first"
        except GitmemError as error:
            return f"{error.message}; {error.hint}"
        base.changed(base.shared)
        return None
