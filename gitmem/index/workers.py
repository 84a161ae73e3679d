"""Building segments in child processes, where there are many pages and several cores.

The children are started afresh and not forked, since Windows cannot fork and a caller may have
threads. They touch no file: they are sent pages, and send back segments.
"""

from __future__ import annotations

import contextlib
import gc
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

from gitmem.index.folder import FORMAT
from gitmem.index.reader import Reader
from gitmem.index.segment import SEGMENT_BYTES, Segment, build_segment, cost_of
from gitmem.model.limits import KIB

Page = tuple[str, str, bytes]
"""A path, its version and its bytes."""
Keep = Callable[[Segment], Segment]
"""Given a segment as soon as it is built, gives one that stands for it."""

# Starting a child takes as long as indexing about 500 pages.
_PAGES_FOR_A_CHILD = 1000
# Each takes about 400 MB, and ends with a segment of its own for every search to look in.
_MOST_CHILDREN = 4
_PARCEL_BYTES = 512 * KIB


def children_for(pages: int) -> int:
    """How many are worth starting. 0 if this process had better do the work."""
    # In a frozen application, `sys.executable` is the application.
    if not sys.executable or getattr(sys, "frozen", False):
        return 0
    cores = os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):
        cores = len(os.sched_getaffinity(0))
    count = min(pages // _PAGES_FOR_A_CHILD, cores, _MOST_CHILDREN)
    return count if count > 1 else 0


def build_in_children(
    pages: Iterable[Page], count: int, language: str, keep: Keep
) -> tuple[list[Segment], dict[str, str]]:
    """Segments of `pages`, which come in order of path; and the versions that a child failed at.

    Each parcel of pages goes to whichever child is free, so all finish at about the same time.
    """
    parcels: queue.Queue[list[Page] | None] = queue.Queue(count)
    children = [_Child(parcels, language, keep) for _ in range(count)]
    try:
        for parcel in _parcels(pages):
            parcels.put(parcel)
    except BaseException:
        for child in children:
            child.stop()
        raise
    finally:
        for _ in children:
            parcels.put(None)
        for child in children:
            child.thread.join()
    segments = [segment for child in children for segment in child.segments]
    return segments, {path: version for child in children for path, version in child.owed.items()}


def _parcels(pages: Iterable[Page]) -> Iterator[list[Page]]:
    parcel, size = [], 0
    for page in pages:
        parcel.append(page)
        size += cost_of(len(page[2]))
        if size >= _PARCEL_BYTES:
            yield parcel
            parcel, size = [], 0
    yield parcel


class _Child:
    """A child process, and the thread that talks to it."""

    def __init__(self, parcels: queue.Queue[list[Page] | None], language: str, keep: Keep) -> None:
        self.segments: list[Segment] = []
        self.owed: dict[str, str] = {}
        """The pages that it took and has not sent back."""
        self._parcels = iter(parcels.get, None)
        self._keep = keep
        self._process: subprocess.Popen[bytes] | None = None
        with contextlib.suppress(OSError):
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, FORMAT, language],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                # Or NumPy starts a thread for each core, to do algebra that is never asked for.
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            )
        self.thread = threading.Thread(target=self._run, name="gitmem-indexing", daemon=True)
        self.thread.start()

    def stop(self) -> None:
        if self._process:
            self._process.kill()

    def _run(self) -> None:
        # Whatever goes wrong, the caller builds what is owed, and meets any real error itself.
        if process := self._process:
            with contextlib.suppress(Exception), process:
                try:
                    assert process.stdin
                    assert process.stdout
                    self._talk(process.stdin, process.stdout)
                finally:
                    process.kill()
        for parcel in self._parcels:
            self._owe(parcel)

    def _talk(self, to_child: IO[bytes], from_child: IO[bytes]) -> None:
        while self._send_a_segments_worth(to_child):
            if built := pickle.load(from_child):
                self.segments.append(self._keep(Segment.in_memory(*built)))
            del built
            self.owed.clear()

    def _send_a_segments_worth(self, to_child: IO[bytes]) -> bool:
        size = 0
        for parcel in self._parcels:
            self._owe(parcel)
            _send(parcel, to_child)
            size += sum(cost_of(len(data)) for _, _, data in parcel)
            if size >= SEGMENT_BYTES:
                break
        if size:
            _send(None, to_child)
        return size > 0

    def _owe(self, parcel: list[Page]) -> None:
        self.owed.update((path, version) for path, version, _ in parcel)


def _send(value: Any, pipe: IO[bytes]) -> None:
    pickle.dump(value, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _serve(language: str, from_parent: IO[bytes], to_parent: IO[bytes]) -> None:
    """Answer each run of parcels with a segment, until the pipe is closed."""
    reader = Reader(lambda version: b"", language)
    while True:
        pages = (page for parcel in iter(lambda: pickle.load(from_parent), None) for page in parcel)
        segment = build_segment(filter(None, (reader.described(*page) for page in pages)))
        built = segment.pages, segment.terms.whole(), segment.texts.data[:]
        _send(built if len(segment) else None, to_parent)
        del segment, built
        gc.collect()


# An upgrade may have replaced the files since the parent started.
if __name__ == "__main__" and sys.argv[1] == FORMAT:
    # Indexing makes millions of objects and hardly a cycle, so looking for those can wait.
    gc.disable()
    gc.freeze()
    _serve(sys.argv[2], sys.stdin.buffer, sys.stdout.buffer)
