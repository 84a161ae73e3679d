"""The index's folder: Whoosh's files, and a manifest with their commit and checksums.

Nothing is flushed. Every byte is checked as it is read, so a torn, truncated or deleted file costs
a rebuild and can never give a wrong answer.
"""

from __future__ import annotations

import contextlib
import json
import math
import os
import shutil
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import Stemmer

from gitmem import disk
from gitmem.index.checksummed_file import ChecksummedFile, checksums
from gitmem.index.languages import HAS_DETECTOR
from gitmem.index.postings import Inverted
from gitmem.index.segment import Segment
from gitmem.index.term_table import TermTable, write_table
from gitmem.index.view import Part
from gitmem.lock import locked

# Raise the first number with any change to what is indexed, or to how.
FORMAT = f"12 stemmer-{Stemmer.version()} unicode-{unicodedata.unidata_version}"
if not HAS_DETECTOR:
    FORMAT += " no-detector"
_MANIFEST = "manifest.json"
_TERMS, _SUMS, _PAGES = ".trm", ".sums", ".pages"
_LOCK = "MAIN_WRITELOCK"

Files = dict[str, tuple[int, int]]
"""Each file's size and checksum."""


@dataclass(frozen=True)
class Manifest:
    format: str
    commit: str | None
    pages: int
    dead: dict[str, list[int]]
    """For each segment, the rows that are not in `commit`."""
    files: Files


class IndexFolder:
    def __init__(
        self, folder: Path, terms_again: Callable[[bytes], Inverted], language: str
    ) -> None:
        self._folder = folder
        self._language = language
        self._terms_again = terms_again
        self._unlisted: Files = {}
        """What `keep` has written since the lock was taken."""

    @property
    def _format(self) -> str:
        return f"{FORMAT} {self._language}"

    def manifest(self) -> Manifest | None:
        """`None` if it is missing, damaged or of another format, or a file that it lists is cut."""
        try:
            checksum, _, text = (self._folder / _MANIFEST).read_bytes().partition(b"\n")
            if int(checksum) != zlib.crc32(text) or json.loads(text)["format"] != self._format:
                return None
            manifest = Manifest(**json.loads(text))
            sizes = manifest.files.items()
            whole = all(os.stat(self._folder / name).st_size == size for name, (size, _) in sizes)
        except (OSError, ValueError):
            return None
        return manifest if whole else None

    def load(self, manifest: Manifest, known: Iterable[Segment] = ()) -> list[Part] | None:
        """The manifest's segments, reading those not yet `known`. `None` if one is damaged."""
        segments = {segment.name: segment for segment in known}
        try:
            for name in manifest.dead.keys() - segments.keys():
                pages = self._read(manifest.files, f"MAIN_{name}{_PAGES}")
                segments[name] = self._open(manifest.files, name, pages)
        except (OSError, ValueError):
            return None
        parts = []
        for name, dead in manifest.dead.items():
            live = np.ones(len(segments[name]), bool)
            live[dead] = False
            parts.append(Part(segments[name], live))
        return parts

    def keep(self, segment: Segment) -> Segment:
        """Write a segment ahead of `save`, to free its terms' memory. Hold the lock.

        If the disk refuses, the segment stays in memory, and it is `save` that says so.
        """
        with contextlib.suppress(OSError, ValueError):
            files = self._write_segment(segment)
            stored = self._open(files, segment.name, segment.pages)
            self._unlisted.update(files)
            return stored
        return segment

    def save(self, commit: str | None, parts: Sequence[Part], old: Manifest | None) -> Manifest:
        """Replace the index, keeping the files of `old` that are still needed. Hold the lock."""
        # Whoosh's schema and codec take 0.1 s to import, which a search should not pay.
        from gitmem.index import contents

        kept = old.files if old else {}
        written = kept | self._unlisted
        files: Files = {}
        try:
            for segment, _ in parts:
                stem = f"MAIN_{segment.name}"
                files |= {name: value for name, value in written.items() if name.startswith(stem)}
                if stem + _TERMS not in files:
                    files |= self._write_segment(segment)
            name, data = contents.table_of_contents(parts, kept)
            files[name] = self._write(name, data)
            dead = {segment.name: np.flatnonzero(~live).tolist() for segment, live in parts}
            pages = sum(int(live.sum()) for _, live in parts)
            manifest = Manifest(self._format, commit, pages, dead, files)
            text = json.dumps(vars(manifest)).encode()
            self._write(_MANIFEST, b"%d\n%s" % (zlib.crc32(text), text))
            kept = files
        finally:
            self._remove_all_but({*kept, _MANIFEST, _LOCK})
        return manifest

    @contextlib.contextmanager
    def lock(self, *, wait: bool) -> Iterator[bool]:
        """Become the one writer, and say whether that worked."""
        if not self._folder.is_dir():
            disk.remove(self._folder)
            self._folder.mkdir(parents=True, exist_ok=True)
        with locked(self._folder / _LOCK, math.inf if wait else 0) as is_held:
            if is_held:
                self._unlisted = {}
            yield is_held

    def _write_segment(self, segment: Segment) -> Files:
        from gitmem.index import contents

        terms = write_table(segment.terms.whole())
        sums = checksums(terms).tobytes()
        stem = f"MAIN_{segment.name}"
        whole = {_SUMS: sums, _PAGES: segment.pages} | contents.side_files(segment)
        files = {stem + end: self._write(stem + end, data) for end, data in whole.items()}
        return files | {stem + _TERMS: self._write(stem + _TERMS, terms)}

    def _open(self, files: Files, name: str, pages: bytes) -> Segment:
        stem = f"MAIN_{name}"
        sums = self._read(files, stem + _SUMS)
        terms = ChecksummedFile(self._folder / (stem + _TERMS), files[stem + _TERMS][0], sums)

        def repair() -> Inverted:
            # With the manifest gone, the next `catch_up` stores a sound index.
            with contextlib.suppress(OSError):
                disk.remove(self._folder / _MANIFEST)
            return self._terms_again(pages)

        return Segment(name, pages, TermTable(terms, repair))

    def _read(self, files: Files, name: str) -> bytes:
        data = (self._folder / name).read_bytes()
        if zlib.crc32(data) != files[name][1]:
            raise ValueError(name)
        return data

    def _write(self, name: str, data: bytes) -> tuple[int, int]:
        shutil.rmtree(self._folder / name, ignore_errors=True)
        disk.replace(self._folder / name, data, flush=False)
        return len(data), zlib.crc32(data)

    def _remove_all_but(self, names: set[str]) -> None:
        for name in set(os.listdir(self._folder)) - names:
            with contextlib.suppress(OSError):
                os.unlink(self._folder / name)
