"""Which of gitmem's hooks answers, where a client runs several for one event.

A client adds up the hooks of the user and of the project, and Cursor runs Claude Code's as well.
The narrowest one answers. Each works that out from the settings, so they need not agree at run
time, and a project's hook may be of any version.
"""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from enum import Enum, auto
from pathlib import Path
from typing import Any

from gitmem.clients import cursor
from gitmem.clients.client import Client
from gitmem.clients.entries import hooked_events, our_hooks
from gitmem.clients.launch import Launch
from gitmem.clients.settings_files import SettingsFile
from gitmem.errors import GitmemError


class Part(Enum):
    ALL = auto()
    CAPTURE = auto()
    """A project's hook gives the text, from the same base and as the same person's agent."""
    NONE = auto()


def part_of(client: Client, hook: str, options: Mapping[str, str], fields: dict[str, Any]) -> Part:
    """What falls to the hook that was started with these options, given its translated input."""
    if not isinstance(client, cursor.Cursor) and cursor.is_its_input(fields):
        host = cursor.Cursor()
        has_its_own = any(_hooks_by_file(host, host.project_folder(host.translated(fields))))
        return Part.NONE if has_its_own else Part.ALL
    narrower: list[dict[str, Launch]] = []
    for hooks in _hooks_by_file(client, client.project_folder(fields)):
        own = hooks.get(hook.lower())
        if own and own.options == options:
            return _part_beside(own, hook.lower(), narrower)
        narrower.append(hooks)
    return Part.ALL  # It was started by hand, or from a place that is not known here.


def _part_beside(own: Launch, hook: str, narrower: list[dict[str, Launch]]) -> Part:
    for hooks in narrower:
        working = {event: other for event, other in hooks.items() if other.can_run}
        # A project with a base or a caller of its own gets nothing from the user's.
        if any(not _is_same_memory(own, other) for other in working.values()):
            return Part.NONE
        if hook in working:
            return Part.CAPTURE
    return Part.ALL


def _is_same_memory(own: Launch, other: Launch) -> bool:
    if any(own.options.get(flag) != other.options.get(flag) for flag in ("--as", "--user")):
        return False
    agents = (own.options.get("--agent"), "default", None)
    return other.base in (own.base, "") and other.options.get("--agent") in agents


def _hooks_by_file(client: Client, folder: Path) -> list[dict[str, Launch]]:
    """For each file that the client reads, the narrowest first, our hook for each event."""
    found = []
    for file in dict.fromkeys(places.hooks for places in client.scopes(folder)):
        data = _read(client, file) if file else {}
        found.append({e.lower(): our_hooks(data, e)[0].launch for e in hooked_events(data)})
    return found


def _read(client: Client, file: Path) -> dict[str, Any]:
    with contextlib.suppress(GitmemError, OSError):
        return SettingsFile(file, allows_comments=client.allows_comments).original
    return {}
