"""Pages by slug: the short name that a model gives a page, and expects to find it by again."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from gitmem.core.lookup import Lookup
from gitmem.core.session import Feature, Written
from gitmem.core.source_map import SHARED
from gitmem.errors import GitmemError
from gitmem.features.history import Versions, history
from gitmem.features.pages.writing import NewPage, memoize_all
from gitmem.features.similar import Similar, similar_to
from gitmem.model import layout
from gitmem.model.page import parse_page
from gitmem.model.paths import is_page, is_under, join

Target = Literal["mine", "shared"] | None
"""Where pages go. `None` is the caller's default source, or in a project that project's folder."""


@dataclass(frozen=True)
class SlugPage:
    slug: str
    text: str
    summary: str | None = None
    supersedes: Sequence[str] = ()
    """The slugs of the pages that it makes obsolete."""


@dataclass(frozen=True)
class StoredPages:
    written: Written
    paths: list[str]
    superseded: dict[str, str]
    """Those that no search will find although they were written, each with its successor."""
    project: str
    """The project that they were stored for; empty for everywhere."""
    overwritten: list[str]
    """Those that held other text before."""
    similar: dict[str, list[Similar]]
    """For each page that changed, the other pages that resemble it."""


class Slugs(Feature):
    def matches(self, slug: str, at: str | None = None) -> list[str]:
        """The full paths of the pages that the slug may mean, likeliest first."""
        session = self._session
        moment = session.moment_if_any(at)
        found = (Lookup(session, source, moment).find(slug) for source in self._sources_for(slug))
        paths = list(found)
        for former in session.access.agent_ids[1:]:
            paths.append(Lookup(session, moment=moment).find(join(layout.AGENTS, former, slug)))
        if session.project:
            lookup = Lookup(session, moment=moment)
            place = 1 if is_page(slug) else 0
            paths.insert(place, lookup.find(join(lookup.project_folder, slug)))
        return list(dict.fromkeys(filter(None, paths)))

    def locate(self, slug: str) -> str:
        """The page's full path. If there is none, the slug: using that then says what is near."""
        return next(iter(self.matches(slug)), slug)

    def project_of(self, path: str) -> str:
        """The project that the page at a full path says it is about; empty for none."""
        data = Lookup(self._session).read(path)
        return parse_page(path, data).value("project") if data else ""

    def history(self, slug: str, limit: int) -> Versions:
        """A page that was deleted has a history too."""
        if found := self.matches(slug):
            return history(self._session, found[0], limit=limit)
        *first, last = self._sources_for(slug)
        for source in first:
            with contextlib.suppress(GitmemError):
                return history(self._session, slug, limit=limit, source=source)
        return history(self._session, slug, limit=limit, source=last)

    def memoize(self, pages: Sequence[SlugPage], target: Target) -> StoredPages:
        """Write the pages in one commit, each in place of any that has its slug."""
        session = self._session
        with session.base.one_view():
            session.refuse_guest("write")
            source = self._source_of(target)
            if session.project and target is None:
                # Every tool and teammate in the project gets it, and not this agent alone.
                source = session.access.source_of(Lookup(session).project_folder)
            paths = [Lookup(session, source).for_new(page.slug) for page in pages]
            new = [self._new_page(page, path) for page, path in zip(pages, paths, strict=True)]
            existing = [path for path in paths if Lookup(session).read(path) is not None]
            written = memoize_all(session, new, source=source, replace=True)
            is_scoped = any(
                is_under(path, Lookup(session, source).project_folder) for path in paths
            )
        successors = {} if written.proposal else self._successors(paths)
        changed = [path for path in paths if path in written.paths]
        return StoredPages(
            written=written,
            paths=paths,
            superseded=successors,
            project=session.project if is_scoped else "",
            overwritten=[path for path in existing if path in changed],
            similar=similar_to(session, changed),
        )

    def _source_of(self, target: Target) -> str:
        """`mine` is an agent's default source, or a named person's private one."""
        caller = self._session.caller
        access = self._session.access
        if target == "shared":
            return SHARED
        if target == "mine" and caller.private and not caller.is_agent:
            return access.source_of(join(caller.private, "page.md"))
        return access.default_source

    def _sources_for(self, slug: str) -> list[str | None]:
        """Where to look, in order; `None` is from the root.

        Replies give full paths, with their suffix. So such a name is first tried as one, and any
        other is first tried where `memoize` would have put it.
        """
        own = dict.fromkeys([self._source_of(None), self._source_of("mine")])
        if is_page(slug):
            return [None, *own]
        return [*own, None]

    def _new_page(self, page: SlugPage, path: str) -> NewPage:
        named = (self.locate(slug) for slug in page.supersedes if slug)
        # Writing a page again supersedes its former version anyway.
        older = [other for other in named if other != path]
        keys = {"summary": page.summary, "supersedes": older}
        return NewPage(page.slug, page.text, {key: value for key, value in keys.items() if value})

    def _successors(self, paths: list[str]) -> dict[str, str]:
        cards = map(self._session.corpus(only=paths).card, paths)
        return {card.path: card.superseded_by for card in cards if card and card.superseded_by}
