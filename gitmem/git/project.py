"""Naming the project that a folder belongs to."""

from __future__ import annotations

import os
import re
from pathlib import Path
from urllib.parse import unquote

from gitmem import disk
from gitmem.git.gitconfig import GitConfig, common_dir
from gitmem.git.remote.addresses import local_path, shown_url
from gitmem.model import projects
from gitmem.model.paths import nfc, printable

_UP_TO_THE_PATH = re.compile(r"[^/:]*://[^/]*|(?:[^/@:]*@)?(?:\[[^/\]]*\]|[^/:]+):")
# Azure DevOps has `_git` in a repository's HTTPS address, and not in its SSH one.
_NOT_NAMES = ("", ".", "~", ".git", "_git")


def project_of(folder: str | os.PathLike[str], base: Path | None = None) -> str:
    """The id of the project that holds `folder`, or `""` outside a repository and inside `base`.

    It is the git setting `gitmem.project` if that is set, else `owner/name` from the repository's
    remote, else the name of its top folder. All worktrees of a repository are one project.
    """
    try:
        place = Path(folder).expanduser().resolve()
        git_dir = _git_dir_above(place)
        if git_dir is None:
            return ""
        config = GitConfig(git_dir)
        name = config.text("gitmem", "project")
        if name is None and base and place.is_relative_to(base):
            return ""
        if name is None:
            top = _top_folder(git_dir)
            name = _from_remote(config, top) or top.name.removesuffix(".git")
    except (OSError, ValueError, RuntimeError):
        # Such as a folder that may not be entered, or a name that no folder can have.
        return ""
    shown = "".join(filter(str.isprintable, printable(nfc(name))))
    return projects.checked(shown[: projects.LONGEST])


def _git_dir_above(place: Path) -> Path | None:
    for folder in (place, *place.parents):
        git_dir = folder / ".git"
        # In a worktree or a submodule, `.git` is a file that says where the real one is.
        if git_dir.is_file():
            pointer = (disk.read(git_dir) or b"").removeprefix(b"gitdir:").strip()
            git_dir = folder / os.fsdecode(pointer)
        if (git_dir / "HEAD").is_file():
            return git_dir
    return None


def _top_folder(git_dir: Path) -> Path:
    """That of the main worktree; a bare repository or a submodule has only its git folder."""
    shared = common_dir(git_dir).resolve()
    return shared.parent if shared.name in (".git", ".bare") else shared


def _from_remote(config: GitConfig, top: Path) -> str:
    url = _remote_url(config)
    if not url:
        return ""
    if folder := local_path(url):
        path = Path(os.path.normpath(top / folder)).as_posix()
    else:
        path = unquote(_UP_TO_THE_PATH.sub("", shown_url(url), count=1))
    names = [name.lstrip("~") for name in path.split("/") if name not in _NOT_NAMES]
    # Hosts ignore case, so two people may have typed one address differently.
    return "/".join(names[-2:]).lower().removesuffix(".git")


def _remote_url(config: GitConfig) -> str:
    """That of `origin`, or else of the first remote by name. Like git, it takes the first URL."""
    urls = sorted(config.subsections("remote", "url"), key=lambda u: (u[0] != "origin", u[0]))
    return config.rewritten(urls[0][1]) if urls else ""
