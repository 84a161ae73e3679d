"""`notes.md`: a section for each day, and in it an item for each note."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace

from gitmem.checks.secrets import redact
from gitmem.features.inbox.notes import Note
from gitmem.features.llm.advice import Advice, bullets, prompt_for
from gitmem.model import layout
from gitmem.model.draft import Draft, body_at
from gitmem.model.entries import Node, mark, marks, outline, render, seal
from gitmem.model.fence import fence
from gitmem.model.limits import PAGE_BYTES
from gitmem.model.links import Resolver
from gitmem.model.markdown import headings, mask_fences
from gitmem.model.page import parse_page
from gitmem.model.quoting import inert, inline, link
from gitmem.model.relinking import copied
from gitmem.model.sections import (
    Section,
    close_fence,
    insert_section,
    join_sections,
    place_by_day,
    split_sections,
)

_TITLE = "# Team Notes\n"
_DAY_TITLE = "Digest "
_POINTS = 5
_POINT_CHARS = 300
_READ_CHARS = 20_000
_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+")
_BOLD_LABEL = re.compile(r"\*\*[^*]+\*\*")
_RULE = re.compile(r"\b(?:must|mustn't|never|always|gotchas?)\b", re.IGNORECASE)
_SUMMARISE = (
    "List what a teammate must remember from the note above, as one to three short bullets, "
    'each starting with "- ". Write nothing else.'
)


def digest_item(note: Note, entry: str, advice: Advice) -> str:
    """A link to the entry, and below it the note's main points."""
    author = re.sub(r"[\[\]]", "", note.author)
    head = f"- {link(note.title, layout.DIGEST, entry)} ({author}) {mark('note', note.key)}\n"
    if note.trust == "external":
        return head  # The digest has an agent's trust, which this text must not gain.
    source = fence("note", note.page.path, f"{note.title}\n\n{note.text[:_READ_CHARS]}")
    written = bullets(advice(prompt_for(_SUMMARISE, source)))
    # Joined or cut, harmless lines may come to look like a secret, which would stop the commit.
    points = [redact(inline(point, _POINT_CHARS)) for point in written or key_points(note.text)]
    points = [point for point in points if point.rstrip(".") != note.title][:_POINTS]
    item = head + "".join(f"  - {inert(point, 6)}\n" for point in points)
    return seal(item) if written else item


def key_points(text: str) -> list[str]:
    """The bullets with a bold label, and the sentences that state a rule."""
    points = []
    for is_bullet, passage in _passages(mask_fences(text[:_READ_CHARS])):
        if is_bullet and _BOLD_LABEL.match(passage):
            points.append(passage)
        else:
            points += filter(_RULE.search, re.split(r"(?<=[.!?])\s+", passage))
    return list(dict.fromkeys(points))


class Digest:
    """The digest being edited."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        body = body_at(draft, layout.DIGEST)
        self._sections = split_sections(body if body.strip() else _TITLE, 2)
        self._keys = set(marks(body, "note"))
        self._added: set[str] = set()
        self._is_changed = False

    def add_item(self, note: Note, item: str) -> None:
        """Under the note's own day, so that the batch it came in makes no difference."""
        if note.key not in self._keys:
            self._insert(note, f"{_DAY_TITLE}{note.day}", f"\n{item}")

    def add_whole(self, note: Note) -> None:
        self.forget({note.key})
        content = f"{mark('note', note.key)}\n\n{inert(note.text, 2)}"
        self._insert(note, f"{note.day}: {note.title}", content)

    def forget(self, keys: Collection[str]) -> None:
        """Drop what is said here of these notes, and a day that this leaves empty."""
        if self._keys.isdisjoint(keys):
            return
        kept = [_without(section, keys) for section in self._sections]
        self._sections = [section for section in kept if section]
        self._keys.difference_update(keys)
        self._is_changed = True

    def save(self, limit: int) -> None:
        """Write it, moving its oldest sections to the overflow while it is past `limit`."""
        if not self._is_changed:
            return
        # A merge brings back what one machine moved there and another still had here.
        self.forget(set(marks(body_at(self._draft, layout.DIGEST_OVERFLOW), "note")) - self._added)
        sections = self._sections
        moved = []
        size = len(join_sections(sections))
        ages = [i for i, section in enumerate(sections) if section.level == 2]
        if all(sections[i].day for i in ages):
            ages.sort(key=lambda i: sections[i].day)
        for place in ages[:-1]:
            if size > limit:
                size -= len(str(sections[place]))
                moved.append(place)
        spilled = [sections[place] for place in moved]
        if size > limit and ages and sections[ages[-1]].title.startswith(_DAY_TITLE):
            sections[ages[-1]], oldest_items = _split_day(sections[ages[-1]], size - limit)
            spilled += oldest_items
        rest = (section for i, section in enumerate(sections) if i not in moved)
        self._draft.set_body(layout.DIGEST, join_sections(rest))
        if spilled:
            _overflow(self._draft, spilled)

    def _insert(self, note: Note, title: str, content: str) -> None:
        _put(self._sections, Section(2, title, f"## {title}\n", content))
        self._keys.add(note.key)
        self._added.add(note.key)
        self._is_changed = True


