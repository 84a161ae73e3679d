"""The files of its project that a page speaks of, as its frontmatter records them.

`cites` lists the files that its author named. `cited` is gitmem's record of those and of the files
in its text, as they were when it was written. Pages sync, so no path in either is trusted.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from gitmem.model.page import Page
from gitmem.model.paths import name_of

CITES = "cites"
CITED = "cited"
MOST_FILES = 20
_MOST_NAMES = 200
_MOST_PATHS = 200
_READ_CHARS = 100_000
_PATH = re.compile(r"`([^`\n]{1,300})`|([\w.@+~\[\]/\\:-]{3,300})")
_LINE_NUMBER = re.compile(r"(?:::[\w.:\[\]-]+|[:#]L?\d+(?:[-:]L?\d+)?)?[.:]*\Z")
_CODE_SPAN = re.compile(r"`([^`\n]{1,200})`")
_NAME = re.compile(r"[^\W\d]\w{2,80}")
_NAME_IN_PROSE = re.compile(r"\b(?:\w{1,80}(?=\(\))|\w{1,40}(?:_\w|[a-z][A-Z])\w{0,40})\b")
_ONE_NAME = re.compile(r"[\w.:$@#-]+(?:\(.*\))?")
_UNTOLD = frozenset(("true", "false", "none", "null", "self", "this"))


@dataclass(frozen=True)
class Citation:
    file: str
    """From the project's top folder, with `/`."""
    blob: str = ""
    """The start of git's id for its content, by which it is known after a move."""
    names: tuple[str, ...] = ()
    """The names that the page quotes and that the file held."""

    def as_meta(self) -> dict[str, Any]:
        meta = {"file": self.file, "blob": self.blob, "names": list(self.names)}
        return {key: value for key, value in meta.items() if value}


def citations_of(page: Page) -> list[Citation]:
    """Those that still count: after an edit, the page may no longer speak of a file or a name."""
    if CITES not in page.meta and CITED not in page.meta:
        return []
    found = {file: Citation(file) for file in page.values(CITES)}
    for citation in recorded_in(page):
        if citation.file in found or name_of(citation.file) in page.body:
            names = tuple(name for name in citation.names if holds_name(page.body, name))
            found[citation.file] = Citation(citation.file, citation.blob, names)
    return [citation for citation in found.values() if is_inside(citation.file)][:MOST_FILES]


def recorded_in(page: Page) -> list[Citation]:
    entries = page.meta.get(CITED)
    found = []
    for entry in entries[:MOST_FILES] if isinstance(entries, list) else ():
        if isinstance(entry, dict) and isinstance(entry.get("file"), str):
            listed = entry.get("names")
            names = map(str, listed[:_MOST_NAMES] if isinstance(listed, list) else ())
            kept = tuple(filter(_NAME.fullmatch, names))
            found.append(Citation(entry["file"], str(entry.get("blob") or ""), kept))
    return found


def is_inside(file: str) -> bool:
    """Whether, by its spelling, the path stays among a project's own files on every system."""
    parts = file.split("/")
    is_plain = file.isprintable() and "\\" not in file and ":" not in parts[0]
    return is_plain and not any(part.lower() in ("", ".", "..", ".git") for part in parts)


def paths_in(text: str) -> list[str]:
    """What may be the path of a file, without a line number or a test's name after it."""
    found = []
    for quoted, bare in _PATH.findall(text[:_READ_CHARS]):
        words = [quoted, *quoted.split()] if quoted else [bare]
        paths = (_LINE_NUMBER.sub("", word, count=1) for word in words)
        found += [p for p in paths if p == quoted or p.endswith("file") or set("./\\") & set(p)]
    return list(dict.fromkeys(found))[:_MOST_PATHS]


def names_in(text: str, files: list[str]) -> list[str]:
    """The names in backticks, and those that are plainly code, such as `max_age` and `save()`."""
    rest = text[:_READ_CHARS]
    for file in files:
        rest = rest.replace(file, " ").replace(name_of(file), " ")
    spans = (span.strip() for span in _CODE_SPAN.findall(rest))
    quoted = [name for span in spans if _ONE_NAME.fullmatch(span) for name in _called(span)]
    names = dict.fromkeys(filter(_NAME.fullmatch, quoted + _NAME_IN_PROSE.findall(rest)))
    return [name for name in names if name.lower() not in _UNTOLD][:_MOST_NAMES]


def holds_name(text: str, name: str) -> bool:
    return name in text and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) is not None


def _called(span: str) -> list[str]:
    """The names in `Cache.get(key)`, less its arguments, which are the page's own."""
    return _NAME.findall(span.partition("(")[0])
