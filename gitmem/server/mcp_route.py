"""`/mcp`: the tools, for the caller whom the token names. `?project=P` works in a project."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from gitmem.knowledge_base import KnowledgeBase
from gitmem.server.routing import ANYONE, admitted
from gitmem.server.thread_pools import ThreadPools


@dataclass
class McpRoute:
    pools: ThreadPools
    _endpoint: Callable[[KnowledgeBase], ASGIApp] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        kb = admitted(request, ANYONE).in_project(request.query_params.get("project"))
        # The SDK takes seconds to import, and neither start-up nor other requests should wait.
        self._endpoint = self._endpoint or await self.pools.run("slow", _load)
        await self._endpoint(kb)(scope, receive, send)


def _load() -> Callable[[KnowledgeBase], ASGIApp]:
    from gitmem.mcp.http import Endpoint

    return Endpoint
