"""Pages with the time of their last change, for clients that use it as the version."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from gitmem.core.lookup import Lookup
from gitmem.core.session import Feature, Session, Written
from gitmem.core.source_map import split
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.features.pages.reading import get
from gitmem.features.pages.writing import memoize
from gitmem.model.changes import ChangeSet, blob_id
from gitmem.model.paths import clean_path, slug_of
from gitmem.model.text import decode, to_utf8

T = TypeVar("T")

VIEW_SUFFIX = ".base"
"""An Obsidian table view: the one kind of file, other than a page, that these clients edit."""
_EPOCH = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True)
class Stamped:
    path: str
    text: str
    modified: str


class StaleError(GitmemError):
    """Carries the page as it is now, if it is still there."""

    def __init__(self, path: str, current: Stamped | None) -> None:
        message = f"{path} has changed since it was read; nothing was written"
        super().__init__(Code.VERSION_MISMATCH, message, "make the change on the current content")
        self.current = current


class Stamps(Feature):
    @os_errors()
    def get(self, given: str) -> Stamped:
        lookup = Lookup(self._session)
        if (path := lookup.find(given)) and path.endswith(VIEW_SUFFIX):
            data = lookup.read(path) or b""
            return Stamped(path, decode(data).raw, self.modified(path, blob_id(data)))
        page = get(self._session, given)
        return Stamped(page.path, page.text, modified(self._session, page.path, page.version))

    @os_errors()
    def put(self, given: str, text: str, expected: str | None) -> tuple[Written, str]:
        """Create or replace a page, if it was last changed at `expected`. Gives its new time."""
        lookup = Lookup(self._session)
        path = lookup.find(given) or lookup.for_new(given)
        if clean_path(given).endswith(VIEW_SUFFIX) and not lookup.find(given):
            path = slug_of(path)

        def attempt() -> tuple[Written, str]:
            if expected is not None:
                current = self.get(path) if lookup.find(path) else None
                if not current or current.modified != expected:
                    raise StaleError(path, current)
            written = self._write(path, text)
            return written, self.modified(written.path, written.version or "0")

        return self.alone(path, attempt)

    def modified(self, path: str, version: str) -> str:
        return modified(self._session, path, version)

    def alone(self, path: str, attempt: Callable[[], T]) -> T:
        """No other writer comes between a write to this full path and the reads around it."""
        self._session.access.require_writable(path)
        return self._session.base.make_store(split(path)[0]).replica.transact(attempt)

    def _write(self, path: str, text: str) -> Written:
        if not path.endswith(VIEW_SUFFIX):
            return memoize(self._session, path, text, replace=True, provenance=False)
        prefix, inner = split(path)
        change = ChangeSet("edit", f"Edit {inner}", {inner: to_utf8(text)})
        return self._session.write(lambda tree: change, prefix, path=inner)


def modified(session: Session, path: str, version: str) -> str:
    """When the page's file was last written, in ISO form.

    A file system's clock is coarse, so the microseconds come from the version: two texts that are
    written within one tick still differ.
    """
    prefix, inner = split(path)
    store = session.base.store(prefix)
    status = store.working_copy.folder.status(inner) if store else None
    milliseconds = status.st_mtime_ns // 10**6 if status else 0
    moment = _EPOCH + timedelta(milliseconds=milliseconds, microseconds=int(version, 16) % 1000)
    return moment.isoformat(timespec="microseconds").replace("+00:00", "Z")
