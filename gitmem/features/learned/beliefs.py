"""The beliefs that a page holds: one for each fact or lesson, or else the page as a whole."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from gitmem.model import layout, rules
from gitmem.model.changes import blob_id
from gitmem.model.entries import outline
from gitmem.model.facts import FactEntry, read_fact
from gitmem.model.forgotten import PageEntry, entries_of
from gitmem.model.lessons import LessonEntry, read_lesson
from gitmem.model.page import parse_page
from gitmem.model.paths import folder_of, is_under, name_of


class Kind(StrEnum):
    FINDING = "finding"
    NOTE = "note"
    EPISODE = "episode"
    RULE = "rule"
    LESSON = "lesson"
    FEEDBACK = "feedback"
    """A signal that has not been folded into a lesson yet."""
    FACT = "fact"


@dataclass(frozen=True)
class Belief:
    kind: Kind
    version: str
    """The page's. For a fact or lesson it is that of its own lines, which name it in its page."""
    text: str
    """What an edit changes: a fact's value, a lesson's words, or a page's body."""
    entry: PageEntry | None = None
    fact: FactEntry | None = None
    lesson: LessonEntry | None = None

    @property
    def words(self) -> str:
        """Equal in two versions of a page that say this same thing."""
        return self.entry.text if self.entry else self.text


def beliefs_in(path: str, data: bytes) -> list[Belief]:
    """`path` is relative to its repository."""
    page = parse_page(path, data)
    if rules.is_lessons(path) or is_under(path, layout.FACTS):
        return list(filter(None, map(_of_entry, entries_of(page))))
    text = page.body.strip()
    return [Belief(_kind_of(path), blob_id(data), text)] if text else []


def is_waiting_signal(path: str) -> bool:
    return is_under(path, layout.SIGNALS) and name_of(folder_of(path)) == "pending"


def _of_entry(entry: PageEntry) -> Belief | None:
    version = blob_id(entry.lines.strip().encode())
    node = outline(entry.lines)[0]
    if rules.is_lessons(entry.path):
        if lesson := read_lesson(node):
            return Belief(Kind.LESSON, version, lesson.text, entry, lesson=lesson)
    elif fact := read_fact(node):
        return Belief(Kind.FACT, version, fact.value.text, entry, fact=fact)
    return None


def _kind_of(path: str) -> Kind:
    if rules.is_rule(path):
        return Kind.RULE
    if is_waiting_signal(path):
        return Kind.FEEDBACK
    if is_under(path, layout.EPISODES):
        return Kind.EPISODE
    if is_under(path, layout.INBOX) or layout.is_daily_note(path):
        return Kind.NOTE
    return Kind.FINDING
