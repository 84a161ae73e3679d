"""An open folder: its repositories and its settings, shared by every caller in the process."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from gitmem import disk, origin
from gitmem.clock import Clock
from gitmem.config.default_base import default_base
from gitmem.config.settings import Settings, is_usable, parse_settings, require_known_format
from gitmem.core.daemon_lock import DaemonLock
from gitmem.core.source_map import SourceMap
from gitmem.core.store import Store
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.git.repository import Repository
from gitmem.model import layout
from gitmem.model.paths import decode_path, encode_path
from gitmem.model.yaml_read import YamlError
from gitmem.replica.committed_settings import last_usable_settings
from gitmem.replica.working_copy import LOCAL


def find_root(start: str | os.PathLike[str] | None) -> Path:
    """`start`, else `GITMEM_DIR`, else the current folder; or the nearest base above that.

    If no folder is named and the current one is in no base, it is the user's default base.
    """
    named = start or origin.variable("GITMEM_DIR")
    folder = Path(origin.path(Path(named or ".").expanduser())).resolve()
    if not folder.is_dir():
        raise _not_a_base(folder, "it is not a folder")
    for place in (folder, *folder.parents):
        if (place / layout.CONFIG).is_file():
            return place
        # A base whose settings were deleted. A private source or a mount never has any.
        if (place / ".git" / LOCAL).is_dir() and not layout.is_nested_source(place.name):
            return place
    default = None if named else default_base()
    if default is None:
        raise _not_a_base(folder, f"no {layout.CONFIG} is there or above")
    if not (default / ".git").exists():
        message = f"{default} is your default base, but it has been moved or deleted"
        raise GitmemError(Code.NOT_A_BASE, message, "run `gitmem setup DIR` with its new place")
    return default


def _not_a_base(folder: Path, why: str) -> GitmemError:
    return GitmemError(
        Code.NOT_A_BASE,
        f"{folder} is not a knowledge base: {why}",
        "run `gitmem setup` to make your default base, or `gitmem init DIR` to make another; "
        "-C DIR or GITMEM_DIR names one that exists",
    )


class _View(threading.local):
    """The settings that one thread has read inside `Base.one_view`."""

    is_open = False
    loaded: tuple[Settings, SourceMap] | None = None


class Base:
    def __init__(self, root: Path, clock: Clock) -> None:
        self.root = root
        self.clock = clock
        self.shared = Store(root, "", self.settings, clock)
        self.machine_settings = self.shared.working_copy.local / "settings.yaml"
        self.daemon_lock = DaemonLock(self.shared.working_copy.local)
        self.listeners: list[Callable[[], None]] = []
        """Told of each commit that this process makes or pulls."""
        self._environment = {k: v for k, v in os.environ.items() if k.startswith("GITMEM_")}
        self._nested: dict[str, Store] = {}
        self._lock = threading.Lock()
        self._loaded: tuple[object, Settings, SourceMap] | None = None
        self._view = _View()
        self.settings()

    def settings(self) -> Settings:
        """As they are now, or inside `one_view` as they were when first read."""
        return self._load()[0]

    def source_map(self) -> SourceMap:
        return self._load()[1]

    @contextlib.contextmanager
    def one_view(self) -> Iterator[None]:
        """Read the settings once for all that this thread does inside, so that its steps agree."""
        was_open = self._view.is_open
        self._view.is_open = True
        try:
            yield
        finally:
            self._view.is_open = was_open
            if not was_open:
                self.reread_settings()

    def reread_settings(self) -> None:
        """Make the next use read them again, even inside `one_view`."""
        self._view.loaded = None

    def store(self, prefix: str) -> Store | None:
        """The repository in a folder such as `@user-ann`, if it has been made."""
        if not prefix:
            return self.shared
        folder = self._folder(prefix)
        with self._lock:
            if not (folder / ".git").is_dir():
                self._nested.pop(prefix, None)
            elif prefix not in self._nested:
                self._nested[prefix] = Store(folder, prefix, self.settings, self.clock)
            return self._nested.get(prefix)

    def make_store(self, prefix: str) -> Store:
        """The repository in that folder, made if need be: a source begins with its first write."""
        if store := self.store(prefix):
            return store
        folder = self._folder(prefix)
        with os_errors(), self.shared.replica.locked():
            if not (folder / ".git").is_dir():
                self.shared.working_copy.exclude_private_files()
                folder.mkdir(mode=0o700, exist_ok=True)
                Repository.create(folder).close()
                disk.flush_path(self.root)
        return self.make_store(prefix)

    def writable_stores(self) -> list[Store]:
        """The shared repository, then every private one."""
        names = map(decode_path, os.listdir(os.fsencode(self.root)))
        private = sorted(name for name in names if name.startswith(layout.USER_PREFIX))
        return [self.shared, *filter(None, map(self.store, private))]

    def mounted_stores(self, source_map: SourceMap | None = None) -> list[Store]:
        """A caller that has just read `places` passes them, to spare reading the settings again."""
        mounts = (source_map or self.source_map()).mounts
        return list(filter(None, (self.store(mount.folder) for mount in mounts)))

    def changed(self, store: Store) -> None:
        store.changed()
        for listener in self.listeners:
            listener()

    def close(self) -> None:
        for store in (*self._nested.values(), self.shared):
            store.close()

    def _folder(self, prefix: str) -> Path:
        return self.root / os.fsdecode(encode_path(prefix))

    def _load(self) -> tuple[Settings, SourceMap]:
        loaded = self._view.loaded or self._read_settings()
        if self._view.is_open:
            self._view.loaded = loaded
        return loaded

    def _read_settings(self) -> tuple[Settings, SourceMap]:
        with os_errors():
            files = (disk.read(f"{self.root}/{layout.CONFIG}"), disk.read(self.machine_settings))
        if self._loaded is None or self._loaded[0] != files:
            shared = self._shared_settings(files[0])
            require_known_format(shared)
            settings = Settings(shared, self._machine_settings(files[1]), self._environment)
            self._loaded = (files, settings, SourceMap.of(settings))
        return self._loaded[1:]

    def _shared_settings(self, saved: bytes | None) -> dict[str, Any]:
        """Where the saved file is broken, empty or gone, the last usable commit of it counts."""
        if saved is None or not is_usable(saved):
            saved = last_usable_settings(self.shared.repository, self.shared.head())
        return parse_settings(saved)

    def _machine_settings(self, saved: bytes | None) -> dict[str, Any]:
        try:
            return parse_settings(saved)
        except YamlError as error:
            message = f"{self.machine_settings}:{error.line + 1}: {error}"
            raise GitmemError(Code.INVALID_SETTING, message, "mend or delete that file") from None
