"""Starting and stopping the server, with its daemon."""

from __future__ import annotations

import errno
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from gitmem.daemon.callers import Serve
from gitmem.daemon.daemon import Daemon
from gitmem.errors import Code, GitmemError
from gitmem.features.tokens import new_secret
from gitmem.knowledge_base import KnowledgeBase
from gitmem.model.limits import MIB
from gitmem.model.paths import printable
from gitmem.server.app import OPERATIONS, make_app
from gitmem.server.auth import Auth
from gitmem.server.hosts import Hosts, is_loopback
from gitmem.server.state import State

_DRAIN_SECONDS = 10
# Longer than proxies and clients keep theirs, so that a request never meets a closing connection.
_KEEP_ALIVE_SECONDS = 125


@dataclass(frozen=True)
class Serving:
    url: str
    port: int
    token: str | None
    """An operator's, for this run only."""

    @property
    def link(self) -> str:
        return f"{self.url}/?token={self.token}" if self.token else f"{self.url}/"


@contextmanager
def serving(
    kb: KnowledgeBase,
    host: str = "127.0.0.1",
    port: int = 0,
    *,
    auth: bool = True,
    sign_in: bool = True,
    interval: float | None = None,
    serve: Serve = lambda connection: None,
) -> Iterator[Serving]:
    """Serve `kb` on other threads. On leaving, the requests under way are answered first."""
    family, address = _resolve(host, port)
    is_local = is_loopback(address[0])
    if not auth and not is_local:
        message = (
            f"--no-auth would open the base to everyone who can reach {host or 'this machine'}"
        )
        raise GitmemError(Code.INVALID_ARGUMENT, message, "leave out --no-auth, or --host")
    token = new_secret() if auth and sign_in else None
    daemon, hosts = (
        Daemon(kb, "serve", interval=interval, serve=serve),
        Hosts(host, is_local=is_local),
    )
    state = State(kb, Auth(kb, token, is_open=not auth), hosts, daemon.sync_soon, OPERATIONS)
    with daemon.running(), _listening(family, address) as listener:
        port = listener.getsockname()[1]
        with _answering(make_app(state), listener):
            yield Serving(f"http://{_shown(host, address[0])}:{port}", port, token)


def _resolve(host: str, port: int) -> tuple[socket.AddressFamily, Any]:
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        message = f"cannot find the address of {printable(host)[:100]!r}"
        raise GitmemError(Code.INVALID_ARGUMENT, message, "give one such as 127.0.0.1") from None
    # IPv4 first: where `localhost` has both, every client tries that one.
    family, *_, address = min(found, key=lambda each: each[0])
    return family, address


def _listening(family: socket.AddressFamily, address: Any) -> socket.socket:
    # With the protocol named, asyncio turns off Nagle's delay, which is 40 ms a reply.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        # On Windows, SO_REUSEADDR would let two servers have one port.
        option = getattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_REUSEADDR)
        listener.setsockopt(socket.SOL_SOCKET, option, 1)
        listener.bind(address)
        listener.listen()
    except OSError as error:
        listener.close()
        is_busy = error.errno == errno.EADDRINUSE
        why = "it is already in use" if is_busy else str(error.strerror).lower()
        raise GitmemError(
            Code.IO_ERROR,
            f"cannot listen on port {address[1]} of {address[0]}: {why}",
            "give another with --port; --port 0 takes a free one"
            if is_busy
            else "check --host and --port",
            retryable=False,
        ) from None
    return listener


@contextmanager
def _answering(app: ASGIApp, listener: socket.socket) -> Iterator[None]:
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="error",
        # Its lines hold each query, and so the token of a sign-in link.
        access_log=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
        # Room for the longest query in escaped form, so that a longer one is told the limit.
        h11_max_incomplete_event_size=MIB,
    )
    config.load()
    server = uvicorn.Server(config)
    thread = threading.Thread(
        target=server.run, args=([listener],), name="gitmem-http", daemon=True
    )
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(_DRAIN_SECONDS + 1)


def _shown(host: str, address: str) -> str:
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, host.strip("[]"))
    return f"[{name}]" if ":" in name else name
