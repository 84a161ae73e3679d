"""The pages that a page links to, and those that link to it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import get_args

from gitmem.index.document import link_key
from gitmem.model.links import Kind, Link, keys_of, root_of
from gitmem.model.paths import fold
from gitmem.recall.shelves import Shelves


def rows_linking_to(pages: Shelves, row: int, most: int | None = None) -> dict[int, Kind]:
    """Each page with a link to `row`, and its kind. None at all if over `most` may have one."""
    path, resolver = pages.path(row), pages.resolver
    candidates = [
        (source, Link(kind, target))
        for target in dict.fromkeys(_ways_to_write(path, pages.view.record(row).names))
        for kind in get_args(Kind)
        for source in pages.having(link_key(kind, target))
        if source != row and pages.recalled[source]
    ]
    if most is not None and len(candidates) > most:
        return {}
    return {
        source: link.kind
        for source, link in candidates
        if resolver.resolve(pages.path(source), link) == path
    }


def _ways_to_write(path: str, names: list[str]) -> Iterator[str]:
    """Every `plain_target` that could lead to the page."""
    yield from map(fold, names)
    for key in keys_of(path):
        kind, _, place = key.partition("=")
        if kind != "name":
            parts = place.split("/")
            yield from ("/".join(parts[first:]) for first in range(len(parts)))
            yield from (f"/{place}", "/" + place[len(root_of(place)) :].lstrip("/"))
