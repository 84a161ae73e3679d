"""The pages that a page links to, and those that link to it."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import cast, get_args

from gitmem.index.document import MOST_LINKS, link_key
from gitmem.model.layout import root_of
from gitmem.model.links import LABEL, Kind, Link, distinct, keys_of, plain_target
from gitmem.model.page import parse_page
from gitmem.model.paths import fold, name_of, slug_of
from gitmem.recall.combined_view import CombinedView

_MOST_NAMESAKES = 32
_KINDS = (*get_args(Kind), LABEL)


def rows_linking_to(pages: CombinedView, row: int, most: int | None = None) -> set[int]:
    """The pages with a link to `row`. None at all if over `most` may have one."""
    path, resolver = pages.path(row), pages.resolver
    candidates = [
        (source, kind, target)
        for source, kind, target in possible_links(pages, path, pages.view.record(row).names)
        if source != row
    ]
    if most is not None and len(candidates) > most:
        return set()
    is_ambiguous = bool(candidates) and _may_differ_in_case(pages, path)
    found = set()
    for source, kind, target in candidates:
        # A key keeps neither letter case nor the other half of a link.
        if kind == LABEL or is_ambiguous:
            links = pages.view.links(source) or _links_of_hub(pages, source)
            if kind != LABEL:
                writer = pages.view.path(source)
                links = [link for link in links if plain_target(writer, link) == target]
        else:
            links = [Link(cast(Kind, kind), target)]
        if any(resolver.resolve(pages.path(source), link) == path for link in links):
            found.add(source)
    return found


def possible_links(
    pages: CombinedView, path: str, names: Iterable[str] = ()
) -> Iterator[tuple[int, str, str]]:
    """The page, kind and target of each link that could lead to a file or folder at `path`."""
    targets = list(dict.fromkeys(_ways_to_write(path, names)))
    possible = pages.view.may_have([link_key(kind, "") for kind in _KINDS], targets)
    for kind, target in itertools.compress(itertools.product(_KINDS, targets), possible.tolist()):
        for source in pages.having(link_key(kind, target)):
            if pages.recalled[source]:
                yield source, kind, target


def neighbours(pages: CombinedView, row: int) -> list[int]:
    """The pages linked with `row` either way. A much-linked page tells little, so has none."""
    near = rows_linking_to(pages, row, MOST_LINKS)
    path, resolver = pages.path(row), pages.resolver
    targets = (resolver.resolve(path, link) for link in pages.view.links(row))
    near.update(target for target in map(pages.row, filter(None, targets)) if target is not None)
    return sorted(near - {row})


def _may_differ_in_case(pages: CombinedView, path: str) -> bool:
    """Whether another page may have this one's name in another letter case."""
    rows = pages.view.rows_with(keys_of(path)[1])
    namesakes = rows[pages.readable.take(rows)]
    # A site may have thousands of pages named `index.md`.
    if len(namesakes) > _MOST_NAMESAKES:
        return True
    return len({slug_of(name_of(pages.path(row))) for row in namesakes.tolist()}) > 1


def _links_of_hub(pages: CombinedView, row: int) -> list[Link]:
    """The index lists none for a page that has very many."""
    return distinct(parse_page(pages.path(row), pages.data(row)))


def _ways_to_write(path: str, names: Iterable[str]) -> Iterator[str]:
    """Every `plain_target` that could lead to the page."""
    yield from map(fold, names)
    for key in keys_of(path):
        kind, _, place = key.partition("=")
        if kind != "name":
            parts = place.split("/")
            yield from ("/".join(parts[first:]) for first in range(len(parts)))
            yield from (f"/{place}", "/" + place[len(root_of(place)) :].lstrip("/"))
