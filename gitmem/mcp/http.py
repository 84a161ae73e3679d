"""MCP over HTTP."""

from __future__ import annotations

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from gitmem.knowledge_base import KnowledgeBase
from gitmem.mcp.server import server_for
from gitmem.model.limits import REQUEST_BYTES


class Endpoint:
    """An ASGI app for one caller. Whoever mounts it checks the token, the Host and the Origin.

    Nothing outlives a request, so no caller can come upon another's session.
    """

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "POST":
            await Response(status_code=405, headers={"Allow": "POST"})(scope, receive, send)
            return
        sessions = StreamableHTTPSessionManager(
            server_for(self._kb),
            stateless=True,
            json_response=True,
            max_request_body_size=REQUEST_BYTES,
        )
        async with sessions.run():
            await sessions.handle_request(scope, receive, send)
