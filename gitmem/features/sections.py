"""Editing one `##` section of a page, and leaving the rest as it is."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from gitmem.core.arguments import PagePath, When, when_text
from gitmem.core.lookup import Lookup
from gitmem.core.session import Feature, Written
from gitmem.core.source_map import split
from gitmem.errors import Code, GitmemError
from gitmem.model import frontmatter
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.dates import try_date, try_end
from gitmem.model.draft import Draft, body_at
from gitmem.model.entries import Node, outline, render
from gitmem.model.limits import FRONTMATTER_DEPTH
from gitmem.model.paths import fold, is_page
from gitmem.model.quoting import inert, inline, required
from gitmem.model.sections import Section, append_block, close_fence, ended, split_sections
from gitmem.model.text import decode
from gitmem.model.yaml_write import set_nested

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


class Sections(Feature):
    """A section is named by its heading, in any case, with spaces or underscores.

    An unknown name raises `UnknownSectionError`, whose `available` lists the page's sections.
    """

    def ls(self, path: PagePath) -> list[str]:
        """The names of the page's sections."""
        prefix, inner = self._locate(path)
        return section_names(body_at(self._session.tree(prefix), inner))

    def append(
        self, path: PagePath, section: str, text: str, *, max_entries: int | None = None
    ) -> Written:
        """Add text at the section's end. With `max_entries`, only its last bullets stay."""
        text = self._given(text)
        return self._edit(path, lambda body: append_to_section(body, section, text, max_entries))

    def replace(self, path: PagePath, section: str, text: str) -> Written:
        """Replace the section's text, and keep its heading."""
        text = self._given(text) if text.strip() else ""
        return self._edit(path, lambda body: replace_section(body, section, text))

    def clear(self, path: PagePath, section: str) -> Written:
        """Empty the section, and keep its heading."""
        return self.replace(path, section, "")

    def clear_before(self, path: PagePath, section: str, cutoff: When) -> Written:
        """Drop the section's bullets that are stamped at or before `cutoff`."""
        return self._edit(path, lambda body: clear_before(body, section, when_text(cutoff)))

    def merge_frontmatter(self, path: PagePath, keys: Mapping[str, Any]) -> Written:
        """Set these keys, or remove those that are `None`. Mappings are merged key by key."""
        prefix, inner = self._locate(path)
        return self._session.write(
            lambda tree: plan_frontmatter(tree, inner, keys), prefix, path=inner
        )

    def _locate(self, given: PagePath) -> tuple[str, str]:
        lookup = Lookup(self._session)
        path = lookup.existing(given)
        if not is_page(path):
            raise lookup.missing(given)
        return split(path)

    def _given(self, text: str) -> str:
        text = required(text, "the text")
        return inert(text, 2) if self._session.caller.is_agent else text

    def _edit(self, path: PagePath, edit: Callable[[str], str]) -> Written:
        prefix, inner = self._locate(path)
        return self._session.write(lambda tree: plan_edit(tree, inner, edit), prefix, path=inner)


def plan_edit(tree: Tree, path: str, edit: Callable[[str], str]) -> ChangeSet:
    """Apply one of the edits below to a page's body."""
    draft = Draft(tree)
    draft.set_body(path, edit(body_at(tree, path)))
    return draft.changes("section-edit", f"Edit a section of {path}")


def plan_frontmatter(tree: Tree, path: str, keys: Mapping[str, Any]) -> ChangeSet:
    data = tree.read(path)
    if data is None:
        raise GitmemError(Code.NOT_FOUND, f"{path} was removed meanwhile; nothing was written")
    text = decode(data)
    files = {path: text.encode(merge_frontmatter(text.content, keys))}
    return ChangeSet("frontmatter-edit", f"Edit the frontmatter of {path}", files)


def section_names(body: str) -> list[str]:
    return [_name(section.title) for section in split_sections(body, 2) if section.level == 2]


def append_to_section(body: str, name: str, text: str, max_entries: int | None = None) -> str:
    """Add `text` at the section's end. With `max_entries`, only its last bullets stay."""
    if max_entries is not None and max_entries < 1:
        raise GitmemError(Code.INVALID_ARGUMENT, "max_entries is below 1", "give 1 or more")

    def edit(content: str) -> str:
        old = outline(content)
        new = outline(text)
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


def merge_frontmatter(content: str, keys: Mapping[str, Any]) -> str:
    """The page with these keys set, or removed where `None`. Mappings are merged key by key."""
    for key, value in keys.items():
        parts = frontmatter.split(content)
        written, error = frontmatter.read(parts)
        is_mapping = isinstance(value, Mapping) and isinstance(written.get(key), dict)
        if is_mapping and not (error or parts.is_toml):
            data = parts.data
            for names, leaf in _leaves([key], value):
                data = set_nested(data, names, leaf)
            content = str(replace(parts, data=data))
        else:
            content = frontmatter.set_keys(content, {key: value})
    return content


def _leaves(names: list[str], value: Any) -> Iterator[tuple[list[str], Any]]:
    if isinstance(value, Mapping) and len(names) < FRONTMATTER_DEPTH:
        for key, inner in value.items():
            yield from _leaves([*names, str(key)], inner)
    else:
        yield names, value


def _without(entries: list[Node], dropped: set[int]) -> str:
    pieces = []
    gap = ""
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
    content = close_fence(content)
    spacing = "\n" if place + 1 < len(sections) else ""
    sections[place] = replace(section, head=ended(section.head), content=content + spacing)
    return "".join(map(str, sections))


def _is_named(section: Section, name: str) -> bool:
    return section.level == 2 and _name(section.title) == _name(name.strip().removeprefix("## "))


def _name(title: str) -> str:
    return "_".join(fold(title).split())
