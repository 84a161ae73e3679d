"""Notes in the inbox: writing one, and reading any."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from gitmem.checks.admission import refusals
from gitmem.checks.secrets import redact
from gitmem.config.settings import Settings
from gitmem.errors import Code, GitmemError
from gitmem.model import frontmatter, layout
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.comments import without_comments
from gitmem.model.dates import iso
from gitmem.model.draft import page_paths
from gitmem.model.entries import short_hash
from gitmem.model.limits import KIB, PAGE_BYTES
from gitmem.model.markdown import headings, mask_fences
from gitmem.model.page import Page, parse_page
from gitmem.model.paths import conflict_original, fold, is_under, name_of, slug_of, slugify
from gitmem.model.problems import Problem, cause_and_fix
from gitmem.model.quoting import inline, required
from gitmem.model.text import one_line, to_utf8

Dating = Callable[[str], datetime | None]
"""When a path was first committed, which all clones agree on: the date of a note that has none."""

_LINK = re.compile(r"!?\[([^\[\]]*)\]\((?![a-z]+:)[^()]*\)")
_OPTIONS = ("title", "category", "project", "supersedes", "tags")
_LASTING = ("architecture", "conventions")
_TITLE_CHARS = 80
_ROOM_FOR_FILING = 64 * KIB
_AUTHOR_IN_NAME = re.compile(r"(?:\d{4}-\d\d-\d\d[-_])?((?:temp-)?[^\W_]+)[-_].")
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s")


def undated(path: str) -> None:
    """The `Dating` of a tree with no history."""


@dataclass(frozen=True)
class Note:
    page: Page
    data: bytes
    date: datetime | None
    original: Note | None = None
    """Set on a note as another page quotes it. The two have one key."""

    @property
    def name(self) -> str:
        return name_of(self.page.path)

    @property
    def day(self) -> str:
        return f"{self.date:%Y-%m-%d}" if self.date else "undated"

    @cached_property
    def author(self) -> str:
        """`agent`, else the file name's prefix."""
        prefix = _AUTHOR_IN_NAME.match(slug_of(self.name))
        written = self.page.value("agent")
        from_name = prefix[1] if prefix else "unknown"
        return inline(written.removeprefix("agent:") or from_name, 100)

    @cached_property
    def title(self) -> str:
        if self.original:
            # A title goes to pages in other folders, from which its links would lead astray.
            return _LINK.sub(r"\1", self.original.title).strip() or self.original.title
        return inline(self.page.value("title") or _opening_words(self.page.body) or self.page.title)

    @cached_property
    def text(self) -> str:
        """The body without a heading that only repeats the title."""
        body = self.page.body.strip("\n")
        first = next(headings(body), None)
        if first and first.start == 0 and inline(first.text) == self.title:
            return body[first.end :].strip("\n")
        return body

    @cached_property
    def trust(self) -> str:
        return layout.trust_of(self.page)

    @cached_property
    def key(self) -> str:
        """Names the finding: duplicates share it, whoever wrote them and when.

        Trust is part of it, so that a person's note never collapses into an agent's.
        """
        if self.original:
            return self.original.key
        page = self.page
        words = " ".join(fold(f"{self.title}\n{self.text}").split())
        filing = (page.value("project"), page.value("category"), *page.values("supersedes"))
        return short_hash(words, self.trust, *filing)

    @property
    def is_pinned(self) -> bool:
        return is_pinned(self.page)


def is_pinned(page: Page) -> bool:
    """By `inbox pin`, or by `pin`, which leaves human trust and full importance."""
    return page.flag("pinned") or _is_vouched_for(page)


def plan_note(
    text: str, options: Mapping[str, Any], author: str, trust: str, now: datetime, *, nonce: str
) -> ChangeSet:
    """A new note. `options` are its title, category, project, supersedes and tags."""
    body, given = _lift_options(required(text, "the note's text") + "\n")
    given |= {key: value for key, value in options.items() if value}
    # Filed as a project note, a correction would expire and leave neither version in recall.
    for category in _LASTING:
        if is_under(str(given.get("supersedes", "")), f"{layout.KNOWLEDGE}/{category}"):
            given.setdefault("category", category)
    title = one_line(str(given.pop("title", ""))[:1000]) or _opening_words(body) or "Note"
    name = short_hash(nonce, size=12)
    meta = {"id": f"note-{name}", "title": title, "agent": author, "date": f"{now:%Y-%m-%d}"}
    meta |= {"created": iso(now), **given, "trust": trust}
    stem = "-".join(
        filter(None, [slugify(author, 40), meta["date"], slugify(redact(title), 40), name[:8]])
    )
    data = to_utf8(frontmatter.compose(meta, body), "the note")
    return ChangeSet(
        "note", f"Note: {inline(redact(title), 60)}", {f"{layout.INBOX}/{stem}.md": data}
    )


