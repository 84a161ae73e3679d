"""File system events, kept as hints of where to scan."""

from __future__ import annotations

import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from gitmem import disk, system
from gitmem.model.paths import decode_path

_EVENTS: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileDeletedEvent, events.FileMovedEvent),
    *(events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent),
    *(events.FileModifiedEvent, events.FileAttribEvent, events.EventsLostEvent),
]
_RULE_FILES = (".gitignore", ".gitattributes")
# Other files become edits when the rules change, or when a person's git moves the branch.
_SWEEPING = (".git/info/exclude", ".git/logs/HEAD")
_MOST_HINTS = 2000
_PATIENCE_SECONDS = 1.0
# On Windows, watchdog holds each event back for this long. Its own choice is a whole second.
_BATCH_SECONDS = 0.02

# watchdog's word for the mix-up that `Watcher._watch_again` mends.
warnings.filterwarnings("ignore", "Callback with id .* already exists", RuntimeWarning)


def _with_slashes(path: disk.AnyPath) -> bytes:
    return os.fsencode(path).replace(os.sep.encode(), b"/")


class Watcher(events.FileSystemEventHandler):
    """Knows which paths may have changed. `""` stands for all, as it does after lost events."""

    def __init__(self, root: Path, git_dir: Path) -> None:
        """Raises `OSError` if the system has no watches to spare."""
        self._root = _with_slashes(root) + b"/"
        self._cookie = _with_slashes(git_dir / "gitmem" / f"cookie-{disk.unique_name()}-")
        self._hints: dict[str, int] = {"": 0}
        self._count = 0
        self._cookies_sent = self._cookies_seen = 0
        self._count_events: Callable[[], int | None] = lambda: None
        self._events_handled: int | None = None
        """That count as it was before the last cookie that came back."""
        self._changed = threading.Condition()
        self._process = os.getpid()
        self.listener: Callable[[str], None] = lambda path: None
        """Told of each path that changes, on the watcher's own thread."""
        self.is_partial = False
        """The system ran out of watches, so some folder sends no events."""
        self._is_closed = self._has_new_folder = False
        self._observer = self._observe()

    def close(self) -> None:
        self._is_closed = True
        if os.getpid() == self._process:
            self._observer.stop()

    def hints(self) -> tuple[list[str], int]:
        """The paths that cover every change made before this call, and a mark for `clear`."""
        is_current = not self.is_partial and self._catch_up()
        with self._changed:
            is_whole = not is_current or "" in self._hints or len(self._hints) > _MOST_HINTS
            return [""] if is_whole else list(self._hints), self._count

    def clear(self, mark: int, still_differing: Iterable[str]) -> None:
        """Forget the hints up to `mark`, now that a scan has covered them."""
        with self._changed:
            self._hints = {path: count for path, count in self._hints.items() if count > mark}
            for path in still_differing:
                self._hint(path)

    def doubt(self) -> None:
        """Make the next scan a whole one."""
        with self._changed:
            self._hint("")

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if isinstance(event, events.EventsLostEvent):
            self._note("")
            return
        for place in map(_with_slashes, filter(None, (event.src_path, event.dest_path))):
            if place.startswith(self._cookie):
                with self._changed:
                    self._cookies_seen = max(self._cookies_seen, int(place[len(self._cookie) :]))
                    self._changed.notify_all()
                continue
            path = decode_path(place[len(self._root) :])
            folder, _, name = path.rpartition("/")
            if not f"/{path}/".count("/.git/"):
                self._has_new_folder |= isinstance(event, events.DirCreatedEvent)
                if self._has_new_folder and isinstance(event, events.DirDeletedEvent):
                    self._watch_again()
                self._note(folder if name in _RULE_FILES else path)
            elif path in _SWEEPING:
                self._note("")
            elif path == ".git/HEAD" or path.startswith(".git/refs/heads/"):
                self.listener(path)

    def _observe(self) -> BaseObserver:
        if sys.platform == "linux":
            from gitmem.worktree.inotify import count_events, inotify_observer

            self._count_events = count_events
            observer = inotify_observer(self._on_shortage)
        elif system.WINDOWS:
            observer = Observer(timeout=_BATCH_SECONDS)
        else:
            observer = Observer()
        top: bytes | str = os.path.normpath(self._root)
        if system.WINDOWS:
            top = os.fsdecode(top)
        observer.schedule(self, top, recursive=True, event_filter=_EVENTS)  # type: ignore[arg-type]
        try:
            observer.start()
        except OSError:
            observer.stop()
            raise
        return observer

    def _on_shortage(self) -> None:
        self.is_partial = True
        self._note("")

    def _watch_again(self) -> None:
        """watchdog takes a folder that moves into a brand-new one for deleted, and drops it."""
        self._has_new_folder = False
        self._observer.stop()
        try:
            self._observer = self._observe()
        except OSError:
            self._on_shortage()
        if self._is_closed:
            self._observer.stop()
        with self._changed:
            # Cookies that were on their way went with the old observer.
            self._hint("")
            self._cookies_seen = self._cookies_sent
            self._changed.notify_all()

    def _note(self, path: str) -> None:
        with self._changed:
            self._hint(path if len(self._hints) <= _MOST_HINTS else "")
        self.listener(path)

    def _hint(self, path: str) -> None:
        self._count += 1
        self._hints[path] = self._count

    def _catch_up(self) -> bool:
        """Events come in order: once ours for a new file is in, so are all before it."""
        alive = os.getpid() == self._process and self._observer.is_alive()
        if not alive or not self._cookie.startswith(self._root):
            return False
        count = self._count_events()
        if count is not None and count == self._events_handled:
            return True
        is_current = self._send_cookie()
        self._events_handled = count if is_current else None
        return is_current

    def _send_cookie(self) -> bool:
        with self._changed:
            self._cookies_sent = number = self._cookies_sent + 1
        cookie = self._cookie + b"%d" % number
        try:
            disk.write_new(cookie, b"", flush=False)
            system.unlink(cookie)
        except OSError:
            return False
        with self._changed:
            return self._changed.wait_for(lambda: self._cookies_seen >= number, _PATIENCE_SECONDS)
