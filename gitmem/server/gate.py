"""What every request passes before any route sees it: Host, Origin, token and size."""

from __future__ import annotations

import logging
import time
from contextlib import AsyncExitStack

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gitmem.config.server import ServerSettings
from gitmem.errors import Code, GitmemError
from gitmem.internal import Internal
from gitmem.server.auth import SIGNATURE
from gitmem.server.bodies import Bodies
from gitmem.server.replies import as_error
from gitmem.server.state import State

log = logging.getLogger("gitmem")

_GUARDED = ("api", "git", "mcp", "metrics", "openapi.json")
_HEADERS = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer"}
_GUARDED_HEADERS = {
    **_HEADERS,
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
}


class Gate:
    def __init__(self, app: ASGIApp, state: State) -> None:
        self._app = app
        self._state = state
        self._bodies = Bodies()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 0
        # A route's pattern also matches its path with a line end after it.
        area = scope["path"][1:].partition("/")[0].rstrip("\n")
        # HEAD is answered as GET is; the web server, which keeps its own scope, drops the body.
        method = "GET" if scope["method"] == "HEAD" else scope["method"]
        scope = {**scope, "method": method, "state": {}}

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                for name, value in (_GUARDED_HEADERS if area in _GUARDED else _HEADERS).items():
                    headers.setdefault(name, value)
            await send(message)

        async with AsyncExitStack() as until_answered:
            try:
                request = Request(scope, receive)
                await self._app(scope, await self._admit(request, area, until_answered), sending)
            except ClientDisconnect:
                return
            except Exception as error:
                reply = _refusal(error, area)
                if not status:
                    await reply(scope, receive, sending)
        self._record(scope, area, status, time.perf_counter() - started)

    async def _admit(self, request: Request, area: str, until_answered: AsyncExitStack) -> Receive:
        state, headers, scope = self._state, request.headers, request.scope
        listed = Internal(state.kb).settings.of(ServerSettings).hosts
        state.hosts.require_ours(headers.get("host", ""), headers.get("origin"), listed)
        is_read = request.method == "GET"
        if area not in _GUARDED and is_read:
            return request.receive
        is_webhook = not is_read and scope["path"] == "/api/sync" and SIGNATURE in headers
        if not is_webhook:
            scope["state"]["kb"] = state.auth.caller(headers, takes_basic=area == "git")
        if scope["path"] == "/git/git-receive-pack":
            return request.receive
        body = await self._bodies.read(request, until_answered)
        if is_webhook:
            state.auth.require_signed(headers[SIGNATURE], body)
            scope["state"]["is_webhook"] = True
        if area == "api":
            # `curl -d` calls its JSON a form. A real form from another site fails on its Origin.
            MutableHeaders(scope=scope)["content-type"] = "application/json"
        return _replayed(body, request.receive)

    def _record(self, scope: Scope, area: str, status: int, seconds: float) -> None:
        """Only a route's pattern is kept: a path or a query may hold a token or private words."""
        unrouted = f"/{area}" if area in _GUARDED else "(other)"
        route = getattr(scope.get("route"), "path_format", unrouted)
        self._state.metrics.observe(scope["method"], route, status, seconds)
        if status >= 400 or scope["method"] != "GET":
            kb, (client, _) = scope["state"].get("kb"), scope.get("client") or ("-", 0)
            facts = (scope["method"], route, status, seconds * 1e3, kb.actor if kb else "-", client)
            log.info("%s %s %d %.0f ms %s %s", *facts)


def _replayed(body: bytes, receive: Receive) -> Receive:
    waiting = [{"type": "http.request", "body": body, "more_body": False}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay


def _refusal(error: Exception, area: str) -> Response:
    if not isinstance(error, GitmemError):
        log.error("a fault in gitmem while answering a request", exc_info=error)
        message = f"gitmem met a fault of its own ({type(error).__name__}); stored pages are safe"
        error = GitmemError(Code.INTERNAL, message, "report what the server's log shows")
    reply = as_error(error)
    if area == "git" and error.code is Code.UNAUTHORIZED:
        reply.headers["WWW-Authenticate"] = 'Basic realm="gitmem"'
    return reply
