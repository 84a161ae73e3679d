"""The index of a repository's attachments.

It is apart from that of the pages, which writes use, so that no write waits for it. A PDF enters it
by its name at once, and by its text when that has been read.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gitmem.index.attachment_text import Extracted, Texts, is_pdf
from gitmem.index.document import (
    PAGE_COLUMNS,
    Document,
    Flag,
    PageRecord,
    describe,
    title_key,
)
from gitmem.index.index import Index, Trees
from gitmem.index.languages import BITS, languages_of
from gitmem.index.overlay import Versions, overlay
from gitmem.index.passages import cut_passages
from gitmem.index.reader import Reader, is_barred
from gitmem.index.segment import Segment
from gitmem.index.view import View
from gitmem.model import layout
from gitmem.model.page import parse_page
from gitmem.model.paths import is_page

WAITING = "its text has yet to be read"
# Each new process compares the stored commit with the last, so the two are kept near.
_MOST_CHANGES_BEHIND = 256


class Unread(NamedTuple):
    """An attachment that should have text in the index, and has none."""

    path: str
    version: str
    why: str


class AttachmentReader(Reader):
    reads_pages = False

    def __init__(self, blob: Callable[[str], bytes], language: str, texts: Texts) -> None:
        super().__init__(blob, language)
        self._texts = texts
        self._extracted = functools.lru_cache(4)(texts.extract)

    def takes(self, path: str) -> bool:
        return not is_page(path) and path != layout.CONFIG and not is_barred(path)

    def document(self, path: str, version: str) -> Document:
        extracted = self._texts.at_hand(path, version) or Extracted([], WAITING)
        text = extracted.text
        spans = list(_spans(extracted))
        folder, _, name = path.rpartition("/")
        texts = [name, "", "", folder.replace("/", " ")]
        texts += [text[start:end] for start, end, _ in spans]
        languages = (self.language,) if self.language else languages_of(f"{name} {text}")
        # Its place says what it would say of an empty page: whose it is, and of which project.
        blank = describe(parse_page(path, b""), version, len(text.encode()))
        columns = dict(zip(PAGE_COLUMNS.names or (), blank.columns, strict=True))
        columns["flags"] = int(columns["flags"]) | (Flag.INVALID if extracted.problem else 0)
        columns["languages"] = sum(BITS[code] for code in languages)
        # Nothing in such a file says who wrote it.
        columns["trust"] = layout.trust_rank("external")
        return dataclasses.replace(
            blank,
            record=blank.record._replace(title=name, summary=extracted.problem, names=[]),
            columns=tuple(columns.values()),
            keys=[title_key(name)],
            texts=texts,
            starts=[start for start, _, _ in spans],
            sections=[section for _, _, section in spans],
            languages=languages,
        )

    def data(self, path: str, record: PageRecord) -> bytes:
        extracted = self._extracted(path, record.version) if record.size else None
        return extracted.text.encode() if extracted else b""


class AttachmentIndex(Index):
    def __init__(self, folder: Path, trees: Trees, language: str = "") -> None:
        self.texts = Texts(folder / "text", trees.blob)
        super().__init__(
            folder / "index", trees, AttachmentReader(trees.blob, language, self.texts)
        )

    def read_again(self, view: View, files: Iterable[Unread], *, store: bool) -> View:
        """The view with these files indexed anew, now that their text is at hand."""
        versions = {file.path: file.version for file in files}
        others = overlay(view.parts, dict.fromkeys(versions), self._reader)
        # Built apart, as `overlay` would take the old rows for the same versions.
        parts = others + overlay([], versions, self._reader)
        view = self._adopt(view.commit, parts)
        if store:
            with contextlib.suppress(OSError), self._folder.lock(wait=False) as locked:
                if locked:
                    view = self._save(view.commit, parts, self._manifest())
        return view

    def _before_rebuilding(self, present: Versions) -> None:
        pdfs = {version for path, version in present.items() if version and is_pdf(path)}
        self.texts.keep_only(pdfs)

    def _is_due(self, commit: str | None) -> bool:
        manifest = self._manifest()
        if manifest is None:
            return True
        changes = [] if manifest.commit == commit else self._trees.diff(manifest.commit, commit)
        is_behind = len(changes) > _MOST_CHANGES_BEHIND
        return is_behind or any(self._reader.takes(change.path) for change in changes)


def unread_in(view: View) -> list[Unread]:
    """In order of path."""
    found = [
        file
        for segment, live in view.parts
        for row, file in segment.memo.get("unread", functools.partial(_unread_in, segment))
        if live[row]
    ]
    return sorted(found)


def _unread_in(segment: Segment) -> list[tuple[int, Unread]]:
    rows = np.flatnonzero(segment.columns["flags"] & Flag.INVALID.value).tolist()
    records = {row: segment.record(row) for row in rows}
    return [
        (row, Unread(segment.paths[row], record.version, record.summary))
        for row, record in records.items()
    ]


def _spans(extracted: Extracted) -> Iterable[tuple[int, int, int]]:
    """The start and end of each passage, and where its heading starts, or -1."""
    at = 0
    for heading, body in extracted.sections:
        offset = at + len(heading)
        for start, end in cut_passages(body, 0, len(body)):
            yield offset + start, offset + end, at if heading else -1
        at = offset + len(body)
