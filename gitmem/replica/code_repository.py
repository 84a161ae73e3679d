"""A base at the root of a repository of source code, where only the pages are gitmem's."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from gitmem.git.repository import Repository
from gitmem.model import layout
from gitmem.model.paths import is_page

_SIGNS_OF_CODE = (
    *("pyproject.toml", "setup.py", "package.json", "Cargo.toml", "go.mod", "pom.xml"),
    *("build.gradle", "CMakeLists.txt", "Makefile", "Gemfile", "composer.json", "mix.exs"),
)
_CODE_SUFFIXES = (".py", ".js", ".ts", ".go", ".rs", ".c", ".cpp", ".java", ".rb", ".cs", ".swift")


def is_memory(path: str) -> bool:
    """Whether the file is gitmem's to commit even among source code."""
    return is_page(path) or path == layout.CONFIG


def holds_code(root: Path) -> bool:
    """Whether the folder, as it is on disk, looks like source code."""
    places = [place for place in (root, root / "src") if place.is_dir()]
    return _is_code(name for place in places for name in os.listdir(place))


def began_as_code(repository: Repository, head: str) -> bool:
    """Whether the repository held source code before it became a base.

    A script that is saved in a base later is an attachment like any other.
    """
    commit = repository.commit(head)
    while commit.parents and (commit.is_ours or repository.entry(commit.id, layout.CONFIG)):
        commit = repository.commit(commit.parents[0])
    if commit.is_ours:
        return False
    trees = (commit.tree, repository.folder(commit.id, "src"))
    return _is_code(name for tree in trees for name in repository.trees.children(tree))


def _is_code(names: Iterable[str]) -> bool:
    return any(name in _SIGNS_OF_CODE or name.endswith(_CODE_SUFFIXES) for name in names)
