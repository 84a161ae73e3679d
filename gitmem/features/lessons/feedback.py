"""Feedback given in a conversation, which should count from the next one on."""

from __future__ import annotations

from dataclasses import dataclass, field

from gitmem.core.session import Session, Written
from gitmem.features.lessons.commands import Lessons, fold_early
from gitmem.features.lessons.folding import Removed


@dataclass(frozen=True)
class Feedback:
    written: Written
    is_folded: bool
    """It is in the lessons already. If not, it waits for approval or for the next fold."""
    removed: Removed = field(default_factory=Removed)
    """What the fold took out of the lessons that it went to."""


def give_feedback(
    session: Session, text: str, *, kind: str | None, via: str, everyone: bool
) -> Feedback:
    """Record a signal and fold it at once: whoever corrects an agent expects it to know."""
    written = Lessons(session).signal(text, kind=kind, via=via, everyone=everyone)
    if written.proposal or not (folded := fold_early(session)):
        return Feedback(written, is_folded=False)
    return Feedback(written, True, folded.by_agent.get(session.caller.agent, Removed()))
