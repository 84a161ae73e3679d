"""Taking in a pack from the network. Nothing reaches the store until it has proved whole."""

from __future__ import annotations

import contextlib
import mmap
import zlib
from collections.abc import Callable, Collection, Iterable
from typing import BinaryIO

from dulwich.errors import ApplyDeltaError, ChecksumMismatch, FileFormatException
from dulwich.object_format import SHA1
from dulwich.objects import RawObjectID
from dulwich.pack import (
    DELTA_TYPES,
    MemoryPackIndex,
    Pack,
    PackData,
    PackIndexer,
    UnresolvedDeltas,
    extend_pack,
    unpack_object_at,
)

from gitmem.git.objects import BLOB, Raw
from gitmem.git.packing import LOOSE_BELOW, IndexEntry, install_pack, temporary_file
from gitmem.git.remote.packets import ProtocolError
from gitmem.git.remote.reachable import Graph, Incomplete
from gitmem.git.repository import Repository
from gitmem.model import steps
from gitmem.model.limits import MIB, human_size

OBJECT_BYTES = 512 * MIB
_HEADER_BYTES = 12
_DAMAGE = (
    ApplyDeltaError,
    AssertionError,
    ChecksumMismatch,
    EOFError,
    FileFormatException,
    LookupError,
    OverflowError,
    UnresolvedDeltas,
    ValueError,
    zlib.error,
)


def take_pack(repository: Repository, chunks: Iterable[bytes], heads: Collection[str]) -> None:
    """Store and flush a pack, if it completes the history of `heads`.

    So a commit in the store is proof of all that it reaches. Raises `ProtocolError` otherwise.
    """
    folder = repository.common_dir / "objects"
    with temporary_file(folder) as file:
        for chunk in chunks:
            file.write(chunk)
            steps.report("Receiving bytes", file.tell(), file.tell())
        file.flush()
        try:
            entries, checksum = _index(file, repository)
            index = MemoryPackIndex(sorted(entries), SHA1, checksum)
            with contextlib.closing(Pack.from_objects(PackData(file.name, SHA1), index)) as pack:
                sent = {entry[0].hex() for entry in entries}
                graph = Graph(_finder(pack, sent, repository), Graph.of(repository).shallow)
                needed = _check(graph, heads, sent, repository)
                if len(entries) < LOOSE_BELOW:
                    for name, kind in needed.items():
                        repository.objects.add(kind, graph.read(name, kind))
                    repository.objects.flush()
                    return
        except Incomplete as error:
            raise ProtocolError(f"the history is incomplete or shallow: {error}") from None
        except _DAMAGE:
            raise ProtocolError("the pack is damaged or cut short") from None
        install_pack(folder, file, entries, checksum)


def _finder(pack: Pack, sent: set[str], repository: Repository) -> Callable[[str], Raw | None]:
    def find(name: str) -> Raw | None:
        if name in sent:
            return pack.get_raw(RawObjectID(bytes.fromhex(name)))
        return repository.objects.find(name)

    return find


def _check(
    graph: Graph, heads: Collection[str], sent: set[str], repository: Repository
) -> dict[str, int]:
    """The objects that `heads` need from the pack, each commit after what it names."""
    commits = graph.down_to(heads, lambda name: name not in sent and repository.has_commit(name))
    needed = graph.objects(commits)
    for name, kind in needed.items():
        if kind == BLOB and name not in sent:
            graph.read(name, BLOB)
    return {name: kind for name, kind in needed.items() if name in sent}


def _index(file: BinaryIO, repository: Repository) -> tuple[list[IndexEntry], bytes]:
    """Name each object. A thin pack gains the bases that it left out."""

    def base(name: bytes) -> Raw:
        if found := repository.objects.find(name.hex()):
            return found
        raise KeyError(name)

    with PackData(file.name, SHA1) as data:
        data.check()
        indexer = PackIndexer(None, SHA1.hash_func, resolve_ext_ref=base, object_format=SHA1)
        indexer.set_pack_data(data)
        _scan(file, len(data), indexer)
        named = steps.step_of(len(data), "Checking", indexer)
        entries = [(name, offset, crc or 0) for name, offset, crc in named]
    if len({entry[0] for entry in entries}) != len(entries):
        raise ProtocolError("the pack holds an object twice")
    outside = set(indexer.ext_refs()).difference(entry[0] for entry in entries)
    checksum, added = extend_pack(file, outside, base, object_format=SHA1)
    file.flush()
    return entries + added, checksum


def _scan(file: BinaryIO, count: int, indexer: PackIndexer) -> None:
    """Find each record, refusing one that would inflate past the limit before it does."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as contents:
        offset = _HEADER_BYTES
        for _ in steps.step("Unpacking", range(count)):
            size = _varints(contents[offset : offset + 10])[0]
            # The first byte gives three of its bits to the kind.
            _check_size(size >> 7 << 4 | size & 15)
            unpacked = None
            # While this error lives it holds a view of the mapping, which then cannot close.
            with contextlib.suppress(zlib.error):
                unpacked, offset = unpack_object_at(contents, offset, SHA1.hash_func)
            if unpacked is None:
                raise ValueError("an object does not inflate")
            if unpacked.pack_type_num in DELTA_TYPES:
                _check_size(_varints(b"".join(unpacked.decomp_chunks)[:20])[1])
            indexer.record(unpacked)
        if offset + SHA1.oid_length != len(contents):
            raise ValueError("bytes after the last object")


def _varints(data: bytes) -> list[int]:
    numbers, number, shift = [], 0, 0
    for byte in data:
        number |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            numbers.append(number)
            number = shift = 0
    return numbers


def _check_size(size: int) -> None:
    if size > OBJECT_BYTES:
        raise ProtocolError(f"an object in the pack is larger than {human_size(OBJECT_BYTES)}")
