"""The index's folder: Whoosh's files, and a manifest with their commit and checksums.

Nothing is flushed. Every byte is checked as it is read, so a torn, truncated or deleted file costs
a rebuild and can never give a wrong answer.
"""

from __future__ import annotations

import contextlib
import functools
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
from gitmem.index.page_texts import StoredBytes
from gitmem.index.postings import Inverted
from gitmem.index.segment import Segment
from gitmem.index.term_table import TermTable, write_table
from gitmem.index.view import Part
from gitmem.lock import locked

# Raise the first number with any change to what is indexed, or to how.
FORMAT = f"13 stemmer-{Stemmer.version()} unicode-{unicodedata.unidata_version}"
if not HAS_DETECTOR:
    FORMAT += " no-detector"
_MANIFEST = "manifest.json"
_TERMS, _TEXTS, _SUMS, _PAGES = ".trm", ".text", ".sums", ".pages"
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
        self, folder: Path, built_again: Callable[[bytes], tuple[Inverted, bytes]], language: str
    ) -> None:
        self._folder = folder
        self._language = language
        self._built_again = built_again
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
        """Write a segment ahead of `save`, to free most of its memory. Hold the lock.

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

        stem = f"MAIN_{segment.name}"
        large = {_TERMS: write_table(segment.terms.whole()), _TEXTS: segment.texts.data[:]}
        sums = {end + _SUMS: checksums(data).tobytes() for end, data in large.items()}
        small = sums | {_PAGES: segment.pages} | contents.side_files(segment)
        files = {stem + end: self._write(stem + end, data) for end, data in small.items()}
        for end, data in large.items():
            self._replace(stem + end, data)
            # It is checked a block at a time, and never whole.
            files[stem + end] = (len(data), 0)
        return files

    def _open(self, files: Files, name: str, pages: bytes) -> Segment:
        def large(file: str) -> ChecksummedFile:
            sums = self._read(files, file + _SUMS)
            return ChecksummedFile(self._folder / file, files[file][0], sums)

        @functools.cache
        def repaired() -> tuple[Inverted, bytes]:
            # With the manifest gone, the next `catch_up` stores a sound index.
            with contextlib.suppress(OSError):
                disk.remove(self._folder / _MANIFEST)
            return self._built_again(pages)

        terms = TermTable(large(f"MAIN_{name}{_TERMS}"), lambda: repaired()[0])
        texts = StoredBytes(large(f"MAIN_{name}{_TEXTS}"), lambda: repaired()[1])
        return Segment(name, pages, terms, texts)

    def _read(self, files: Files, name: str) -> bytes:
        data = (self._folder / name).read_bytes()
        if zlib.crc32(data) != files[name][1]:
            raise ValueError(name)
        return data

    def _write(self, name: str, data: bytes) -> tuple[int, int]:
        self._replace(name, data)
        return len(data), zlib.crc32(data)

    def _replace(self, name: str, data: bytes) -> None:
        shutil.rmtree(self._folder / name, ignore_errors=True)
        disk.replace(self._folder / name, data, flush=False)

    def _remove_all_but(self, names: set[str]) -> None:
        for name in set(os.listdir(self._folder)) - names:
            with contextlib.suppress(OSError):
                os.unlink(self._folder / name)
