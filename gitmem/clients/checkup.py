"""The doctor's checks of the connected clients: it starts gitmem just as each of them would."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal

from gitmem.clients import entries, undoing
from gitmem.clients.client import HOOK_SECONDS, START_SECONDS, Client, Places, value_at
from gitmem.clients.connecting import Edit
from gitmem.clients.launch import NAME, Launch, command_line
from gitmem.clients.table import CLIENTS
from gitmem.errors import GitmemError, os_errors
from gitmem.features.doctor.findings import Finding
from gitmem.model.events import new_id
from gitmem.model.text import one_line

_CHECK = "clients"
_GREETING = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "gitmem-doctor", "version": "1"},
}
_SEARCH = {"name": "kb_search", "arguments": {"query": "doctor", "limit": 1}}
_MCP_MESSAGES = (
    {"id": 1, "method": "initialize", "params": _GREETING},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/call", "params": _SEARCH},
)


class _Failure(Exception):
    """A command did not do what its client needs."""


def check_clients(root: Path, folder: Path, *, offline: bool) -> list[Finding]:
    """Of the clients that are connected to this base, for the user or in this folder's project."""
    checkups = [
        _Checkup(client, places, root, folder, offline)
        for client in CLIENTS.values()
        for places in client.scopes(folder)
    ]
    with ThreadPoolExecutor(2) as threads:
        return [each for found in threads.map(_Checkup.findings, checkups) for each in found]


class _Checkup:
    def __init__(
        self, client: Client, places: Places, root: Path, folder: Path, offline: bool
    ) -> None:
        self._client = client
        self._places = places
        self._root = root
        self._folder = folder
        self._offline = offline
        self._is_users = places == client.for_user()
        self._was_set_up = self._is_users and undoing.noted(client) is not None
        self._mend = "run `gitmem setup` again"
        if not self._is_users:
            self._mend = f"run `gitmem connect {client.name}` again here, or with --remove"

    def findings(self) -> list[Finding]:
        try:
            with os_errors():
                files = Edit(self._client, self._places).files
        except GitmemError as error:
            why = error.message.removesuffix("; nothing was written")
            return [self._finding("error", why, "mend that file")] if self._was_set_up else []
        return list(self._check({path: file.data for path, file in files.items()}))

    def _check(self, settings: Mapping[Path, Mapping[str, Any]]) -> Iterator[Finding]:
        client, places = self._client, self._places
        server = entries.our_server(settings[places.servers], client, places)
        data = settings[places.hooks] if places.hooks else {}
        hooks = {e: entries.our_hooks(data, e)[0].launch for e in entries.hooked_events(data)}
        launches = [*filter(None, [server]), *hooks.values()]
        if stuck := next((launch for launch in launches if not launch.can_run), None):
            why = f"it starts {stuck.words[0]} on {stuck.base}, and one of them is not there"
            yield self._finding("error" if self._is_users else "warning", why, self._mend)
            return
        if not any(launch.base == str(self._root) for launch in launches):
            if self._was_set_up and not launches:
                yield self._finding("error", "its settings have lost gitmem", self._mend)
            return
        faults = [self._finding("warning", *each) for each in client.obstacles(places, settings)]
        missing = [hook.event for hook in client.hooks if hook.event not in hooks]
        if self._was_set_up and (missing or not server):
            lost = ", ".join(missing if server else ["the MCP server", *missing])
            faults.append(self._finding("warning", f"its settings lack {lost}", self._mend))
        if not self._is_users and not all(map(self._is_this_installation, launches)):
            # A project's settings may come from anyone, so no program of their choice is run.
            why = "it starts another installation of gitmem, which was not tried"
            yield from [*faults, self._finding("warning", why, self._mend)]
            return
        entry = value_at(settings[places.servers], *places.keys, NAME)
        try:
            worked = self._try(server, entry, hooks)
        except _Failure as failure:
            yield from [*faults, self._finding("error", str(failure), self._mend)]
            return
        yield from faults or [self._finding("ok", " and ".join(worked) or "it is connected", "")]

    def _try(self, server: Launch | None, entry: Any, hooks: Mapping[str, Launch]) -> list[str]:
        worked = []
        start = next((hooks[event] for event in hooks if event.lower() == "sessionstart"), None)
        if start:
            self._try_hook(start)
            worked.append("its first hook answers")
        # The server syncs as soon as it starts.
        if server and not self._offline:
            self._try_server(server, entry)
            worked.append("its tools can search")
        return worked

    def _try_hook(self, hook: Launch) -> None:
        given = {"session_id": f"doctor-{new_id()}", "cwd": str(self._folder), "source": "startup"}
        done = self._run("hook", hook.words, [given], HOOK_SECONDS, None)
        if done.returncode or "error:" in done.stderr or "Traceback" in done.stderr:
            raise _Failure(f"its hook fails: {_reason(done)}")

    def _try_server(self, server: Launch, entry: Mapping[str, Any]) -> None:
        environment = self._client.server_environment(entry)
        added = entry.get("env") or entry.get("environment")
        if self._is_users and isinstance(added, dict):
            # A reference to a variable mostly passes on the one of that name.
            environment |= {name: str(v) for name, v in added.items() if "$" not in str(v)}
        messages = [{"jsonrpc": "2.0", **message} for message in _MCP_MESSAGES]
        done = self._run("MCP server", server.words, messages, 2 * START_SECONDS, environment)
        try:
            result = json.loads(done.stdout.splitlines()[-1])["result"]
            text = result["content"][0]["text"]
        except (ValueError, LookupError, TypeError):
            raise _Failure(f"its MCP server gives no answer: {_reason(done)}") from None
        if result.get("isError"):
            raise _Failure(f"its tools fail: {one_line(text)}")

    def _run(
        self,
        what: str,
        words: Sequence[str],
        messages: Sequence[object],
        seconds: float,
        environment: dict[str, str] | None,
    ) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                words,
                input="".join(json.dumps(message) + "\n" for message in messages),
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                cwd=self._folder,
                env=environment,
                timeout=seconds,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise _Failure(f"its {what} gives no answer in {seconds} seconds") from None
        except OSError as error:
            raise _Failure(f"its {what} does not start: {error.strerror}") from None

    def _is_this_installation(self, launch: Launch) -> bool:
        ours = command_line(self._root, [])
        return list(launch.words[: len(ours)]) == ours

    def _finding(
        self, status: Literal["ok", "warning", "error"], message: str, hint: str
    ) -> Finding:
        scope = "" if self._is_users else ", in this project"
        return Finding(_CHECK, status, f"{self._client.title}{scope}: {message}", hint)


def _reason(done: subprocess.CompletedProcess[str]) -> str:
    lines = done.stderr.strip().splitlines() or [f"it exits with {done.returncode}"]
    told = next((line for line in lines if line.startswith("error:")), lines[-1])
    return one_line(told.removeprefix("error:"))[:300]
