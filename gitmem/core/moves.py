"""Mending links in the commit that moves files, whichever command or job planned it."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from functools import cached_property

from gitmem.core.access import Access
from gitmem.core.source_map import split
from gitmem.errors import GitmemError
from gitmem.index.reader import is_indexed
from gitmem.model import layout
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.links import Resolver
from gitmem.model.page import parse_page
from gitmem.model.paths import is_page, join
from gitmem.model.relinking import Move, changed, has_stale_links, moved_folders, relinked
from gitmem.recall.backlinks import possible_links
from gitmem.recall.corpus import Corpus


def with_links_mended(
    change: ChangeSet, tree: Tree, prefix: str, corpus: Corpus, access: Access
) -> ChangeSet:
    """The change, with every link that the caller may read leading where it led.

    The pages that need mending and may not be rewritten are named in its `unmended`.
    """
    return _Mending(change, tree, prefix, corpus, access).run()


class _Mending:
    """Works in full paths, as a link may lead from one repository into another."""

    def __init__(
        self, change: ChangeSet, tree: Tree, prefix: str, corpus: Corpus, access: Access
    ) -> None:
        self._change = change
        self._tree = tree
        self._prefix = prefix
        self._corpus = corpus
        self._access = access
        self._files = {self._full(path): data for path, data in change.files.items()}
        self._moves = {self._full(old): self._full(new) for old, new in change.moves.items()}
        self._attachments = Resolver.of_later(self._unindexed)

    def run(self) -> ChangeSet:
        move = self._move()
        origins = {new: old for old, new in self._moves.items()}
        files = dict(self._change.files)
        unmended = []
        for path in sorted({*self._files, *self._linking(move)}):
            data = self._read(path)
            if data is None or not is_page(path):
                continue
            page = parse_page(origins.get(path, path), data)
            if not has_stale_links(page, move):
                continue
            try:
                mended = relinked(page, move) if self._may_rewrite(path) else None
            except GitmemError:
                mended = None  # Its encoding cannot hold the new name.
            if mended:
                files[split(path)[1]] = mended
            else:
                unmended.append(path)
        return dataclasses.replace(self._change, files=files, unmended=unmended)

    def _move(self) -> Move:
        before = Resolver(self._find)
        removed = {path for path, data in self._files.items() if data is None}
        written = self._files.keys() - removed
        folders = {}
        # A job that empties a folder, such as the inbox, has not moved it.
        if self._change.action == "mv":
            folders = moved_folders(self._moves, {*self._paths, *written} - removed)
        return Move(self._moves, before, changed(before, self._moves, written, removed), folders)

    def _find(self, key: str) -> Sequence[str]:
        return [*self._corpus.find(key), *self._attachments.find(key)]

    def _linking(self, move: Move) -> set[str]:
        """The pages that may link to what moves, or to a name that it takes."""
        corpus = self._corpus
        rows: set[int] = set()
        for path in (*move.files, *move.files.values(), *move.folders):
            row = corpus.row(path)
            names = [] if row is None else corpus.view.record(row).names
            rows.update(source for source, _, _ in possible_links(corpus, path, names))
        return set(map(corpus.path, rows))

    def _read(self, path: str) -> bytes | None:
        if path in self._files:
            return self._files[path]
        prefix, inner = split(path)
        if prefix == self._prefix:
            return self._tree.read(inner)
        row = self._corpus.row(path)
        return None if row is None else self._corpus.stored(row)

    def _may_rewrite(self, path: str) -> bool:
        prefix, inner = split(path)
        if prefix != self._prefix or inner == layout.JOURNAL:
            return False
        if path in self._files or self._access.source_of(path) in self._asked:
            return True
        return self._access.writes_directly(path, is_new=False, is_deletion=False)

    @cached_property
    def _asked(self) -> set[str]:
        """The sources whose owners have to approve this change in any case."""
        return {
            self._access.source_of(path)
            for path, data in self._files.items()
            if not self._access.writes_directly(path, is_new=bool(data), is_deletion=data is None)
        }

    def _unindexed(self) -> list[str]:
        return [path for path in self._paths if not is_indexed(split(path)[1])]

    @cached_property
    def _paths(self) -> list[str]:
        return list(filter(self._access.can_read, map(self._full, self._tree.paths())))

    def _full(self, path: str) -> str:
        return join(self._prefix, path)
