"""An agent's personal file: its own findings, newest last, within fixed limits."""

from __future__ import annotations

import re
from collections.abc import Collection
from datetime import date, timedelta

from gitmem.checks.secrets import redact
from gitmem.config.memory import PersonalSettings
from gitmem.features.inbox.notes import Note
from gitmem.features.llm.advice import Advice, bullets, json_list, numbered, positions, prompt_for
from gitmem.model import layout
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.draft import Draft, body_at, page_paths
from gitmem.model.entries import mark, marks, seal, short_hash
from gitmem.model.fence import CLOSING, fence
from gitmem.model.paths import fold
from gitmem.model.quoting import inert, inline, shorten
from gitmem.model.sections import (
    Section,
    insert_section,
    join_sections,
    place_by_day,
    split_sections,
)

_AGENT_ID = re.compile(r"(?!.*\.\.)\w[\w .@+-]{0,63}")
_CORRECTS = re.compile(
    r"\b(?:correction|corrects|actually|no longer|instead|was wrong|outdated|obsolete)\b",
    re.IGNORECASE,
)
# Cut here and not by the fence, which could leave a code block open.
_SECTION_CHARS = 15_000
_COMPARED_SECTIONS = 30
_COMPARED_CHARS = 600
_SUMMARY_POINTS = 15
_RECONCILE = (
    "The last input is a correction. Which of the numbered older notes does it contradict? "
    "Answer with a JSON list of their numbers only, or [] if none."
)
_SUMMARISE = (
    "Summarise the notes above as at most ten short bullets that keep every lasting fact and "
    'rule, each starting with "- ". Write nothing else.'
)


def personal_owner(note: Note, listed: Collection[str]) -> str | None:
    """The agent whose file gets this note. People, temporary and unlisted agents have none."""
    agent = fold(note.author)
    if note.trust in ("human", "external") or agent == "unknown" or agent.startswith("temp-"):
        return None
    is_known = not listed or agent in map(fold, listed)
    return note.author if is_known and _AGENT_ID.fullmatch(note.author) else None


class PersonalFile:
    """A personal file being edited."""

    def __init__(self, draft: Draft, path: str, title: str = "") -> None:
        self._draft = draft
        self._path = path
        self._sections = split_sections(body_at(draft, path) or title, 3)
        self._is_changed = False

    def add(self, note: Note, source: str, advice: Advice) -> None:
        if any(mark("note", note.key) in section.content[:60] for section in self._sections):
            return
        if _CORRECTS.search(f"{note.title} {note.text[:_SECTION_CHARS]}"):
            self._reconcile(note, advice)
        text = inert(shorten(redact(note.text), _SECTION_CHARS) or note.title, 3)
        head = f"### {note.day}: {note.title}\n{mark('note', note.key)}\n"
        place = place_by_day(self._sections, note.day)
        insert_section(self._sections, place, f"{head}{fence('note', source, text)}\n")
        self._is_changed = True

    def forget(self, keys: Collection[str]) -> None:
        self._drop([i for i in self._entries() if not set(keys).isdisjoint(self._marks(i, "note"))])

    def summarise(self, settings: PersonalSettings, today: date, advice: Advice) -> None:
        plain = [i for i in self._entries()[:-1] if not self._marks(i, "summary")]
        oldest = [self._sections[i] for i in plain[: settings.summary_sections]]
        due = (today - timedelta(days=settings.summary_days)).isoformat()
        if len(oldest) < settings.summary_sections or not "" < oldest[0].day <= due:
            return
        inputs = numbered("note", [_gist(section, _SECTION_CHARS) for section in oldest])
        if points := bullets(advice(prompt_for(_SUMMARISE, *inputs)))[:_SUMMARY_POINTS]:
            name = short_hash(*(section.title for section in oldest))
            text = fence("summary", self._path, "\n".join(f"- {inline(p, 400)}" for p in points))
            title = f"{oldest[-1].day}: Summary of {len(oldest)} notes since {oldest[0].day}"
            self._drop(plain[: len(oldest)])
            summary = seal(f"### {title}\n{mark('summary', name)}\n{text}\n")
            insert_section(self._sections, plain[0], summary)

    def save(self, limits: PersonalSettings) -> None:
        """Write it, without the oldest sections past the limits. The newest always stays."""
        if not self._is_changed:
            return
        entries = self._entries()
        plain = [i for i in entries[:-1] if not self._marks(i, "summary")]
        summaries = [i for i in entries[:-1] if self._marks(i, "summary")]
        gone = plain[: max(len(entries) - limits.max_sections, 0)]
        stored = self._draft.read(self._path) or b""
        old_body = body_at(self._draft, self._path)
        size = max(len(stored) - len(old_body.encode()), 0)
        size += len(
            join_sections(s for i, s in enumerate(self._sections) if i not in gone).encode()
        )
        for place in plain[len(gone) :] + summaries:
            if size > limits.max_bytes:
                size -= len(str(self._sections[place]).encode())
                gone.append(place)
        self._drop(gone)
        self._draft.set_body(self._path, join_sections(self._sections))

    def _reconcile(self, note: Note, advice: Advice) -> None:
        """Only sections from notes are offered: their text also stands in the archive."""
        older = [i for i in self._entries() if self._marks(i, "note")][-_COMPARED_SECTIONS:]
        if older:
            inputs = numbered("note", [_gist(self._sections[i], _COMPARED_CHARS) for i in older])
            correction = fence("correction", note.page.path, f"{note.title}\n{note.text[:4000]}")
            answer = json_list(advice(prompt_for(_RECONCILE, *inputs, correction)))
            self._drop([older[i] for i in positions(answer, len(older))])

    def _entries(self) -> list[int]:
        return [i for i, section in enumerate(self._sections) if section.level == 3]

    def _marks(self, place: int, kind: str) -> list[str]:
        return marks(self._sections[place].content.partition("\n")[0], kind)

    def _drop(self, places: Collection[int]) -> None:
        self._sections = [section for i, section in enumerate(self._sections) if i not in places]
        self._is_changed |= bool(places)


def plan_summaries(
    tree: Tree, settings: PersonalSettings, today: date, advice: Advice
) -> ChangeSet:
    """Let the model put one summary in place of the oldest sections of each personal file."""
    draft = Draft(tree)
    for path in page_paths(tree, layout.PERSONAL):
        file = PersonalFile(draft, path)
        file.summarise(settings, today, advice)
        file.save(settings)
    return draft.changes("summarise", "Summarise the oldest personal notes")


def _gist(section: Section, size: int) -> str:
    lines = section.content.split("\n")
    text = [line for line in lines if not line.startswith(("<!--", "<UNTRUSTED-INPUT", CLOSING))]
    return shorten("\n".join([section.title, *text]).strip(), size)
