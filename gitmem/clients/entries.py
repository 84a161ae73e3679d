"""gitmem's own entries in a client's settings: finding them, setting them and taking them out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from gitmem.clients.client import Client, Hook, Places, value_at
from gitmem.clients.launch import NAME, Launch, read_line, read_words

if TYPE_CHECKING:
    from gitmem.clients.settings_files import SettingsFile

_OF_A_REMOTE_SERVER = ("url", "httpUrl", "headers", "http_headers", "bearer_token_env_var", "oauth")


@dataclass(frozen=True)
class OurHook:
    entry: dict[str, Any]
    launch: Launch
    group: int
    """Its place in the event's list."""
    place: int | None
    """Its place in that group, if the client has groups."""


def our_server(data: Mapping[str, Any], client: Client, places: Places) -> Launch | None:
    entry = value_at(data, *places.keys, NAME)
    return read_words(client.server_words(entry), "mcp") if isinstance(entry, dict) else None


def our_hooks(data: Mapping[str, Any], event: str) -> list[OurHook]:
    """Those of an event that run `gitmem hook`, from any installation."""
    found = []
    for number, group in enumerate(_listed(value_at(data, "hooks", event))):
        inside = enumerate(_listed(value_at(group, "hooks")))
        for place, entry in [(None, group), *inside]:
            if launch := read_line(value_at(entry, "command"), "hook"):
                found.append(OurHook(entry, launch, number, place))
    return found


def hooked_events(data: Mapping[str, Any]) -> list[str]:
    """The events that have a hook of ours."""
    events = data.get("hooks")
    return [event for event in events if our_hooks(data, event)] if isinstance(events, dict) else []


def set_server(file: SettingsFile, client: Client, places: Places, words: list[str]) -> None:
    servers = file.table(*places.keys)
    former = file.expect(servers.get(NAME, {}), dict, NAME)
    kept = {key: value for key, value in former.items() if key not in _OF_A_REMOTE_SERVER}
    entry = kept | client.server_entry(words, former)
    if entry.get("type") in ("http", "sse"):
        del entry["type"]
    servers[NAME] = entry


def set_hook(file: SettingsFile, client: Client, hook: Hook, command: str) -> None:
    """The first hook of ours keeps its place, matcher and timeout, and any others go."""
    for key, value in client.hooks_header.items():
        file.data.setdefault(key, value)
    groups = file.expect(file.table("hooks").setdefault(hook.event, []), list, hook.event)
    ours = our_hooks(file.data, hook.event)
    if ours:
        remove_hooks(file.data, hook.event, ours[1:])
        ours[0].entry["command"] = command
        return
    matcher = {"matcher": hook.matcher} if hook.matcher else {}
    entry = client.hook_entry(hook, command)
    groups.append(matcher | {"hooks": [entry]} if client.groups_hooks else entry | matcher)


def remove_hooks(data: dict[str, Any], event: str, ours: list[OurHook]) -> None:
    """A group goes with its last hook."""
    for one in reversed(ours):
        groups = data["hooks"][event]
        if one.place is not None:
            del groups[one.group]["hooks"][one.place]
        if one.place is None or not groups[one.group]["hooks"]:
            del groups[one.group]


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
