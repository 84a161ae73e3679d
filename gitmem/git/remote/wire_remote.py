"""A remote that is reached through git's protocol."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from gitmem.git.refs import HEADS
from gitmem.git.remote import wire
from gitmem.git.remote.addresses import rejected, unreachable
from gitmem.git.remote.channels import Channel, Connect
from gitmem.git.remote.incoming import take_pack
from gitmem.git.remote.local_hub import all_refs
from gitmem.git.remote.packets import ProtocolError
from gitmem.git.remote.reachable import Graph
from gitmem.git.repository import Repository

_PATIENCE = 10
"""For how many timeouts a remote may say only that it is still working."""
_MOST_HAVES = 200
_RECENT = 32
_LOCKED = re.compile(r"failed to (update ref|lock)|cannot lock ref|^busy:")


@dataclass(frozen=True)
class Offer:
    """What a remote has, while the connection to it is open."""

    commits: Mapping[str, str]
    """By full ref name; for a tag, the commit that it names."""
    default: str | None
    take: Callable[[Sequence[str]], None]
    """Brings these refs' history into the local store. At most one call."""


class WireRemote:
    def __init__(
        self, url: str, connect: Connect, timeout: float, close: Callable[[], None] = lambda: None
    ) -> None:
        self._url = url
        self._connect = connect
        self._patience = timeout * _PATIENCE
        self.close = close

    @contextmanager
    def offer(self, local: Repository) -> Iterator[Offer]:
        with self._talk("upload-pack") as (channel, greeting):
            refs = greeting.refs
            commits = {ref: refs.get(ref + "^{}", name) for ref, name in refs.items()}

            def take(chosen: Sequence[str]) -> None:
                lacking = [ref for ref in chosen if not local.has_commit(commits[ref])]
                if lacking:
                    wants = {refs[ref] for ref in lacking}
                    haves, shallow = _haves(local), Graph.of(local).shallow
                    pack = wire.request_pack(
                        channel, greeting, wants, haves, shallow, self._patience
                    )
                    take_pack(local, pack, {commits[ref] for ref in lacking})

            yield Offer(commits, greeting.default, take)

    def push(self, local: Repository, branch: str, expected: str | None, new: str) -> bool:
        ref = HEADS + branch
        with self._talk("receive-pack") as (channel, greeting):
            if (head := greeting.refs.get(ref)) != expected or head == new:
                return head == new
            graph = Graph.of(local)
            known = [head] if head else list(greeting.refs.values())[:_MOST_HAVES]
            commits = graph.between([new], list(filter(local.has_commit, known)))
            pack = graph.pack(commits, deltas="ofs-delta" in greeting.capabilities)
            refusal = wire.send_update(channel, greeting, (head, new, ref), pack, self._patience)
        if refusal is None:
            return True
        return after_refusal(self._url, refusal, lambda: self.head(branch), expected, new)

    def head(self, branch: str) -> str | None:
        with self._talk("receive-pack") as (_, greeting):
            return greeting.refs.get(HEADS + branch)

    @contextmanager
    def _talk(self, service: str) -> Iterator[tuple[Channel, wire.Greeting]]:
        quote: Callable[[str], str] = str
        try:
            with self._connect(service) as channel:
                quote = channel.quote
                yield channel, wire.read_greeting(channel)
        except ProtocolError as error:
            raise unreachable(self._url, quote(str(error))) from None


def after_refusal(
    url: str, refusal: wire.Refusal, look: Callable[[], str | None], expected: str | None, new: str
) -> bool:
    """Hosts word a lost race in many ways, so only a second `look` tells it from a refusal."""
    locked = _LOCKED.search(refusal.reason)
    # The winner may still hold the branch's lock.
    for pause in (0, 0.2, 1) if locked else (0,):
        time.sleep(pause)
        if (head := look()) != expected:
            return head == new
    repeats = refusal.said.startswith(refusal.reason)
    reason = refusal.said if repeats else f"{refusal.reason}\n{refusal.said}".strip()
    if locked:
        hint = "local commits are safe; sync again, and if this lasts, look at the remote"
        raise unreachable(url, f"its branch cannot be moved now: {reason}", hint)
    raise rejected(url, reason)


def _haves(local: Repository) -> list[str]:
    """What the remote may know: the tips of our refs, remotes' first, and the latest commits."""
    refs = all_refs(local)
    names = sorted(refs, key=lambda ref: not ref.startswith("refs/remotes/"))[:_MOST_HAVES]
    haves = [refs[ref] for ref in names if local.has_commit(refs[ref])]
    for tip in haves[:2]:
        for _ in range(_RECENT):
            if parents := local.commit(tip).parents:
                haves.append(tip := parents[0])
    return list(dict.fromkeys(haves))
