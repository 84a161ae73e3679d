"""What gitmem's own interfaces need of a base, beyond its public members. This is not public.

The command line, the server, MCP, the daemon and the integrations get all else from
`KnowledgeBase`. As there, each member hands over to a feature, which it imports on first use.
None gives out the session: a rule that needs it belongs in `features/`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable
    from datetime import datetime

    from gitmem.config.settings import Settings
    from gitmem.core.base import Base
    from gitmem.core.callers import Caller
    from gitmem.core.session import Written
    from gitmem.core.store import Store
    from gitmem.features.compatible.context_files import ContextFiles
    from gitmem.features.compatible.entry_pins import EntryPins
    from gitmem.features.compatible.index_report import IndexReport
    from gitmem.features.compatible.memory_files import MemoryFiles
    from gitmem.features.compatible.records import Records
    from gitmem.features.compatible.stamps import Stamps
    from gitmem.features.hub import Hub
    from gitmem.features.learned.listing import Learned
    from gitmem.features.lessons.feedback import Feedback
    from gitmem.features.link_targets import LinkTargets
    from gitmem.features.memory_tool import ToolFolder
    from gitmem.features.pages.slugs import Slugs
    from gitmem.features.previewing import Preview
    from gitmem.features.sources import Source
    from gitmem.features.status import Status
    from gitmem.features.tokens import Token
    from gitmem.knowledge_base import KnowledgeBase
    from gitmem.model.events import Answer, Event
    from gitmem.model.problems import Problem
    from gitmem.sync.syncer import Exchange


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

    def status_of_pages(self) -> Status:
        """The status, without the wait for new PDFs to be read."""
        from gitmem.features.status import status

        return status(self._session, with_attachments=False)

    @property
    def left_out(self) -> list[Problem]:
        """The files that `KnowledgeBase.init` did not copy in."""
        return list(self._kb._left_out)

    @property
    def person(self) -> str:
        return self._session.person

    def through(self, client: str | None) -> KnowledgeBase:
        """The same caller, whose commits name this client."""
        return self._kb._sharing_base(self._session.through(client))

    @property
    def member(self) -> str:
        """Whose replica this is, if it is a member's."""
        return self._session.member

    @property
    def remote_has_only_failed(self) -> bool:
        upstream = self._session.base.shared.syncer.upstream
        return bool(upstream.report().error) and not upstream.fetched()

    def from_elsewhere(self, person: str, *, may_clone: bool = False) -> KnowledgeBase:
        """The same caller on another machine, so that its commits do not name this one's person."""
        return self._kb._sharing_base(self._session.from_elsewhere(person, may_clone=may_clone))

    # For the daemon

    def base_for_daemon(self) -> Base:
        """The repositories themselves, which the daemon watches. They check nobody's rights."""
        self._session.require_operator("run the daemon")
        return self._session.base

    def sync_store(self, store: Store) -> Exchange:
        from gitmem.features.sync import exchange

        return exchange(self._session, store)

    def embed_pending(self, should_stop: Callable[[], bool]) -> None:
        from gitmem.features.search import embed_pending

        embed_pending(self._session, should_stop)

    def store_conversations(self, *, only_if_due: bool = False) -> None:
        from gitmem.features.capture.upkeep import store_waiting

        self._session.require_operator("store conversations")
        store_waiting(self._session, only_if_due=only_if_due)

    def expire_conversations(self) -> None:
        from gitmem.features.capture.upkeep import delete_all_expired

        self._session.require_operator("expire conversations")
        delete_all_expired(self._session)

    def distil_conversations(self, should_stop: Callable[[], bool]) -> None:
        from gitmem.features.capture.distilling import distil_finished

        distil_finished(self._session, should_stop)

    # For the server

    def find_token(self, secret: str) -> Token | None:
        from gitmem.features.tokens import find_token

        return find_token(self._session, secret)

    def learned(
        self, *, project: str = "", person: str = "", client: str = "", limit: int = 30
    ) -> Learned:
        from gitmem.features.learned.listing import learned

        return learned(self._session, project=project, person=person, client=client, limit=limit)

    def edit_learned(self, path: str, version: str, text: str) -> Written:
        from gitmem.features.learned.correcting import edit

        return edit(self._session, path, version, text)

    def replace_learned(self, path: str, version: str, text: str) -> Written:
        from gitmem.features.learned.correcting import supersede

        return supersede(self._session, path, version, text)

    def forget_learned(self, path: str, version: str) -> Written:
        from gitmem.features.learned.correcting import forget

        return forget(self._session, path, version)

    def preview(
        self, prompt: str, agent: str | None, *, as_block: bool, max_bytes: int | None
    ) -> Preview:
        from gitmem.features.previewing import preview

        return preview(self._session, prompt, agent, as_block=as_block, max_bytes=max_bytes)

    def link_targets(self, path: str, at: str | None) -> LinkTargets:
        from gitmem.features.link_targets import LinkTargets

        return LinkTargets(self._session, path, at)

    @property
    def hub(self) -> Hub:
        from gitmem.features.hub import Hub

        return Hub(self._session)

    @property
    def memory_files(self) -> MemoryFiles:
        from gitmem.features.compatible.memory_files import MemoryFiles

        return MemoryFiles(self._session)

    @property
    def records(self) -> Records:
        from gitmem.features.compatible.records import Records

        return Records(self._session)

    @property
    def stamps(self) -> Stamps:
        from gitmem.features.compatible.stamps import Stamps

        return Stamps(self._session)

    @property
    def context_files(self) -> ContextFiles:
        from gitmem.features.compatible.context_files import ContextFiles

        return ContextFiles(self._session)

    @property
    def entry_pins(self) -> EntryPins:
        from gitmem.features.compatible.entry_pins import EntryPins

        return EntryPins(self._session)

    def index_report(self) -> IndexReport:
        from gitmem.features.compatible.index_report import index_report

        return index_report(self._session)

    def answer(self, event: Event) -> Answer:
        """Answer a hook's event, as the caller that it names."""
        from gitmem.features.recalling.answering import answer

        return answer(self._session, event)

    # For agents' tools

    @property
    def slugs(self) -> Slugs:
        from gitmem.features.pages.slugs import Slugs

        return Slugs(self._session)

    @property
    def tool_folder(self) -> ToolFolder:
        from gitmem.features.memory_tool import ToolFolder

        return ToolFolder(self._session)

    def search_sources(self, query: str, limit: int) -> list[Source]:
        from gitmem.features.compatible.source_search import search_sources

        return search_sources(self._session, query, limit)

    def give_feedback(self, text: str, *, kind: str | None, via: str, everyone: bool) -> Feedback:
        from gitmem.features.lessons.feedback import give_feedback

        return give_feedback(self._session, text, kind=kind, via=via, everyone=everyone)
