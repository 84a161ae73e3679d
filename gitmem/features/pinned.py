"""`pinned.md`: the operator's notices for every prompt."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from gitmem.core.readable import ReadableTree
from gitmem.core.session import Feature, Written
from gitmem.core.shown import changed_since_shown
from gitmem.errors import Code, GitmemError
from gitmem.model import layout
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.comments import without_comments
from gitmem.model.draft import Draft, body_at
from gitmem.model.entries import short_hash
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
_HEADING = "# Pinned Context"


@dataclass(frozen=True)
class PinnedItem:
    title: str
    text: str
    level: str
    version: str = field(default="", compare=False)
    """Changes with the notice, and tells it from another of the same title."""


@dataclass(frozen=True)
class PinnedListing:
    pinned: list[PinnedItem]
    other_text: str = ""
    """What a person wrote in the file outside any notice. Agents are given that too."""


class Pinned(Feature):
    """Notices for every prompt. A change by anyone but an operator becomes a proposal.

    With `if_version`, a change is refused unless the notice is still at that version.
    """

    def ls(self) -> PinnedListing:
        """The notices, in the order in which a prompt has them."""
        tree = ReadableTree(self._session, self._session.caller.home)
        others = "".join(str(section) for section in _sections(tree) if not _item(section))
        return PinnedListing(read_pinned(tree), others.strip().removeprefix(_HEADING).strip())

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
        if_version: str | None = None,
    ) -> Written:
        """Change what is given of a notice, and keep the rest."""
        return self._write(
            lambda tree: plan_pinned_update(
                tree, title, new_title=new_title, text=text, level=level, if_version=if_version
            )
        )

    def rm(self, title: str, *, if_version: str | None = None) -> Written:
        """Remove a notice."""
        return self._write(lambda tree: plan_pinned_rm(tree, title, if_version))

    def _write(self, plan: Callable[[Tree], ChangeSet]) -> Written:
        return self._session.write(plan, self._session.caller.home, path=layout.PINNED)


def read_pinned(tree: Tree) -> list[PinnedItem]:
    return [item for section in _sections(tree) if (item := _item(section))]


def plan_pinned_add(tree: Tree, title: str, text: str, level: str = "info") -> ChangeSet:
    item = _checked(title, text, level)
    draft = Draft(tree)
    if item not in read_pinned(tree):
        _require_free(tree, item.title)
        body = body_at(tree, layout.PINNED) or _HEADING + "\n"
        draft.set_body(layout.PINNED, append_block(body, _written(item)))
    return draft.changes("pinned-add", f"Pin {item.title}")


def plan_pinned_update(
    tree: Tree,
    title: str,
    *,
    new_title: str | None,
    text: str | None,
    level: str | None,
    if_version: str | None = None,
) -> ChangeSet:
    """Change what is given, and keep the rest."""
    sections = _sections(tree)
    place, old = _find(sections, title, if_version)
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


def plan_pinned_rm(tree: Tree, title: str, if_version: str | None = None) -> ChangeSet:
    sections = _sections(tree)
    place, old = _find(sections, title, if_version)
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
    text = re.sub(r"\A\s*\n", "", section.content.rstrip())
    # An agent is not shown comments, and its version must still be the one that a write checks.
    version = short_hash(title, without_comments(text).strip(), level, size=12)
    return PinnedItem(title, text, level, version)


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


def _find(sections: list[Section], title: str, if_version: str | None) -> tuple[int, PinnedItem]:
    items = {i: item for i, section in enumerate(sections) if (item := _item(section))}
    spellings = (fold(title.strip()), fold(_title(title)))
    named = [(place, item) for place, item in items.items() if fold(item.title) in spellings]
    meant = [(place, item) for place, item in named if if_version in (None, item.version)]
    versions = list(dict.fromkeys(item.version for _, item in meant))
    if len(versions) > 1:
        raise GitmemError(
            Code.INVALID_ARGUMENT,
            f"{len(meant)} notices have the title {inline(title)!r}; nothing was written",
            f"name one with --if-version; in order, they are {', '.join(versions[:10])}",
        )
    if meant:
        return meant[0]
    if named:
        raise changed_since_shown(f"the notice {inline(title)!r}")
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
