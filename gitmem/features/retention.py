"""Telling a person that nothing is removed for its age while the clock is in doubt."""

from __future__ import annotations

from datetime import date

from gitmem.config.memory import LessonSettings, SweepSettings
from gitmem.core.session import Session
from gitmem.core.store import Store
from gitmem.features.clock_check import PROBATION, doubt_about
from gitmem.features.inbox.sweep import plan_sweep
from gitmem.features.lessons.folding import plan_fold, plan_retention
from gitmem.model import layout
from gitmem.model.problems import Problem


def waiting_retention(session: Session, store: Store) -> Problem | None:
    """A warning, if believing the clock would remove anything more."""
    now = session.now()
    doubt = doubt_about(store, now)
    if not doubt or _due(session, store, now.date()) == _due(session, store, doubt.time.date()):
        return None
    message = (
        f"retention waits, as this machine's clock may be wrong: it says {now:%Y-%m-%d}, "
        f"{doubt.reason}; correct the clock that is wrong, or if none is, retention goes on after "
        f"{PROBATION.days} days of use"
    )
    return Problem(store.full(layout.LESSONS), 1, "clock_skew", message, "warning")


def _due(session: Session, store: Store, day: date) -> tuple[object, ...]:
    """What the jobs would remove on that day."""
    tree = session.tree(store.prefix)
    lessons = session.settings.of(LessonSettings)
    _, folded = plan_fold(tree, lessons, day)
    _, swept = plan_sweep(tree, session.settings.of(SweepSettings), day)
    return folded.pruned, swept, plan_retention(tree, lessons, day).files
