"""`/mcp`: the tools, for the caller whom the token names."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from gitmem.kb.knowledge_base import KnowledgeBase
from gitmem.server.lanes import Lanes
from gitmem.server.routing import ANYONE, admitted


@dataclass
class McpRoute:
    lanes: Lanes
    _endpoint: Callable[[KnowledgeBase], ASGIApp] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        kb = admitted(Request(scope), ANYONE)
        # The SDK takes seconds to import, and neither start-up nor other requests should wait.
        self._endpoint = self._endpoint or await self.lanes.run("slow", _load)
        await self._endpoint(kb)(scope, receive, send)


def _load() -> Callable[[KnowledgeBase], ASGIApp]:
    from gitmem.mcp.http import Endpoint

    return Endpoint
