"""History with no cache: the git program lists the commits, and only those asked about are read.

Filling the cache compares every commit with its parent, which takes twenty times as long.
"""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator

from gitmem.git.commits import LAST_SECOND, Commit
from gitmem.git.history_cache import Lineage, Place, Row, changes_in, place_above, row_of
from gitmem.git.remote.child import environment
from gitmem.git.repository import Repository
from gitmem.model.paths import decode_path

_FEWEST_COMMITS = 200
"""A shorter history is cached about as quickly as it is surveyed."""
_MOST_PATHS = 6
_MOST_READ = 0.1
"""Past so many paths, or this share of the commits, filling the cache is the better bargain."""

_Rough = tuple[int, int, int, Lineage]
"""A `Place`, but a run of commits shares the lineage of its first, which saves most of the time."""


class Declined(Exception):
    """The question is one for the cache."""


class Survey:
    """The history of one commit. It answers as the cache would, until it has cost too much."""

    def __init__(self, repository: Repository, head: str) -> None:
        self.head = head
        self._repository = repository
        self._places: dict[str, _Rough] = {}
        self._changes: dict[bytes, list[Row]] = {}
        self._commits_read = 0

    def place(self) -> Place:
        """That of the head."""
        self._list_commits()
        return _place(self._places[self.head])

    def changes_to(self, path: bytes) -> list[Row]:
        """Each commit's row, then the path, its blob and source, and the number and lineage."""
        if path not in self._changes:
            if len(self._changes) >= _MOST_PATHS:
                raise Declined
            # Git lists more than counts here: a merge that differs from only one parent, too.
            with self._git("--full-history", self.head, "--", os.fsdecode(path)) as touching:
                self._list_commits()
                names = _output(touching).split()
            self._spend(len(names))
            commits = map(self._repository.commit, names)
            self._changes[path] = [row for commit in commits for row in self._change(commit, path)]
        return self._changes[path]

    def newest_first(self) -> Iterator[tuple[Row, list[str]]]:
        """Each commit but the clean merges, with the paths that it changed."""
        self._list_commits()
        order = ((rank, depth, name) for name, (_, rank, depth, _) in self._places.items())
        for *_, name in sorted(order, reverse=True):
            self._spend(1)
            commit = self._repository.commit(name)
            changes = changes_in(self._repository, commit, self._first_tree(commit))
            if changes or len(commit.parents) < 2:
                paths = sorted(path for path, _, _ in changes)
                yield row_of(commit, _place(self._places[name])), list(map(decode_path, paths))

    def _change(self, commit: Commit, path: bytes) -> Iterator[Row]:
        """The commit's change to the path, if it made one."""
        name = decode_path(path)
        new = self._repository.entry(commit.id, name)
        old = [self._repository.entry(parent, name) for parent in commit.parents]
        if new in (old or [None]):
            return
        source = None
        # Only a move needs the rest of the commit, and a first commit holds every page.
        if new and old and (commit.moves or not old[0]):
            changes = changes_in(self._repository, commit, self._first_tree(commit))
            source = next(source for changed, _, source in changes if changed == path)
        place = _place(self._places[commit.id])
        blob = new.blob if new else None
        yield (*row_of(commit, place), path, blob, source, place.number, place.lineage.packed)

    def _first_tree(self, commit: Commit) -> str | None:
        return self._repository.tree_of(next(iter(commit.parents), None))

    def _list_commits(self) -> None:
        if not self._places:
            with self._git(
                "--topo-order", "--reverse", "--timestamp", "--parents", self.head
            ) as git:
                lines = _output(git).splitlines()
            self._places = _places_of(lines)
        if len(self._places) < _FEWEST_COMMITS:
            raise Declined

    def _spend(self, commits: int) -> None:
        if self._commits_read + commits > _MOST_READ * len(self._places):
            raise Declined
        self._commits_read += commits

    def _git(self, *arguments: str) -> subprocess.Popen[bytes]:
        """`git rev-list`, seeing the objects as they are stored, and paths as they are spelt."""
        as_stored = (
            "--no-replace-objects",
            "--literal-pathspecs",
            "-c",
            "core.precomposeUnicode=0",
        )
        git_dir = f"--git-dir={self._repository.git_dir.absolute()}"
        try:
            return subprocess.Popen(
                ["git", git_dir, *as_stored, "rev-list", *arguments],
                cwd=self._repository.root,
                env=environment() | {"GIT_GRAFT_FILE": os.devnull, "GIT_FLUSH": "0"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        except (OSError, ValueError):
            raise Declined from None


def _places_of(lines: list[str]) -> dict[str, _Rough]:
    """Each line has a time, a commit and its parents, which have come before."""
    places: dict[str, _Rough] = {}
    last = None
    for number, line in enumerate(lines, 1):
        time, name, *parents = line.split()
        if last and parents == [last]:
            _, rank, depth, lineage = places[last]
            places[name] = (number, max(rank, min(int(time), LAST_SECOND)), depth + 1, lineage)
        else:
            places[name] = place_above([_place(places[one]) for one in parents], number, int(time))
        last = name
    return places


def _place(rough: _Rough) -> Place:
    number, rank, depth, shared = rough
    lineage = Lineage(shared.packed)
    lineage.bounds[-1] = number + 1
    return Place(number, rank, depth, lineage)


def _output(git: subprocess.Popen[bytes]) -> str:
    output = git.communicate()[0]
    if git.returncode:
        raise Declined  # Filling the cache will name the damage, if there is any.
    return output.decode()
