"""Remembering what the user asks to be kept, in their own words and as their own.

Only a hook's prompt leads here, and only an operator may answer a hook. So nothing that an agent
sends through MCP or HTTP can pass for the user's word.
"""

from __future__ import annotations

from gitmem.core.session import Session
from gitmem.errors import GitmemError
from gitmem.features.capture.cleaning import cleaned
from gitmem.features.verbs.remembering import remember
from gitmem.features.verbs.replies import Remembered
from gitmem.model import projects
from gitmem.model.events import Answer
from gitmem.model.paths import cut_bytes
from gitmem.model.quoting import inline
from gitmem.model.wishes import Wish, wishes_in

_QUOTED_CHARS = 80
_LINE_BYTES = 300


def keep_wishes(agent: Session, prompt: str) -> Answer:
    """Store them for this agent's person, and say so to both. Most prompts have none."""
    wishes = wishes_in(prompt)
    if not wishes:
        return Answer()
    caller = agent.caller
    person = Session(agent.base, None, caller.user or None, None, agent.project)
    outcomes = [_keep(person.through(agent.client), caller.name, wish) for wish in wishes]
    # What failed goes first, as the end of a long line is cut.
    outcomes.sort(key=lambda outcome: not outcome.startswith("did not"))
    line = "gitmem " + "; ".join(outcomes)
    shown = cut_bytes(line, _LINE_BYTES)
    told = shown + ("." if shown == line else "…")
    return Answer(context=told, message=f"{told} `gitmem forget` takes a memory back.")


def _keep(person: Session, agent: str, wish: Wish) -> str:
    """The outcome, as words that follow "gitmem"."""
    if cleaned(wish.text) != wish.text:
        return "did not remember what was asked, as it looks like a secret and memory is shared"
    try:
        remembered = remember(
            person,
            wish.text,
            rule=wish.is_rule,
            everywhere=wish.everywhere,
            agent=agent if wish.is_rule else None,
        )
    except GitmemError as error:
        return f"did not remember what was asked: {inline(error.message, 2 * _QUOTED_CHARS)}"
    return _outcome(wish, remembered)


def _outcome(wish: Wish, remembered: Remembered) -> str:
    quoted = f'"{inline(wish.text, _QUOTED_CHARS)}"'
    if remembered.superseded_by:
        return f"did not remember {quoted}: {inline(remembered.superseded_by)} has replaced that"
    verb = "remembered" if remembered.changed else "already remembers"
    kind = "the rule " if remembered.rule else ""
    outcome = f"{verb} {kind}{quoted} {inline(projects.scope_name(remembered.project))}"
    for old in remembered.replaced[:1]:
        outcome += f', in place of "{inline(old.title, _QUOTED_CHARS)}"'
    return outcome
