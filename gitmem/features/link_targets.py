"""What the links of a page lead to, for one caller: a page, a file, a folder or nothing yet."""

from __future__ import annotations

import contextlib
import posixpath
import unicodedata
from dataclasses import dataclass
from typing import Literal

from gitmem.core.lookup import Lookup
from gitmem.core.session import Session
from gitmem.errors import GitmemError
from gitmem.model.layout import root_of
from gitmem.model.links import Link, Resolver
from gitmem.model.paths import folder_of, is_page, join, name_of


@dataclass(frozen=True)
class LinkTarget:
    kind: Literal["page", "file", "folder", "missing"]
    path: str
    """If it is missing, where it would be."""


class LinkTargets:
    """A file that the caller may not read looks exactly like one that is not there."""

    def __init__(self, session: Session, path: str, at: str | None) -> None:
        self._session = session
        self._path = path
        self._corpus = session.corpus(at, with_held=True, only=[path])
        self._lookup = Lookup(session, None, session.moment_if_any(at))

    def of(self, link: Link) -> LinkTarget:
        page = self._corpus.resolver.resolve(self._path, link) if link.target else self._path
        if page:
            return LinkTarget("page", page)
        if file := self.attachment(link):
            return LinkTarget("file", file)
        place = self._place(link)
        if link.kind == "markdown" and (not place or self._corpus.under(place).any()):
            return LinkTarget("folder", place)
        return LinkTarget("missing", place)

    def attachment(self, link: Link) -> str | None:
        if is_page(link.target) or "." not in name_of(link.target):
            return None
        with contextlib.suppress(GitmemError):  # A link may name a path that no file could have.
            if found := self._lookup.find(self._place(link)):
                return found
        return Resolver.of(self._namesakes(name_of(link.target))).resolve(self._path, link)

    def _namesakes(self, name: str) -> list[str]:
        """Obsidian finds a file by its name alone, wherever it is."""
        store = self._session.base.store(root_of(self._path))
        if store is None:
            return []
        spellings = {unicodedata.normalize(form, name) for form in ("NFC", "NFD")}
        paths = (
            store.full(p) for each in spellings for p in store.working_copy.seen.containing(each)
        )
        return [path for path in paths if not is_page(path) and self._session.access.can_read(path)]

    def _place(self, link: Link) -> str:
        is_beside = link.kind == "markdown" or link.target.startswith(".")
        is_beside = is_beside and not link.target.startswith("/")
        start = folder_of(self._path) if is_beside else root_of(self._path)
        return posixpath.normpath("/" + join(start, link.target).lstrip("/")).lstrip("/")
