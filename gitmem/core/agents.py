"""From an agent's id as a person types it to the agent that they mean."""

from __future__ import annotations

from gitmem.config.people import PersonSettings
from gitmem.core.callers import checked_name
from gitmem.core.session import Session
from gitmem.model import layout
from gitmem.model.paths import fold, join

_FOLDERS = (
    layout.AGENTS,
    join(layout.POLICIES, layout.AGENTS),
    join(layout.SIGNALS, layout.AGENTS),
)


def known_agent(session: Session, given: str) -> str:
    """`Ada` is `ada` if that agent is known and `Ada` is not. Any other id is taken as given."""
    name = checked_name(given.removeprefix("agent:"), "the agent's id")
    if session.caller.is_agent:
        own = session.caller.name
        return own if fold(own) == fold(name) else name
    tree = session.tree()
    # What an agent wrote itself shows its spelling best, so that folder is asked first.
    for folder in _FOLDERS:
        ids = {path[len(folder) + 1 :].partition("/")[0] for path in tree.paths(folder)}
        ids.add(session.settings.of(PersonSettings).agent)
        if name in ids:
            return name
        if alike := sorted(each for each in ids if fold(each) == fold(name)):
            return alike[0]
    return name
