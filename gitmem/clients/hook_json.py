"""Between a client's hook JSON and gitmem's own events.

Claude Code set the form, and the module of a client that differs translates to it and from it.
This module is imported before every prompt, so it imports little.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
from typing import Any, BinaryIO

from gitmem import origin
from gitmem.clients.tool_calls import error_of, files_read
from gitmem.model import events
from gitmem.model.events import Answer, Event

KINDS = {
    "SessionStart": events.START,
    "SubagentStart": events.START,
    "UserPromptSubmit": events.PROMPT,
    "BeforeAgent": events.PROMPT,
    "BeforeSubmitPrompt": events.PROMPT,
    "PostCompact": events.RESET,
    "PreCompress": events.RESET,
    "PostToolUse": events.TOOL,
    "PostToolUseFailure": events.TOOL,
    "AfterTool": events.TOOL,
    "Stop": events.TURN_END,
    "AfterAgent": events.TURN_END,
    "AfterAgentResponse": events.TURN_END,
    "SessionEnd": events.END,
}
"""Each hook that gitmem answers, by the client's name for it."""
MOST_INPUT_BYTES = 8 << 20

_FORGETTING = ("clear", "compact")
_LONGEST_ESCAPE = len(r"\u0000")
_LONGEST_ID = 200
_LONGEST_FOLDER = 4096
_MOST_FILES = 100
_EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit", "write_file", "replace")
_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)"


def hook_named(given: str) -> str | None:
    """The name in `KINDS` that is meant, whatever the case and dashes."""
    plain = given.lower().replace("-", "").replace("_", "")
    return next((name for name in KINDS if name.lower() == plain), None)


def read_fields(stream: BinaryIO) -> dict[str, Any]:
    """The JSON object on a hook's standard input. Anything else counts as an empty one."""
    data = stream.read(MOST_INPUT_BYTES)
    text = data.decode("utf-8-sig", "replace")
    if len(data) < MOST_INPUT_BYTES:
        return _parsed(text)
    # What makes it so long is nearly always the prompt, so close that, clear of any escape.
    for cut in range(_LONGEST_ESCAPE):
        if fields := _parsed(text[: len(text) - cut] + '"}'):
            return fields
    return {}


def event_of(hook: str, fields: dict[str, Any], event_id: str = "") -> Event:
    """The event that a hook's input tells of. Who acts in it is for the command line to add."""
    texts = {name: value for name, value in fields.items() if isinstance(value, str)}
    kind = KINDS[hook]
    event_id = event_id or events.new_id()
    folder = origin.path(texts.get("cwd") or client_folder() or ".")
    if kind == events.START and texts.get("source") in _FORGETTING:
        kind = events.RESTART
    subagent = texts.get("agent_id", "")
    if hook == "SubagentStart" and not subagent:
        subagent = event_id
    prompt = texts.get("prompt", "") if kind == events.PROMPT else ""
    return Event(
        kind,
        conversation=texts.get("session_id", "")[:_LONGEST_ID],
        subagent=subagent[:_LONGEST_ID],
        prompt=events.both_ends(prompt),
        reply=events.both_ends(texts.get("last_assistant_message", "")),
        edited=[] if hook == "PostToolUseFailure" else _edited(fields)[:_MOST_FILES],
        read=[file[:_LONGEST_FOLDER] for file in files_read(fields)[:_MOST_FILES]],
        error=error_of(hook, fields),
        folder=os.path.abspath(folder)[:_LONGEST_FOLDER],
        id=event_id,
    )


def output_of(hook: str, answer: Answer) -> str:
    """All that the hook prints; empty if there is nothing to say."""
    output: dict[str, Any] = {}
    if answer.context:
        output["hookSpecificOutput"] = {"hookEventName": hook, "additionalContext": answer.context}
    if answer.message:
        output["systemMessage"] = answer.message
    return json.dumps(output, ensure_ascii=False) + "\n" if output else ""


def client_folder() -> str | None:
    """The project's folder, if the client that started this process says which it is."""
    return origin.variable("CLAUDE_PROJECT_DIR") or None


def _edited(fields: dict[str, Any]) -> list[str]:
    """The files that a tool call changed. What a shell command changes is not known."""
    given = fields.get("tool_input")
    arguments = given if isinstance(given, dict) else {"command": given}
    texts = {name: value for name, value in arguments.items() if isinstance(value, str)}
    paths = []
    if fields.get("tool_name") == "apply_patch":
        paths = re.findall(_PATCHED_FILE, "\n".join(texts.values()))
    elif fields.get("tool_name") in _EDITING_TOOLS:
        paths = [texts[name] for name in ("file_path", "notebook_path") if name in texts]
    return [path.strip()[:_LONGEST_FOLDER] for path in paths]


def _parsed(text: str) -> dict[str, Any]:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text, strict=False), dict):
            return value
    return {}
