"""Which commits and objects one side of a transfer lacks."""

from __future__ import annotations

import functools
import heapq
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace

from gitmem import disk
from gitmem.errors import Code, GitmemError
from gitmem.git.commits import Commit, parse_commit
from gitmem.git.objects import BLOB, COMMIT, TREE, Raw
from gitmem.git.packing import PackStream
from gitmem.git.repository import Repository
from gitmem.model import steps

_RECORD = re.compile(rb"[0-7]{5,6} [^\0]++\0.{20}", re.DOTALL)
_WHOLE_TREE = re.compile(rb"(?>%s)*+" % _RECORD.pattern, re.DOTALL)
_FOLDER = (b"40000 ", b"040000 ")
_SUBMODULE = b"160000 "


class Incomplete(Exception):
    """History names an object that is absent, malformed or of another kind."""

    hint = "run `gitmem doctor` or `git fsck` in that repository"

    def __str__(self) -> str:
        return f"git object {self.args[0]} is missing or damaged"

    def as_error(self) -> GitmemError:
        return GitmemError(Code.CORRUPT_REPOSITORY, str(self), self.hint)


class Shallow(Incomplete):
    hint = "complete that clone with `git fetch --unshallow`"

    def __str__(self) -> str:
        return f"the history is that of a shallow clone, which ends at {self.args[0]}"


def records_of(tree: bytes) -> list[bytes]:
    """Each is `mode name NUL id`."""
    return _RECORD.findall(tree)


class Graph:
    """Objects, as commits and what they name. `shallow` commits count as having no parents."""

    def __init__(self, find: Callable[[str], Raw | None], shallow: Collection[str] = ()) -> None:
        self._find = find
        self.shallow = shallow
        self.commit = functools.cache(self._read_commit)
        self._records = functools.lru_cache(64)(self._read_records)

    @classmethod
    def of(cls, repository: Repository) -> Graph:
        shallow = disk.read(repository.common_dir / "shallow") or b""
        return cls(repository.objects.find, frozenset(shallow.decode().split()))

    def cut_at(self, shallow: Iterable[str]) -> Graph:
        return Graph(self._find, {*self.shallow, *shallow})

    def read(self, name: str, kind: int) -> bytes:
        found = self._find(name)
        if found is None or found[0] != kind:
            raise Incomplete(name)
        return found[1]

    def down_to(self, heads: Iterable[str], is_known: Callable[[str], bool]) -> list[str]:
        """The commits above the known ones, each after its parents."""
        ordered: list[str] = []
        seen: set[str] = set()
        stack = [(head, False) for head in heads]
        while stack:
            name, expanded = stack.pop()
            if expanded:
                ordered.append(name)
            elif name not in seen:
                seen.add(name)
                if not is_known(name):
                    stack.append((name, True))
                    stack += [(parent, False) for parent in reversed(self.commit(name).parents)]
        return ordered

    def between(self, wants: Collection[str], haves: Collection[str]) -> list[str]:
        """The commits that only `wants` reach, each after its parents.

        A wrong clock can add commits that `haves` reach too, which costs only bytes.
        """
        common = set(haves)
        seen = {*wants, *haves}
        undecided = seen - common
        queue = sorted((-self.commit(name).seconds, name not in common, name) for name in seen)
        while undecided and common:
            name = heapq.heappop(queue)[2]
            undecided.discard(name)
            for parent in self.commit(name).parents:
                if parent in common or (parent in seen and name not in common):
                    continue
                seen.add(parent)
                if name in common:
                    common.add(parent)
                    undecided.discard(parent)
                else:
                    undecided.add(parent)
                heapq.heappush(queue, (-self.commit(parent).seconds, name not in common, parent))
        return self.down_to(wants, common.__contains__)

    def objects(self, commits: Iterable[str]) -> dict[str, int]:
        """The kind of each object that the commits add to their parents. Each commit comes last."""
        found: dict[str, int] = {}
        for name in commits:
            commit = self.commit(name)
            stack = [(commit.tree, [self.commit(parent).tree for parent in commit.parents])]
            while stack:
                tree, before = stack.pop()
                if tree not in found and tree not in before:
                    found[tree] = TREE
                    stack += self._open(tree, before, found)
                    steps.report("Listing", len(found), len(found))
            found[name] = COMMIT
        return found

    def pack(self, commits: Iterable[str], *, deltas: bool) -> PackStream:
        """Newest first, so that the versions read most are the ones stored whole."""
        needed = self.objects(commits)
        objects = ((kind, self.read(name, kind)) for name, kind in reversed(needed.items()))
        return PackStream(objects, len(needed), deltas=deltas)

    def _open(
        self, tree: str, before: list[str], found: dict[str, int]
    ) -> Iterator[tuple[str, list[str]]]:
        """Note a tree's new blobs, and give its new folders with their former versions."""
        olds = [self._records(old) for old in before]
        records = self._records(tree)
        former = [record for old in olds for record in old - records]
        folders: dict[bytes, list[str]] = {}
        for record in former:
            if record.startswith(_FOLDER):
                folders.setdefault(record[:-20], []).append(record[-20:].hex())
        for record in records.difference(*olds):
            if record.startswith(_FOLDER):
                yield record[-20:].hex(), folders.get(record[:-20], [])
            elif not record.startswith(_SUBMODULE):
                found.setdefault(record[-20:].hex(), BLOB)

    def _read_records(self, tree: str) -> frozenset[bytes]:
        content = self.read(tree, TREE)
        if not _WHOLE_TREE.fullmatch(content):
            raise Incomplete(tree)
        return frozenset(records_of(content))

    def _read_commit(self, name: str) -> Commit:
        content = self.read(name, COMMIT)
        if not re.match(rb"tree [0-9a-f]{40}\n", content):
            raise Incomplete(name)
        commit = parse_commit(name, content)
        return replace(commit, parents=()) if name in self.shallow else commit
