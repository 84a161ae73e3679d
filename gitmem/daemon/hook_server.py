"""The daemon's end of the hook's socket."""

from __future__ import annotations

import contextlib
import os
import select
import socket
import threading
from dataclasses import asdict
from typing import Any

from gitmem import disk
from gitmem.core.base import find_root
from gitmem.daemon import hook_socket
from gitmem.daemon.loop import Loop, log
from gitmem.errors import Code, GitmemError
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.model.events import Event

_CHECK_SECONDS = 5.0
_PATIENCE_SECONDS = 5.0


class HookServer:
    """Whatever it cannot answer, the hook works out alone, and then reports any error itself."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        self._settings = hook_socket.settings()
        self._listener: socket.socket | None = None
        self._address = ""
        self._inode: int | None = None
        # The loop sleeps on the socket, and closing one of these wakes it.
        self._bell, self._clapper = socket.socketpair()
        self.loop = Loop("hooks", self._step, last=self._close, interrupt=self._clapper.close)

    def _step(self) -> float:
        # A cleaner of /tmp may have removed the socket.
        if self._listener is None or self._inode != self._inode_at_address():
            self._listen()
        assert self._listener
        poll = select.poll()
        for each in (self._listener, self._bell):
            poll.register(each, select.POLLIN)
        poll.poll(_CHECK_SECONDS * 1000)
        with contextlib.suppress(BlockingIOError, ConnectionError):
            connection, _ = self._listener.accept()
            threading.Thread(target=self._serve, args=[connection], daemon=True).start()
        return 0

    def _listen(self) -> None:
        self._stop_listening()
        folder = hook_socket.folder()
        os.makedirs(folder, mode=0o700, exist_ok=True)
        if not hook_socket.is_private(folder):
            message = f"{folder} is not this user's alone, so hooks must open the base themselves"
            raise GitmemError(Code.FORBIDDEN, message, "remove that folder")
        self._address, aside = hook_socket.address(self._kb.root), f"{folder}/{disk.unique_name()}"
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.setblocking(False)
        self._listener.bind(aside)
        self._listener.listen()
        os.chmod(aside, 0o600)
        self._inode = os.stat(aside).st_ino
        # In one step, over what a killed daemon left or a standby is about to give up.
        os.replace(aside, self._address)

    def _serve(self, connection: socket.socket) -> None:
        with connection:
            try:
                connection.settimeout(_PATIENCE_SECONDS)
                hook_socket.send(connection, self._reply(hook_socket.receive(connection)))
            except Exception:
                log.debug("a hook was left to answer itself", exc_info=True)

    def _reply(self, request: Any) -> dict[str, str] | None:
        has_same_settings = request["settings"].items() <= self._settings.items()
        if not has_same_settings or find_root(request["start"]) != self._kb.root:
            return None
        return asdict(Internal(self._kb).answer(Event(**request["event"])))

    def _inode_at_address(self) -> int:
        try:
            return os.lstat(self._address).st_ino
        except OSError:
            return -1

    def _stop_listening(self) -> None:
        if self._inode == self._inode_at_address():
            disk.remove(self._address)
        if self._listener:
            self._listener.close()
        self._listener = self._inode = None

    def _close(self) -> None:
        self._bell.close()
        self._stop_listening()
