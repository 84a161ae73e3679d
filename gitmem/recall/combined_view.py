"""The repositories that one caller reads, numbered as one, with all else masked out."""

from __future__ import annotations

import bisect
import itertools
import unicodedata
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Protocol, TypeVar, cast

import numpy as np

from gitmem.index.document import Flag
from gitmem.index.segment import Array, Segment
from gitmem.index.view import View
from gitmem.model import layout
from gitmem.model.comments import shown
from gitmem.model.layout import root_of
from gitmem.model.links import Resolver
from gitmem.model.paths import fold, join, nfc, slug_of
from gitmem.model.text import decode

T = TypeVar("T")


class Access(Hashable, Protocol):
    """Equal values must give equal answers, which are cached."""

    def can_read(self, path: str, /) -> bool: ...

    def source_of(self, path: str, /) -> str: ...


@dataclass(frozen=True)
class RepoView:
    """One repository. A page's full path is `prefix`, a slash, then its path there."""

    view: View
    prefix: str
    access: Access
    committed: Callable[[str, str], datetime | None] = lambda path, version: None
    """When this version of a page came to be in the view's commit, if that is known."""
    depth: Callable[[str], int] = lambda path: 0
    """Greater for a page whose last change followed another's."""

    @property
    def is_mount(self) -> bool:
        return self.prefix.startswith(layout.MOUNT_PREFIX)

    def sources(self, segment: Segment) -> tuple[list[str], Array]:
        """Source names, and for each page the number of its source, from 1; 0 if unreadable."""

        def compute() -> tuple[list[str], Array]:
            can_read, source_of = self.access.can_read, self.access.source_of
            paths = segment.paths
            paths = [f"{self.prefix}/{path}" for path in paths] if self.prefix else paths
            found = [source_of(path) if can_read(path) else "" for path in paths]
            numbers = {name: number for number, name in enumerate(dict.fromkeys(["", *found]))}
            return list(numbers), np.fromiter(map(numbers.__getitem__, found), np.int32)

        return segment.memo.get((self.prefix, self.access), compute)


