"""A page's place among the others."""

from __future__ import annotations

from dataclasses import dataclass

from gitmem.model.links import links_of
from gitmem.model.paths import is_page, name_of
from gitmem.recall.corpus import Corpus


@dataclass(frozen=True)
class Graph:
    path: str
    links: list[str]
    """The pages that it links to, in the order of its text."""
    backlinks: list[str]
    unresolved: list[str]
    """Its links, as written, that lead to no page that the caller may read."""
    titles: dict[str, str]
    """Of the page, and of each in `links` and `backlinks`."""


def graph(corpus: Corpus, row: int) -> Graph:
    page, resolver = corpus.page_at(row), corpus.resolver
    resolved = [(link.target, resolver.resolve(page.path, link)) for link in links_of(page)]
    links = list(dict.fromkeys(path for _, path in resolved if path and path != page.path))
    unresolved = [target for target, path in resolved if not path and not _is_attachment(target)]
    backlinks = corpus.backlinks(page.path)
    rows = {path: corpus.row(path) for path in (page.path, *links, *backlinks)}
    titles = {path: corpus.view.record(at).title for path, at in rows.items() if at is not None}
    return Graph(page.path, links, backlinks, list(dict.fromkeys(unresolved)), titles)


def _is_attachment(target: str) -> bool:
    _, dot, suffix = name_of(target).rpartition(".")
    return (
        bool(dot)
        and suffix.isalnum()
        and not suffix.isdigit()
        and len(suffix) <= 6
        and not is_page(target)
    )
