"""The commits of a range such as `origin/main..HEAD`, and the files at its end."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gitmem.config.settings import Settings
from gitmem.errors import Code, GitmemError
from gitmem.git.ancestry import diverge
from gitmem.git.refs import HEADS
from gitmem.git.remote.packets import NO_COMMIT
from gitmem.git.remote.reachable import Graph
from gitmem.git.repository import Repository
from gitmem.model.paths import decode_path, is_under, join, printable
from gitmem.model.problems import Problem
from gitmem.sync.gate import IN_MESSAGE, leaks

_FETCH_ALL = "fetch all history, with `git fetch --unshallow` or `fetch-depth: 0` in the CI job"


class CommitRange:
    """Also the `Tree` of `folder` in the last commit. Paths are relative to that folder."""

    def __init__(self, repository: Repository, folder: Path, text: str) -> None:
        self._repository = repository
        inside = folder.relative_to(repository.root).parts
        self._folder = "/".join(decode_path(os.fsencode(name)) for name in inside)
        start, dots, end = text.replace("...", "..", 1).partition("..")
        if not dots:
            message = f"{printable(text[:200])} is not a range of commits"
            raise GitmemError(Code.INVALID_ARGUMENT, message, "write it as origin/main..HEAD")
        self._end = self._resolve(end)
        # Hosts give this id as the start of a branch's first push.
        first = None if start == NO_COMMIT else self._resolve(start)
        self._commits = diverge(repository, self._end, first).ahead
        shallow = Graph.of(repository).shallow
        if any(commit.id in shallow for commit in self._commits):
            message = "this clone is shallow, and lacks part of that range; nothing was checked"
            raise GitmemError(Code.NOT_FOUND, message, _FETCH_ALL)
        files = repository.files(self._end, self._folder)
        self._paths = sorted(self._relative(path) for path in files if files[path].is_file)

    def paths(self, folder: str = "") -> list[str]:
        return [path for path in self._paths if is_under(path, folder)]

    def read(self, path: str) -> bytes | None:
        return self._repository.read(self._end, join(self._folder, path))

    def leaks(self, settings: Settings) -> Iterator[Problem]:
        """The secrets and private pages that any commit adds, oldest first."""
        for problem in leaks(self._repository, reversed(self._commits), settings):
            if problem.path == IN_MESSAGE:
                yield problem
            elif is_under(problem.path, self._folder):
                yield replace(problem, path=self._relative(problem.path))

    def _relative(self, path: str) -> str:
        return path.removeprefix(self._folder + "/") if self._folder else path

    def _resolve(self, revision: str) -> str:
        refs = self._repository.refs
        branch = refs.checked_out()
        head = refs.read(HEADS + branch) if branch else refs.detached()
        found = self._repository.resolve(revision or "HEAD", head) or refs.read(revision)
        if found is None or not self._repository.has_commit(found):
            message = f"there is no commit {printable(revision[:200]) or 'HEAD'} here"
            raise GitmemError(Code.NOT_FOUND, message, f"check the name, or {_FETCH_ALL}")
        return found
