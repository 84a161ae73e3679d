"""MCP over standard input and output."""

from __future__ import annotations

import threading
from collections.abc import AsyncIterable, Awaitable, Callable
from typing import Any

import anyio
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from gitmem.knowledge_base import KnowledgeBase
from gitmem.mcp.server import server_for

Incoming = SessionMessage | Exception

_LAST_ANSWERS_SECONDS = 30.0


def serve(
    kb: KnowledgeBase, stop: threading.Event, *, asks_client: bool = False, tools: str = "all"
) -> None:
    """Answer until the client closes the input, or `stop` is set."""

    def run() -> None:
        try:
            anyio.run(_talk, server_for(kb, asks_client=asks_client, tools=tools))
        except* BrokenPipeError:
            pass
        finally:
            stop.set()

    # On a thread that can be left behind, as nothing interrupts its read of the input.
    threading.Thread(target=run, name="gitmem-mcp", daemon=True).start()
    stop.wait()


async def _talk(server: Server[Any]) -> None:
    relay = _Relay()
    to_server, requests = anyio.create_memory_object_stream[Incoming]()
    replies, from_server = anyio.create_memory_object_stream[SessionMessage]()
    # This also points descriptor 1 at stderr, so that no child's output reaches the client.
    async with (
        stdio_server() as (read, write),
        read,
        write,
        anyio.create_task_group() as tasks,
        replies,
    ):
        tasks.start_soon(relay.pass_in, read, to_server)
        tasks.start_soon(relay.pass_out, from_server, write.send)
        await server.run(requests, replies, server.create_initialization_options())


class _Relay:
    """Holds back the end of the input, at which the SDK would drop the calls still running.

    A script that pipes in a write and closes the pipe must still learn whether it was stored.
    """

    def __init__(self) -> None:
        self._unanswered: set[str] = set()

    async def pass_in(
        self, source: AsyncIterable[Incoming], target: ObjectSendStream[Incoming]
    ) -> None:
        async with target:
            async for item in source:
                match getattr(item, "message", None):
                    case types.JSONRPCRequest(id=number):
                        self._unanswered.add(str(number))
                    case types.JSONRPCNotification(params={"requestId": cancelled}):
                        self._unanswered.discard(str(cancelled))
                await target.send(item)
            with anyio.move_on_after(_LAST_ANSWERS_SECONDS):
                while self._unanswered:
                    await anyio.sleep(0.01)

    async def pass_out(
        self,
        source: ObjectReceiveStream[SessionMessage],
        send: Callable[[SessionMessage], Awaitable[None]],
    ) -> None:
        async with source:
            async for item in source:
                await send(item)
                if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
                    self._unanswered.discard(str(item.message.id))
