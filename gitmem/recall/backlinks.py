"""The pages that a page links to, and those that link to it."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import get_args

from gitmem.index.document import MOST_LINKS, link_key
from gitmem.model.layout import root_of
from gitmem.model.links import Kind, Link, keys_of
from gitmem.model.paths import fold
from gitmem.recall.combined_view import CombinedView


def rows_linking_to(pages: CombinedView, row: int, most: int | None = None) -> set[int]:
    """The pages with a link to `row`. None at all if over `most` may have one."""
    path, resolver = pages.path(row), pages.resolver
    targets = dict.fromkeys(_ways_to_write(path, pages.view.record(row).names))
    ways = list(itertools.product(get_args(Kind), targets))
    possible = pages.view.may_have([link_key(*way) for way in ways])
    candidates = [
        (source, Link(kind, target))
        for kind, target in itertools.compress(ways, possible)
        for source in pages.having(link_key(kind, target))
        if source != row and pages.recalled[source]
    ]
    if most is not None and len(candidates) > most:
        return set()
    return {
        source for source, link in candidates if resolver.resolve(pages.path(source), link) == path
    }


def neighbours(pages: CombinedView, row: int) -> list[int]:
    """The pages linked with `row` either way. A much-linked page tells little, so has none."""
    near = rows_linking_to(pages, row, MOST_LINKS)
    path, resolver = pages.path(row), pages.resolver
    targets = (resolver.resolve(path, link) for link in pages.view.links(row))
    near.update(target for target in map(pages.row, filter(None, targets)) if target is not None)
    return sorted(near - {row})


def _ways_to_write(path: str, names: list[str]) -> Iterator[str]:
    """Every `plain_target` that could lead to the page."""
    yield from map(fold, names)
    for key in keys_of(path):
        kind, _, place = key.partition("=")
        if kind != "name":
            parts = place.split("/")
            yield from ("/".join(parts[first:]) for first in range(len(parts)))
            yield from (f"/{place}", "/" + place[len(root_of(place)) :].lstrip("/"))
