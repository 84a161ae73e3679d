"""Each kind of work has threads of its own, so that queued writes keep no search waiting."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, TypeVar

from anyio import CapacityLimiter, to_thread

from gitmem.server.push_turns import PushTurns

T = TypeVar("T")
Pool = Literal["search", "read", "write", "slow", "git"]

# Searches only compute, so more threads would gain nothing under the interpreter's lock. They would
# starve the writer, which has to win that lock back after each of its many system calls.
# Writers mostly wait, and those that wait together share one flush.
_THREADS: dict[Pool, int] = {"search": 2, "read": 8, "write": 64, "slow": 8, "git": 16}


class ThreadPools:
    def __init__(self) -> None:
        self.push_turns = PushTurns()
        self._limits = {pool: CapacityLimiter(size) for pool, size in _THREADS.items()}

    async def run(self, pool: Pool, work: Callable[[], T]) -> T:
        def in_turn() -> T:
            with self.push_turns.writing():
                return work()

        chosen = in_turn if pool == "write" else work
        return await to_thread.run_sync(chosen, limiter=self._limits[pool])
