"""What the index keeps of one page.

A page becomes several units, each a Whoosh document: one for each `Field` before `BODY`, then one
for each passage.
"""

from __future__ import annotations

import bisect
import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum, IntFlag
from typing import Any, NamedTuple

import numpy as np

from gitmem.index.languages import BITS, languages_of
from gitmem.index.passages import Quote, cut_passages, mask_bookkeeping, quotes_in
from gitmem.index.terms import words_of
from gitmem.model import fields, layout, links
from gitmem.model.comments import shown
from gitmem.model.dates import try_end
from gitmem.model.languages import language_named
from gitmem.model.markdown import Heading, headings
from gitmem.model.page import Page, parse_page
from gitmem.model.paths import conflict_original, fold, is_under, slug_of

_NOT_WORDS = {"title", "aliases", "tags", "keywords", "summary", "description", "ask_examples"}
_NOT_WORDS |= {"trust", "status", "origin", "memory_type", "supersedes", "note", "modified", "lang"}
_NOT_WORDS |= {"tag", "alias", *fields.NUMBERS, *fields.DATES}
MOST_LINKS = 100
"""A page with more links than this, in one direction, is a list: its links say little."""


class Field(IntEnum):
    NAME = 0
    """Title and aliases."""
    ABOUT = 1
    """Tags, keywords, summary and example questions."""
    HEADINGS = 2
    OTHER = 3
    """The path, and the other values in the frontmatter."""
    BODY = 4


class Flag(IntFlag):
    RECALLED = 1
    INVALID = 2
    SUPERSEDES = 4
    ARCHIVED = 8
    QUOTES = 16
    PROCEDURAL = 32
    CONFLICT = 64
    BOOKKEEPING = 128


PAGE_COLUMNS = np.dtype(
    [
        *((name, "u1") for name in ("flags", "status", "trust")),
        *((name, "<f4") for name in ("importance", "confidence")),
        *((name, "<f8") for name in ("date", "changed", "valid_to")),
        *((name, "<i8") for name in ("finding", "project", "agent", "languages")),
    ]
)
"""What ranking reads for all pages at once. Times are in seconds; NaN and 0 stand for absent."""


class PageRecord(NamedTuple):
    """What is read for one page at a time."""

    version: str
    title: str
    size: int
    summary: str
    tags: list[str]
    type: str
    memory_type: str
    project: str
    agent: str
    date: str
    updated: str
    names: list[str]
    supersedes: list[str]
    quotes: list[tuple[int, int, str]]


@dataclass(frozen=True)
class Document:
    path: str
    record: PageRecord
    columns: tuple[float, ...]
    keys: list[str]
    linked: list[tuple[Any, ...]]
    """The first fields of each distinct `Link`. Empty past `MOST_LINKS`."""
    texts: list[str]
    """The text of each unit."""
    starts: list[int]
    """Where each passage starts in the page's content."""
    sections: list[int]
    """Where the heading over each passage starts, or -1."""
    languages: tuple[str, ...]
    content: str
    """What the passages are spans of. Empty if the index is to keep no copy."""


def describe(page: Page, version: str, size: int, language: str = "") -> Document:
    """`language` is that of a page which states none. If it is empty, the page's is detected."""
    # Links count in comments too, as a move has to find them there.
    linked = links.distinct(page)
    if "%" in page.body and "%%" in page.body:
        page = parse_page(page.path, shown(page.path, page.text.encode(page.text.content)))
    content = page.text.content
    quotes = quotes_in(page.path, content)
    offset = len(content) - len(page.body)
    masked = mask_bookkeeping(content)
    outline = list(headings(page.body))
    spans = list(_spans(masked, offset, quotes))
    record = _record(page, version, size, quotes)
    texts = [*_field_texts(page, outline), *[masked[start:end] for start, end in spans]]
    keys = list(dict.fromkeys(_keys(page, record, linked)))
    kept: list[tuple[Any, ...]] = []
    if len(linked) <= MOST_LINKS:
        kept = [link if link.label else link[:2] for link in linked]
    starts = [start for start, _ in spans]
    marks = [-1, *(offset + heading.start for heading in outline)]
    # A passage may begin with the blank line before its heading.
    sections = [marks[bisect.bisect_right(marks, start + 1) - 1] for start in starts]
    languages = _languages(page, language, texts)
    columns = (*_columns(page, record, masked != content), sum(BITS[code] for code in languages))
    return Document(
        page.path, record, columns, keys, kept, texts, starts, sections, languages, content
    )


