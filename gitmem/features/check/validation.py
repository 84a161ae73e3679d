"""`gitmem check`, which also works in a folder that is no base and no repository."""

from __future__ import annotations

import contextlib
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gitmem import disk
from gitmem.checks.report import file_problems
from gitmem.checks.settings import setting_warning
from gitmem.config.core import AccessSettings
from gitmem.config.settings import Settings, parse_settings
from gitmem.core.arguments import PagePath
from gitmem.core.base import find_root
from gitmem.core.session import Session
from gitmem.core.source_map import SourceMap
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.features.check.commit_range import CommitRange
from gitmem.features.check.disk_tree import DiskTree
from gitmem.git.command import StagedTree, staged_paths
from gitmem.git.repository import Repository
from gitmem.model import layout
from gitmem.model.changes import Progress, Tree, no_progress
from gitmem.model.paths import clean_path, decode_path, is_under, join, printable
from gitmem.model.problems import Problem
from gitmem.model.text import decode
from gitmem.model.yaml_read import YamlError
from gitmem.replica.working_copy import LOCAL
from gitmem.sync.gate import IN_MESSAGE


@dataclass(frozen=True)
class Checked:
    problems: list[Problem]
    files: int
    errors: int
    warnings: int

    @classmethod
    def of(cls, problems: Iterable[Problem], files: int) -> Checked:
        ordered = sorted(problems, key=lambda problem: (problem.path, problem.line))
        errors = sum(problem.severity == "error" for problem in ordered)
        return cls(ordered, files, errors, len(ordered) - errors)


def check_base(
    session: Session,
    paths: PagePath | Sequence[PagePath],
    *,
    staged: bool,
    commits: str | None,
    progress: Progress,
) -> Checked:
    # It reads the disk, where held files and every agent's source lie.
    session.require_operator("check files")
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    inside = [clean_path(session.path(path)) for path in given]
    return check(session.base.root, inside, staged=staged, commits=commits, progress=progress)


@os_errors()
def check(
    folder: str | Path | None,
    given: Sequence[str] = (),
    *,
    staged: bool = False,
    commits: str | None = None,
    progress: Progress = no_progress,
) -> Checked:
    """Check the files and folders `given`, or the whole base, or else the whole folder.

    They are read as saved, as `staged` in git, or as at the end of a range of `commits`.
    """
    if staged and commits is not None:
        message = "--staged and --range exclude each other"
        raise GitmemError(Code.INVALID_ARGUMENT, message, "give one of them")
    in_git = staged or commits is not None
    start = start_folder(folder)
    repository = repository_above(start) if in_git else None
    home = _base_above(start) or repository or start
    targets: dict[Path, list[str]] = defaultdict(list)
    for target in [_locate(name, start, home, in_git) for name in given] or [home]:
        root = _root_of(target, home)
        targets[root].append(
            decode_path(os.fsencode(Path(os.path.relpath(target, root)).as_posix()))
        )
    problems = []
    files = 0
    for root, names in targets.items():
        inside = ["" if name == "." else name for name in names]
        if commits is not None:
            done = check_range(root, commits, inside, progress)
        elif staged:
            done = check_staged(root, inside, progress)
        else:
            done = check_saved(root, inside, progress)
        prefix = root.name if _is_nested(root) else ""
        problems += [replace(problem, path=join(prefix, problem.path)) for problem in done.problems]
        files += done.files
    return Checked.of(problems, files)


def check_saved(root: Path, targets: Sequence[str], progress: Progress = no_progress) -> Checked:
    tree = DiskTree(root, targets)
    found = _problems(root, tree, tree.chosen, progress)
    return Checked.of([*found, *tree.unreadable.values()], len(tree.chosen))


def check_staged(
    root: Path,
    targets: Sequence[str] = ("",),
    progress: Progress = no_progress,
    *,
    most_related: int | None = None,
) -> Checked:
    """Past `most_related` files in all, links and ids are left out: they take reading them all."""
    with StagedTree(root) as tree:
        paths = [path for path in staged_paths(root) if any(is_under(path, t) for t in targets)]
        related = most_related is None or len(tree.paths()) <= most_related
        return Checked.of(_problems(root, tree, paths, progress, related), len(paths))


