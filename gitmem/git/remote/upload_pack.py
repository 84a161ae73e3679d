"""Answering a fetch or a clone. Each request stands alone, as smart HTTP has it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from gitmem.git.ancestry import is_ancestor
from gitmem.git.remote.packets import (
    DATA,
    FATAL,
    FLUSH,
    ProtocolError,
    Reader,
    in_band,
    is_id,
    packet,
)
from gitmem.git.remote.reachable import Graph, Incomplete
from gitmem.git.repository import Repository

CAPABILITIES = "multi_ack_detailed side-band-64k ofs-delta shallow deepen-since deepen-relative"


@dataclass(frozen=True)
class _Request:
    wants: list[str]
    capabilities: list[str]
    shallow: list[str]
    depth: int
    since: int
    common: list[str] | None
    """The client's commits that we have too. `None` if it only asks where history will end."""
    done: bool


def answer(repository: Repository, head: str | None, reader: Reader) -> Iterator[bytes]:
    try:
        request = _read_request(repository, reader)
        # Only the branch's own history is served, not what a refused push left in the store.
        for want in request.wants:
            if not (repository.has_commit(want) and is_ancestor(repository, want, head)):
                raise ProtocolError(f"not our ref {want}")
    except ProtocolError as error:
        yield packet(f"ERR upload-pack: {error}")
        return
    if not request.wants:
        return
    graph = Graph.of(repository)
    ends = request.shallow
    opened: list[str] = []
    if request.depth or request.since:
        ends, opened = _deepen(graph, request)
        yield b"".join(packet(f"shallow {name}") for name in ends if name not in request.shallow)
        yield b"".join(packet(f"unshallow {name}") for name in opened) + FLUSH
    if request.common is None:
        return
    if "multi_ack_detailed" in request.capabilities:
        yield b"".join(packet(f"ACK {name} common\n") for name in request.common)
    yield packet(f"ACK {request.common[-1]}\n" if request.done and request.common else "NAK\n")
    if request.done:
        yield from _send(_pack(graph, request, ends, opened), request)


def _read_request(repository: Repository, reader: Reader) -> _Request:
    said: dict[str, list[str]] = defaultdict(list)
    capabilities: list[str] = []
    for line in reader.lines():
        word, value, *rest = [*line.split(" "), ""]
        is_number = word in ("deepen", "deepen-since") and value.isdecimal() and len(value) < 20
        if not is_number and not (word in ("want", "shallow") and is_id(value)):
            raise ProtocolError(f"cannot understand {line[:80]!r}")
        said[word].append(value)
        capabilities += rest
    common, done = (None, False) if reader.at_end() else _read_haves(repository, reader)
    return _Request(
        wants=list(dict.fromkeys(said["want"])),
        capabilities=capabilities,
        shallow=list(filter(repository.has_commit, said["shallow"])),
        depth=max(map(int, said["deepen"]), default=0),
        since=max(map(int, said["deepen-since"]), default=0),
        common=common,
        done=done,
    )


def _read_haves(repository: Repository, reader: Reader) -> tuple[list[str], bool]:
    common: list[str] = []
    while not reader.at_end():
        for line in reader.lines():
            if line == "done":
                return common, True
            if is_id(name := line.removeprefix("have ")) and repository.has_commit(name):
                common.append(name)
    return common, False


def _deepen(graph: Graph, request: _Request) -> tuple[list[str], list[str]]:
    """Where the client's history will end, and which of its present ends gain their parents."""
    relative = "deepen-relative" in request.capabilities
    level = list(request.shallow if relative else request.wants)
    seen, ends = set(level), []
    depth = 0 if relative else 1
    while level:
        below = []
        for name in level:
            parents = graph.commit(name).parents
            too_old = any(graph.commit(parent).seconds < request.since for parent in parents)
            if name in graph.shallow or too_old or (parents and 0 < request.depth <= depth):
                ends.append(name)
            else:
                below += [parent for parent in parents if parent not in seen]
                seen.update(parents)
        level, depth = below, depth + 1
    return ends, [name for name in request.shallow if name in seen and name not in ends]


def _pack(graph: Graph, request: _Request, ends: list[str], opened: list[str]) -> Iterator[bytes]:
    common = request.common or []
    if ends or request.shallow:
        had = set(graph.cut_at(request.shallow).down_to(common + request.shallow, lambda _: False))
        starts = request.wants + [each for name in opened for each in graph.commit(name).parents]
        graph = graph.cut_at(ends)
        commits = graph.down_to(starts, had.__contains__)
    else:
        commits = graph.between(request.wants, common)
    yield from graph.pack(commits, deltas="ofs-delta" in request.capabilities)


def _send(pack: Iterable[bytes], request: _Request) -> Iterator[bytes]:
    if "side-band-64k" not in request.capabilities:
        yield from pack
        return
    try:
        for chunk in pack:
            yield in_band(DATA, chunk)
    except Incomplete as error:
        yield in_band(FATAL, str(error).encode())
    yield FLUSH
