"""What happens in a conversation, and memory's answer, in no client's own terms.

A hook imports this before every prompt, so it imports little.
"""

from __future__ import annotations

import os
from dataclasses import dataclass, field

from gitmem.model.limits import QUERY_BYTES
from gitmem.model.private_text import without_private

START = "start"
"""A conversation, or a subagent within one, begins or is resumed."""
RESTART = "restart"
"""It goes on after a compaction or a clear, without what it was given."""
RESET = "reset"
"""As `RESTART`, at a moment when the client takes no text. The next prompt gets the start."""
PROMPT = "prompt"
TOOL = "tool"
"""A tool has read or edited a file, or run a command, well or not."""
TURN_END = "turn_end"
"""The agent has given its final answer to a prompt."""
END = "end"
"""The client is closing the conversation, which may yet be resumed."""


def new_id() -> str:
    return os.urandom(8).hex()


@dataclass(frozen=True)
class Event:
    """It travels to the daemon as JSON, so its fields are plain values."""

    kind: str
    conversation: str = ""
    subagent: str = ""
    """Set inside a subagent, which knows nothing of what its parent was given."""
    prompt: str = ""
    folder: str = ""
    """Where the agent works, as an absolute path."""
    project: str | None = None
    """If `None`, that of the folder."""
    actor: str = "agent:default"
    user: str | None = None
    thread: str | None = None
    client: str = ""
    """The program that sent it, such as `codex`, for the record."""
    capture: bool = False
    """The user has agreed that what is said here may be kept."""
    recalls: bool = True
    """False where the client takes no text, or another hook gives it. Capture still goes on."""
    reply: str = ""
    """The agent's final answer, at the end of a turn."""
    edited: list[str] = field(default_factory=list)
    """The files that a tool has changed, as the client names them."""
    read: list[str] = field(default_factory=list)
    """Likewise, those that it has read."""
    error: str = ""
    """What a command printed, if it failed."""
    id: str = field(default_factory=new_id)
    """An event that is answered twice, by a slow daemon and by the hook, counts once."""


@dataclass(frozen=True)
class Answer:
    context: str = ""
    """For the model."""
    message: str = ""
    """One line for the user."""


def both_ends(prompt: str) -> str:
    """As much of a prompt as is read. The question stands before a long paste or after it."""
    data = prompt.encode(errors="replace")
    if len(data) > QUERY_BYTES:
        # The cut could take the tag that makes the rest private.
        data = without_private(prompt, "<private></private>").encode(errors="replace")
    if len(data) > QUERY_BYTES:
        half = QUERY_BYTES // 2 - 1
        data = data[:half] + b"\n" + data[-half:]
    return data.decode(errors="ignore")
