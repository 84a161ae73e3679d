"""Whether this machine's clock can be trusted to say that something is old.

A clock that is far ahead makes everything look idle, and what one machine prunes is gone for all.
The history is the only witness, and it cannot tell a fast clock from a long pause. Waiting costs
nothing, so both are treated alike.
"""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta

from gitmem.core.store import Store

PROBATION = timedelta(days=30)
"""For how long after a leap the new time is doubted."""
_LEAP = timedelta(days=270)
_DISAGREEMENT = timedelta(days=7)
_RECENT_COMMITS = 50


@dataclass(frozen=True)
class Doubt:
    time: datetime
    """The latest time that is certain."""
    reason: str


def doubt_about(store: Store, now: datetime) -> Doubt | None:
    return _leap(store, now) or _disagreement(store, now)


def _leap(store: Store, now: datetime) -> Doubt | None:
    # The last weeks are left out, as a fast clock dates this machine's own commits too.
    last = store.working_copy.history.time_before(store.head(), now - PROBATION)
    if last is None or now - last < _LEAP:
        return None
    days = (now - last).days
    return Doubt(last, f"{days} days after the history left off on {last:%Y-%m-%d}")


def _disagreement(store: Store, now: datetime) -> Doubt | None:
    """A commit that is dated well before its parent, which has a time like this machine's."""
    head = store.head()
    waiting = [store.repository.commit(head)] if head else []
    seen = {head}
    for commit in waiting:
        if len(seen) > _RECENT_COMMITS:
            break
        parents = list(map(store.repository.commit, commit.parents))
        for parent in parents:
            is_like_ours = now - PROBATION < parent.time < now + timedelta(days=1)
            if is_like_ours and parent.time - commit.time > _DISAGREEMENT:
                return Doubt(commit.time, f"but another's has since said {commit.time:%Y-%m-%d}")
        waiting += [parent for parent in parents if parent.id not in seen]
        seen.update(commit.parents)
    return None
