"""What the replica remembers about paths, beside what they held."""

from __future__ import annotations

from collections import Counter

from gitmem.model.text import decode

BEHIND = "behind"
"""The file on disk could not be brought up to date. The value says why, if it is not an edit."""
DISPLACED = "displaced"
"""A replaced file that is kept for a moment. The value is its name, blob and time of change."""
DROPPED = "dropped"
"""A person's commit left out a change. The value is the blob that had it, and any before that."""
ARRIVED = "arrived"
"""Sync replaced the file. The value is the blob that it held before."""
STALE_SAVE = "stale_save"
"""A save undid lines that had arrived. The value is the blob it began from and the one it undid."""
REVIVED = "revived"
"""An edit beat a deletion. The value is the blob that came back."""

ARRIVAL_SECONDS = 24 * 3600
"""How long an editor is thought to keep a buffer open."""
ARRIVALS_KEPT = 8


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