def label_code(label: str) -> int:
    """A project, agent or note id as a number for a column; 0 for none."""
    if not label:
        return 0
    digest = hashlib.blake2b(fold(label).encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def meta_key(key: str, value: str) -> str:
    return f"meta.{fold(key.strip())}={fold(value.strip())}"


def title_key(title: str) -> str:
    return "title=" + " ".join(words_of(title))


def link_key(kind: str, target: str) -> str:
    return f"{kind}={target}"


def _languages(page: Page, default: str, texts: list[str]) -> tuple[str, ...]:
    if stated := dict.fromkeys(filter(None, map(language_named, page.values("lang")))):
        return tuple(stated)
    if default:
        return (default,)
    return languages_of(" ".join([*texts[: Field.HEADINGS], *texts[Field.BODY :]]))


def _spans(content: str, start: int, quotes: list[Quote]) -> Iterator[tuple[int, int]]:
    for quote in quotes:
        if quote.start >= start:
            yield from cut_passages(content, start, quote.start)
            yield from cut_passages(content, quote.start, quote.end)
            start = quote.end
    yield from cut_passages(content, start, len(content))


def _field_texts(page: Page, outline: list[Heading]) -> list[str]:
    about = [page.value("summary"), page.value("description")]
    about += [*page.tags, *page.values("keywords"), *page.values("ask_examples")]
    other = [page.parts.data] if page.error else []
    for key, value in page.meta.items():
        if key not in _NOT_WORDS:
            other += (text for _, text in _scalars(key, value))
    title = page.title
    titles = "\n".join([heading.text for heading in outline if heading.text != title])
    return [
        "\n".join([page.title, *page.values("aliases")]),
        "\n".join(filter(None, about)),
        mask_bookkeeping(titles),
        "\n".join([slug_of(page.path).replace("/", " "), *other]),
    ]


def _scalars(key: str, value: Any) -> Iterator[tuple[str, str]]:
    """Each single value below a key, with its dotted name."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _scalars(f"{key}.{name}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _scalars(key, inner)
    elif value is not None:
        yield key, str(value)


def _keys(page: Page, record: PageRecord, linked: list[links.Link]) -> Iterator[str]:
    yield from links.keys_of(page.path, record.names)
    yield from map(title_key, (page.title, *page.values("aliases")))
    for tag in record.tags:
        # As in Obsidian, `ops/deploy` is also tagged `ops`.
        parts = tag.split("/", 8)
        yield from (meta_key("tags", "/".join(parts[:end])) for end in range(1, len(parts) + 1))
    for key, value in page.meta.items():
        for name, text in _scalars(key, value):
            yield meta_key(name, text)
            if text.startswith("[["):
                yield meta_key(name, links.target_of(text))
        if key in fields.DATES and (moment := page.when(key)):
            yield meta_key(key, moment.date().isoformat())
    for link in linked:
        yield link_key(link.kind, links.plain_target(page.path, link))
        if link.label:
            yield link_key(links.LABEL, links.plain_target(page.path, link.reversed()))


def _record(page: Page, version: str, size: int, quotes: list[Quote]) -> PageRecord:
    date, updated = page.date, _updated(page)
    return PageRecord(
        version=version,
        title=page.title,
        size=size,
        summary=page.summary[:500],
        tags=page.tags,
        type=page.value("type"),
        memory_type=page.value("memory_type"),
        project=page.value("project"),
        agent=page.value("agent"),
        date=date.date().isoformat() if date else "",
        updated=updated.date().isoformat() if updated else "",
        names=links.names_of(page),
        supersedes=[links.target_of(value) for value in page.values("supersedes")],
        quotes=list(quotes),
    )


def _columns(page: Page, record: PageRecord, has_bookkeeping: bool) -> tuple[float, ...]:
    path, status = page.path, page.value("status")
    if is_under(path, layout.SWEPT) and status != "retracted":
        status = "expired"
    archived = is_under(path, layout.ARCHIVE)
    flags = (
        (Flag.RECALLED, layout.is_recalled(path)),
        (Flag.INVALID, page.problems),
        (Flag.SUPERSEDES, record.supersedes),
        (Flag.ARCHIVED, archived),
        (Flag.QUOTES, record.quotes),
        (Flag.PROCEDURAL, record.memory_type == "procedural"),
        (Flag.CONFLICT, conflict_original(path)),
        (Flag.BOOKKEEPING, has_bookkeeping),
    )
    importance, confidence = page.fraction("importance"), page.fraction("confidence")
    # Only consolidation and operators write these folders, so no agent can speak for a finding.
    filed = archived or is_under(path, layout.KNOWLEDGE)
    return (
        sum([flag for flag, holds in flags if holds]),
        fields.STATUSES.index(status) if status in fields.STATUSES else 0,
        layout.trust_rank(layout.trust_of(page)),
        math.nan if importance is None else importance,
        math.nan if confidence is None else confidence,
        _seconds(page.date),
        _seconds(_updated(page) or page.date),
        _seconds(try_end(page.value("valid_to")) if "valid_to" in page.meta else None),
        label_code(page.value("note") if filed else ""),
        label_code(record.project),
        label_code(layout.owning_agent(path) or ""),
    )


def _updated(page: Page) -> datetime | None:
    return page.when("updated") or page.when("modified")


def _seconds(moment: datetime | None) -> float:
    return moment.timestamp() if moment else math.nan
