"""The short brief that a conversation starts with: the base's core pages, and its project's."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Iterator

import numpy as np

from gitmem.features.recalling.reply import Reply
from gitmem.index.document import Flag
from gitmem.index.passages import strip_bookkeeping
from gitmem.index.segment import Array
from gitmem.model import layout, projects
from gitmem.model.fence import fence
from gitmem.model.paths import cut_bytes, join, name_of
from gitmem.model.text import one_line
from gitmem.recall.context import by_date
from gitmem.recall.items import Item, item_of
from gitmem.recall.packing import size_of
from gitmem.recall.scope import is_given_elsewhere, of_project
from gitmem.recall.telemetry import Given

_CORE_BYTES = 1_500
_MOST_LISTED = 8
_MOST_NEWEST = 5
_NEWEST_BYTES = 300
_LINE_BYTES = 140


def give_brief(reply: Reply, recent: Iterable[str], given_as_rules: Collection[str]) -> None:
    """`recent` are the paths that last changed, newest first."""
    reply.add_pages(list(_core_pages(reply)), "brief")
    if reply.project:
        _list_project(reply, recent, given_as_rules)
    reply.known.project = reply.project


def _core_pages(reply: Reply) -> Iterator[Item]:
    corpus = reply.corpus
    today = layout.daily_note(corpus.now.date().isoformat())
    names = [layout.ROOT_MEMORY, layout.BEHAVIOR, today]
    if reply.project:
        folder = projects.folder_for(reply.project)
        names = [join(folder, layout.ROOT_MEMORY), join(folder, name_of(today)), *names]
    roots = [repo.prefix for repo in corpus.repos if not repo.is_mount]
    for name, root in itertools.product(names, roots):
        path = join(root, name)
        row = reply.givable_row(path)
        if row is None or path in reply.known.pages:
            continue
        if text := _opening(corpus.page_at(row).body, _CORE_BYTES):
            yield item_of(corpus, row, text, "every conversation starts with it")


def _opening(body: str, size: int) -> str:
    """The body whole, or its first lines within `size` bytes and a sign that there is more."""
    whole = strip_bookkeeping(body).strip()
    start = cut_bytes(whole, size)
    if start == whole:
        return whole
    lines = start.rpartition("\n")[0].rstrip()
    return f"{lines or start}\n… (fetch the page for the rest)"


def give_newest(reply: Reply, recent: Iterable[str]) -> None:
    """The openings of the pages that last changed, whatever they are about."""
    corpus = reply.corpus
    items = [
        item_of(corpus, row, _opening(corpus.page_at(row).body, _NEWEST_BYTES), "it is new")
        for row in _newest(reply, _not_yet_given(reply, []), recent, _MOST_NEWEST)
    ]
    reply.add_pages(items, "brief")


def _not_yet_given(reply: Reply, others: Collection[str]) -> Array:
    corpus = reply.corpus
    rows: Array = reply.givable & ~corpus.mounted
    rows &= ~corpus.flagged(Flag.ARCHIVED) & ~corpus.flagged(Flag.QUOTES)
    for row in map(corpus.row, [*reply.known.pages, *others]):
        if row is not None:
            rows[row] = False
    return rows


def _newest(reply: Reply, among: Array, recent: Iterable[str], most: int) -> list[int]:
    corpus = reply.corpus
    every: list[int] = np.flatnonzero(among).tolist()
    if not every:
        return []
    rows: dict[int, None] = {}
    for row in itertools.chain(map(corpus.row, recent), by_date(corpus, among), every):
        if row is not None and among[row] and not is_given_elsewhere(corpus.view.path(row)):
            rows[row] = None
        if len(rows) == min(most, len(every)):
            break
    return list(rows)


def _list_project(reply: Reply, recent: Iterable[str], given_as_rules: Collection[str]) -> None:
    """Titles alone. A page's text waits for a prompt that it bears on."""
    corpus = reply.corpus
    own = _not_yet_given(reply, [*reply.known.listed, *given_as_rules])
    own &= of_project(corpus, reply.project)
    total = int(np.count_nonzero(own))
    lines = {
        corpus.path(row): _line(reply, row) for row in _newest(reply, own, recent, _MOST_LISTED)
    }
    if not lines:
        return
    heading = f"The newest of the {total:,} pages on this project:"
    if total == len(lines):
        heading = "Pages on this project:"
    text = f"{heading}\n" + fence("project", reply.project, "\n".join(lines.values()))
    given = [Given(path, "listed", "it is this project's", size_of(lines[path])) for path in lines]
    if reply.add(text, given, list(lines.values())):
        reply.known.listed += lines


def _line(reply: Reply, row: int) -> str:
    record = reply.corpus.view.record(row)
    about = ": ".join(filter(None, [record.title, record.summary]))
    return f"- [{one_line(reply.corpus.path(row))}] {cut_bytes(one_line(about), _LINE_BYTES)}"
