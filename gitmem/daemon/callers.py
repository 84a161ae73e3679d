"""The hooks and commands that a daemon is serving, which it finishes with before it stops."""

from __future__ import annotations

import socket
import threading
from collections.abc import Callable

Serve = Callable[[socket.socket], object]


class Callers:
    def __init__(self, serve: Serve) -> None:
        self._serve = serve
        self._changed = threading.Condition()
        self._present = 0
        self._is_closed = False

    def serve(self, connection: socket.socket) -> None:
        with self._changed:
            if self._is_closed:
                return
            self._present += 1
        try:
            self._serve(connection)
        finally:
            with self._changed:
                self._present -= 1
                self._changed.notify_all()

    def close(self, seconds: float) -> None:
        """Turn new ones away, and wait so long for the others."""
        with self._changed:
            self._is_closed = True
            self._changed.wait_for(lambda: not self._present, seconds)
