"""Bringing a set of segments to another commit, and keeping them few."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from gitmem.errors import GitmemError
from gitmem.index.document import Document
from gitmem.index.inverter import Inverter
from gitmem.index.postings import TermTable, write_terms
from gitmem.index.reader import Reader
from gitmem.index.segment import Segment, build_segment
from gitmem.index.view import Part
from gitmem.model.changes import Change, Progress, no_progress
from gitmem.model.limits import MIB

Versions = Mapping[str, str | None]
"""The blob that each path now holds, or `None`."""

# Building a segment takes about six times its text in memory.
_SEGMENT_BYTES = 32 * MIB
_FAN = 4


def versions_after(changes: Iterable[Change], reader: Reader) -> dict[str, str | None]:
    return {
        path: new.blob if new and new.is_file else None
        for path, _, new in changes
        if reader.takes(path)
    }


def overlay(
    parts: Sequence[Part],
    versions: Versions,
    reader: Reader,
    reusable: Iterable[Segment] = (),
    progress: Progress = no_progress,
) -> list[Part]:
    """`parts` with these paths changed. A version that a part or `reusable` holds is reused."""
    present = {part.segment.name for part in parts}
    unused = {segment.name: segment for segment in reusable if segment.name not in present}
    result = [Part(segment, live.copy()) for segment, live in parts]
    result += [Part(segment, np.zeros(len(segment), bool)) for segment in unused.values()]
    missing = {path: version for path, version in versions.items() if version}
    for segment, live in result:
        for path in versions if len(versions) < len(segment) else segment.paths:
            if path in versions and (row := segment.row_of(path)) is not None:
                live[row] = path in missing and segment.record(row).version == missing[path]
                if live[row]:
                    del missing[path]
    return [part for part in result if part.live.any()] + _build(missing, reader, progress)


def crowded(parts: Sequence[Part], *, up_to: int) -> list[Part]:
    """The segments that have enough others of like size to be joined. None is over `up_to`."""
    tiers: dict[int, list[Part]] = {}
    for part in parts:
        if part.segment.weight <= up_to:
            tiers.setdefault(int(math.log(part.segment.weight, _FAN)), []).append(part)
    return [part for tier in tiers.values() if len(tier) >= _FAN for part in tier]


def rewrite(parts: Sequence[Part], chosen: Sequence[Part], reader: Reader) -> list[Part]:
    """`parts` with the live pages of the `chosen` ones indexed afresh, together."""
    names = {part.segment.name for part in chosen}
    versions = {
        segment.paths[row]: segment.record(row).version
        for segment, live in chosen
        for row in np.flatnonzero(live).tolist()
    }
    return [part for part in parts if part.segment.name not in names] + _build(versions, reader)


def terms_again(pages: bytes, reader: Reader) -> bytes:
    """A segment's table of terms, made anew with its units numbered as they were."""
    segment, inverter = Segment("", pages, TermTable(b"")), Inverter()
    for row, path in enumerate(segment.paths):
        version = segment.record(row).version
        try:
            document = reader.document(path, version)
        except GitmemError:
            # Git has pruned a version that no commit holds any more.
            document = None
        if document and len(document.texts) == segment.unit_counts[row]:
            inverter.add(document.texts, document.keys, document.languages)
        else:
            inverter.add([""] * segment.unit_counts[row], [])
    return write_terms(*inverter.finish())


def _build(
    versions: Mapping[str, str], reader: Reader, progress: Progress = no_progress
) -> list[Part]:
    documents = _documents(versions, reader, progress)
    segments = [build_segment(_batch(first, documents)) for first in documents]
    return [Part(segment, np.ones(len(segment), bool)) for segment in segments]


def _documents(
    versions: Mapping[str, str], reader: Reader, progress: Progress
) -> Iterator[Document]:
    for done, path in enumerate(sorted(versions), 1):
        if document := reader.document(path, versions[path]):
            yield document
        if done % 64 == 0 or done == len(versions):
            progress("Indexing", done, len(versions))


def _batch(first: Document, rest: Iterator[Document]) -> Iterator[Document]:
    size = 0
    for document in itertools.chain([first], rest):
        yield document
        size += document.record.size + 500
        if size >= _SEGMENT_BYTES:
            return
