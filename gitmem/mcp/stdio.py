"""MCP over standard input and output."""

from __future__ import annotations

import threading

import anyio
from mcp.server.stdio import stdio_server

from gitmem.kb.knowledge_base import KnowledgeBase
from gitmem.mcp.server import server_for


def serve(kb: KnowledgeBase, stop: threading.Event) -> None:
    """Answer until the client closes the input, or `stop` is set."""

    async def talk() -> None:
        server = server_for(kb)
        # This also points descriptor 1 at stderr, so that no child's output reaches the client.
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    def run() -> None:
        try:
            anyio.run(talk)
        except* BrokenPipeError:
            pass
        finally:
            stop.set()

    # On a thread that can be left behind, as nothing interrupts its read of the input.
    threading.Thread(target=run, name="gitmem-mcp", daemon=True).start()
    stop.wait()
