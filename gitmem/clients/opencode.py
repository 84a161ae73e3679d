"""OpenCode. It has no hooks that run a command, so it gets the tools alone."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gitmem.clients.client import START_SECONDS, Client, Places, folder_from


class OpenCode(Client):
    name = "opencode"
    title = "OpenCode"
    program = "opencode"
    mcp_name = "opencode"
    allows_comments = True
    variable_marks = ("{env:", "{file:")

    def home(self) -> Path:
        # On every system, and not in the system's own place for settings.
        return folder_from("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"

    def for_user(self) -> Places:
        return self.for_project(self.home())

    def for_project(self, folder: Path) -> Places:
        with_comments = folder / "opencode.jsonc"
        file = with_comments if with_comments.exists() else folder / "opencode.json"
        return Places(file, ("mcp",))

    def server_entry(self, words: list[str], former: Mapping[str, Any]) -> dict[str, Any]:
        timeout = former.get("timeout", START_SECONDS * 1000)
        return {"type": "local", "command": words, "timeout": timeout}

    def server_words(self, entry: Mapping[str, Any]) -> list[Any]:
        words = entry.get("command")
        return words if isinstance(words, list) else []
