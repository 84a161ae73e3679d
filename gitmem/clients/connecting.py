"""Adding the MCP server and the hooks to one client's settings, and taking them out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gitmem.clients import entries, tracking, undoing
from gitmem.clients.claude_code import ClaudeCode
from gitmem.clients.client import Client, Places
from gitmem.clients.launch import command_line
from gitmem.clients.settings_files import SettingsFile
from gitmem.core.callers import Caller
from gitmem.errors import Code, GitmemError
from gitmem.model.projects import AUTO


@dataclass(frozen=True)
class Connection:
    """What a client's commands are to say."""

    root: Path
    who: Sequence[str]
    """The options that name the caller."""
    project: str | None = None
    capture: bool = False


class Edit:
    """A change to one scope of a client's settings. Nothing is written until `save`."""

    def __init__(self, client: Client, places: Places) -> None:
        self.client = client
        self.places = places
        self.files = {
            path: SettingsFile(path, allows_comments=client.allows_comments)
            for path in places.files
        }

    def connect(self, connection: Connection) -> None:
        """In place of any earlier connection."""
        client = self.client
        who = connection.who
        words = command_line(
            connection.root, ["mcp", *who, "--project", connection.project or AUTO]
        )
        self._refuse_variables(words)
        entries.set_server(self.files[self.places.servers], client, self.places, words)
        if not self.places.hooks:
            return
        options = list(who)
        if connection.project:
            options += ["--project", connection.project]
        if connection.capture:
            options += ["--client", client.name, "--capture"]
        elif not isinstance(client, ClaudeCode):
            options += ["--client", client.name]
        for hook in client.hooks:
            if connection.capture or not hook.only_captures:
                words = command_line(connection.root, ["hook", hook.event, *options])
                command = client.hook_command(words)
                entries.set_hook(self.files[self.places.hooks], client, hook, command)

    def disconnect(self, before: undoing.Before) -> None:
        undoing.take_out(self.client, self.places, self.files, before)

    def changes(self) -> dict[Path, bytes | None]:
        """The new bytes of each file that changes. It raises if one cannot be changed safely."""
        return {path: file.new_bytes() for path, file in self.files.items() if file.is_changed}

    def save(self) -> None:
        own = self.client.for_user().files
        for path, data in self.changes().items():
            # A client keeps keys in its user's files.
            self.files[path].save(data, new_mode=0o600 if path in own else 0o666)

    def _refuse_variables(self, words: list[str]) -> None:
        for mark in self.client.variable_marks:
            if any(mark in word for word in words):
                message = f"{self.client.title} would read the `{mark}` in a path as a variable"
                hint = "rename that folder"
                raise GitmemError(Code.INVALID_PATH, f"{message}; nothing was written", hint)


@dataclass(frozen=True)
class Connected:
    changed: bool
    tracked: list[Path]
    """The changed files that git tracks, and that now hold this machine's paths."""


class ProjectSettings:
    """A client's settings in one project. The `local` ones are a person's own, never committed."""

    def __init__(self, client: Client, folder: Path, *, local: bool) -> None:
        places = client.for_person_in(folder) if local else client.for_project(folder)
        self._edit = Edit(client, places)
        self._folder = folder
        self._local = local
        self.files = list(self._edit.files)

    def connect(self, connection: Connection) -> Connected:
        self._edit.connect(connection)
        changes = self._edit.changes()
        tracked = tracking.tracked(self._folder, changes)
        if tracked and self._local:
            message = f"git tracks {tracked[0]}, so it is not yours alone; nothing was written"
            hint = "`gitmem setup` changes no project's file"
            raise GitmemError(Code.INVALID_ARGUMENT, message, hint)
        self._edit.save()
        if self._local:
            tracking.exclude(self._folder, self.files)
        return Connected(bool(changes), tracked)

    def disconnect(self) -> bool:
        """Whether gitmem was in them."""
        self._edit.disconnect(undoing.before_connect(self._edit.places))
        changed = bool(self._edit.changes())
        self._edit.save()
        return changed


def options_naming(caller: Caller) -> list[str]:
    options = ["--agent", caller.name] if caller.is_agent else ["--as", caller.actor]
    if caller.in_private:
        options += ["--user", caller.user]
    if caller.thread:
        options += ["--thread", caller.thread]
    return options