class CombinedView:
    """Pages by row. Making one is cheap: what it works out is kept with the first view."""

    def __init__(self, repos: Sequence[RepoView]) -> None:
        self.repos = list(repos)
        key = tuple((repo.view.identity, repo.prefix, repo.access) for repo in repos)
        self._kept: dict[Hashable, Any] = repos[0].view.memo.get(key, dict) if repos else {}
        self._firsts = [0, *itertools.accumulate(len(repo.view.live) for repo in repos)]
        self.view = repos[0].view if len(repos) == 1 else self.keep("view", self._joined)

    def keep(self, key: Hashable, compute: Callable[[], T]) -> T:
        """A value that depends on these pages and this caller alone, and not on the time."""
        if key not in self._kept:
            self._kept[key] = compute()
        value: T = self._kept[key]
        return value

    @property
    def readable(self) -> Array:
        return self.keep("readable", lambda: self._source_table[1] > 0)

    @property
    def recalled(self) -> Array:
        """The pages that may be hits. They alone count in statistics."""
        return self.keep("recalled", lambda: self.readable & self.flagged(Flag.RECALLED))

    @property
    def mounted(self) -> Array:
        def find() -> Array:
            mounts = np.array([repo.is_mount for repo in self.repos], bool)
            return np.repeat(mounts, np.diff(self._firsts))

        return self.keep("mounted", find)

    @property
    def records(self) -> Array:
        """The readable records of conversations."""

        def find() -> Array:
            mask = np.zeros(len(self.readable), bool)
            for repo in self.repos:
                if repo.prefix.startswith(layout.USER_PREFIX):
                    mask |= self.under(join(repo.prefix, layout.RECORDS))
            return mask

        return self.keep("records", find)

    @property
    def trust(self) -> Array:
        """Each page's rank. A mount is external whatever it claims, as others write it."""
        return self.keep("trust", lambda: self.view.column("trust") * ~self.mounted)

    def flagged(self, flag: Flag) -> Array:
        return self.keep(flag, lambda: (self.view.column("flags") & flag.value) > 0)

    def source_counts(self) -> dict[str, int]:
        """The readable pages of each source that has any."""

        def count() -> dict[str, int]:
            names, numbers = self._source_table
            counts = np.bincount(numbers, minlength=len(names)).tolist()
            return {name: size for name, size in sorted(zip(names, counts, strict=True)) if size}

        return {name: size for name, size in self.keep("sources", count).items() if name}

    def in_sources(self, wanted: Sequence[str]) -> Array:
        names, numbers = self._source_table
        folded = set(map(fold, wanted))
        return np.array([bool(name) and fold(name) in folded for name in names])[numbers]

    def under(self, folder: str) -> Array:
        """The readable pages at any depth below a folder."""
        masks = [np.zeros(0, bool)]
        for repo in self.repos:
            inner = folder[len(repo.prefix) :].lstrip("/")
            if not folder or root_of(folder) == repo.prefix:
                forms = {inner, nfc(inner), unicodedata.normalize("NFD", inner)}
                masks.append(np.logical_or.reduce([repo.view.under(form) for form in forms]))
            else:
                masks.append(np.zeros(len(repo.view.live), bool))
        return cast(Array, np.concatenate(masks) & self.readable)

    def having(self, key: str) -> list[int]:
        """The readable rows that have one of the index's keys."""
        rows = self.view.rows_with(key)
        return cast(list[int], rows[self.readable[rows]].tolist()) if len(rows) else []

    def row(self, path: str) -> int | None:
        """The readable page at a full path, in any Unicode form."""
        prefix = root_of(path)
        for repo, first in zip(self.repos, self._firsts, strict=False):
            if repo.prefix == prefix:
                row = repo.view.row_of(path[len(prefix) + 1 :] if prefix else path)
                if row is not None and self.readable[first + row]:
                    return first + row
        if path.isascii():
            return None
        forms = [other for other in self.find(f"path={fold(slug_of(path))}") if other != path]
        return next((self.row(other) for other in forms if nfc(other) == nfc(path)), None)

    def repo(self, row: int) -> RepoView:
        return self.repos[bisect.bisect_right(self._firsts, row) - 1]

    def path(self, row: int) -> str:
        prefix, path = self.repo(row).prefix, self.view.path(row)
        return f"{prefix}/{path}" if prefix else path

    def source(self, row: int) -> str:
        names, numbers = self._source_table
        return names[int(numbers[row])]

    def stored(self, row: int) -> bytes:
        """The page's exact bytes. Never put them in a prompt."""
        number = bisect.bisect_right(self._firsts, row) - 1
        return self.repos[number].view.data(row - self._firsts[number])

    def data(self, row: int) -> bytes:
        """The page as it is indexed: without its `%% comments %%`."""
        return shown(self.path(row), self.stored(row))

    def content(self, row: int) -> str:
        return self.view.content(row) or decode(self.data(row)).content

    @property
    def resolver(self) -> Resolver:
        """Resolves links among the readable pages."""
        return Resolver(self.find)

    def find(self, key: str) -> list[str]:
        """The full paths that have one of `links.keys_of`. The index knows paths without prefix."""
        kind, _, value = key.partition("=")
        if kind not in ("path", "folder"):
            return sorted(map(self.path, self.having(key)))
        root = root_of(value)
        rows = self.having(f"{kind}={value[len(root) + 1 :]}" if root else key)
        if not rows:
            return []
        return sorted(self.path(row) for row in rows if fold(self.repo(row).prefix) == root)

    @cached_property
    def _source_table(self) -> tuple[list[str], Array]:
        return self.keep("source table", self._number_sources)

    def _number_sources(self) -> tuple[list[str], Array]:
        numbers, arrays = {"": 0}, [np.zeros(0, np.int32)]
        for repo in self.repos:
            for segment, live in repo.view.parts:
                names, local = repo.sources(segment)
                renumbered = [numbers.setdefault(name, len(numbers)) for name in names]
                arrays.append(np.array(renumbered, np.int32)[local] * live)
        return list(numbers), np.concatenate(arrays)

    def _joined(self) -> View:
        return View.joined([repo.view for repo in self.repos])


@dataclass(frozen=True)
class RepoTree:
    """The readable pages of one repository, as a `Tree`."""

    pages: CombinedView
    prefix: str

    def read(self, path: str) -> bytes | None:
        row = self.pages.row(join(self.prefix, path))
        return None if row is None else self.pages.data(row)

    def paths(self, folder: str = "") -> list[str]:
        rows = np.flatnonzero(self.pages.under(join(self.prefix, folder))).tolist()
        ours = (row for row in rows if self.pages.repo(row).prefix == self.prefix)
        return sorted(map(self.pages.view.path, ours))
