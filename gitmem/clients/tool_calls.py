"""What a tool call read, and how it failed. A hook imports this, so it imports little."""

from __future__ import annotations

import contextlib
import re
import shlex
from typing import Any

from gitmem.model.error_text import tells_of_trouble

_READING_TOOLS = ("Read", "read_file")
_SHELLS = ("Bash", "PowerShell", "Shell", "run_shell_command")
_READERS = ("cat", "sed", "head", "tail", "nl", "less", "bat", "type", "Get-Content")
_COMMAND_CHARS = 4000
_END_CHARS = 4000
_LAST_LINES = 3
_OUTPUTS = ("stdout", "output", "llmContent", "stderr", "error", "message")
_EXIT_CODE = r"(?im)^(?:process |command )?exit(?:ed with)? code:? (\d+)"


def files_read(fields: dict[str, Any]) -> list[str]:
    """By a tool for reading, or by a command such as `cat`, which is how Codex reads."""
    if fields.get("tool_name") in _READING_TOOLS:
        return [_argument(fields, "file_path") or _argument(fields, "absolute_path")]
    if fields.get("tool_name") not in _SHELLS:
        return []
    found = []
    for command in re.split(r"[|;&\n]+", _argument(fields, "command")[:_COMMAND_CHARS]):
        with contextlib.suppress(ValueError):
            program, *words = shlex.split(command)
            if program in _READERS:
                found += [word for word in words if not word.startswith("-")]
    return found


def error_of(hook: str, fields: dict[str, Any]) -> str:
    """Both ends of what a command printed, if it failed."""
    if fields.get("tool_name") not in _SHELLS:
        return ""
    response = fields.get("tool_response")
    text = "\n".join(filter(None, [_text_of(response), _text_of(fields.get("error"))]))
    if len(text) > 2 * _END_CHARS:
        text = f"{text[:_END_CHARS]}\n{text[-_END_CHARS:]}"
    if hook == "PostToolUseFailure":
        return text
    return text if _has_failed(response, text) and not files_read(fields) else ""


def _has_failed(response: Any, text: str) -> bool:
    if isinstance(response, dict) and any(map(response.get, ("error", "exit_code", "exitCode"))):
        return True
    if code := re.search(_EXIT_CODE, text):
        return code[1] != "0"
    # Some clients give only the output, so its end has to tell.
    ending = "\n".join(text.strip().splitlines()[-_LAST_LINES:])
    return isinstance(response, str) and tells_of_trouble(ending)


def _text_of(value: Any) -> str:
    if isinstance(value, dict):
        return "\n".join(filter(None, (_text_of(value.get(name)) for name in _OUTPUTS)))
    return value if isinstance(value, str) else ""


def _argument(fields: dict[str, Any], name: str) -> str:
    arguments = fields.get("tool_input")
    value = arguments.get(name) if isinstance(arguments, dict) else None
    return value if isinstance(value, str) else ""
