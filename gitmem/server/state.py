"""What one running server's requests share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from gitmem.knowledge_base import KnowledgeBase
from gitmem.server.auth import Auth
from gitmem.server.compatible.aitne_locks import Locks
from gitmem.server.hosts import Hosts
from gitmem.server.metrics import Metrics
from gitmem.server.routing import Operation
from gitmem.server.sweeps import Sweeps
from gitmem.server.thread_pools import ThreadPools


@dataclass(frozen=True)
class State:
    kb: KnowledgeBase
    """As the operator. A route works with its caller's instead."""
    auth: Auth
    hosts: Hosts
    sync_soon: Callable[[], None]
    operations: list[Operation]
    pools: ThreadPools = field(default_factory=ThreadPools)
    metrics: Metrics = field(default_factory=Metrics)
    sweeps: Sweeps = field(default_factory=Sweeps)
    locks: Locks = field(default_factory=Locks)


async def _state_of(request: Request) -> State:
    state: State = request.app.state.gitmem
    return state


Server = Annotated[State, Depends(_state_of)]
"""As a handler's parameter, the server that it runs in."""
