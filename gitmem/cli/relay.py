"""Relaying a command line to the base's daemon, which has the code and the index loaded.

This runs before anything else is imported, and imports only what Python starts with: `json` or
`typing` would take longer than the daemon does. `relayed.py` is the other end.

The request is a line that names the installation, then one message. The daemon then sends:

    READ, size    asks for standard input, and gets it
    BEGIN         says that it is at work
    ONCE          asks leave for what must not be done twice, and gets it
    DONE, code, pieces of output

To decline it hangs up, as a daemon of any other version does. The command then runs here.
"""

import _socket
import io
import marshal
import os
import sys
import time

from gitmem.daemon import channel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

COMMANDS = ("hook", "search", "recall", "get", "remember")
READ, BEGIN, ONCE, DONE = range(4)
STDOUT, STDERR = 1, 2

_WITH_A_VALUE = ("-C", "--as", "--user", "--thread")
# For the first word from the daemon, which may be suspended; then for a hook, and for a command.
_FIRST_SECONDS = 1.0
_HOOK_SECONDS = 3.0
_WORK_SECONDS = 600.0
_SIZE_BYTES = 4
_PIECE = 1 << 20


def _installation() -> bytes:
    """It changes with each install, so a daemon that has outlived an upgrade runs nothing."""
    status = os.stat(__file__)
    which = (sys.hexversion, status.st_dev, status.st_ino, status.st_mtime_ns)
    return b"gitmem %d %d %d %d\n" % which


GREETING = _installation()


class Unanswered(Exception):
    """The daemon had leave to make a change, and did not say how that ended."""


def relay(arguments: list[str], run_id: str) -> tuple[int, list[tuple[int, str]]] | None:
    """The exit code and the output, by stream. `None` if the command is still to be run."""
    command = command_in(arguments)
    if command is None or os.environ.get("GITMEM_DEBUG") or not _has_plain_streams():
        return None
    try:
        root = _likely_base(arguments)
        if command == "remember":
            _require_writable(root)
        request = _request(arguments, run_id)
        connection = channel.connect(root, _FIRST_SECONDS)
    except (OSError, ValueError):
        return None
    try:
        return _converse(connection, request, _HOOK_SECONDS if command == "hook" else _WORK_SECONDS)
    finally:
        connection.close()


def command_in(arguments: list[str]) -> str | None:
    """The command's name, if it is one to relay and only the usual options come before it."""
    words = iter(arguments)
    for word in words:
        if word in _WITH_A_VALUE:
            next(words, None)
        elif word != "--json" and word.partition("=")[0] not in _WITH_A_VALUE[1:]:
            return word if word in COMMANDS else None
    return None


def base_above(start: str) -> str | None:
    """A quick guess, which opening the base checks."""
    while not os.path.isfile(os.path.join(start, "gitmem.yaml")):
        if start == (start := os.path.dirname(start)):
            return None
    return start


def send(connection: _socket.socket, message: "Any", before: bytes = b"") -> None:
    data = marshal.dumps(message)
    connection.sendall(before + len(data).to_bytes(_SIZE_BYTES) + data)


def receive(connection: _socket.socket) -> "Any":
    size = int.from_bytes(receive_bytes(connection, _SIZE_BYTES))
    return marshal.loads(receive_bytes(connection, size))


def receive_bytes(connection: _socket.socket, size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        piece = connection.recv(min(size - len(data), _PIECE))
        if not piece:
            raise ConnectionError("the other end has hung up")
        data += piece
    return bytes(data)


def file_mask() -> int:
    """The umask. Reading it sets it for an instant, so it errs on the private side."""
    mask = os.umask(0o077)
    os.umask(mask)
    return mask


def _converse(
    connection: _socket.socket, request: object, seconds: float
) -> tuple[int, list[tuple[int, str]]] | None:
    has_given_leave = False
    try:
        send(connection, request, GREETING)
        while True:
            kind, *details = receive(connection)
            if kind == DONE:
                return details[0], details[1]
            connection.settimeout(seconds)
            if kind == READ:
                send(connection, _read_and_keep(details[0]))
            elif kind == ONCE:
                send(connection, True)
                has_given_leave = True
    except (OSError, EOFError, ValueError, TypeError):
        if has_given_leave:
            raise Unanswered from None
        return None


def _read_and_keep(size: int) -> bytes:
    """Should the command run here after all, it reads the same."""
    data = sys.stdin.buffer.read(size)
    sys.stdin = io.TextIOWrapper(io.BytesIO(data))
    return data


def _request(arguments: list[str], run_id: str) -> dict[str, object]:
    here = os.stat(os.curdir)
    return {
        "arguments": arguments,
        "run_id": run_id,
        "folder": os.getcwd(),
        "folder_id": (here.st_dev, here.st_ino),
        "variables": dict(os.environ),
        "encoding": sys.getfilesystemencoding(),
        "zone": time.localtime().tm_gmtoff,
        "file_mask": file_mask(),
        "has_piped_input": bool(sys.stdin) and not sys.stdin.isatty(),
        "terminals": [at for at, to in ((STDOUT, sys.stdout), (STDERR, sys.stderr)) if to.isatty()],
    }


def _has_plain_streams() -> bool:
    """A Windows console gets its text and its colours through click."""
    if not (sys.stdout and sys.stderr):
        return False
    return sys.platform != "win32" or not (sys.stdout.isatty() or sys.stderr.isatty())


def _likely_base(arguments: list[str]) -> str:
    """A guess. The daemon declines unless the command, properly read, means its base."""
    named = [word for at, word in enumerate(arguments[1:]) if arguments[at] == "-C"]
    start = named[-1] if named else os.environ.get("GITMEM_DIR")
    found = base_above(os.path.realpath(os.path.expanduser(start or os.curdir)))
    if found or start:
        return found or ""
    with open(os.path.join(_settings_folder(), "gitmem", "default-base"), "rb") as file:
        return os.fsdecode(file.read().rstrip(b"\r\n"))


def _settings_folder() -> str:
    """Where `platformdirs` would say, which is too slow to import."""
    if sys.platform == "win32":
        return os.environ.get("LOCALAPPDATA", "")
    usual = "~/Library/Application Support" if sys.platform == "darwin" else "~/.config"
    return os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser(usual)


def _require_writable(root: str) -> None:
    """A process that may not write to the base, as in a sandbox, does not have it written to."""
    os.close(os.open(os.path.join(root, ".git", "gitmem-local", "lock"), os.O_WRONLY))
