"""The index of one repository: `view(commit) = the stored index + an overlay of the difference`."""

from __future__ import annotations

import contextlib
import functools
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from gitmem.index.folder import IndexFolder, Manifest
from gitmem.index.memo import Memo
from gitmem.index.overlay import (
    Versions,
    built_again,
    crowded,
    overlay,
    rewrite,
    versions_after,
)
from gitmem.index.progress import unasked_progress
from gitmem.index.reader import Reader
from gitmem.index.segment import Segment
from gitmem.index.view import Part, View
from gitmem.model.changes import Change, Progress, blob_id, no_progress
from gitmem.model.limits import KIB

# An overlay this large costs a new process about 30 ms.
OVERLAY_PAGES = 24
_OVERLAY_BYTES = 96 * KIB
# The heaviest segments that are joined, in pages: by a reader, and by `join_segments`.
_READER_JOINS, _WRITER_JOINS = 63, 1023
_RETRY_SECONDS = 60


class Trees(Protocol):
    """What the index needs of a repository. `None` is the empty tree."""

    def diff(self, old_commit: str | None, new_commit: str | None, /) -> list[Change]: ...

    def blob(self, id: str, /) -> bytes: ...

    def has_commit(self, id: str, /) -> bool: ...


@dataclass(frozen=True)
class IndexState:
    commit: str | None
    """The commit that the stored index was built from; `None` if there is none."""
    pages: int
    """The pages in the stored index."""
    lag: int
    """The pages that differ since. Searches see them through the overlay."""


