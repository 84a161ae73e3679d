"""The daemon's end of the hook's socket."""

from __future__ import annotations

import socket
from dataclasses import asdict
from typing import Any

from gitmem.core.base import find_root
from gitmem.daemon import hook_socket
from gitmem.daemon.listener import Listener
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.model.events import Event


class HookServer:
    """Whatever it cannot answer, the hook works out alone, and then reports any error itself."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        self._settings = hook_socket.settings()
        self.loop = Listener(kb.root, self._serve).loop

    def _serve(self, connection: socket.socket) -> None:
        hook_socket.send(connection, self._reply(hook_socket.receive(connection)))

    def _reply(self, request: Any) -> dict[str, str] | None:
        has_same_settings = request["settings"].items() <= self._settings.items()
        if not has_same_settings or find_root(request["start"]) != self._kb.root:
            return None
        return asdict(Internal(self._kb).answer(Event(**request["event"])))
