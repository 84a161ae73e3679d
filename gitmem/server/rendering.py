"""The routes that show a page, and check and merge a draft of it. None of them writes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from gitmem.checks.admission import refusals
from gitmem.checks.rules import page_problems
from gitmem.core.source_map import split
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.merge.both import with_markers
from gitmem.merge.files import merge_versions
from gitmem.model import layout
from gitmem.model.limits import KIB
from gitmem.model.links import links_of
from gitmem.model.page import Page, parse_page
from gitmem.model.paths import page_path, printable
from gitmem.model.problems import Problem
from gitmem.model.text import decode, to_utf8
from gitmem.server.destinations import Destinations
from gitmem.server.routing import ANYONE, Body, Routes

RENDERED_CHARS = 256 * KIB
"""A page may hold 10 MiB, which would keep the parser busy for most of a minute."""
_MOST_LINKS_CHECKED = 500

routes = Routes("Dashboard")


class RenderRequest(Body):
    path: str
    text: str | None = None
    """A draft to show in place of what is saved."""
    at: str | None = None


class EditedPage(Body):
    path: str
    text: str


class Rivals(Body):
    path: str
    base: str | None = None
    """The text that both began from, if it is known."""
    current: str
    edited: str


@dataclass(frozen=True)
class Rendered:
    title: str
    meta: dict[str, Any]
    html: str
    truncated: bool
    """The page is too long, and this is its start."""
    addresses: dict[str, str]
    """Where each link in the frontmatter leads."""


@dataclass(frozen=True)
class Validated:
    problems: list[Problem]


@dataclass(frozen=True)
class Merged:
    text: str
    clean: bool
    """If not, each clash stands between git's conflict markers."""


@routes.post("/render", ANYONE, pool="read")
def render(kb: KnowledgeBase, body: RenderRequest) -> Rendered:
    """A page or a draft as sanitised HTML, with its links resolved for the caller."""
    from gitmem.server.markup import to_html

    if body.text is None:
        saved = kb.get(body.path, at=body.at)
        page = _parsed(saved.path, saved.text)
    else:
        page = _parsed(body.path, body.text)
    places = Destinations(kb, page.path, body.at)
    # In a file of many writers' entries, one's tag or comment could hide the others' words.
    allow_html = not layout.is_in(split(page.path)[1], layout.JOURNAL, layout.PINNED)
    shown = page.body[:RENDERED_CHARS]
    html = to_html(shown, places.address, places.attachment, allow_html=allow_html)
    heading = _parsed(page.path, page.text.content.removesuffix(page.body))
    addresses = {link.target: places.address(link) for link in links_of(heading)}
    return Rendered(page.title, page.meta, html, len(page.body) > RENDERED_CHARS, addresses)


@routes.post("/validate", ANYONE, pool="read")
def validate(kb: KnowledgeBase, body: EditedPage) -> Validated:
    """What is wrong with a draft: the errors that would refuse it, and warnings."""
    page = _parsed(body.path, body.text)
    settings = Internal(kb).settings
    refused = refusals(page.path, to_utf8(body.text), settings)
    # Advice quotes its line, which must not echo a secret.
    lines = {problem.line for problem in refused}
    lesser = [*page_problems(page, settings), *_broken_links(kb, page)]
    found = [*refused, *(problem for problem in lesser if problem.line not in lines)]
    return Validated(sorted(found, key=lambda problem: problem.line))


@routes.post("/merge", ANYONE, pool="read")
def merge(kb: KnowledgeBase, body: Rivals) -> Merged:
    """Two versions of a page in one text, merged as sync would where they share a `base`."""
    versions = [to_utf8(body.current), to_utf8(body.edited)]
    if body.base is not None:
        merge = merge_versions(page_path(body.path), to_utf8(body.base), *versions)
        if merge.merged is not None:
            return Merged(decode(merge.merged).content, True)
        versions = [merge.ours, merge.theirs]
    current, edited = (decode(data).content for data in versions)
    return Merged(with_markers(current, edited), current == edited)


def _parsed(path: str, text: str) -> Page:
    return parse_page(page_path(path), to_utf8(text))


def _broken_links(kb: KnowledgeBase, page: Page) -> list[Problem]:
    places = Destinations(kb, page.path, None)
    found = []
    for link in filter(places.is_broken, links_of(page)[:_MOST_LINKS_CHECKED]):
        line = page.text.content.count("\n", 0, link.start) + 1
        message = (
            f"nothing is called {printable(link.target[:200])}; mend the link, or add the page"
        )
        found.append(Problem(page.path, line, "broken_link", message, "warning"))
    return found