def _passages(text: str) -> list[tuple[bool, str]]:
    """Each bullet and paragraph on one line, and whether it is a bullet."""
    passages: list[tuple[bool, str]] = []
    is_open = False
    for line in text.split("\n"):
        bullet = _LIST_ITEM.match(line)
        words = (
            "" if line.lstrip().startswith("#") else line[bullet.end() if bullet else 0 :].strip()
        )
        if words and is_open and not bullet:
            passages[-1] = (passages[-1][0], f"{passages[-1][1]} {words}")
        elif words:
            passages.append((bool(bullet), words))
        is_open = bool(words)
    return passages


def _without(section: Section, keys: Collection[str]) -> Section | None:
    def is_about(node: Node) -> bool:
        return node.mark is not None and node.mark[1] in keys

    if not any(key in keys for key in marks(section.content, "note")):
        return section
    items = [node for node in outline(section.content) if not is_about(node)]
    if not items or is_about(outline(str(section))[0]):
        return None
    return replace(section, content="\n" + render(items).lstrip("\n") + "\n")


def _split_day(section: Section, excess: int) -> tuple[Section, list[Section]]:
    """One day can outgrow the whole digest; then its first items go."""
    items = outline(section.content)
    count = 0
    while count < len(items) - 1 and excess > 0:
        excess -= len(items[count].text)
        count += 1
    rest = replace(section, content="\n" + render(items[count:]).lstrip("\n") + "\n")
    return rest, [replace(section, content=render(items[:count]))] if count else []


def _overflow(draft: Draft, spilled: list[Section]) -> None:
    body = body_at(draft, layout.DIGEST_OVERFLOW)
    if len(body.encode()) + len(join_sections(spilled).encode()) > PAGE_BYTES // 2:
        # Or one day it would pass the limit of a page, and stop every consolidation.
        number = sum("notes-overflow-" in path for path in draft.paths(layout.ARCHIVE)) + 1
        full = layout.DIGEST_OVERFLOW.replace(".md", f"-{number}.md")
        draft.write(full, draft.read(layout.DIGEST_OVERFLOW))
        body = ""
    sections = split_sections(body or "# Older Team Notes\n", 2)
    resolver = Resolver.of_later(draft.paths)
    for section in spilled:
        page = parse_page(layout.DIGEST, str(section).encode())
        text = copied(page, layout.DIGEST_OVERFLOW, resolver).body
        end = next(headings(text)).end
        _put(sections, replace(section, head=text[:end], content=text[end:]))
    draft.set_body(layout.DIGEST_OVERFLOW, join_sections(sections))


def _put(sections: list[Section], new: Section) -> None:
    """Add a section by its day. A day has one digest, so that machines place an item alike."""
    same = (i for i, old in enumerate(sections) if old.title == new.title)
    place = next(same, None) if new.title.startswith(_DAY_TITLE) else None
    if place is None:
        place = place_by_day(sections, new.day) if new.day else len(sections)
        insert_section(sections, place, str(new).rstrip("\n") + "\n")
    else:
        content = close_fence(sections[place].content.rstrip("\n")).rstrip("\n")
        items = new.content.strip("\n")
        sections[place] = replace(new, content=f"{content}\n{items}\n\n")
