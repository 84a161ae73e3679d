"""From a version of a file to what the index keeps of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from gitmem.index.document import Document, describe
from gitmem.model.limits import PAGE_BYTES
from gitmem.model.page import parse_page


@dataclass(frozen=True)
class Reader:
    blob: Callable[[str], bytes]
    language: str = ""
    """That of the pages which state none. If empty, each page's is detected."""

    def document(self, path: str, version: str) -> Document | None:
        """`None` if the file is too large to be indexed."""
        data = self.blob(version)
        if len(data) > PAGE_BYTES:
            return None
        return describe(parse_page(path, data), version, len(data), self.language)
