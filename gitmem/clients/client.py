"""What gitmem must know of a coding agent. Each client's module fills this in.

Hooks import these modules before every prompt, so they import little.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gitmem import origin
from gitmem.clients import hook_json
from gitmem.clients.launch import Shell, shell_line
from gitmem.model.events import Answer

HOOK_SECONDS = 10
"""How long a client waits for a hook."""
START_SECONDS = 30
"""How long it waits for the MCP server to start, where its own limit is shorter."""


@dataclass(frozen=True)
class Places:
    """Where a client reads the settings of one scope: the user's, or a project's."""

    servers: Path
    keys: tuple[str, ...] = ("mcpServers",)
    """The way from the top of that file to the table of MCP servers."""
    hooks: Path | None = None

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys(filter(None, [self.servers, self.hooks])))


@dataclass(frozen=True)
class Hook:
    event: str
    """The client's name for it."""
    matcher: str = ""
    only_captures: bool = False
    """It is of no use unless the conversation is captured."""


class Client:
    """The defaults are Claude Code's forms, which the others mostly follow."""

    name: str
    title: str
    program: str
    mcp_name: str
    """How the name that it gives an MCP server begins, in lower case."""
    hooks: Sequence[Hook] = ()
    hooks_header: Mapping[str, Any] = {}
    """What a file of hooks must also hold."""
    groups_hooks = True
    """An event lists groups, each with a matcher and hooks, and not the hooks themselves."""
    allows_comments = False
    variable_marks: Sequence[str] = ("${",)
    """What begins a variable in its settings. No path with one can be written there."""
    windows_shell: Shell = "powershell"
    takes_text_with_prompts = True
    step_in_a_project = ""
    step_for_a_user = ""
    """What the user must still do, after `connect` and after `setup`."""

    # Its files

    def home(self) -> Path:
        """The folder of the user's own settings."""
        raise NotImplementedError

    def for_user(self) -> Places:
        raise NotImplementedError

    def for_project(self, folder: Path) -> Places:
        raise NotImplementedError

    def for_person_in(self, folder: Path) -> Places:
        """One project's settings for one person. Few clients have files for just that."""
        return self.for_project(folder)

    def scopes(self, folder: Path) -> list[Places]:
        """All that it reads when it works in a folder, the narrowest first."""
        users = self.for_user()
        projects = dict.fromkeys([self.for_person_in(folder), self.for_project(folder)])
        # In the home folder, a project's file is the user's.
        return [*(places for places in projects if places.files[-1] != users.files[-1]), users]

    def is_installed(self) -> bool:
        import shutil

        return self.home().is_dir() or bool(shutil.which(self.program))

    # What goes into them

    def server_entry(self, words: list[str], former: Mapping[str, Any]) -> dict[str, Any]:
        """The keys to set. Those of the `former` entry that it leaves out are kept."""
        return {"command": words[0], "args": words[1:]}

    def server_words(self, entry: Mapping[str, Any]) -> list[Any]:
        arguments = entry.get("args")
        return [entry.get("command"), *(arguments if isinstance(arguments, list) else [])]

    def hook_entry(self, hook: Hook, command: str) -> dict[str, Any]:
        return {"type": "command", "command": command, "timeout": HOOK_SECONDS}

    def hook_command(self, words: Sequence[str]) -> str:
        return shell_line(words, self.windows_shell if os.name == "nt" else "sh")

    # Its hooks at work

    def project_folder(self, fields: Mapping[str, Any]) -> Path:
        """The folder whose settings it has read, given a hook's translated input."""
        return Path(origin.path(str(fields.get("cwd") or "."))).absolute()

    def translated(self, fields: dict[str, Any]) -> dict[str, Any]:
        """A hook's input, under Claude Code's names."""
        return fields

    def output_of(self, hook: str, answer: Answer) -> str:
        return hook_json.output_of(hook, answer)

    # For the doctor

    def server_environment(self, entry: Mapping[str, Any]) -> dict[str, str]:
        """The variables of this process that it would pass on to the MCP server."""
        return dict(os.environ)

    def obstacles(
        self, places: Places, settings: Mapping[Path, Mapping[str, Any]]
    ) -> Iterator[tuple[str, str]]:
        """What in its own settings keeps gitmem from working, each with the step that mends it."""
        yield from ()


def folder_from(variable: str, default: Path) -> Path:
    return Path(origin.path(Path(origin.variable(variable) or default).expanduser())).absolute()


def value_at(data: Any, *keys: str) -> Any:
    """The value at the end of these keys, or `None` if they lead nowhere."""
    for key in keys:
        data = data.get(key) if isinstance(data, Mapping) else None
    return data
