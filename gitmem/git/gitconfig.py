"""Git's own settings, from the system's, the user's and the repository's files."""

from __future__ import annotations

import contextlib
import os
import re
from pathlib import Path

from dulwich.config import ConfigFile, StackedConfig

from gitmem import disk
from gitmem.git.wildmatch import translate

_FALSE = ("", "0", "false", "no", "off")


def common_dir(git_dir: Path) -> Path:
    """Where objects, refs and settings are: a linked work tree shares those of the main one."""
    pointer = disk.read(git_dir / "commondir")
    return git_dir / os.fsdecode(pointer.strip()) if pointer else git_dir


def config_files(git_dir: Path) -> list[Path]:
    """The files that git would read, strongest first, whether or not they exist."""
    files = [common_dir(git_dir) / "config"]
    if "GIT_CONFIG_GLOBAL" in os.environ:
        files.append(Path(os.environ["GIT_CONFIG_GLOBAL"]))
    else:
        home = Path(os.path.expanduser("~"))
        xdg = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
        files += [home / ".gitconfig", xdg / "git" / "config"]
    if os.environ.get("GIT_CONFIG_NOSYSTEM", "").lower() in _FALSE:
        files.append(Path(os.environ.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig")))
    return files


class GitConfig:
    """A snapshot. A file that cannot be read or parsed counts as empty."""

    def __init__(self, git_dir: Path) -> None:
        self._git_dir = git_dir
        matchers = {
            "gitdir:": lambda glob: self._is_in(glob, 0),
            "gitdir/i:": lambda glob: self._is_in(glob, re.IGNORECASE),
        }
        files = []
        for path in config_files(git_dir):
            with contextlib.suppress(OSError, ValueError):
                files.append(ConfigFile.from_path(path, condition_matchers=matchers))
        self.stack = StackedConfig(files)

    def text(self, section: str, name: str) -> str | None:
        try:
            return os.fsdecode(self.stack.get((section.encode(),), name.encode()))
        except KeyError:
            return None

    def flag(self, section: str, name: str) -> bool:
        """False if the key is absent or holds one of git's words for no."""
        return (self.text(section, name) or "").lower() not in _FALSE

    def rewritten(self, url: str) -> str:
        """The URL after the longest matching `url.BASE.insteadOf` rule."""
        rules = [
            (os.fsdecode(start), os.fsdecode(section[1]))
            for section in self.stack.sections()
            if len(section) == 2 and section[0].lower() == b"url"
            for start in self.stack.get_multivar(section, b"insteadOf")
        ]
        matching = (rule for rule in rules if url.startswith(rule[0]))
        start, base = max(matching, key=lambda rule: len(rule[0]), default=("", ""))
        return base + url.removeprefix(start)

    def _is_in(self, glob: str, flags: int) -> bool:
        glob = os.path.expanduser(glob)
        whole = ("" if glob.startswith("/") else "**/") + glob + "**" * glob.endswith("/")
        regex = re.compile(translate(os.fsencode(whole)), flags)
        forms = (self._git_dir.absolute(), self._git_dir.resolve())
        return any(regex.fullmatch(os.fsencode(form)) for form in forms)
