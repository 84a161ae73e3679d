"""What `remember` and `forget` answer."""

from __future__ import annotations

from dataclasses import dataclass, field

from gitmem.core.session import Session, Written
from gitmem.core.source_map import split
from gitmem.features.similar import Similar


@dataclass(frozen=True)
class Remembered(Written):
    """If `changed` is false and there is no `proposal`, `path` had said this already."""

    similar: list[Similar] = field(default_factory=list)
    """What still stands and resembles it. Giving its path as `replaces` retires one."""
    replaced: list[Similar] = field(default_factory=list)
    rule: bool = False
    project: str = ""
    """Where it holds; empty for everywhere."""
    agent: str | None = None
    """The one agent that a rule reaches; `None` for all."""
    superseded_by: str | None = None
    """If set, nothing was stored: this was said before, and that page has since replaced it."""


@dataclass(frozen=True)
class Forgotten(Written):
    """`restore` with `path` undoes it."""

    matches: list[Similar] = field(default_factory=list)
    """What was meant. If the text fitted no one thing surely, all that it fits; `path` is empty."""
    revived: list[str] = field(default_factory=list)
    """The pages that it had superseded, which count again."""


def nothing_written(session: Session, path: str) -> Written:
    """The reply for a page that is left as it is."""
    prefix, inner = split(path)
    store = session.base.make_store(prefix)
    entry = store.repository.entry(store.head(), inner) if inner else None
    source = session.access.source_of(path) if path else ""
    return Written(path, source, entry and entry.blob, store.head(), changed=False)
