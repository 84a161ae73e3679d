"""The daemon's end of the channel that `channel.py` describes."""

from __future__ import annotations

import contextlib
import hmac
import os
import secrets
import selectors
import socket
import threading
from collections.abc import Callable
from pathlib import Path

from gitmem import disk, system
from gitmem.daemon import channel
from gitmem.daemon.loop import Loop, log
from gitmem.errors import Code, GitmemError

_CHECK_SECONDS = 5.0
_PATIENCE_SECONDS = 5.0


class Listener:
    """Gives each of this user's connections to `serve`, on a thread of its own, and closes it."""

    def __init__(self, root: Path, serve: Callable[[socket.socket], object]) -> None:
        self._root = root
        self._serve = serve
        self._socket: socket.socket | None = None
        self._address = ""
        self._inode: int | None = None
        self._passwords = (b"", b"")
        # The loop sleeps on the socket, and closing one of these wakes it.
        self._bell, self._clapper = socket.socketpair()
        self.loop = Loop("hooks", self._step, last=self._close, interrupt=self._clapper.close)

    def _step(self) -> float:
        # A cleaner of /tmp may have removed the address.
        if self._socket is None or self._inode != self._inode_at_address():
            self._listen()
        assert self._socket
        with selectors.DefaultSelector() as selector:
            for each in (self._socket, self._bell):
                selector.register(each, selectors.EVENT_READ)
            selector.select(_CHECK_SECONDS)
        with contextlib.suppress(BlockingIOError, ConnectionError):
            connection, _ = self._socket.accept()
            threading.Thread(target=self._attend, args=[connection], daemon=True).start()
        return 0

    def _listen(self) -> None:
        self._stop_listening()
        folder = channel.folder()
        os.makedirs(folder, mode=0o700, exist_ok=True)
        if not channel.is_private(folder):
            message = f"{folder} is not this user's alone, so hooks must open the base themselves"
            raise GitmemError(Code.FORBIDDEN, message, "remove that folder")
        self._address = channel.address(self._root)
        aside = os.path.join(folder, disk.unique_name())
        if channel.BY_PORT:
            self._listen_on_port(aside)
        else:
            self._listen_on_file(aside)
        self._inode = os.stat(aside).st_ino
        # In one step, over what a killed daemon left or a standby is about to give up.
        system.rename(aside, self._address)

    def _listen_on_file(self, path: str) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.setblocking(False)
        self._socket.bind(path)
        self._socket.listen()
        os.chmod(path, 0o600)

    def _listen_on_port(self, path: str) -> None:
        self._socket = socket.create_server((channel.LOOPBACK, 0))
        self._socket.setblocking(False)
        # New for each port: whoever took the last one has been told the callers' password.
        self._passwords = (_new_password(), _new_password())
        port = self._socket.getsockname()[1]
        disk.write_new(path, b"%d %s %s" % (port, *self._passwords), mode=0o600, flush=False)

    def _attend(self, connection: socket.socket) -> None:
        with connection:
            try:
                connection.settimeout(_PATIENCE_SECONDS)
                if not channel.BY_PORT or self._exchange_passwords(connection):
                    self._serve(connection)
            except Exception:
                log.debug("a caller was left to answer itself", exc_info=True)

    def _exchange_passwords(self, connection: socket.socket) -> bool:
        callers, daemons = self._passwords
        if not hmac.compare_digest(channel.receive_password(connection), callers):
            return False
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.sendall(daemons)
        return True

    def _inode_at_address(self) -> int:
        try:
            return os.lstat(self._address).st_ino
        except OSError:
            return -1

    def _stop_listening(self) -> None:
        if self._inode == self._inode_at_address():
            disk.remove(self._address)
        if self._socket:
            self._socket.close()
        self._socket = self._inode = None

    def _close(self) -> None:
        self._bell.close()
        self._stop_listening()


def _new_password() -> bytes:
    return secrets.token_hex(channel.PASSWORD_BYTES // 2).encode()
