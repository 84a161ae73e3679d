"""Watching a folder on Linux, where each subfolder costs one of a limited number of watches.

watchdog has no option to leave folders out, and only logs when the watches run out. Both need its
private methods, which is why its major version is pinned.
"""

from __future__ import annotations

import os
from collections.abc import Callable

from watchdog.observers.api import BaseObserver
from watchdog.observers.inotify import InotifyEmitter, InotifyWatchGroup

# What a watcher needs of `.git`: its own cookies, the ignore rules and the branches.
_WANTED_IN_GIT = (b"gitmem", b"info", b"logs", b"refs")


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
