"""Telling a conversation that a page it was given is no longer as it was."""

from __future__ import annotations

from dataclasses import dataclass

from gitmem.features.recalling.reply import Reply
from gitmem.model.fence import fence
from gitmem.model.text import one_line
from gitmem.recall.items import Item, Shown, item_of
from gitmem.recall.packing import size_of
from gitmem.recall.scope import is_given_elsewhere
from gitmem.recall.telemetry import Given

_HEADING = "Memory that this conversation was given is out of date:"
_MOST_A_TURN = 12


@dataclass(frozen=True)
class Update:
    path: str
    what: str
    """It ends a sentence that starts with the path."""
    instead: tuple[int, ...] = ()
    """The rows of the pages that now hold."""


def give_updates(reply: Reply) -> None:
    """Say each once. A short page that now holds is given with it, and a long one when needed."""
    known = reply.known
    checked = (_update(reply, path) for path in dict.fromkeys([*known.pages, *known.listed]))
    updates = list(filter(None, checked))[:_MOST_A_TURN]
    if not updates:
        return
    lines = [one_line(f"{update.path} {update.what}.") for update in updates]
    given = [
        Given(update.path, "update", update.what, size_of(line))
        for update, line in zip(updates, lines, strict=True)
    ]
    if not reply.add(f"{_HEADING}\n" + fence("updates", "recall", "\n".join(lines)), given):
        return
    rows = [row for update in updates if update.path in known.pages for row in update.instead]
    for update in updates:
        known.pages.pop(update.path, None)
        known.listed = [path for path in known.listed if path != update.path]
    items = (_if_short(reply, row) for row in dict.fromkeys(rows))
    reply.add_pages(list(filter(None, items)), "page")


def _update(reply: Reply, path: str) -> Update | None:
    corpus = reply.corpus
    row = corpus.row(path)
    if row is None:
        return Update(path, "has been deleted or moved")
    if reply.givable[row] and reply.known.pages.get(path) == corpus.view.record(row).version:
        return None
    card = corpus.card_at(row)
    if card.status == "superseded":
        rows = [row for row in map(reply.givable_row, card.current) if row is not None]
        by = " by " + ", ".join(map(corpus.path, rows)) if rows else ""
        return Update(path, f"has been superseded{by}", tuple(rows))
    if card.status == "retracted":
        return Update(path, "has been retracted")
    if card.status == "expired":
        return Update(path, "has expired")
    if reply.known.pages.get(path, card.version) != card.version:
        return Update(path, "has changed", (row,) if reply.givable[row] else ())
    return None


def _if_short(reply: Reply, row: int) -> Item | None:
    corpus = reply.corpus
    if corpus.path(row) in reply.known.pages:
        return None
    shown = Shown(corpus, row)
    if not shown.is_short or is_given_elsewhere(corpus.view.path(row)):
        return None
    return item_of(corpus, row, shown.text(), "it replaces what was given")
