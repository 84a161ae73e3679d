"""Asking a running daemon for a hook's answer, which spares the hook loading the index.

The socket is not kept in the base: a socket's path may have only about 100 bytes, and programs that
copy folders stumble over one. This module is imported before every prompt, so it imports little.
"""

from __future__ import annotations

import contextlib
import json
import os
import socket
import stat
from dataclasses import asdict

from gitmem.model.events import Answer, Event

# Not TMPDIR or XDG_RUNTIME_DIR, on which a service and a terminal often disagree.
_PARENT = "/tmp"
_PATIENCE_SECONDS = 3.0
_MOST_BYTES = 1 << 20
_NOT_SETTINGS = ("GITMEM_DIR", "GITMEM_DEBUG")


def ask(start: str, event: Event) -> Answer | None:
    """The answer of the daemon of the base at or above `start`; `None` if none gives one."""
    with (
        contextlib.suppress(OSError, ValueError, TypeError),
        socket.socket(socket.AF_UNIX) as connection,
    ):
        start = os.path.realpath(os.path.expanduser(start))
        if (root := base_above(start)) and is_private(folder()):
            connection.settimeout(_PATIENCE_SECONDS)
            connection.connect(address(root))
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


def folder() -> str:
    return f"{_PARENT}/gitmem-{os.geteuid()}"


def address(root: str | os.PathLike[str]) -> str:
    status = os.stat(root)
    return f"{folder()}/{status.st_dev:x}-{status.st_ino:x}.sock"


def is_private(path: str) -> bool:
    """Anyone may make a folder in /tmp, and prompts must reach no one else."""
    status = os.lstat(path)
    is_ours = stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid()
    return is_ours and not status.st_mode & 0o077


def settings() -> dict[str, str]:
    """Those in this process's environment."""
    names = (name for name in os.environ if name.startswith("GITMEM_"))
    return {name: os.environ[name] for name in names if name not in _NOT_SETTINGS}


def send(connection: socket.socket, value: object) -> None:
    connection.sendall(json.dumps(value).encode() + b"\n")


def receive(connection: socket.socket) -> object:
    with connection.makefile("rb") as lines:
        return json.loads(lines.readline(_MOST_BYTES))
