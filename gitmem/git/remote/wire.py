"""The client's half of git's protocol, version 0, which every host speaks.

dulwich's client has no timeout on a pipe, takes a missing report for success, and lets the server
choose the commit that a push replaces.
"""

from __future__ import annotations

import itertools
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from gitmem.git.remote.channels import Channel
from gitmem.git.remote.packets import (
    DATA,
    FATAL,
    FLUSH,
    MESSAGE,
    NO_COMMIT,
    HungUp,
    ProtocolError,
    Reader,
    is_id,
    packet,
)
from gitmem.model.limits import KIB

_MOST_MESSAGES = 64 * KIB
_FOR_FETCH = ("multi_ack_detailed", "side-band-64k", "thin-pack", "ofs-delta")
_FOR_PUSH = ("report-status", "side-band-64k", "quiet")


@dataclass(frozen=True)
class Greeting:
    refs: Mapping[str, str]
    """As advertised: a tag is also there as `NAME^{}`, with the commit that it names."""
    capabilities: Collection[str]

    @property
    def default(self) -> str | None:
        """The ref that the remote's HEAD names."""
        named = (each for each in self.capabilities if each.startswith("symref=HEAD:"))
        return next((each.partition(":")[2] for each in named), None)

    def agreed(self, wanted: Iterable[str]) -> str:
        return " ".join(each for each in wanted if each in self.capabilities)


@dataclass(frozen=True)
class Refusal:
    reason: str
    said: str
    """What the remote's hooks printed."""


def read_greeting(channel: Channel) -> Greeting:
    refs: dict[str, str] = {}
    capabilities: list[str] = []
    for line in channel.greeting.lines():
        line, _, offered = line.partition("\0")
        capabilities += offered.split()
        name, _, ref = line.partition(" ")
        if "object-format=sha256" in capabilities:
            raise ProtocolError("it uses SHA-256 object ids, which gitmem does not")
        if is_id(name) and name != NO_COMMIT:
            refs[ref] = name
    return Greeting(refs, capabilities)


def request_pack(
    channel: Channel,
    greeting: Greeting,
    wants: Iterable[str],
    haves: Iterable[str],
    shallow: Iterable[str],
    patience: float,
) -> Iterator[bytes]:
    """The pack's bytes. One round is enough, as `haves` holds the last commit synced."""
    if "side-band-64k" not in greeting.capabilities:
        raise ProtocolError("its git server is too old")
    first, *others = wants
    lines = [f"want {first} {greeting.agreed(_FOR_FETCH)}", *(f"want {each}" for each in others)]
    lines += [f"shallow {each}" for each in shallow]
    request = [packet(line + "\n") for line in lines]
    request += [FLUSH, *(packet(f"have {each}\n") for each in haves), packet("done\n")]
    reply = channel.send([b"".join(request)])
    packets = itertools.dropwhile(lambda data: data.startswith((b"ACK", b"NAK")), reply.packets())
    return _data_band(packets, bytearray(), patience)


def send_update(
    channel: Channel,
    greeting: Greeting,
    command: tuple[str | None, str, str],
    pack: Iterable[bytes],
    patience: float,
) -> Refusal | None:
    """Ask for `(old, new, ref)`. `None` means that the remote said, in so many words, `ok`."""
    old, new, ref = command
    if "report-status" not in greeting.capabilities:
        raise ProtocolError("its git server would not say whether a push was taken")
    line = packet(f"{old or NO_COMMIT} {new} {ref}\0{greeting.agreed(_FOR_PUSH)}")
    reply = channel.send(itertools.chain([line + FLUSH], pack))
    messages = bytearray()
    if "side-band-64k" in greeting.capabilities:
        reply = _read_whole(_data_band(reply.packets(), messages, patience))
    report = list(itertools.islice(reply.lines(), 2))
    if len(report) == 2 and report[0] == "unpack ok" and report[1] == f"ok {ref}":
        return None
    if report and report[0] != "unpack ok":
        reason = report[0]
    elif report and report[-1].startswith(f"ng {ref} "):
        reason = report[-1].removeprefix(f"ng {ref} ")
    else:
        raise HungUp("it did not say whether the push was taken")
    return Refusal(channel.quote(reason), channel.quote(bytes(messages)))


def _read_whole(chunks: Iterable[bytes]) -> Reader:
    """Reading on to the end lets the remote's last hooks finish."""
    rest = iter(list(chunks))
    return Reader(lambda: next(rest, b""))


def _data_band(packets: Iterable[bytes], messages: bytearray, patience: float) -> Iterator[bytes]:
    """Git sends empty packets while a hook runs, for ever if it hangs; `patience` bounds that."""
    last_news = time.monotonic()
    for data in packets:
        band, body = data[:1], data[1:]
        if band not in (DATA, MESSAGE):
            reason = body.decode(errors="replace") if band == FATAL else "it broke git's protocol"
            raise ProtocolError(reason)
        if not body:
            if time.monotonic() - last_news > patience:
                raise TimeoutError
            continue
        if band == DATA:
            yield body
        elif len(messages) < _MOST_MESSAGES:
            messages += body
        last_news = time.monotonic()