def check_range(root: Path, commits: str, targets: Sequence[str], progress: Progress) -> Checked:
    """The files at the end of a range, and what its commits leak even if a later one hides it."""
    top = repository_above(root)
    if top is None:
        message = f"{root} is not in a git repository"
        raise GitmemError(Code.NOT_A_BASE, message, "run this inside one, or leave out --range")

    def is_chosen(path: str) -> bool:
        return any(is_under(path, target) for target in targets)

    with contextlib.closing(Repository(top)) as repository:
        tree = CommitRange(repository, root, commits)
        paths = [path for path in tree.paths() if is_chosen(path) and not _is_hidden(path, targets)]
        found = _problems(root, tree, paths, progress)
        settings = folder_settings(root, tree.read(layout.CONFIG))
        leaked = [p for p in tree.leaks(settings) if is_chosen(p.path) or p.path == IN_MESSAGE]
    # A leak's message is that of the file's own problem, after the commit's name.
    told = {(problem.path, problem.message.partition(", ")[2]) for problem in leaked}
    found = [problem for problem in found if (problem.path, problem.message) not in told]
    return Checked.of([*leaked, *found], len(paths))


def start_folder(folder: str | Path | None) -> Path:
    start = Path(folder or os.environ.get("GITMEM_DIR") or ".").expanduser().resolve()
    if not start.is_dir():
        raise GitmemError(Code.NOT_FOUND, f"{start} is not a folder", "check the path")
    return start


def repository_above(start: Path) -> Path | None:
    return next((place for place in (start, *start.parents) if (place / ".git").exists()), None)


def folder_settings(root: Path, shared: bytes | None) -> Settings:
    """The settings with this `gitmem.yaml`, without opening a base. A bad file counts as none."""
    if _is_nested(root):
        root = root.parent
        shared = disk.read(root / layout.CONFIG)
    layers = []
    for data in (shared, disk.read(root / ".git" / LOCAL / "settings.yaml")):
        try:
            layers.append(parse_settings(data))
        except YamlError:
            layers.append({})
    return Settings(layers[0], layers[1], os.environ)


def _problems(
    root: Path, tree: Tree, paths: Sequence[str], progress: Progress, related: bool = True
) -> list[Problem]:
    shared = tree.read(layout.CONFIG)
    settings = folder_settings(root, shared)
    found = file_problems(tree, paths, settings, across_pages=related, progress=progress)
    if layout.CONFIG in paths:
        usable = {source.name for source in SourceMap.of(settings).declared}
        for name in settings.of(AccessSettings).sources.keys() - usable:
            message = f"the source {name[:80]} is ignored; mend its name, or its `path`"
            found.append(setting_warning(decode(shared or b"").content, ["sources", name], message))
    return found


def _base_above(folder: Path) -> Path | None:
    with contextlib.suppress(GitmemError):
        return find_root(folder)
    return None


def _is_hidden(path: str, targets: Sequence[str]) -> bool:
    """Whether it is a dot-path that was not asked for, which a check of saved files leaves out."""
    below = (path.removeprefix(target) for target in targets if is_under(path, target))
    return all("/." in f"/{rest}" for rest in below)


def _is_nested(root: Path) -> bool:
    return layout.is_nested_source(root.name) and (root.parent / layout.CONFIG).is_file()


def _locate(name: str, start: Path, home: Path, in_git: bool) -> Path:
    """As the shell would take it, or else as a page's path from the root."""
    places = [start / name, home / name, start / f"{name}.md", home / f"{name}.md"]
    for place in places:
        if "\0" not in name and os.path.exists(place):
            return place.resolve() if place.is_dir() else place.parent.resolve() / place.name
    if in_git:
        return Path(os.path.normpath(places[0]))  # Git may have it, though the disk does not.
    raise GitmemError(Code.NOT_FOUND, f"there is no file {printable(name)}", "check the path")


def _root_of(target: Path, home: Path) -> Path:
    """The folder from which a target's path, links and settings are read."""
    folder = target if target.is_dir() else target.parent
    fallback = home if folder.is_relative_to(home) else folder
    root = _base_above(folder) or fallback
    top = root.joinpath(*folder.relative_to(root).parts[:1])
    return top if _is_nested(top) and (top / ".git").exists() else root
