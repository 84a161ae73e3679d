"""Connecting to the daemon of a base, over a channel that is closed to other users.

The daemon's address is a file in a folder of this user's alone. It is not kept in the base: a
socket's path may have only about 100 bytes, and programs that copy folders stumble over one.

The file is a Unix socket, except on Windows, where Python has none. There it names a port on
loopback and two passwords. The caller gives the first, and says no more until the daemon has given
the second, since anyone may take the port of a daemon that was killed.

This module is imported before every prompt, so it imports only what Python starts with.
"""

import _socket
import os
import stat
import sys

BY_PORT = sys.platform == "win32"
LOOPBACK = "127.0.0.1"
PASSWORD_BYTES = 32
# Not TMPDIR or XDG_RUNTIME_DIR, on which a service and a terminal often disagree.
_PARENT = "/tmp"
# An open port on loopback answers at once, but Windows tries a closed one for two seconds.
_PORT_SECONDS = 0.2


def connect(root: str | os.PathLike[str], timeout: float) -> _socket.socket:
    """A connection to the daemon of the base at `root`. Raises `OSError` if there is none.

    Each send and receive waits up to `timeout` seconds. The caller closes it.
    """
    if not is_private(folder()):
        raise PermissionError(f"{folder()} is open to other users")
    connection = _socket.socket(_socket.AF_INET if BY_PORT else _socket.AF_UNIX)
    try:
        if BY_PORT:
            _connect_by_port(connection, address(root), timeout)
        else:
            connection.settimeout(timeout)
            connection.connect(address(root))
    except BaseException:
        connection.close()
        raise
    return connection


def folder() -> str:
    if sys.platform == "win32":
        own = os.environ.get("LOCALAPPDATA") or os.path.expanduser(r"~\AppData\Local")
        return os.path.join(own, "gitmem", "daemons")
    return f"{_PARENT}/gitmem-{os.geteuid()}"


def address(root: str | os.PathLike[str]) -> str:
    status = os.stat(root)
    return os.path.join(folder(), f"{status.st_dev:x}-{status.st_ino:x}.sock")


def is_private(path: str) -> bool:
    """Anyone may make a folder in /tmp, and prompts must reach no one else."""
    status = os.lstat(path)
    if not stat.S_ISDIR(status.st_mode):
        return False
    if sys.platform == "win32":
        return True  # No other user can reach into this one's profile.
    return status.st_uid == os.geteuid() and not status.st_mode & 0o077


def receive_password(connection: _socket.socket) -> bytes:
    """Shorter than a password if the other end hangs up."""
    password = b""
    while len(password) < PASSWORD_BYTES:
        piece = connection.recv(PASSWORD_BYTES - len(password))
        if not piece:
            break
        password += piece
    return password


def _connect_by_port(connection: _socket.socket, path: str, timeout: float) -> None:
    with open(path, "rb") as file:
        words = file.read().split()
    if len(words) != 3 or not words[0].isdigit():
        raise ConnectionError(f"{path} names no port")
    port, callers, daemons = words
    connection.settimeout(min(timeout, _PORT_SECONDS))
    connection.connect((LOOPBACK, int(port)))
    connection.settimeout(timeout)
    connection.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
    connection.sendall(callers)
    if receive_password(connection) != daemons:
        raise ConnectionError("another program has the daemon's port")
