"""Where a page's links lead in the dashboard, for one caller."""

from __future__ import annotations

from urllib.parse import quote

from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.model.links import Link


class Destinations:
    def __init__(self, kb: KnowledgeBase, path: str, at: str | None) -> None:
        self._targets = Internal(kb).link_targets(path, at)
        self._at = at

    def address(self, link: Link, anchor: str = "") -> str:
        """The dashboard's address of a page, file or folder; else of the form to create it."""
        target = self._targets.of(link)
        if target.kind == "page":
            return self._url("page", target.path, anchor)
        if target.kind == "file":
            return self._url("file", target.path)
        if target.kind == "folder":
            return self._url("pages", target.path)
        return f"#/new/{quote(target.path)}"

    def is_broken(self, link: Link) -> bool:
        return self._targets.of(link).kind == "missing"

    def attachment(self, link: Link) -> str | None:
        return self._targets.attachment(link)

    def _url(self, view: str, path: str, anchor: str = "") -> str:
        options = {"at": self._at, "heading": anchor}
        query = "&".join(f"{key}={quote(value)}" for key, value in options.items() if value)
        return f"#/{view}/{quote(path)}" + (query and f"?{query}")
