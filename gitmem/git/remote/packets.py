"""The framing of git's wire protocol, shared by our client and our server."""

from __future__ import annotations

from collections.abc import Callable, Iterator

FLUSH = b"0000"
NO_COMMIT = "0" * 40
DATA, MESSAGE, FATAL = b"\1", b"\2", b"\3"
_BAND_BYTES = 65515


class ProtocolError(Exception):
    """The other side sent something that is not git's protocol, or reported an error."""


class HungUp(ProtocolError):
    """The other side stopped in the middle."""


def is_id(text: str) -> bool:
    return len(text) == len(NO_COMMIT) and not text.strip("0123456789abcdef")


def packet(text: bytes | str) -> bytes:
    data = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    return b"%04x%s" % (len(data) + 4, data)


def in_band(band: bytes, data: bytes) -> bytes:
    starts = range(0, len(data), _BAND_BYTES)
    return b"".join(packet(band + data[start : start + _BAND_BYTES]) for start in starts)


class Reader:
    """Packets from a function that returns the next bytes, and none at the end."""

    def __init__(self, read: Callable[[], bytes]) -> None:
        self._read = read
        self._buffer = bytearray()

    def at_end(self) -> bool:
        return not self._fill(1)

    def packets(self) -> Iterator[bytes]:
        """The packets up to the next flush."""
        while (header := self._take(4)) != FLUSH:
            if header.strip(b"0123456789abcdefABCDEF") or int(header, 16) < 4:
                raise ProtocolError("what it sent is not git's protocol")
            data = self._take(int(header, 16) - 4)
            if data.startswith(b"ERR "):
                raise ProtocolError(data[4:].decode(errors="replace"))
            yield data

    def lines(self) -> Iterator[str]:
        for data in self.packets():
            yield data.decode(errors="surrogateescape").removesuffix("\n")

    def rest(self) -> Iterator[bytes]:
        """The bytes that follow the packets."""
        yield bytes(self._buffer)
        yield from iter(self._read, b"")

    def _fill(self, size: int) -> bool:
        while len(self._buffer) < size:
            if not (more := self._read()):
                return False
            self._buffer += more
        return True

    def _take(self, size: int) -> bytes:
        if not self._fill(size):
            raise HungUp("the connection closed early")
        data = bytes(self._buffer[:size])
        del self._buffer[:size]
        return data