class Index:
    """Safe to share between threads, and its folder between processes."""

    def __init__(self, folder: Path, trees: Trees, reader: Reader | None = None) -> None:
        self._reader = reader or Reader(trees.blob)
        self.language = self._reader.language
        repair = functools.partial(built_again, reader=self._reader)
        self._folder = IndexFolder(folder, repair, self.language)
        self._trees = trees
        self._size_of = functools.lru_cache(4 * OVERLAY_PAGES)(lambda blob: len(trees.blob(blob)))
        self._views = Memo(3)
        self._latest: View | None = None
        self._stored: str | None = None
        self._opening = threading.Lock()
        self._retry_at = 0.0

    def view(self, commit: str | None, edits: Mapping[str, bytes | None] | None = None) -> View:
        """The pages of a commit, with `edits` (saved files; `None` hides a path) laid over them."""
        view = self._views.get(commit, lambda: self._derive(commit))
        edits = {path: data for path, data in (edits or {}).items() if self._reader.takes(path)}
        if not edits:
            return view
        versions = {path: None if data is None else blob_id(data) for path, data in edits.items()}
        unsaved = {blob: edits[path] or b"" for path, blob in versions.items() if blob}

        def edited() -> View:
            parts = overlay(view.parts, versions, Reader(unsaved.__getitem__, self.language))
            return View(commit, parts, self._reader.data, unsaved)

        return view.memo.get(frozenset(versions.items()), edited)

    def catch_up(
        self,
        commit: str | None,
        progress: Progress = no_progress,
        join_elsewhere: Callable[[], bool] = lambda: False,
    ) -> None:
        """Store the overlay if it has grown, or the index if it is missing. Blocks no reader.

        Segments may then be due for joining, which is done here unless `join_elsewhere` did it.
        """
        if time.monotonic() >= self._retry_at and self._is_due(commit):
            view = self._store(commit, progress)
            if view and _to_join(view.parts) and not join_elsewhere():
                self.join_segments()

    def join_segments(self) -> None:
        """Keep the stored segments few and mostly alive. If that fails, they stay as they are."""
        with contextlib.suppress(OSError), self._folder.lock(wait=False) as locked:
            manifest = self._manifest() if locked else None
            parts = self._folder.load(manifest, self._loaded()) if manifest else None
            if manifest and parts and (chosen := _to_join(parts)):
                self._save(manifest.commit, rewrite(parts, chosen), manifest)

    def rebuild(self, commit: str | None, progress: Progress = no_progress) -> int:
        """Index every page afresh, and count them. Raises `OSError` if the disk refuses."""
        with self._folder.lock(wait=True):
            changes = self._changes(None, commit)
            self._before_rebuilding(changes)
            parts = overlay([], changes, self._reader, (), progress, self._folder.keep)
            return len(self._save(commit, parts, None))

    def state(self, commit: str | None) -> IndexState:
        manifest = self._manifest()
        base, pages = (manifest.commit, manifest.pages) if manifest else (None, 0)
        return IndexState(base, pages, len(self._changes(base, commit)))

    def close(self) -> None:
        """Let go of the memory. Views that were handed out stay usable."""
        self._views, self._latest = Memo(3), None

    def _before_rebuilding(self, present: Versions) -> None:
        """For a subclass that keeps more than the index."""

    def _derive(self, commit: str | None) -> View:
        start = self._latest
        if start is None or not self._exists(start.commit):
            start = self._open(commit)
        elif (
            sum(one.weight for one in start.segments if one.terms.is_in_memory) > 2 * OVERLAY_PAGES
        ):
            start = self._newly_stored(start)
        if start.commit != commit:
            changes = self._changes(start.commit, commit)
            parts = overlay(start.parts, changes, self._reader, (), unasked_progress.get())
            stored = [part for part in parts if not part.segment.terms.is_in_memory]
            laid = [part for part in parts if part.segment.terms.is_in_memory]
            parts = stored + rewrite(laid, crowded(laid, up_to=_READER_JOINS))
            start = View(commit, parts, self._reader.data)
        self._latest = start
        return start

    def _open(self, commit: str | None) -> View:
        """A first view, of any commit. Threads wait for each other, so that only one builds it."""
        with self._opening:
            if (latest := self._latest) is not None and self._exists(latest.commit):
                return latest
            # A second try, as another process may have replaced the files while they were read.
            for _ in range(2):
                manifest = self._manifest()
                if manifest and (parts := self._folder.load(manifest)) is not None:
                    self._stored = manifest.commit
                    return self._adopt(manifest.commit, parts)
            progress = unasked_progress.get()
            if (view := self._store(commit, progress)) is not None:
                return view
            changes = self._changes(None, commit)
            return self._adopt(commit, overlay([], changes, self._reader, self._loaded(), progress))

    def _newly_stored(self, current: View) -> View:
        """What another process has stored since, which spares this one its grown overlay."""
        manifest = self._manifest()
        if manifest is None or manifest.commit == self._stored:
            return current
        self._stored = manifest.commit
        parts = self._folder.load(manifest, current.segments)
        return current if parts is None else View(manifest.commit, parts, self._reader.data)

    def _is_due(self, commit: str | None) -> bool:
        if (manifest := self._manifest()) is None:
            return True
        versions = self._changes(manifest.commit, commit)
        sizes = (self._size_of(blob) for blob in versions.values() if blob)
        return len(versions) >= OVERLAY_PAGES or sum(sizes) >= _OVERLAY_BYTES

    def _store(self, commit: str | None, progress: Progress) -> View | None:
        """Store `commit`, unless another writer is at it or the disk refuses."""
        try:
            with self._folder.lock(wait=False) as locked:
                if locked:
                    manifest, parts = self._parts_to_store(commit, progress)
                    return self._save(commit, parts, manifest)
        except OSError:
            # A full or read-only disk: answers come from memory meanwhile.
            self._retry_at = time.monotonic() + _RETRY_SECONDS
        return None

    def _save(self, commit: str | None, parts: list[Part], old: Manifest | None) -> View:
        self._adopt(commit, parts)
        manifest = self._folder.save(commit, parts, old)
        self._stored = commit
        # New segments are opened again from their files, which frees their memory.
        on_disk = [segment for segment, _ in parts if not segment.terms.is_in_memory]
        return self._adopt(commit, self._folder.load(manifest, on_disk) or parts)

    def _parts_to_store(
        self, commit: str | None, progress: Progress
    ) -> tuple[Manifest | None, list[Part]]:
        """The stored index, if it is sound, and the parts that should replace it."""
        loaded = self._loaded()
        manifest = self._manifest()
        stored = self._folder.load(manifest, loaded) if manifest else None
        manifest = None if stored is None else manifest
        changes = self._changes(manifest.commit if manifest else None, commit)
        reusable = [segment for segment in loaded if segment.weight >= OVERLAY_PAGES]
        keep = self._folder.keep
        return manifest, overlay(stored or [], changes, self._reader, reusable, progress, keep)

    def _adopt(self, commit: str | None, parts: list[Part]) -> View:
        view, views = View(commit, parts, self._reader.data), Memo(3)
        views.get(commit, lambda: view)
        self._views, self._latest = views, view
        return view

    def _loaded(self) -> list[Segment]:
        latest = self._latest
        return [] if latest is None else latest.segments

    def _manifest(self) -> Manifest | None:
        manifest = self._folder.manifest()
        return manifest if manifest and self._exists(manifest.commit) else None

    def _exists(self, commit: str | None) -> bool:
        return commit is None or self._trees.has_commit(commit)

    def _changes(self, old: str | None, new: str | None) -> Versions:
        return {} if old == new else versions_after(self._trees.diff(old, new), self._reader)


def _to_join(parts: Sequence[Part]) -> list[Part]:
    mostly_dead = [part for part in parts if part.live.sum() * 2 < len(part.live)]
    sound = [part for part in parts if part.live.sum() * 2 >= len(part.live)]
    return mostly_dead + crowded(sound, up_to=_WRITER_JOINS)
