"""`pinned.md`: the operator's notices for every prompt."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from gitmem.core.readable import ReadableTree
from gitmem.core.session import Feature, Written
from gitmem.errors import Code, GitmemError
from gitmem.model import layout
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.draft import Draft, body_at
from gitmem.model.paths import fold
from gitmem.model.quoting import bounded, chosen, inert, inline, required
from gitmem.model.sections import (
    Section,
    append_block,
    insert_section,
    join_sections,
    split_sections,
)

LEVELS = {"info": "", "warning": "🟡", "critical": "🔴"}
_TITLE_CHARS = 200


@dataclass(frozen=True)
class PinnedItem:
    title: str
    text: str
    level: str


@dataclass(frozen=True)
class PinnedListing:
    pinned: list[PinnedItem]


class Pinned(Feature):
    """Notices for every prompt. A change by anyone but an operator becomes a proposal."""

    def ls(self) -> PinnedListing:
        """The notices, in the order in which a prompt has them."""
        return PinnedListing(read_pinned(ReadableTree(self._session, self._session.caller.home)))

    def add(self, title: str, text: str, *, level: str = "info") -> Written:
        """Add a notice. `level` is info, warning or critical."""
        return self._write(lambda tree: plan_pinned_add(tree, title, text, level))

    def update(
        self,
        title: str,
        *,
        new_title: str | None = None,
        text: str | None = None,
        level: str | None = None,
    ) -> Written:
        """Change what is given of a notice, and keep the rest."""
        return self._write(
            lambda tree: plan_pinned_update(
                tree, title, new_title=new_title, text=text, level=level
            )
        )

    def rm(self, title: str) -> Written:
        """Remove a notice."""
        return self._write(lambda tree: plan_pinned_rm(tree, title))

    def _write(self, plan: Callable[[Tree], ChangeSet]) -> Written:
        return self._session.write(plan, self._session.caller.home, path=layout.PINNED)


def read_pinned(tree: Tree) -> list[PinnedItem]:
    return [item for section in _sections(tree) if (item := _item(section))]


def plan_pinned_add(tree: Tree, title: str, text: str, level: str = "info") -> ChangeSet:
    item = _checked(title, text, level)
    draft = Draft(tree)
    if item not in read_pinned(tree):
        _require_free(tree, item.title)
        body = body_at(tree, layout.PINNED) or "# Pinned Context\n"
        draft.set_body(layout.PINNED, append_block(body, _written(item)))
    return draft.changes("pinned-add", f"Pin {item.title}")


def plan_pinned_update(
    tree: Tree, title: str, *, new_title: str | None, text: str | None, level: str | None
) -> ChangeSet:
    """Change what is given, and keep the rest."""
    sections = _sections(tree)
    place, old = _find(sections, title)
    item = PinnedItem(
        old.title if new_title is None else _title(new_title),
        old.text if text is None else _text(text),
        old.level if level is None else chosen(level, LEVELS, "the level"),
    )
    if fold(item.title) != fold(old.title):
        _require_free(tree, item.title)
    draft = Draft(tree)
    if item != old:
        insert_section(sections, place, _written(item, sections.pop(place).level))
        draft.set_body(layout.PINNED, join_sections(sections))
    return draft.changes("pinned-update", f"Update the pinned {item.title}")


def plan_pinned_rm(tree: Tree, title: str) -> ChangeSet:
    sections = _sections(tree)
    place, old = _find(sections, title)
    draft = Draft(tree)
    draft.set_body(layout.PINNED, join_sections(sections[:place] + sections[place + 1 :]))
    return draft.changes("pinned-rm", f"Unpin {old.title}")


def _sections(tree: Tree) -> list[Section]:
    return split_sections(body_at(tree, layout.PINNED), 3)


def _item(section: Section) -> PinnedItem | None:
    if section.level < 2:
        return None
    signed = (name for name, sign in LEVELS.items() if sign and section.title.startswith(sign))
    level = next(signed, "info")
    title = section.title.removeprefix(LEVELS[level]).strip()
    return PinnedItem(title, re.sub(r"\A\s*\n", "", section.content.rstrip()), level)


def _checked(title: str, text: str, level: str) -> PinnedItem:
    return PinnedItem(_title(title), _text(text), chosen(level, LEVELS, "the level"))


def _title(given: str) -> str:
    # A leading sign would be read back as the level, and trailing hashes as part of the heading.
    plain = given.strip().lstrip("".join(LEVELS.values()) + " ")
    title = inline(bounded(plain, "the title", _TITLE_CHARS), 2 * _TITLE_CHARS)
    return title[:-1] + "\\#" if f" {title}".rstrip("#").endswith(" ") else title


def _text(given: str) -> str:
    return inert(required(given, "the text"), 3).rstrip()


def _written(item: PinnedItem, depth: int = 3) -> str:
    heading = " ".join(filter(None, ["#" * depth, LEVELS[item.level], item.title]))
    return f"{heading}\n\n{item.text}\n"


def _find(sections: list[Section], title: str) -> tuple[int, PinnedItem]:
    items = {i: item for i, section in enumerate(sections) if (item := _item(section))}
    for place, item in items.items():
        if fold(item.title) in (fold(title.strip()), fold(_title(title))):
            return place, item
    titles = ", ".join(repr(item.title) for item in list(items.values())[:10])
    raise GitmemError(
        Code.NOT_FOUND,
        f"nothing is pinned under the title {inline(title)!r}; nothing was written",
        f"the titles are {titles}" if titles else "add it with `gitmem pinned add`",
    )


def _require_free(tree: Tree, title: str) -> None:
    if any(fold(item.title) == fold(title) for item in read_pinned(tree)):
        raise GitmemError(
            Code.ALREADY_EXISTS,
            f"{title!r} is already pinned; nothing was written",
            "choose another title, or change it with `gitmem pinned update`",
        )
