"""Taking gitmem out of a client's settings, so that they are as they were before `setup`.

A file is not copied for this: it may hold secrets, and its owner goes on changing it. `setup` only
notes what it replaced, and which of the places that it filled were there already.
"""

from __future__ import annotations

import contextlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from gitmem import disk
from gitmem.clients.client import Client, Places, value_at
from gitmem.clients.entries import hooked_events, our_hooks, our_server, remove_hooks
from gitmem.clients.launch import NAME
from gitmem.clients.settings_files import SettingsFile
from gitmem.config.default_base import user_folder


@dataclass(frozen=True)
class Before:
    """What one client's settings were like. With the defaults, all that is left empty goes."""

    server: Any = None
    """An entry of gitmem's name that the user had written."""
    commands: dict[str, str] = field(default_factory=dict)
    """The same for hooks, by event."""
    present: list[list[str]] = field(default_factory=list)
    """The keys that led to something already, even if that was empty."""
    blanks: dict[str, str] = field(default_factory=dict)
    """The text of each file that was there and held nothing."""
    new_folders: list[str] = field(default_factory=list)


def before_setup(client: Client, places: Places, files: dict[Path, SettingsFile]) -> Before:
    servers = files[places.servers].original
    hooks = files[places.hooks].original if places.hooks else {}
    present = [keys for keys in _ways_to(places.keys) if value_at(servers, *keys) is not None]
    present += [keys for keys in _hook_ways(client) if value_at(hooks, *keys) is not None]
    parents = dict.fromkeys(folder for path in files for folder in path.parents)
    firsts = {event: our_hooks(hooks, event)[0] for event in hooked_events(hooks)}
    by_hand = {event: one for event, one in firsts.items() if not one.launch.is_from_setup}
    server = value_at(servers, *places.keys, NAME)
    if has_setups_server(client, places, files):
        server = None
    return Before(
        server=server,
        commands={event: one.entry["command"] for event, one in by_hand.items()},
        present=present,
        blanks={str(p): f.text for p, f in files.items() if f.text is not None and not f.original},
        new_folders=[str(folder) for folder in parents if not folder.exists()],
    )


def has_setups_server(client: Client, places: Places, files: dict[Path, SettingsFile]) -> bool:
    """It may be there with no note, as when the settings were copied from another machine."""
    launch = our_server(files[places.servers].original, client, places)
    return launch is not None and launch.is_from_setup


def before_connect(places: Places) -> Before:
    """`connect` notes nothing. It leaves a project's files in place, with their empty tables."""
    if places.servers.suffix == ".toml":
        return Before()
    blanks = dict.fromkeys(map(str, places.files), "{}\n")
    return Before(present=[*_ways_to(places.keys), ["hooks"], ["version"]], blanks=blanks)


def take_out(
    client: Client, places: Places, files: dict[Path, SettingsFile], before: Before
) -> None:
    servers = files[places.servers].data
    table = value_at(servers, *places.keys)
    if isinstance(table, dict) and before.server is not None:
        table[NAME] = before.server
    elif isinstance(table, dict) and NAME in table:
        del table[NAME]
        _prune(servers, _ways_to(places.keys), before)
    if places.hooks:
        _take_out_hooks(client, files[places.hooks].data, before)
    for path, file in files.items():
        file.if_left_empty(before.blanks.get(str(path)))


def remove_new_folders(before: Before) -> None:
    """Those that are empty again."""
    for folder in sorted(before.new_folders, reverse=True):
        with contextlib.suppress(OSError):
            Path(folder).rmdir()


def noted(client: Client) -> Before | None:
    with contextlib.suppress(ValueError, TypeError):
        return Before(**json.loads(disk.read(_note_file(client)) or b""))
    return None


def note(client: Client, before: Before | None) -> None:
    if before is None:
        disk.remove(_note_file(client))
    else:
        # A replaced server may have had a token.
        disk.replace(_note_file(client), json.dumps(asdict(before)).encode(), mode=0o600)


def _take_out_hooks(client: Client, data: dict[str, Any], before: Before) -> None:
    events = hooked_events(data)
    for event in events:
        ours = our_hooks(data, event)
        if event in before.commands:
            ours.pop(0).entry["command"] = before.commands[event]
        remove_hooks(data, event, ours)
    if not events:
        return
    _prune(data, [["hooks"], *(["hooks", event] for event in events)], before)
    for key in client.hooks_header:
        if not data.get("hooks") and [key] not in before.present:
            data.pop(key, None)


def _prune(data: dict[str, Any], ways: list[list[str]], before: Before) -> None:
    for keys in reversed(ways):
        if not value_at(data, *keys) and keys not in before.present:
            del value_at(data, *keys[:-1])[keys[-1]]


def _ways_to(keys: tuple[str, ...]) -> list[list[str]]:
    return [list(keys[: end + 1]) for end in range(len(keys))]


def _hook_ways(client: Client) -> list[list[str]]:
    events = [["hooks", hook.event] for hook in client.hooks]
    return [["hooks"], *events, *([key] for key in client.hooks_header)]


def _note_file(client: Client) -> Path:
    return user_folder() / f"before-{client.name}.json"
