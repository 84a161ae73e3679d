"""Bringing a set of segments to another commit, and keeping them few."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from gitmem.errors import GitmemError
from gitmem.index.document import Document
from gitmem.index.inverter import Inverter
from gitmem.index.page_texts import TextsBuilder
from gitmem.index.postings import Inverted
from gitmem.index.reader import Reader
from gitmem.index.segment import SEGMENT_BYTES, Segment, build_segment, cost_of, join_segments
from gitmem.index.view import Part
from gitmem.index.workers import Keep, build_in_children, children_for
from gitmem.model.changes import Change, Progress, no_progress

Versions = Mapping[str, str | None]
"""The blob that each path now holds, or `None`."""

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
    keep: Keep = lambda segment: segment,
) -> list[Part]:
    """`parts` with these paths changed. A version that a part or `reusable` holds is reused.

    `keep` is given each new segment as soon as it is built, and gives one to stand for it.
    """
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
    built = map(_all_live, _build(missing, reader, progress, keep))
    return [part for part in result if part.live.any()] + list(built)


def crowded(parts: Sequence[Part], *, up_to: int) -> list[Part]:
    """The segments that have enough others of like size to be joined. None is over `up_to`."""
    tiers: dict[int, list[Part]] = {}
    for part in parts:
        if part.segment.weight <= up_to:
            tiers.setdefault(int(math.log(part.segment.weight, _FAN)), []).append(part)
    return [part for tier in tiers.values() if len(tier) >= _FAN for part in tier]


def rewrite(parts: Sequence[Part], chosen: Sequence[Part]) -> list[Part]:
    """`parts` with the live pages of the `chosen` ones joined into new segments."""
    names = {part.segment.name for part in chosen}
    result = [part for part in parts if part.segment.name not in names]
    groups = _groups([part for part in chosen if part.live.any()])
    return result + [_all_live(join_segments(group)) for group in groups]


def _groups(parts: Sequence[Part]) -> list[list[Part]]:
    """As many together as hold a segment's worth of text, dead or alive, since all is read."""
    groups: list[list[Part]] = []
    room = 0
    for part in parts:
        size = int(part.segment.lengths.sum())
        if size > room or not groups:
            groups.append([])
            room = SEGMENT_BYTES
        groups[-1].append(part)
        room -= size
    return groups


def built_again(pages: bytes, reader: Reader) -> tuple[Inverted, bytes]:
    """A segment's terms and texts, made anew with everything in the place that it had."""
    segment = Segment.in_memory(pages, Inverter().finish(), b"")
    inverter, texts = Inverter(), TextsBuilder()
    for row, path in enumerate(segment.paths):
        version = segment.record(row).version
        try:
            document = reader.document(path, version)
        except GitmemError:
            # Git has pruned a version that no commit holds any more.
            document = None
        if document and len(document.texts) == segment.unit_counts[row]:
            inverter.add(document.texts, document.keys, document.languages)
            texts.add(document.record.title, document.content)
        else:
            inverter.add([""] * segment.unit_counts[row], [])
            texts.add("", "")
    sizes = np.diff(segment.texts.bounds).tolist()
    return inverter.finish(), b"".join(map(bytes.ljust, texts.finish(), sizes))


def _all_live(segment: Segment) -> Part:
    return Part(segment, np.ones(len(segment), bool))


def _build(
    versions: Mapping[str, str],
    reader: Reader,
    progress: Progress,
    keep: Keep,
) -> list[Segment]:
    segments: list[Segment] = []
    if reader.reads_pages and (count := children_for(len(versions))):
        pages = ((path, blob, reader.blob(blob)) for path, blob in _in_order(versions, progress))
        segments, versions = build_in_children(pages, count, reader.language, keep)
    documents = filter(None, itertools.starmap(reader.document, _in_order(versions, progress)))
    return segments + [keep(build_segment(_batch(first, documents))) for first in documents]


def _in_order(versions: Mapping[str, str], progress: Progress) -> Iterator[tuple[str, str]]:
    for done, path in enumerate(sorted(versions), 1):
        yield path, versions[path]
        if done % 64 == 0 or done == len(versions):
            progress("Indexing", done, len(versions))


def _batch(first: Document, rest: Iterator[Document]) -> Iterator[Document]:
    size = 0
    for document in itertools.chain([first], rest):
        yield document
        size += cost_of(document.record.size)
        if size >= SEGMENT_BYTES:
            return
