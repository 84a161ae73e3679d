"""The time. Rules take it as a parameter; only the edges read it from here."""

from __future__ import annotations

from collections.abc import Callable
from datetime import UTC, datetime

Clock = Callable[[], datetime]


def now() -> datetime:
    """The present, in this machine's zone, so that `.date()` is the user's own day."""
    return datetime.now(UTC).astimezone()
