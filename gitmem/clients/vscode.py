"""VS Code. It gets the tools alone: it runs Claude Code's hooks, and its own would run as well."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gitmem.clients.client import Client, Places


class VsCode(Client):
    name = "vscode"
    title = "VS Code"
    program = "code"
    mcp_name = "visual studio code"
    allows_comments = True
    step_for_a_user = step_in_a_project = "in VS Code, trust the gitmem server when it asks"

    def home(self) -> Path:
        import platformdirs

        return platformdirs.user_config_path("Code", appauthor=False, roaming=True) / "User"

    def for_user(self) -> Places:
        return Places(self.home() / "mcp.json", ("servers",))

    def for_project(self, folder: Path) -> Places:
        return Places(folder / ".vscode/mcp.json", ("servers",))

    def server_entry(self, words: list[str], former: Mapping[str, Any]) -> dict[str, Any]:
        return {"type": "stdio", **super().server_entry(words, former)}
