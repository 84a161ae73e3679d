"""What is wrong between pages: links, ids and `supersedes`. All of it is a warning."""

from __future__ import annotations

import bisect
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from gitmem.model import layout
from gitmem.model.changes import Tree
from gitmem.model.circles import groups_in_order
from gitmem.model.links import Link, Resolver, links_of, names_of, plain_target
from gitmem.model.page import Page, parse_page
from gitmem.model.paths import (
    ancestors,
    conflict_original,
    fold,
    folder_of,
    is_hidden,
    is_page,
    is_under,
    join,
    name_of,
    printable,
)
from gitmem.model.problems import Problem

_TEMPLATE = re.compile(r"\{\{|\$\{|<%")
_MOST_PER_PAGE = 100


@dataclass(frozen=True)
class _Card:
    """What other pages need to know of a page."""

    id: str
    note: str
    trust: str
    names: list[str]
    supersedes: list[Link]


class Relations:
    """Reads other pages only when it has to, so that checking a few pages is quick."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._paths = tree.paths()
        self._cards: dict[str, _Card] = {}
        self._in_cycle: dict[str, bool] = {}

    def problems(self, page: Page) -> list[Problem]:
        self._cards.setdefault(page.path, _card_of(page))
        found = [*self._broken_links(page), *self._shared_id(page), *self._bad_claims(page)]
        return [Problem(page.path, line, code, text, "warning") for line, code, text in found]

    def _broken_links(self, page: Page) -> Iterator[tuple[int, str, str]]:
        links = (link for link in links_of(page) if link.kind != "supersedes")
        broken = [link for link in links if self._is_broken(page.path, link)][:_MOST_PER_PAGE]
        ends = [end.start() for end in re.finditer("\n", page.text.content)] if broken else []
        for link in broken:
            line = bisect.bisect(ends, link.start) + 1 if link.end else page.line_of(link.kind)
            target = printable(link.target[:200])
            yield line, "broken_link", f"nothing is called {target}; mend the link, or add the page"

    def _is_broken(self, source: str, link: Link) -> bool:
        target = plain_target(source, link).lstrip("/")
        if layout.is_nested_source(target) or is_hidden(target) or _TEMPLATE.search(target):
            return False
        if link.kind == "markdown":
            if posixpath.normpath(join(folder_of(source), link.target)).startswith("../"):
                return False  # It leaves the folder, so there is no telling.
            # `/docs/Web/CSS` is an address on the site that the pages are published as.
            top = target.partition("/")[0]
            if link.target[0] == "/" and not is_page(link.target) and top not in self._folders:
                return False
            if {target, join(fold(folder_of(source)), target)} & self._folders:
                return False
        return self._resolve(source, link) is None

    def _shared_id(self, page: Page) -> Iterator[tuple[int, str, str]]:
        card = self._card(page.path)
        if not card.id or not _stands_alone(page.path):
            return
        for other in self._by_id[card.id]:
            # A filed entry and its archived note are one finding.
            if other != page.path and not (card.note and card.note == self._card(other).note):
                message = f"{printable(other)} has the same `id`; give each page its own"
                yield page.line_of("id"), "duplicate_id", message
                return

    def _bad_claims(self, page: Page) -> Iterator[tuple[int, str, str]]:
        card = self._card(page.path)
        if not card.supersedes or not layout.is_recalled(page.path):
            return
        line = page.line_of("supersedes")
        for link in card.supersedes:
            old = self._superseded(page.path, link)
            if old is None and not layout.is_nested_source(link.target):
                target = printable(link.target[:200])
                message = f"`supersedes` names {target}, which is not a page; correct or remove it"
                yield line, "dangling_supersedes", message
            elif old and self._is_outranked(page.path, old):
                message = (
                    f"at {card.trust} trust it cannot supersede {printable(old)}, which has "
                    f"{self._card(old).trust} trust; have a person `pin` it, or remove the key"
                )
                yield line, "supersedes_higher_trust", message
        if self._is_in_cycle(page.path):
            message = "its `supersedes` leads back to itself; remove the key from one of the pages"
            yield line, "supersedes_cycle", message

    def _is_in_cycle(self, start: str) -> bool:
        """One walk settles every page that it reaches, so a chain is followed only once."""
        unsettled: dict[str, list[str]] = {}
        pending = [start]
        while pending:
            path = pending.pop()
            if path not in unsettled and path not in self._in_cycle:
                older = self._replaced_by(path)
                unsettled[path] = [old for old in older if old not in self._in_cycle]
                pending += unsettled[path]
        for group in groups_in_order(unsettled):
            is_circle = len(group) > 1 or group[0] in unsettled[group[0]]
            self._in_cycle |= dict.fromkeys(group, is_circle)
        return self._in_cycle[start]

    def _replaced_by(self, path: str) -> list[str]:
        found = (self._superseded(path, link) for link in self._card(path).supersedes)
        return [old for old in found if old and not self._is_outranked(path, old)]

    def _superseded(self, source: str, link: Link) -> str | None:
        found = self._resolve(source, link)
        if found is None and is_under(link.target, layout.INBOX):
            # The note has been consolidated since.
            return self._resolve(source, link._replace(target=name_of(link.target)))
        return found if found and is_page(found) else None

    def _is_outranked(self, new: str, old: str) -> bool:
        return layout.trust_rank(self._card(new).trust) < layout.trust_rank(self._card(old).trust)

    def _resolve(self, source: str, link: Link) -> str | None:
        found = self._by_path.resolve(source, link)
        return found if found or link.kind == "markdown" else self._by_name.resolve(source, link)

    def _card(self, path: str) -> _Card:
        if path not in self._cards:
            self._cards[path] = _card_of(parse_page(path, self._tree.read(path) or b""))
        return self._cards[path]

    @cached_property
    def _folders(self) -> set[str]:
        return {"", *(fold(folder) for path in self._paths for folder in ancestors(path))}

    @cached_property
    def _by_path(self) -> Resolver:
        return Resolver.of(self._paths)

    @cached_property
    def _by_name(self) -> Resolver:
        names = {path: self._card(path).names for path in filter(is_page, self._paths)}
        return Resolver.of(self._paths, names)

    @cached_property
    def _by_id(self) -> dict[str, list[str]]:
        holders = defaultdict(list)
        for path in filter(_stands_alone, filter(is_page, self._paths)):
            holders[self._card(path).id].append(path)
        return holders


def _stands_alone(path: str) -> bool:
    """Conflict copies and proposals repeat another page's id by their nature."""
    return layout.is_recalled(path) and not conflict_original(path)


def _card_of(page: Page) -> _Card:
    links = links_of(page) if "supersedes" in page.meta else []
    return _Card(
        page.value("id"),
        page.value("note"),
        layout.trust_of(page),
        names_of(page),
        [link for link in links if link.kind == "supersedes"],
    )
