"""From a slug to the page that it means."""

from __future__ import annotations

from gitmem.core.lookup import Lookup
from gitmem.knowledge_base import KnowledgeBase
from gitmem.model.paths import is_page, join


def own_source(kb: KnowledgeBase) -> str:
    """What `mine` means: an agent's default source, or a named person's private one."""
    caller = kb._session.caller
    if caller.is_agent or not caller.private:
        return kb.default_source
    return kb._session.access.source_of(join(caller.private, "page.md"))


def sources_for(kb: KnowledgeBase, slug: str) -> list[str | None]:
    """Where to look, in order; `None` is from the root.

    Replies give full paths, with their suffix. So such a name is first tried as one, and any other
    is first tried where `kb_memoize` would have put it.
    """
    own: list[str | None] = list(dict.fromkeys([kb.default_source, own_source(kb)]))
    return [None, *own] if is_page(slug) else [*own, None]


def matches(kb: KnowledgeBase, slug: str, at: str | None = None) -> list[str]:
    """The full paths of the pages that the slug may mean, likeliest first."""
    session = kb._session
    moment = session.moment(at) if at else None
    found = (Lookup(session, source, moment).find(slug) for source in sources_for(kb, slug))
    return list(dict.fromkeys(filter(None, found)))


def locate(kb: KnowledgeBase, slug: str) -> str:
    """The page's full path. If there is none, the slug: the facade then says what is near."""
    return next(iter(matches(kb, slug)), slug)
