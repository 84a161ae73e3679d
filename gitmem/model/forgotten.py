"""Forgetting one fact or one lesson of a page that holds several.

The entry moves to a retracted page of its own, which names where it came from. So it has a path to
restore, and an agent that states it again is refused as for any retracted page.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from gitmem.model import frontmatter, layout, rules
from gitmem.model.draft import Draft, body_at, page_at
from gitmem.model.entries import Node, outline, render, short_hash
from gitmem.model.facts import read_fact
from gitmem.model.gist import gist
from gitmem.model.lessons import read_lesson
from gitmem.model.page import Page
from gitmem.model.paths import is_under, name_of, slug_of
from gitmem.model.sections import append_block

FOLDER = "forgotten"
ORIGIN = "forgotten_from"


@dataclass(frozen=True)
class PageEntry:
    """One fact or lesson."""

    path: str
    text: str
    """What it says, in words."""
    lines: str
    """How it stands in its page."""

    @property
    def forgotten_path(self) -> str:
        folder = layout.FACTS
        if rules.is_lessons(self.path):
            folder = rules.policies_of(rules.agent_of(self.path))
        return f"{folder}/{FOLDER}/{short_hash(self.path, gist(self.text), size=12)}.md"


def entries_of(page: Page) -> list[PageEntry]:
    """The facts or the lessons of a page. Any other page has none."""
    is_lessons = rules.is_lessons(page.path)
    if not is_lessons and not is_under(page.path, layout.FACTS):
        return []
    subject = page.value("subject") or slug_of(name_of(page.path))
    about = f"{page.value('namespace')} {subject}".strip()
    entries = []
    for _, node in _bullets(outline(page.body)):
        if is_lessons and (lesson := read_lesson(node)):
            entries.append(PageEntry(page.path, lesson.text, node.text))
        elif not is_lessons and (fact := read_fact(node)):
            text = f"{about} {fact.predicate} {fact.value.text}".strip()
            entries.append(PageEntry(page.path, text, node.text))
    return entries


def entry_in(page: Page) -> PageEntry | None:
    """The entry that a page was made to hold, if it is such a page and is in its place."""
    lines = page.meta.get("entry")
    if not isinstance(lines, str):
        return None
    entry = PageEntry(page.value(ORIGIN), page.body.strip(), lines)
    is_from_entries = rules.is_lessons(entry.path) or is_under(entry.path, layout.FACTS)
    return entry if is_from_entries and entry.forgotten_path == page.path else None


def rewrite(draft: Draft, entry: PageEntry, lines: str) -> None:
    """Put other lines in the entry's place, or none."""
    nodes = outline(body_at(draft, entry.path))
    for siblings, node in list(_bullets(nodes)):
        if node.text != entry.lines:
            continue
        place = siblings.index(node)
        if lines:
            siblings[place] = Node(" " * node.rank + lines, node.rank, node.gap)
            continue
        del siblings[place]
        if place < len(siblings):
            siblings[place].gap = max(siblings[place].gap, node.gap)
    draft.set_body(entry.path, render(nodes))


def take_out(draft: Draft, entry: PageEntry, project: str) -> None:
    rewrite(draft, entry, "")
    meta = {
        "status": "retracted",
        "trust": "agent",
        "project": project or None,
        ORIGIN: entry.path,
        "entry": entry.lines,
    }
    draft.write(entry.forgotten_path, frontmatter.compose(meta, entry.text + "\n").encode())


def put_back(draft: Draft, entry: PageEntry) -> None:
    """Return the entry to the end of its page's list."""
    draft.write(entry.forgotten_path, None)
    page = page_at(draft, entry.path)
    if page and any(gist(other.text) == gist(entry.text) for other in entries_of(page)):
        return
    body = body_at(draft, entry.path)
    nodes = outline(body)
    if bullets := list(_bullets(nodes)):
        siblings, last = bullets[-1]
        siblings.insert(siblings.index(last) + 1, Node(entry.lines, last.rank))
        draft.set_body(entry.path, render(nodes))
    else:
        draft.set_body(entry.path, append_block(body, entry.lines))


def _bullets(nodes: list[Node]) -> Iterator[tuple[list[Node], Node]]:
    for node in nodes:
        if node.level:
            yield from _bullets(node.children)
        elif node.is_bullet:
            yield nodes, node
