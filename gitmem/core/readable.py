"""Repositories as one caller may read them, for the features that parse their own files."""

from __future__ import annotations

from gitmem.core.session import Session
from gitmem.model.paths import join


class ReadableTree:
    def __init__(self, session: Session, prefix: str) -> None:
        self.prefix = prefix
        self._tree = session.tree(prefix)
        self._shown = session.shown
        self._access = session.access

    def read(self, path: str) -> bytes | None:
        data = self._tree.read(path) if self._access.can_read(self.full(path)) else None
        return data and self._shown(path, data)

    def paths(self, folder: str = "") -> list[str]:
        return [path for path in self._tree.paths(folder) if self._access.can_read(self.full(path))]

    def full(self, path: str) -> str:
        return join(self.prefix, path)


def readable_trees(session: Session) -> list[ReadableTree]:
    """The shared repository, then the caller's private one. A mount holds no memory of ours."""
    return [ReadableTree(session, store.prefix) for store in session.stores() if not store.is_mount]
