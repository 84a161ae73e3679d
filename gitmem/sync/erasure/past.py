"""A repository's commits, read once for the several passes that an erasure makes over them."""

from __future__ import annotations

import functools
import hashlib
import re
from collections.abc import Container, Iterable
from typing import NamedTuple

from gitmem.git.commits import Commit
from gitmem.git.objects import COMMIT
from gitmem.git.remote.reachable import Graph, Incomplete
from gitmem.git.repository import Repository
from gitmem.model.changes import Change, Entry
from gitmem.model.paths import decode_path
from gitmem.model.text import decode

SUBMODULE = 0o160000
_HEADER = re.compile(r"[^ \n][^\n]*(?:\n [^\n]*)*")
_SIGNED = ("gpgsig", "mergetag ")


class Version(NamedTuple):
    """A file, with the bytes that it had for a while."""

    path: str
    blob: str


class Wording(NamedTuple):
    """What a commit says, apart from its tree, its parents and its signatures."""

    headers: str
    message: str
    is_signed: bool


class Past:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self._graph = Graph(functools.cache(repository.objects.find), Graph.of(repository).shallow)
        self._shapes: dict[str, str] = {}
        self.changes = functools.cache(self._changes)

    @property
    def is_shallow(self) -> bool:
        return bool(self._graph.shallow)

    def commit(self, name: str) -> Commit:
        try:
            return self._graph.commit(name)
        except Incomplete as error:
            raise error.as_error() from None

    def walk(self, tips: Iterable[str], known: Container[str] = ()) -> list[str]:
        """The commits above the known ones, each after its parents."""
        try:
            return self._graph.down_to(tips, known.__contains__)
        except Incomplete as error:
            raise error.as_error() from None

    def wording(self, name: str) -> Wording:
        top, _, message = decode_path(self._graph.read(name, COMMIT)).partition("\n\n")
        headers = _HEADER.findall(top)
        kept = [line for line in headers if not line.startswith(("tree ", "parent ", *_SIGNED))]
        return Wording("\n".join(kept), message, "\ngpgsig" in top)

    def shape(self, name: str) -> str:
        """Names a commit by its date and those of its ancestors, which no erasure changes."""
        for each in self.walk([name], self._shapes):
            commit = self.commit(each)
            facts = " ".join([str(commit.seconds), *map(self._shapes.__getitem__, commit.parents)])
            self._shapes[each] = hashlib.sha256(facts.encode()).hexdigest()[:16]
        return self._shapes[name]

    def entry(self, name: str, path: str) -> Entry | None:
        return self.repository.entry(name, path)

    def text(self, blob: str) -> str:
        return decode(self.repository.blob(blob)).raw

    def _changes(self, name: str, parent: int = 0) -> list[Change]:
        commit = self.commit(name)
        before = self.commit(commit.parents[parent]).tree if commit.parents else None
        return self.repository.diff_trees(before, commit.tree)
