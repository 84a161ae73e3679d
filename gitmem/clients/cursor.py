"""Cursor. It takes text at a conversation's start and after a tool, but none with a prompt."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gitmem.clients.client import HOOK_SECONDS, Client, Hook, Places
from gitmem.model.events import Answer


class Cursor(Client):
    name = "cursor"
    title = "Cursor"
    program = "cursor"
    mcp_name = "cursor"
    hooks = (
        Hook("sessionStart"),
        Hook("postToolUse", "Read|Write|Shell"),
        Hook("beforeSubmitPrompt", only_captures=True),
        Hook("afterAgentResponse", only_captures=True),
        Hook("sessionEnd", only_captures=True),
    )
    hooks_header: Mapping[str, Any] = {"version": 1}
    groups_hooks = False
    allows_comments = True
    takes_text_with_prompts = False
    step_in_a_project = "open that project in Cursor, and turn the gitmem server on if it asks"

    def home(self) -> Path:
        return Path.home() / ".cursor"

    def for_user(self) -> Places:
        return self.for_project(Path.home())

    def for_project(self, folder: Path) -> Places:
        return Places(folder / ".cursor/mcp.json", hooks=folder / ".cursor/hooks.json")

    def hook_entry(self, hook: Hook, command: str) -> dict[str, Any]:
        return {"command": command, "timeout": HOOK_SECONDS}

    def translated(self, fields: dict[str, Any]) -> dict[str, Any]:
        roots = fields.get("workspace_roots")
        root = roots[0] if isinstance(roots, list) and roots else None
        return fields | {
            "session_id": fields.get("conversation_id") or fields.get("session_id"),
            "cwd": root or fields.get("cwd"),
            "last_assistant_message": fields.get("text"),
            "tool_response": fields.get("tool_output"),
        }

    def output_of(self, hook: str, answer: Answer) -> str:
        output: dict[str, Any] = {}
        if hook == "BeforeSubmitPrompt":
            output["continue"] = True
        elif answer.context:
            output["additional_context"] = answer.context
        return json.dumps(output, ensure_ascii=False) + "\n"


def is_its_input(fields: Mapping[str, Any]) -> bool:
    """Cursor also runs the hooks in Claude Code's settings."""
    return "cursor_version" in fields or "workspace_roots" in fields
