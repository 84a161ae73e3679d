"""Giving a conversation pieces of earlier ones, after the pages and each piece once."""

from __future__ import annotations

from collections.abc import Sequence

from gitmem.features.recalling.reply import Reply
from gitmem.model.entries import short_hash
from gitmem.recall.items import Item, render
from gitmem.recall.packing import size_of
from gitmem.recall.past import Past
from gitmem.recall.selection import Selection
from gitmem.recall.telemetry import Given

_LAST = "Where the last conversation in this project stopped:"
_EARLIER = "From earlier conversations:"


def give_last(reply: Reply, past: Past) -> None:
    if last := past.last():
        _give(reply, _LAST, [last], reply.room)


def give_bearing(reply: Reply, past: Past, prompt: str, pages: Selection, budget: int) -> None:
    """They get what the pages leave of the prompt's budget."""
    # A page that was given earlier still answers the prompt.
    has_pages = bool(pages.items) or any(one.path in reply.known.pages for one in pages.left_out)
    _give(reply, _EARLIER, past.bearing_on(prompt, has_pages), budget - size_of(pages.text))


def _give(reply: Reply, heading: str, items: Sequence[Item], budget: int) -> None:
    kept: list[Item] = []
    for item in items:
        is_new = _mark(item) not in reply.known.recalled
        if is_new and size_of(f"{heading}\n{render([*kept, item])}") <= budget:
            kept.append(item)
    given = [Given(one.path, "record", one.why, size_of(one.render()), one.version) for one in kept]
    if kept and reply.add(f"{heading}\n{render(kept)}", given):
        reply.paths += [item.path for item in kept if item.path not in reply.paths]
        reply.known.recalled += map(_mark, kept)


def _mark(item: Item) -> str:
    """A later question may need another part of the same record."""
    return short_hash(item.path, item.text)
