"""`/git`: the shared repository as a remote."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator

import anyio
from anyio import from_thread
from fastapi import Request
from starlette.requests import ClientDisconnect
from starlette.responses import Response, StreamingResponse

from gitmem.git.remote.smart_http import RECEIVE_PACK, UPLOAD_PACK
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.server.routing import PEOPLE, Routes
from gitmem.server.state import Server
from gitmem.server.thread_pools import ThreadPools

routes = Routes("Git", "/git")

_SILENCE_SECONDS = 120
_UPLOADED, _RECEIVED = (f"application/x-{name}-result" for name in (UPLOAD_PACK, RECEIVE_PACK))


@routes.get("/info/refs", PEOPLE, pool="git", returns="application/*")
def advertise(kb: KnowledgeBase, server: Server, service: str = "") -> Response:
    """Where `git clone`, `pull` and `push` start. The token is the Basic password."""
    if service == UPLOAD_PACK:
        server.pools.push_turns.before_fetch()
    elif service == RECEIVE_PACK:
        server.pools.push_turns.before_push()
    listing = Internal(kb).hub.advertise(service)
    return Response(listing, media_type=f"application/x-{service}-advertisement")


@routes.post(f"/{UPLOAD_PACK}", PEOPLE, pool="git", returns=_UPLOADED)
async def upload_pack(kb: KnowledgeBase, request: Request, server: Server) -> Response:
    """Send commits to a client."""
    pack = Internal(kb).hub.upload_pack([await request.body()], gzipped=_is_gzipped(request))
    return StreamingResponse(_sent(pack, server.pools), media_type=_UPLOADED)


@routes.post(f"/{RECEIVE_PACK}", PEOPLE, pool="git", returns=_RECEIVED)
def receive_pack(kb: KnowledgeBase, request: Request, server: Server) -> Response:
    """Take a push. It is validated, and searchable when this returns."""
    body, landed = _arriving(request), server.pools.push_turns.landed
    report = Internal(kb).hub.receive_pack(body, landed, gzipped=_is_gzipped(request))
    return Response(report, media_type=_RECEIVED)


def _is_gzipped(request: Request) -> bool:
    return request.headers.get("content-encoding", "").lower() in ("gzip", "x-gzip")


async def _sent(chunks: Iterator[bytes], pools: ThreadPools) -> AsyncIterator[bytes]:
    while chunk := await pools.run("git", lambda: next(chunks, b"")):
        yield chunk


def _arriving(request: Request) -> Iterator[bytes]:
    """The body as it comes, for a worker thread: a push is never held whole in memory."""
    stream = request.stream()

    async def following() -> bytes:
        # A client that hangs must not keep its thread for ever.
        with anyio.move_on_after(_SILENCE_SECONDS):
            return await anext(stream, b"")
        raise ClientDisconnect

    while chunk := from_thread.run(following):
        yield chunk
