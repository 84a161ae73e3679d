"""Reading requests' bodies within a bounded amount of memory."""

from __future__ import annotations

import gc
import math
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import anyio
from starlette.requests import Request

from gitmem.errors import Code, GitmemError
from gitmem.model.limits import KIB, REQUEST_BYTES, human_size
from gitmem.server.process import return_freed_memory

_SMALL_BYTES = 256 * KIB
_LARGE_AT_ONCE = 2
_UPLOAD_SECONDS = 120


class Bodies:
    """Small bodies are read at once. Large ones take turns, and the rest wait in their sockets."""

    def __init__(self) -> None:
        self._turns = anyio.Semaphore(_LARGE_AT_ONCE)
        self._uncollected = 0

    async def read(self, request: Request, until_answered: AsyncExitStack) -> bytes:
        """A large body keeps its turn until `until_answered` closes."""
        # The HTTP parser has refused any value that is not a number.
        _require_within_limit(int(request.headers.get("content-length", "0")))
        body = bytearray()
        with anyio.CancelScope() as upload:
            async for chunk in request.stream():
                body += chunk
                _require_within_limit(len(body))
                if len(body) > _SMALL_BYTES and upload.deadline == math.inf:
                    await until_answered.enter_async_context(self._turn(body))
                    upload.deadline = anyio.current_time() + _UPLOAD_SECONDS
        if upload.cancelled_caught:
            message = f"the body took over {_UPLOAD_SECONDS} seconds to arrive; nothing was written"
            raise GitmemError(Code.BUSY, message, "send it again, or in parts")
        return bytes(body)

    @asynccontextmanager
    async def _turn(self, body: bytearray) -> AsyncIterator[None]:
        async with self._turns:
            try:
                yield
            finally:
                self._release(len(body))

    def _release(self, size: int) -> None:
        """A refusal's traceback holds the body in a cycle of references.

        Python's collector goes by the number of objects and not by their size, so left to itself it
        would not run before gigabytes had piled up.
        """
        self._uncollected += size
        if self._uncollected >= REQUEST_BYTES // 2:
            self._uncollected = 0
            gc.collect()
            return_freed_memory()


def _require_within_limit(size: int) -> None:
    if size > REQUEST_BYTES:
        message = f"the request is past the limit of {human_size(REQUEST_BYTES)} for a body"
        raise GitmemError(Code.TOO_LARGE, f"{message}; nothing was written", "send it in parts")
