"""Claude Code."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from gitmem import origin
from gitmem.clients.client import Client, Hook, Places, folder_from

_TOOLS = "Read|Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell"


class ClaudeCode(Client):
    name = "claude-code"
    title = "Claude Code"
    program = "claude"
    mcp_name = "claude-code"
    hooks = (
        Hook("SessionStart"),
        Hook("SubagentStart"),
        Hook("UserPromptSubmit"),
        Hook("PostToolUse", _TOOLS),
        Hook("PostToolUseFailure", _TOOLS),
        Hook("Stop", only_captures=True),
        Hook("SessionEnd", only_captures=True),
    )
    windows_shell = "sh"  # That of Git for Windows.
    step_in_a_project = "start `claude` in that project, and accept the gitmem server if it asks"

    def home(self) -> Path:
        return folder_from("CLAUDE_CONFIG_DIR", Path.home() / ".claude")

    def for_user(self) -> Places:
        return Places(_state_file(), hooks=self.home() / "settings.json")

    def for_project(self, folder: Path) -> Places:
        return Places(folder / ".mcp.json", hooks=folder / ".claude/settings.json")

    def for_person_in(self, folder: Path) -> Places:
        real = folder.resolve()
        # It files a project under the root of its repository.
        root = next((place for place in (real, *real.parents) if (place / ".git").exists()), real)
        keys = ("projects", root.as_posix(), "mcpServers")
        return Places(_state_file(), keys, folder / ".claude/settings.local.json")

    def server_entry(self, words: list[str], former: Mapping[str, Any]) -> dict[str, Any]:
        return {"type": "stdio", **super().server_entry(words, former)}

    def project_folder(self, fields: Mapping[str, Any]) -> Path:
        # `cwd` follows the agent's shell.
        named = origin.variable("CLAUDE_PROJECT_DIR")
        return Path(origin.path(named or super().project_folder(fields)))

    def obstacles(
        self, places: Places, settings: Mapping[Path, Mapping[str, Any]]
    ) -> Iterator[tuple[str, str]]:
        if places.hooks and settings[places.hooks].get("disableAllHooks"):
            yield "all its hooks are turned off", f"remove `disableAllHooks` from {places.hooks}"


def _state_file() -> Path:
    return folder_from("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"
