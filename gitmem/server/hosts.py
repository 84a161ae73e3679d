"""Which `Host` and `Origin` are ours. A web page must not reach the server through a browser."""

from __future__ import annotations

import ipaddress
import socket
from collections.abc import Iterable
from urllib.parse import urlsplit

from gitmem.errors import Code, GitmemError
from gitmem.model.paths import printable


class Hosts:
    def __init__(self, bound: str, *, is_local: bool) -> None:
        self._is_local = is_local
        self._names = {bound.lower(), *([] if is_local else [socket.gethostname().lower()])}

    def require_ours(self, host: str, origin: str | None, listed: Iterable[str]) -> None:
        """`listed` are the names in the setting `server.hosts`."""
        named = {_split(each) for each in listed} - {("", None)}
        name, port = _split(host)
        if not (self._is_own(name) or any(name == other for other, _ in named)):
            raise _foreign("Host", host)
        if origin is None:
            return
        source = _split(origin)
        is_alias = source[1] == port and is_loopback(source[0]) and is_loopback(name)
        # A proxy may put its own idea of the server in `Host`, and leave `Origin` as it was.
        if not (source == (name, port) or is_alias or source in named):
            raise _foreign("Origin", origin)

    def _is_own(self, name: str) -> bool:
        # Only a name can be made to point here; a browser that sends an address went to it.
        is_reached = not self._is_local and _address(name) is not None
        return name in self._names or is_loopback(name) or is_reached


def is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name == "localhost"


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _split(authority: str) -> tuple[str, int | None]:
    """The name and the port of `name:port` or of a URL. A usual port counts as none."""
    try:
        parts = urlsplit(authority if "://" in authority else f"//{authority}")
        name = "" if "@" in parts.netloc else parts.hostname or ""
        return name, None if parts.port in (80, 443) else parts.port
    except ValueError:
        return "", None


def _foreign(header: str, value: str) -> GitmemError:
    return GitmemError(
        Code.FORBIDDEN,
        f"the {header} {printable(value)[:100]!r} is not this server's",
        "if it is, name it on the server: `gitmem config server.hosts NAME`",
    )
