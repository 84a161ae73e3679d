"""The things that happen to a path which the replica must remember, such as a stale save."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from gitmem.model.text import decode
from gitmem.worktree.seen import PathEvent

ARRIVAL_SECONDS = 24 * 3600
"""How long an editor is thought to keep a buffer open."""
ARRIVALS_KEPT = 8


@dataclass(frozen=True)
class Behind(PathEvent):
    """The file on disk could not be brought up to date."""

    kind = "behind"
    why: str
    """Empty if a hand edit was in the way."""


@dataclass(frozen=True)
class Displaced(PathEvent):
    """A file was replaced, and is kept for a moment in case an editor was still writing to it."""

    kind = "displaced"
    kept_as: str
    base: str
    """The blob that it held. The size and time are those that it had then."""
    modified_ns: int
    size: int


@dataclass(frozen=True)
class Dropped(PathEvent):
    """A person's commit left out a change that gitmem had made."""

    kind = "dropped"
    blob: str
    """The blob that had the change."""
    base: str
    """The blob before the change. Empty if the file was new."""


@dataclass(frozen=True)
class Arrived(PathEvent):
    """Sync replaced the file."""

    kind = "arrived"
    before: str
    """The blob that it held until then."""


@dataclass(frozen=True)
class StaleSave(PathEvent):
    """An editor saved an old buffer, which undid lines that had arrived by sync."""

    kind = "stale_save"
    origin: str
    """The blob that the buffer began from."""
    undone: str
    """The blob that the save replaced."""


@dataclass(frozen=True)
class Revived(PathEvent):
    """An edit beat a deletion."""

    kind = "revived"
    blob: str
    """The blob that came back."""


def stale_origin(saved: bytes, current: bytes, earlier: dict[str, bytes]) -> str | None:
    """The earlier blob that a save seems to have begun from, if it is not the current text.

    `earlier` is oldest first. A stale buffer lacks all the lines that arrived last.
    """
    new, now = _lines(saved), _lines(current)
    versions = {blob: _lines(data) for blob, data in earlier.items()}
    arrived = now - next(reversed(versions.values()), now)
    if not arrived or arrived - (now - new):
        return None
    origin = min(versions, key=lambda blob: _distance(new, versions[blob]))
    kept = (new & versions[origin]).total()
    is_rewrite = versions[origin].total() > 2 and kept * 2 < versions[origin].total()
    return None if is_rewrite else origin


def _lines(data: bytes) -> Counter[str]:
    return Counter(filter(None, map(str.strip, decode(data).content.split("\n"))))


def _distance(one: Counter[str], other: Counter[str]) -> int:
    return (one - other).total() + (other - one).total()
