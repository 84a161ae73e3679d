"""Asking a client which folder it works in. Some start their servers from another one."""

from __future__ import annotations

from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext
from pydantic import ValidationError

_PATIENCE_SECONDS = 2.0


async def root_folder(context: ServerRequestContext[Any]) -> str | None:
    """The client's first root, or `None` if it names none. It may change between requests."""
    session = context.session
    offered = session.client_capabilities
    if offered is None or offered.roots is None or not session.can_send_request:
        return None
    try:
        with anyio.fail_after(_PATIENCE_SECONDS):
            listed = await session.send_request(types.ListRootsRequest(), types.ListRootsResult)
    except (MCPError, ValidationError, TimeoutError):
        return None
    return next((url2pathname(urlsplit(str(root.uri)).path) for root in listed.roots), None)
