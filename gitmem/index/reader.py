"""From a version of a file to what the index keeps of it."""

from __future__ import annotations

from collections.abc import Callable

from gitmem.index.document import Document, PageRecord, describe
from gitmem.model.layout import is_nested_source
from gitmem.model.limits import PAGE_BYTES
from gitmem.model.page import parse_page
from gitmem.model.paths import is_hidden, is_page, unsafe_reason


def is_barred(path: str) -> bool:
    # Plain git can commit `@user-ann/a.md`, which would pass for that source's page.
    return bool(is_hidden(path) or is_nested_source(path) or unsafe_reason(path))


def is_indexed(path: str) -> bool:
    """Whether the index of pages takes this file."""
    return is_page(path) and not is_barred(path)


class Reader:
    """Reads pages. `AttachmentReader` reads the other files."""

    reads_pages = True
    """Whether `described` alone makes a document, so that a child process can."""

    def __init__(self, blob: Callable[[str], bytes], language: str = "") -> None:
        self.blob = blob
        self.language = language
        """That of the files which state none. If empty, each one's is detected."""

    def takes(self, path: str) -> bool:
        return is_indexed(path)

    def document(self, path: str, version: str) -> Document | None:
        """`None` if the file is too large to be indexed."""
        return self.described(path, version, self.blob(version))

    def described(self, path: str, version: str, data: bytes) -> Document | None:
        if len(data) > PAGE_BYTES:
            return None
        return describe(parse_page(path, data), version, len(data), self.language)

    def data(self, path: str, record: PageRecord) -> bytes:
        """The text that an indexed file's passages are spans of."""
        return self.blob(record.version)
