"""Editing one `##` section of a page, and leaving the rest as it is."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from gitmem.errors import Code, GitmemError
from gitmem.memory.quoting import inline
from gitmem.model.dates import try_date, try_end
from gitmem.model.entries import Node, outline, render
from gitmem.model.paths import fold
from gitmem.model.sections import Section, append_block, ended, split_sections

_STAMP = re.compile(
    r"\s*\S+\s+(?:\[[ xX]\]\s+)?[\[*(]{0,2}"
    r"(\d{4}-\d\d-\d\d(?:[T ]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?)"
)


class UnknownSectionError(GitmemError):
    """Carries the sections that the page does have."""

    def __init__(self, name: str, available: list[str]) -> None:
        hint = (
            f"its sections are {', '.join(available[:30])}" if available else "add a `##` heading"
        )
        message = f"the page has no section {inline(name)!r}; nothing was written"
        super().__init__(Code.UNKNOWN_SECTION, message, hint)
        self.available = available


def section_names(body: str) -> list[str]:
    return [_name(section.title) for section in split_sections(body, 2) if section.level == 2]


def append_to_section(body: str, name: str, text: str, max_entries: int | None = None) -> str:
    """Add `text` at the section's end. With `max_entries`, only its last bullets stay."""
    if max_entries is not None and max_entries < 1:
        raise GitmemError(Code.INVALID_ARGUMENT, "max_entries is below 1", "give 1 or more")

    def edit(content: str) -> str:
        old, new = outline(content), outline(text)
        continues = old and new and old[-1].is_bullet and new[0].is_bullet
        content = render(old) + ended(text) if continues else append_block(render(old), text)
        entries = outline(content if old else "\n" + content)
        surplus = [id(node) for node in entries if node.is_bullet][: -(max_entries or 0)]
        return _without(entries, set(surplus))

    return _edit(body, name, edit)


def replace_section(body: str, name: str, text: str) -> str:
    """Put `text` in place of the section's content. Empty text clears it."""
    return _edit(body, name, lambda _: "\n" + ended(text.strip("\n")) if text.strip() else "")


def clear_before(body: str, name: str, cutoff: str) -> str:
    """Drop the section's bullets that are stamped at or before `cutoff`. A day is a whole day."""
    limit = try_end(cutoff)
    if not limit:
        raise GitmemError(
            Code.INVALID_ARGUMENT,
            f"the cutoff {inline(cutoff, 40)!r} is not a date; nothing was written",
            "write it as 2026-06-07 or 2026-06-07 18:00",
        )

    def is_old(node: Node) -> bool:
        found = _STAMP.match(node.line) if node.is_bullet else None
        moment = try_date(found[1]) if found else None
        return moment is not None and moment <= limit

    def edit(content: str) -> str:
        entries = outline(content)
        old = {id(node) for top in entries for node in (top, *top.walk()) if is_old(node)}
        return _without(entries, old) if old else content

    return _edit(body, name, edit)


def _without(entries: list[Node], dropped: set[int]) -> str:
    pieces, gap = [], ""
    for node in entries:
        gap = max(gap, node.gap)
        if id(node) not in dropped:
            below = render(node.children) if node.opens_code else _without(node.children, dropped)
            pieces.append(gap + node.line + below)
            gap = ""
    return "".join(pieces)


def _edit(body: str, name: str, edit: Callable[[str], str]) -> str:
    sections = split_sections(body, 2)
    place = next((i for i, section in enumerate(sections) if _is_named(section, name)), None)
    if place is None:
        raise UnknownSectionError(name, section_names(body))
    section = sections[place]
    content = edit(section.content)
    if content.strip("\n") == section.content.strip("\n"):
        return body
    spacing = "\n" if place + 1 < len(sections) else ""
    sections[place] = replace(section, head=ended(section.head), content=content + spacing)
    return "".join(map(str, sections))


def _is_named(section: Section, name: str) -> bool:
    return section.level == 2 and _name(section.title) == _name(name.strip().removeprefix("## "))


def _name(title: str) -> str:
    return "_".join(fold(title).split())
