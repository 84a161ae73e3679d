"""The clients that gitmem can connect. A new one needs a module, and its place here."""

from __future__ import annotations

from gitmem.clients.claude_code import ClaudeCode
from gitmem.clients.client import Client
from gitmem.clients.codex import Codex
from gitmem.clients.cursor import Cursor
from gitmem.clients.gemini import Gemini
from gitmem.clients.opencode import OpenCode
from gitmem.clients.vscode import VsCode

CLIENTS: dict[str, Client] = {
    client.name: client
    for client in (ClaudeCode(), Codex(), Gemini(), Cursor(), OpenCode(), VsCode())
}


def name_for(mcp_name: str) -> str:
    """gitmem's name for the client that introduces itself so over MCP; else the name as given."""
    known = (c.name for c in CLIENTS.values() if mcp_name.lower().startswith(c.mcp_name))
    return next(known, mcp_name)