def read_inbox(
    tree: Tree, settings: Settings, dating: Dating = undated
) -> tuple[list[Note], list[Problem]]:
    """The notes, oldest first, and what is wrong with each of the files that cannot be filed."""
    notes = []
    problems = []
    for path in page_paths(tree, layout.INBOX):
        found = _note_at(tree, path, settings, dating)
        if isinstance(found, Note):
            notes.append(found)
        elif isinstance(found, Problem):
            problems.append(found)
    notes.sort(key=lambda note: (note.day, note.page.value("created"), note.page.path))
    return notes, problems


def read_note(tree: Tree, path: str, settings: Settings, dating: Dating = undated) -> Note:
    found = _note_at(tree, path, settings, dating)
    if isinstance(found, Problem):
        cause, fix = cause_and_fix(found.message)
        raise GitmemError(Code.INVALID_FRONTMATTER, f"{path}:{found.line}: {cause}", fix)
    if not found:
        raise GitmemError(Code.NOT_FOUND, f"{path} has left the inbox", "`gitmem inbox` lists them")
    return found


def plan_pin(note: Note, pinned: bool) -> ChangeSet:
    """Keep a note in the inbox, or let it be consolidated again."""
    keys: dict[str, bool | None] = {"pinned": pinned or None}
    if not pinned and _is_vouched_for(note.page):
        keys["importance"] = None
    action = "pin" if pinned else "unpin"
    files = {note.page.path: frontmatter.update(note.data, keys)}
    return ChangeSet(f"inbox-{action}", f"{action.title()} {note.name}", files)


def _is_vouched_for(page: Page) -> bool:
    return page.value("trust") == "human" and page.fraction("importance") == 1


def _note_at(tree: Tree, path: str, settings: Settings, dating: Dating) -> Note | Problem | None:
    if (data := tree.read(path)) is None:
        return None
    page = parse_page(path, data)
    if fault := _fault(page, data, settings):
        return Problem(path, fault[0], "invalid_note", fault[1], "warning")
    return Note(page, data, page.date or dating(path))


def _fault(page: Page, data: bytes, settings: Settings) -> tuple[int, str] | None:
    stays = "the note stays in the inbox"
    bad_date = not page.date and (page.value("date") or page.value("created"))
    for problem in (*refusals(page.path, data, settings), *page.problems):
        if problem.severity == "error" or (bad_date and problem.code.endswith("_date")):
            return problem.line, f"{stays}: {problem.message}"
    if conflict_original(page.path):
        return 1, f"{stays}: it is a conflict copy; settle it with `gitmem resolve`"
    if "\0" in page.body:
        return 1, f"{stays}: it holds a NUL byte, as no text does; save it as plain UTF-8"
    if not (page.body.strip() or page.value("title")):
        return 1, f"{stays}: it holds no text; write some, or remove it"
    if max(len(data), len(page.text.content.encode())) > PAGE_BYTES - _ROOM_FOR_FILING:
        return 1, f"{stays}: it is too large to be filed; split it"
    return None


def _lift_options(text: str) -> tuple[str, dict[str, Any]]:
    """Frontmatter in a caller's text counts only for what an option could have said."""
    page = parse_page("", text.encode())
    given = {key: page.meta[key] for key in _OPTIONS if page.meta.get(key) and not page.error}
    is_used_up = given and len(given) == len(page.meta) and page.body.strip()
    return page.body.lstrip("\n") if is_used_up else text, given


def _opening_words(body: str) -> str:
    """A title for a note that has none: its leading heading, else its first sentence."""
    start = without_comments(frontmatter.split(body).body).lstrip()[: 4 * KIB]
    first = next(headings(start), None)
    if first and first.start == 0:
        return first.text
    prose = redact(mask_fences(start))
    lines = (line.lstrip("#>-*+ \t").replace("**", "") for line in prose.split("\n"))
    line = next(filter(str.strip, lines), "")
    return inline(_SENTENCE_END.split(line)[0].rstrip(". "), _TITLE_CHARS)
