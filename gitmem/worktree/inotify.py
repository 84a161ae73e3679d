"""Watching a folder on Linux, where each subfolder costs one of a limited number of watches.

watchdog has no option to leave folders out, only logs when the watches run out, and cannot say that
no event is on its way. All three need its private methods, so its major version is pinned.
"""

from __future__ import annotations

import os
import re
import select
import threading
from collections.abc import Callable
from typing import Any

from watchdog.observers.api import BaseObserver
from watchdog.observers.inotify import InotifyEmitter, InotifyWatchGroup
from watchdog.observers.inotify_c import InotifyFD

# What a watcher needs of `.git`: its own cookies, the ignore rules and the branches.
_WANTED_IN_GIT = (b"gitmem", b"info", b"logs", b"refs")
# The name of a file that a watcher makes only to see its event.
_COOKIE = re.compile(rb"cookie-[0-9a-f]{16}-\d+")


class _Events(InotifyFD):
    """The kernel's queue of events, counting the reads that bring more than cookies."""

    _count = 0
    _is_counting = False

    def count(self) -> int | None:
        """`None` while an event waits. An event is in the queue, being counted, or counted."""
        poller = select.poll()
        poller.register(self._inotify_fd, select.POLLIN)
        return None if poller.poll(0) or self._is_counting else self._count

    def _check_inotify_fd(self, timeout_ms: int | None = None) -> bool:
        self._is_counting = super()._check_inotify_fd(timeout_ms)
        return self._is_counting

    def _read_event_buffer(self, event_buffer_size: int, timeout_ms: int | None = None) -> bytes:
        buffer = super()._read_event_buffer(event_buffer_size, timeout_ms)
        if not all(_COOKIE.fullmatch(name) for *_, name in self._parse_event_buffer(buffer)):
            self._count += 1
        self._is_counting = False
        return buffer


_starting = threading.Lock()
_events: _Events | None = None


def _shared_events() -> _Events:
    """One for the process, as the system allows a user few."""
    global _events
    with _starting:
        if _events is None:
            _events = _Events()
            _events.start()
        return _events


def count_events() -> int | None:
    """If two calls give the same number, nothing happened in any watched folder between them."""
    return _events.count() if _events and _events.is_alive() else None


def inotify_observer(on_shortage: Callable[[], None]) -> BaseObserver:
    """`on_shortage` is called, on watchdog's thread, when a new folder could not be watched."""

    class Watches(InotifyWatchGroup):
        def _add_callback(self, path: bytes) -> None:
            if not _is_wanted(path[len(self.path) :]):
                return
            super()._add_callback(path)
            if self._find_node_by_path(path) is None and os.access(path, os.R_OK):
                on_shortage()

    class Emitter(InotifyEmitter):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            options["inotify_fd"] = _shared_events()
            super().__init__(*arguments, **options)

        def on_thread_start(self) -> None:
            self._inotify = Watches(
                self._inotify_fd,
                os.fsencode(self.watch.path),
                is_recursive=True,
                event_mask=self.get_event_mask_from_filter(),
            )

    return BaseObserver(Emitter)


def _is_wanted(folder: bytes) -> bool:
    _, _, inside = folder.partition(b"/.git/")
    return not inside or inside in _WANTED_IN_GIT or inside.startswith(b"refs/heads")
