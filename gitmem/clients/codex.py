"""Codex CLI."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from gitmem.clients.client import START_SECONDS, Client, Hook, Places, folder_from, value_at
from gitmem.clients.launch import NAME

_ALWAYS_PASSED = "HOME LOGNAME PATH SHELL USER LANG LC_ALL TERM TMPDIR TZ"
_FOR_SYNC = """
    SSH_AUTH_SOCK SSH_ASKPASS GIT_SSH GIT_SSH_COMMAND GIT_ASKPASS GIT_CONFIG_GLOBAL GNUPGHOME
    HTTPS_PROXY HTTP_PROXY ALL_PROXY NO_PROXY https_proxy http_proxy all_proxy no_proxy
    GIT_SSL_CAINFO SSL_CERT_FILE SSL_CERT_DIR
    DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR XDG_CONFIG_HOME XDG_CACHE_HOME
"""
"""Codex strips these from a server unless they are named. Keys, proxies and keyrings need them."""
_MOST_SECONDS_AT_THE_END = 3
_TRUST = "start `codex`, type /hooks and trust gitmem's hooks; until then it skips them"


class Codex(Client):
    name = "codex"
    title = "Codex"
    program = "codex"
    mcp_name = "codex"
    hooks = (
        Hook("SessionStart"),
        Hook("SubagentStart"),
        Hook("UserPromptSubmit"),
        Hook("PostToolUse", "Bash|apply_patch"),
        Hook("Stop", only_captures=True),
        Hook("SessionEnd", only_captures=True),
    )
    variable_marks = ()
    step_for_a_user = _TRUST
    step_in_a_project = f"trust that project, then {_TRUST}"

    def home(self) -> Path:
        return folder_from("CODEX_HOME", Path.home() / ".codex")

    def for_user(self) -> Places:
        return _places(self.home())

    def for_project(self, folder: Path) -> Places:
        return _places(folder / ".codex")

    def server_entry(self, words: list[str], former: Mapping[str, Any]) -> dict[str, Any]:
        named = _named_variables(former)
        return super().server_entry(words, former) | {
            "env_vars": named + [name for name in _FOR_SYNC.split() if name not in named],
            "startup_timeout_sec": former.get("startup_timeout_sec", START_SECONDS),
        }

    def hook_entry(self, hook: Hook, command: str) -> dict[str, Any]:
        entry = super().hook_entry(hook, command)
        if hook.event == "SessionEnd":
            entry["timeout"] = _MOST_SECONDS_AT_THE_END
        if not hook.only_captures:
            # gitmem bounds its own text, and Codex would cut a fence or a rule in the middle.
            entry["additionalContextLimit"] = 0
        return entry

    def server_environment(self, entry: Mapping[str, Any]) -> dict[str, str]:
        if os.name == "nt":
            return dict(os.environ)  # There it passes on all that a program needs to start.
        names = [*_ALWAYS_PASSED.split(), *_named_variables(entry)]
        return {name: value for name, value in os.environ.items() if name in names}

    def obstacles(
        self, places: Places, settings: Mapping[Path, Mapping[str, Any]]
    ) -> Iterator[tuple[str, str]]:
        config = settings[places.servers]
        entry = value_at(config, *places.keys, NAME) or {}
        passed = [*_named_variables(entry), *entry.get("env", {})]
        lost = [name for name in _FOR_SYNC.split() if name in os.environ and name not in passed]
        if entry and lost:
            why = f"it keeps {', '.join(lost)} from the server, so sync may fail unseen"
            yield why, f"add them to `env_vars` in {places.servers}, as `gitmem setup` does"
        if value_at(config, "features", "hooks") is False:
            yield "all its hooks are turned off", f"remove `hooks = false` from {places.servers}"
        is_users = places == self.for_user()
        if is_users and places.hooks and not _trusts_ours(config, places.hooks, settings):
            yield "its hooks are not trusted yet", _TRUST


def _places(folder: Path) -> Places:
    return Places(folder / "config.toml", ("mcp_servers",), folder / "hooks.json")


def _named_variables(entry: Mapping[str, Any]) -> list[Any]:
    named = entry.get("env_vars")
    return list(named) if isinstance(named, list) else []


def _trusts_ours(
    config: Mapping[str, Any], file: Path, settings: Mapping[Path, Mapping[str, Any]]
) -> bool:
    """Codex notes its user's trust in a hook under the hook's file, event and position."""
    from gitmem.clients.entries import our_hooks

    for ours in our_hooks(settings[file], "UserPromptSubmit"):
        key = f"{file}:user_prompt_submit:{ours.group}:{ours.place}"
        if not value_at(config, "hooks", "state", key, "trusted_hash"):
            return False
    return True
