"""What a prompt hook asks, and its answer: the same from a daemon as from the hook's process."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gitmem.knowledge_base import KnowledgeBase

PROMPT = "UserPromptSubmit"
EVENTS = ("SessionStart", PROMPT)
MOST_CHARACTERS = 10_000
# The rest is for the envelope and JSON's escapes, so that the first try nearly always fits.
_FIRST_BUDGET = 9_400


@dataclass(frozen=True)
class Question:
    event: str
    prompt: str
    actor: str
    user: str | None = None
    thread: str | None = None
    project: str | None = None


def answer(kb: KnowledgeBase, question: Question) -> str:
    """The hook's whole output; empty if memory has nothing to say. `kb` is an operator's."""
    caller = kb.acting_as(question.actor, user=question.user, thread=question.thread)
    budget = _FIRST_BUDGET
    while text := caller.context(
        question.prompt, project=question.project, total_bytes=budget
    ).context:
        specific = {"hookEventName": question.event, "additionalContext": text}
        output = json.dumps({"hookSpecificOutput": specific}, ensure_ascii=False) + "\n"
        # The client counts as JavaScript does: two for a character beyond the basic plane.
        length = len(output.encode("utf-16-le", "replace")) // 2
        if length <= MOST_CHARACTERS:
            return output
        # Packed again rather than cut, which could leave a fence open.
        budget = min(budget, len(text.encode())) * _FIRST_BUDGET // length
    return ""
