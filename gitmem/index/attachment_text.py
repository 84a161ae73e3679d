"""The text of `.txt`, `.canvas` and PDF files."""

from __future__ import annotations

import contextlib
import json
import re
import subprocess
import sys
from collections.abc import Callable, Set
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gitmem import disk
from gitmem.model.comments import without_comments
from gitmem.model.limits import MIB, PAGE_BYTES, human_size
from gitmem.model.text import decode, unix_lines

PDF_SECONDS = 20
PDF_MEMORY = 1024 * MIB
_FAILURES = {
    "encrypted": "it is encrypted; save a copy without the password",
    "broken": "it is damaged, or is no PDF; save it again",
    "scanned": "it has no text, as a scan has none; run OCR on it",
    "slow": f"reading it took over {PDF_SECONDS} seconds; split it, or try `gitmem reindex`",
    "crashed": f"reading it failed, or took over {human_size(PDF_MEMORY)} of memory; split it",
}
_TOO_LONG = f"it has over {human_size(PAGE_BYTES)} of text; split it"
_NOT_A_CANVAS = "it is not a valid canvas; save it again"
_CANVAS_FIELDS = ("text", "label", "file", "url")
# Control characters, and what PDFium puts where a hyphen broke a word at the end of a line.
_NOT_TEXT = re.compile("[\x00-\x08\x0b\x0e-\x1f\ud800-\udfff\ufeff\ufffe]")


@dataclass(frozen=True)
class Extracted:
    sections: list[tuple[str, str]]
    """Each heading, which may be empty, and the text below it."""
    problem: str = ""
    """Why there is no text, and after a semicolon what to do."""

    @property
    def text(self) -> str:
        return "".join(heading + body for heading, body in self.sections)


def has_text(path: str) -> bool:
    """Whether gitmem reads the text of this kind of attachment."""
    return path.lower().endswith((".txt", ".canvas", ".pdf"))


def is_pdf(path: str) -> bool:
    return path.lower().endswith(".pdf")


def can_read_pdfs() -> bool:
    return find_spec("pypdfium2") is not None


class Texts:
    """The text of one repository's attachments. That of a PDF is slow to get, so it is cached."""

    def __init__(self, folder: Path, blob: Callable[[str], bytes]) -> None:
        self._folder = folder
        self._blob = blob
        self._unsaved: dict[str, dict[str, Any]] = {}

    def at_hand(self, path: str, version: str) -> Extracted | None:
        """`None` for a PDF that has yet to be read."""
        if is_pdf(path):
            reply = self._cached(version)
            return None if reply is None else _of_pdf(reply)
        if not has_text(path):
            return Extracted([])
        data = self._blob(version)
        if len(data) > PAGE_BYTES:
            return Extracted([], _TOO_LONG)
        text = decode(data).content
        if path.lower().endswith(".canvas"):
            return _of_canvas(text)
        return Extracted([("", _cleaned(text))])

    def extract(self, path: str, version: str) -> Extracted | None:
        """As `at_hand`, but a PDF is read now. `None` if the `pdf` extra is missing."""
        known = self.at_hand(path, version)
        if known or not can_read_pdfs():
            return known
        reply = _read_in_child(self._blob(version))
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            disk.replace(self._folder / version, json.dumps(reply).encode(), flush=False)
        except OSError:
            self._unsaved[version] = reply
        return _of_pdf(reply)

    def keep_only(self, versions: Set[str]) -> None:
        """Forget all other files, and the failures, so that those are tried again."""
        self._unsaved.clear()
        for file in self._folder.glob("*"):
            reply = self._cached(file.name) if file.name in versions else None
            if reply is None or reply["failure"]:
                file.unlink(missing_ok=True)

    def _cached(self, version: str) -> dict[str, Any] | None:
        # A file that a crash cut short is no JSON, and so is made again.
        with contextlib.suppress(OSError, ValueError):
            return dict(json.loads((self._folder / version).read_bytes()))
        return self._unsaved.get(version)


def _read_in_child(data: bytes) -> dict[str, Any]:
    program = Path(__file__).with_name("pdf_child.py")
    limits = map(str, (PDF_MEMORY, PAGE_BYTES, PDF_SECONDS))
    command = [sys.executable, "-P", str(program), *limits]
    try:
        done = subprocess.run(
            command, input=data, capture_output=True, timeout=PDF_SECONDS, check=True
        )
        return dict(json.loads(done.stdout))
    except subprocess.TimeoutExpired:
        return {"pages": [], "failure": "slow"}
    except (subprocess.CalledProcessError, ValueError):
        return {"pages": [], "failure": "crashed"}


def _of_pdf(reply: dict[str, Any]) -> Extracted:
    if reply["failure"]:
        return Extracted([], _FAILURES[reply["failure"]])
    if sum(map(len, reply["pages"])) > PAGE_BYTES:
        return Extracted([], _TOO_LONG)
    pages = enumerate((_cleaned(text).strip() for text in reply["pages"]), 1)
    sections = [(f"## Page {number}\n\n", f"{text}\n\n") for number, text in pages if text]
    return Extracted(sections, "" if sections else _FAILURES["scanned"])


def _of_canvas(text: str) -> Extracted:
    """The cards of an Obsidian canvas, its files and links, and the labels of groups and arrows."""
    try:
        canvas = json.loads(text.strip() or "{}")
        items = [*canvas.get("nodes", ()), *canvas.get("edges", ())]
        values = [item.get(field) for item in items for field in _CANVAS_FIELDS]
    except (ValueError, TypeError, AttributeError, RecursionError):
        return Extracted([], _NOT_A_CANVAS)
    cards = (
        without_comments(_cleaned(value)).strip() for value in values if isinstance(value, str)
    )
    return Extracted([("", "".join(f"{card}\n\n" for card in cards if card))])


def _cleaned(text: str) -> str:
    return _NOT_TEXT.sub("", unix_lines(text))
