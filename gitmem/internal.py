"""What gitmem's own interfaces need of a base, beyond its public members. This is not public.

The command line, the server, MCP, the daemon and the integrations get all else from
`KnowledgeBase`. As there, each member hands over to a feature, which it imports on first use.
None gives out the session: a rule that needs it belongs in `features/`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from datetime import datetime

    from gitmem.config.settings import Settings
    from gitmem.core.callers import Caller
    from gitmem.features.lessons.feedback import Feedback
    from gitmem.features.pages.slugs import Slugs
    from gitmem.knowledge_base import KnowledgeBase


class Internal:
    """`Internal(kb).caller`. It is free to make, and acts as the same caller as `kb`."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        self._session = kb._session

    @property
    def caller(self) -> Caller:
        return self._session.caller

    @property
    def settings(self) -> Settings:
        return self._session.settings

    def now(self) -> datetime:
        return self._session.now()

    def require_operator(self, what: str) -> None:
        """`what` ends the sentence "only an operator may ..."."""
        self._session.require_operator(what)

    # For agents' tools

    @property
    def slugs(self) -> Slugs:
        from gitmem.features.pages.slugs import Slugs

        return Slugs(self._session)

    def give_feedback(self, text: str, *, kind: str | None, via: str, everyone: bool) -> Feedback:
        from gitmem.features.lessons.feedback import give_feedback

        return give_feedback(self._session, text, kind=kind, via=via, everyone=everyone)
