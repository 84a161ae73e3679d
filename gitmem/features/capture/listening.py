"""What capture does when a hook's event arrives."""

from __future__ import annotations

from gitmem.config.capture import CaptureSettings
from gitmem.core.session import Session
from gitmem.features.capture.keeping import keep_wishes
from gitmem.features.llm.advice import is_own_prompt
from gitmem.model.events import Answer, Event


def on_prompt(session: Session, event: Event, project: str | None) -> Answer:
    """`project` is `None` where the agent is outside any repository."""
    if not event.capture or event.subagent or not session.caller.is_agent:
        return Answer()
    session = session.in_project(project)
    is_on = session.settings.of(CaptureSettings).is_on_in(session.project)
    if not is_on or is_own_prompt(event.prompt):
        return Answer()
    return keep_wishes(session, event.prompt)
