"""What an erasure takes out of one file, one name or one message."""

from __future__ import annotations

import base64
import contextlib
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from gitmem.git import commits
from gitmem.model import layout
from gitmem.model.changes import Entry
from gitmem.model.entries import marks, outline
from gitmem.model.erased_text import PAGE_MARK, Redactor
from gitmem.model.limits import MIB
from gitmem.model.page import parse_page
from gitmem.model.paths import folder_of, name_of, slug_of
from gitmem.model.text import Text, decode
from gitmem.sync.erasure import records
from gitmem.sync.erasure.pages import note_key
from gitmem.sync.erasure.past import SUBMODULE, Past, Version

_BASE64 = re.compile(r"^```base64\n([\w+/=\n]*?)\n```$", re.MULTILINE | re.ASCII)
_IDENTITY = re.compile(r"^((?:author|committer|tagger) )(.*) <(.*)>", re.MULTILINE)
_TRAILER = re.compile(r"(?m)^(Gitmem-[A-Za-z]+): (.*)$")
_UNWORDED = (commits.ACTION, commits.CONFIRMS, records.ERASURE, records.PLACE, records.REPLAYED)
_SHORTEST_IN_BINARY = 6
"""Fewer letters than this occur by chance in a picture."""
_MOST_UNZIPPED = 64 * MIB

Extract = Callable[[Version], str]
"""The text of a PDF."""


class Fate(NamedTuple):
    """What becomes of a version of a file that does not stay as it is."""

    data: bytes | None
    """`None` if it goes whole."""
    why: str
    """`page`, `proposal`, `attachment`, `quotation` or `text`."""


class Removal:
    def __init__(
        self,
        past: Past,
        redactor: Redactor,
        files: Collection[Version],
        paths: Collection[str] = (),
        extract: Extract = lambda version: "",
    ) -> None:
        """`files` go whole. `paths` are pages that go although no commit has them."""
        self.redactor = redactor
        self.files = files
        self._past = past
        self._extract = extract
        self._paths = {*paths, *(version.path for version in files)}
        self._notes = {note_key(past, version) for version in files} - {""}
        self._fates: dict[Version, Fate | None] = {}
        self._names = sorted(_spellings(self._paths), key=len, reverse=True)

    def fate(self, path: str, entry: Entry) -> Fate | None:
        """`None` if its content stays."""
        version = Version(path, entry.blob)
        if version in self.files:
            return Fate(None, "page")
        if entry.mode == SUBMODULE:
            return None
        if version not in self._fates:
            self._fates[version] = self._find_fate(version)
        return self._fates[version]

    def headers(self, headers: str) -> str:
        """A commit's or a tag's, whose dates stay even if the text is a number."""
        redact = self.redactor.redact
        if not self.redactor.holds(headers):
            return headers
        return _IDENTITY.sub(lambda who: f"{who[1]}{redact(who[2])} <{redact(who[3])}>", headers)

    def message(self, message: str, *, is_about_erased: bool = False) -> str:
        """A commit that touched only erased files keeps nothing but its trailers."""
        if is_about_erased:
            trailers = _TRAILER.finditer(message.strip().rpartition("\n\n")[2])
            first = next(trailers, None)
            message = PAGE_MARK + ("\n\n" + message[message.rindex(first[0]) :] if first else "\n")
        for name in self._names:
            if name in message:
                message = re.sub(rf"(?<![\w/-]){re.escape(name)}(?![\w-])", PAGE_MARK, message)
        if not self.redactor.holds(message):
            return message
        start = next((found.start() for found in _TRAILER.finditer(message)), len(message))
        trailers_and_rest = map(self._trailer, message[start:].split("\n"))
        return self.redactor.redact(message[:start]) + "\n".join(trailers_and_rest)

    def _trailer(self, line: str) -> str:
        found = _TRAILER.fullmatch(line)
        if found is None:
            return self.redactor.redact(line)
        if found[1] in _UNWORDED:
            return line
        return f"{found[1]}: {self.redactor.redact(found[2])}"

    def _find_fate(self, version: Version) -> Fate | None:
        is_proposal = folder_of(version.path) == layout.PROPOSALS
        if not (self.redactor.texts or self._notes or is_proposal):
            return None
        data = self._past.repository.blob(version.blob)
        text = decode(data)
        # A proposal is named by a hash of its content, so it cannot be edited.
        if is_proposal and self._concerns(version.path, data, text):
            return Fate(None, "proposal")
        if "\0" in text.raw[:8000] or data.startswith(b"%PDF-"):
            return Fate(None, "attachment") if self._is_in_binary(version, data) else None
        unquoted = self._without_notes(text)
        redacted = self.redactor.redact(unquoted)
        if redacted == text.raw:
            return None
        why = "quotation" if redacted == unquoted else "text"
        return Fate(text.mark + redacted.encode(text.encoding), why)

    def _concerns(self, path: str, data: bytes, text: Text) -> bool:
        files = parse_page(path, data).meta.get("files")
        if not isinstance(files, list):
            return False
        for item in files:
            named = [item.get("path"), item.get("from")] if isinstance(item, dict) else []
            for full in filter(None, map(str, named)):
                if full.removeprefix(layout.root_of(full) + "/") in self._paths:
                    return True
        return any(map(self.redactor.holds, (text.raw, *_encoded_blocks(text.content))))

    def _is_in_binary(self, version: Version, data: bytes) -> bool:
        if not self.redactor.texts:
            return False
        # Without its zeros, UTF-16 reads as any other text.
        matches = self.redactor.matches(data.replace(b"\0", b"").decode("latin-1"))
        if any(len(found[0]) >= _SHORTEST_IN_BINARY for found in matches):
            return True
        return any(map(self.redactor.holds, (self._extract(version), *_unzipped(data))))

    def _without_notes(self, text: Text) -> str:
        """A digest or a personal file, with a mark for each item that repeats an erased note."""
        if not self._notes or self._notes.isdisjoint(marks(text.content, "note")):
            return text.raw
        content = text.content if text.content.endswith("\n") else text.content + "\n"
        for top in outline(content):
            for node in (top, *top.walk()):
                if node.mark and node.mark[1] in self._notes:
                    bullet = "- " if node.line.startswith("- ") else ""
                    content = content.replace(node.text, f"{bullet}{PAGE_MARK}\n")
        if not text.content.endswith("\n"):
            content = content.removesuffix("\n")
        return decode(text.encode(content)).raw


def _spellings(paths: Collection[str]) -> Iterator[str]:
    """The ways in which commit messages name these files."""
    for path in paths:
        yield path
        yield json.dumps(path)[1:-1]
        if folder_of(path) in (layout.INBOX, layout.PROPOSALS):
            yield name_of(path)
            yield slug_of(name_of(path))


def _encoded_blocks(proposal: str) -> Iterator[str]:
    for block in _BASE64.findall(proposal):
        with contextlib.suppress(ValueError):
            yield decode(base64.b64decode(block)).raw


def _unzipped(data: bytes) -> Iterator[str]:
    """The files in an archive or an office document, each also without its XML tags."""
    if not data.startswith(b"PK\3\4"):
        return
    damage = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError)
    with contextlib.suppress(*damage), zipfile.ZipFile(io.BytesIO(data)) as archive:
        left = _MOST_UNZIPPED
        for member in archive.infolist():
            with archive.open(member) as file:
                content = file.read(left)
            left -= len(content)
            text = decode(content).raw
            if "\0" not in text:
                yield text
                yield re.sub(r"<[^<>]*>", "", text)
