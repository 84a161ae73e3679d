"""Where a page's links lead in the dashboard, for one caller."""

from __future__ import annotations

import contextlib
import posixpath
import unicodedata
from urllib.parse import quote

from gitmem.core.lookup import Lookup
from gitmem.core.session import Session
from gitmem.errors import GitmemError
from gitmem.model.layout import root_of
from gitmem.model.links import Link, Resolver
from gitmem.model.paths import folder_of, is_page, join, name_of


class Destinations:
    """A file that the caller may not read looks exactly like one that is not there."""

    def __init__(self, session: Session, path: str, at: str | None) -> None:
        self._session = session
        self._path = path
        self._corpus = session.corpus(at, with_held=True, only=[path])
        self._lookup = Lookup(session, None, session.moment(at) if at else None)
        self._at = at

    def address(self, link: Link, anchor: str = "") -> str:
        """The dashboard's address of a page, file or folder; else of the form to create it."""
        page = self._corpus.resolver.resolve(self._path, link) if link.target else self._path
        if page:
            return self._url("page", page, anchor)
        if file := self.attachment(link):
            return self._url("file", file)
        place = self._place(link)
        if link.kind == "markdown" and (not place or self._corpus.under(place).any()):
            return self._url("pages", place)
        return f"#/new/{quote(place)}"

    def is_broken(self, link: Link) -> bool:
        return self.address(link).startswith("#/new/")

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

    def _url(self, view: str, path: str, anchor: str = "") -> str:
        options = {"at": self._at, "heading": anchor}
        query = "&".join(f"{key}={quote(value)}" for key, value in options.items() if value)
        return f"#/{view}/{quote(path)}" + (query and f"?{query}")
