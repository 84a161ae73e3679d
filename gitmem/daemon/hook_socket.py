"""Asking a running daemon for a hook's answer, which spares the hook loading the index.

This module is imported before every prompt, so it imports little.
"""

from __future__ import annotations

import contextlib
import json
import os
import socket
from dataclasses import asdict

from gitmem.daemon import channel
from gitmem.model.events import Answer, Event

_PATIENCE_SECONDS = 3.0
_MOST_BYTES = 1 << 20
_NOT_SETTINGS = ("GITMEM_DIR", "GITMEM_DEBUG")


def ask(start: str, event: Event) -> Answer | None:
    """The answer of the daemon of the base at or above `start`; `None` if none gives one."""
    with contextlib.suppress(OSError, ValueError, TypeError):
        start = os.path.realpath(os.path.expanduser(start))
        if root := base_above(start):
            descriptor = channel.connect(root, _PATIENCE_SECONDS).detach()
            with socket.socket(fileno=descriptor) as connection:
                connection.settimeout(_PATIENCE_SECONDS)
                send(connection, {"start": start, "settings": settings(), "event": asdict(event)})
                reply = receive(connection)
            return Answer(**reply) if isinstance(reply, dict) else None
    return None


def base_above(start: str) -> str | None:
    """A quick guess, which the daemon checks."""
    while not os.path.isfile(os.path.join(start, "gitmem.yaml")):
        if start == (start := os.path.dirname(start)):
            return None
    return start


def settings() -> dict[str, str]:
    """Those in this process's environment."""
    names = (name for name in os.environ if name.startswith("GITMEM_"))
    return {name: os.environ[name] for name in names if name not in _NOT_SETTINGS}


def send(connection: socket.socket, value: object) -> None:
    connection.sendall(json.dumps(value).encode() + b"\n")


def receive(connection: socket.socket) -> object:
    with connection.makefile("rb") as lines:
        return json.loads(lines.readline(_MOST_BYTES))
