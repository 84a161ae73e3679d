"""The library's hints name shell commands. A model has tools, and may have no shell."""

from __future__ import annotations

import re
from collections.abc import Collection

_COMMAND = re.compile(r"`gitmem ([^`]*)`")
_TOOLS = {
    "append": "kb_append",
    "context": "kb_context",
    "fact ls": "kb_fact_search",
    "forget": "kb_forget",
    "get": "kb_get_page",
    "history": "kb_history",
    "journal add": "kb_append",
    "ls": "kb_list_pages",
    "remember": "kb_remember",
    "retract": "kb_forget",
    "rm": "kb_delete_page",
    "search": "kb_search",
    "source ls": "list_kbs",
}


def for_tools(hint: str, offered: Collection[str]) -> str:
    """Name the tool that does a command's job, or else say that the command is for the user."""

    def replacement(command: re.Match[str]) -> str:
        for name, tool in _TOOLS.items():
            if tool in offered and f"{command[1]} ".startswith(f"{name} "):
                return tool
        return f"{command[0]} (a command for the user)"

    return _COMMAND.sub(replacement, hint)
