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
from gitmem.index.postings import TermTable
from gitmem.index.segment import Segment
from gitmem.index.view import Part
from gitmem.lock import locked

# Raise the first number with any change to what is indexed, or to how.
FORMAT = f"11 stemmer-{Stemmer.version()} unicode-{unicodedata.unidata_version}"
_MANIFEST = "manifest.json"
_TERMS, _SUMS, _PAGES = ".trm", ".sums", ".pages"
_LOCK = "MAIN_WRITELOCK"


@dataclass(frozen=True)
class Manifest:
    format: str
    commit: str | None
    pages: int
    dead: dict[str, list[int]]
    """For each segment, the rows that are not in `commit`."""
    files: dict[str, tuple[int, int]]
    """Each file's size and checksum."""


class IndexFolder:
    def __init__(self, folder: Path, terms_again: Callable[[bytes], bytes], language: str) -> None:
        self._folder = folder
        self._language = language
        self._terms_again = terms_again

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
                segments[name] = self._open(manifest, name)
        except (OSError, ValueError):
            return None
        parts = []
        for name, dead in manifest.dead.items():
            live = np.ones(len(segments[name]), bool)
            live[dead] = False
            parts.append(Part(segments[name], live))
        return parts

    def save(self, commit: str | None, parts: Sequence[Part], old: Manifest | None) -> Manifest:
        """Replace the index, keeping the files of `old` that are still needed. Hold the lock."""
        # Whoosh's schema and codec take 0.1 s to import, which a search should not pay.
        from gitmem.index import contents

        kept = old.files if old else {}
        files: dict[str, tuple[int, int]] = {}
        try:
            for segment, _ in parts:
                stem = f"MAIN_{segment.name}"
                files |= {name: value for name, value in kept.items() if name.startswith(stem)}
                if stem + _TERMS not in files:
                    terms = segment.terms.whole()
                    ours = {_TERMS: terms, _SUMS: checksums(terms).tobytes(), _PAGES: segment.pages}
                    for end, data in (ours | contents.side_files(segment)).items():
                        files[stem + end] = self._write(stem + end, data)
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
            yield is_held

    def _open(self, manifest: Manifest, name: str) -> Segment:
        stem = f"MAIN_{name}"
        pages, sums = (self._read(manifest, stem + end) for end in (_PAGES, _SUMS))
        terms = ChecksummedFile(
            self._folder / (stem + _TERMS), manifest.files[stem + _TERMS][0], sums
        )

        def repair() -> bytes:
            # With the manifest gone, the next `catch_up` stores a sound index.
            with contextlib.suppress(OSError):
                disk.remove(self._folder / _MANIFEST)
            return self._terms_again(pages)

        return Segment(name, pages, TermTable(terms, repair))

    def _read(self, manifest: Manifest, name: str) -> bytes:
        data = (self._folder / name).read_bytes()
        if zlib.crc32(data) != manifest.files[name][1]:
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
