"""The record of a conversation: one page for each day of it, in its person's private source.

A page has a section for each prompt and each final answer. Adding what it already has changes
nothing, so a conversation can be stored in pieces, whole, or twice.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from gitmem.model import frontmatter, layout
from gitmem.model.dates import iso
from gitmem.model.entries import short_hash
from gitmem.model.page import Page
from gitmem.model.paths import cut_bytes, slugify
from gitmem.model.quoting import inert, inline
from gitmem.model.sections import split_sections

USER = "User"
AGENT = "Agent"
MESSAGE_BYTES = 3000
BODY_BYTES = 48_000
MOST_FILES = 100

_SHORTENED_BYTES = 300
_OPENING_MESSAGES = 2
_ECHO_SECONDS = 10
_TITLE_CHARS = 70
_SUMMARY_CHARS = 160
_FILE_CHARS = 200
_FILES = "Files touched"
_HEADING = re.compile(rf"(\d\d:\d\d:\d\d) ({USER}|{AGENT})")
_CUT = "\n\n[…]\n\n"
_GAP_NOTE = "Some messages from the middle of this day are left out.\n\n"


@dataclass(frozen=True)
class Message:
    time: datetime
    """With a zone."""
    role: str
    """`USER` for a prompt, `AGENT` for a final answer."""
    text: str
    """It may be empty, where only files were touched."""
    files: Sequence[str] = ()


@dataclass(frozen=True)
class Conversation:
    id: str
    """The client's own, so that a captured conversation and its transcript are one."""
    client: str
    messages: Sequence[Message]
    project: str = ""
    title: str = ""
    """By default, how its first prompt begins."""


@dataclass(frozen=True)
class Entry:
    """A message as a page holds it."""

    clock: str
    role: str
    text: str

    def render(self) -> str:
        return f"## {self.clock} {self.role}\n\n{self.text}\n\n"


@dataclass(frozen=True)
class Record:
    entries: list[Entry] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    has_gap: bool = False


def path_of(conversation: Conversation, day: str) -> str:
    """Within the private source. What a conversation did in another project is another page."""
    client = slugify(conversation.client, 30) or "agent"
    name = f"{client}-{short_hash(conversation.id, conversation.project, size=12)}"
    return f"{layout.RECORDS}/{day}/{name}.md"


def read(body: str) -> Record:
    entries = []
    files = []
    for section in split_sections(body, 2):
        if heading := _HEADING.fullmatch(section.title):
            entries.append(Entry(heading[1], heading[2], section.content.strip("\n")))
        elif section.title == _FILES:
            files = re.findall(r"^- `(.+)`$", section.content, re.MULTILINE)
    return Record(entries, files, body.lstrip().startswith(_GAP_NOTE.strip()))


def extended(old: Page | None, conversation: Conversation, keys: dict[str, Any]) -> str | None:
    """The page with these messages of one day in it, or `None` if that adds nothing.

    The caller has taken out what is private or secret. `keys` are more frontmatter.
    """
    before = read(old.body) if old else Record()
    record = _bounded(_merged(before, conversation.messages))
    if record == before:
        return None
    last = max(message.time for message in conversation.messages)
    earlier = old.when("updated") if old else None
    answers = [entry.text for entry in record.entries if entry.role == AGENT]
    opening = conversation.title or next((entry.text for entry in record.entries), "")
    meta = {
        "title": f"Conversation: {inline(opening, _TITLE_CHARS)}",
        "type": "conversation",
        "conversation": inline(conversation.id),
        "client": inline(conversation.client) or None,
        "project": conversation.project or None,
        **(old.meta if old else {}),
        "summary": inline(answers[-1], _SUMMARY_CHARS) if answers else None,
        "date": last.date().isoformat(),
        "updated": iso(max(last, earlier or last)),
        "trust": "agent",
        **keys,
    }
    return frontmatter.compose(meta, _body(record))


def shortened(text: str, size: int) -> str:
    """Its start and end within about `size` bytes. The point often follows a long paste."""
    data = text.encode(errors="replace")
    if len(data) <= size:
        return data.decode()
    end = data[-size // 3 :].decode(errors="ignore")
    return cut_bytes(data.decode(), 2 * size // 3) + _CUT + end


def _merged(record: Record, messages: Iterable[Message]) -> Record:
    new: dict[Entry, None] = {}
    files = dict.fromkeys(record.files)
    for message in messages:
        if text := _inert(shortened(message.text.strip(), MESSAGE_BYTES)):
            new[Entry(f"{message.time:%H:%M:%S}", message.role, text)] = None
        for file in message.files:
            files[inline(file.replace("`", "'"), _FILE_CHARS)] = None
    # A message that the page has shortened is still known by its time and its opening.
    known = set(map(_identity, new))
    kept = [entry for entry in record.entries if _identity(entry) not in known]
    added = [entry for entry in new if not any(_is_echo(entry, old) for old in kept)]
    entries = sorted([*kept, *added], key=lambda entry: entry.clock)
    return Record(entries, list(filter(None, files))[:MOST_FILES], record.has_gap)


def _identity(entry: Entry) -> tuple[str, str, bytes]:
    return entry.clock, entry.role, entry.text.encode()[: _SHORTENED_BYTES // 2]


def _is_echo(one: Entry, other: Entry) -> bool:
    """A hook and the client's transcript give one message slightly different times."""
    if _identity(one)[1:] != _identity(other)[1:]:
        return False
    return abs(_seconds(one.clock) - _seconds(other.clock)) <= _ECHO_SECONDS


def _seconds(clock: str) -> int:
    hours, minutes, seconds = map(int, clock.split(":"))
    return 3600 * hours + 60 * minutes + seconds


def _inert(text: str) -> str:
    return inert(text, 2).strip("\n") if text.strip() else ""


def _bounded(record: Record) -> Record:
    """Older messages are shortened first. If that is not enough, those in the middle go."""
    entries = list(record.entries)
    excess = sum(map(_size, entries)) - BODY_BYTES
    for number, entry in enumerate(entries):
        if excess > 0 and len(entry.text.encode()) > 2 * _SHORTENED_BYTES:
            text = _inert(shortened(entry.text, _SHORTENED_BYTES))
            entries[number] = Entry(entry.clock, entry.role, text)
            excess -= _size(entry) - _size(entries[number])
    resume = _OPENING_MESSAGES
    while excess > 0 and resume < len(entries) - 1:
        excess -= _size(entries[resume])
        resume += 1
    has_gap = record.has_gap or resume > _OPENING_MESSAGES
    return Record(entries[:_OPENING_MESSAGES] + entries[resume:], record.files, has_gap)


def _size(entry: Entry) -> int:
    return len(entry.render().encode())


def _body(record: Record) -> str:
    parts = [entry.render() for entry in record.entries]
    if record.has_gap:
        parts.insert(0, _GAP_NOTE)
    if record.files:
        parts += [f"## {_FILES}\n\n", *(f"- `{file}`\n" for file in record.files)]
    return "".join(parts).rstrip("\n") + "\n"
