"""Adding the MCP server and the prompt hooks to a Claude Code project."""

from __future__ import annotations

import os
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gitmem.errors import Code, GitmemError
from gitmem.integrations._json_file import JsonFile
from gitmem.integrations._launch import command_line
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.model.projects import AUTO

_NAME = "gitmem"
_HOOKS = ("SessionStart", "SubagentStart", "UserPromptSubmit")
_OF_A_REMOTE_SERVER = ("url", "headers")


@dataclass(frozen=True)
class Connected:
    files: list[str]
    changed: bool


def connect(folder: Path, kb: KnowledgeBase, project: str | None) -> Connected:
    """Have the project in `folder` use the base as `kb`'s caller, in place of any earlier one."""
    caller = Internal(kb).caller
    who = ["--agent", caller.name] if caller.is_agent else ["--as", caller.actor]
    who += ["--user", caller.user] if caller.in_private else []
    who += ["--thread", caller.thread] if caller.thread else []
    program, *arguments = command_line(kb.root, ["mcp", *who, "--project", project or AUTO])
    if any("${" in word for word in (program, *arguments)):
        message = "Claude Code would read the `${` in a path as a variable; nothing was written"
        raise GitmemError(Code.INVALID_PATH, message, "rename that folder")
    scope = ["--project", project] if project else []
    hooks = {e: shlex.join(command_line(kb.root, ["hook", e, *who, *scope])) for e in _HOOKS}
    return _update(folder, {"type": "stdio", "command": program, "args": arguments}, hooks)


def disconnect(folder: Path) -> Connected:
    return _update(folder, None, {})


def _update(folder: Path, server: dict[str, Any] | None, hooks: dict[str, str]) -> Connected:
    """Both files are read and changed before either is saved."""
    servers, settings = JsonFile(folder / ".mcp.json"), JsonFile(folder / ".claude/settings.json")
    _set_server(servers, server)
    for event in _HOOKS:
        _set_hook(settings, event, hooks.get(event))
    saved = [file.save() for file in (servers, settings)]
    return Connected([str(servers.path), str(settings.path)], any(saved))


def _set_server(file: JsonFile, server: dict[str, Any] | None) -> None:
    servers = file.expect(file.data.get("mcpServers", {}), dict, "mcpServers")
    if server is None:
        servers.pop(_NAME, None)
        return
    former = file.expect(servers.get(_NAME, {}), dict, f"mcpServers.{_NAME}")
    kept = {key: value for key, value in former.items() if key not in _OF_A_REMOTE_SERVER}
    file.data["mcpServers"] = servers | {_NAME: kept | server}


def _set_hook(file: JsonFile, event: str, command: str | None) -> None:
    """The first hook of ours keeps its place, matcher and timeout, and any others go."""
    events = file.expect(file.data.get("hooks", {}), dict, "hooks")
    groups = file.expect(events.get(event, []), list, f"hooks.{event}")
    ours = [(group, hook) for group in groups for hook in _hooks_in(group) if _is_ours(hook)]
    for group, hook in ours[1:] if command else ours:
        group["hooks"] = [other for other in group["hooks"] if other is not hook]
        groups = [other for other in groups if other is not group or group["hooks"]]
    if command and ours:
        ours[0][1]["command"] = command
    elif command:
        groups.append({"hooks": [{"type": "command", "command": command}]})
    if groups:
        file.data["hooks"] = events | {event: groups}
    elif ours:
        del events[event]


def _hooks_in(group: object) -> list[Any]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []


def _is_ours(hook: object) -> bool:
    """Whether it runs `gitmem hook`, from any installation, and nothing else."""
    command = hook.get("command") if isinstance(hook, dict) else None
    lexer = shlex.shlex(
        command if isinstance(command, str) else "", posix=True, punctuation_chars=True
    )
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return False
    if "hook" not in words or any(word and not word.strip("();<>|&") for word in words):
        return False
    return os.path.basename(words[0]) == _NAME or ["-m", _NAME] in (words[1:3], words[2:4])
