"""Git's own settings. Git is asked for them where it is installed; else its files are read here."""

from __future__ import annotations

import contextlib
import os
import re
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

from dulwich.config import ConfigFile

from gitmem import disk
from gitmem.git.wildmatch import translate
from gitmem.model.paths import decode_path, encode_path

_FALSE = ("", "0", "false", "no", "off")
_INCLUDE = re.compile(r"include(if\..*)?\.path", re.DOTALL)
_ASKING_SECONDS = 10
_MOST_ANSWERS_KEPT = 256

T = TypeVar("T")
Pair = tuple[str, str]
"""A key and one of its values. As in git's listing, only a key's subsection has capitals."""


@dataclass(frozen=True)
class _Answer:
    """What git listed. It holds while the environment and the files stay as they were."""

    pairs: list[Pair]
    environment: list[str | None]
    files: dict[str, bytes | None]


class _Look(threading.local):
    """What one thread has read inside `one_look`, by the file or git folder that it came from."""

    found: dict[Path, Any] | None = None


_answers: dict[Path, _Answer] = {}
_paths_without_git: set[str | None] = set()
"""Values of PATH. A write reads the settings many times, and failing to start git is slow."""
_look = _Look()


@contextlib.contextmanager
def one_look() -> Iterator[None]:
    """Read git's settings once for all that this thread does inside, which must not change them."""
    outer = _look.found
    _look.found = {}
    try:
        yield
    finally:
        _look.found = outer


def looked_at(path: Path, read: Callable[[Path], T]) -> T:
    """`read(path)`, or inside `one_look` what that first gave."""
    found = {} if _look.found is None else _look.found
    if path not in found:
        found[path] = read(path)
    return cast(T, found[path])


def common_dir(git_dir: Path) -> Path:
    """Where objects, refs and settings are: a linked work tree shares those of the main one."""
    pointer = disk.read(git_dir / "commondir")
    return git_dir / os.fsdecode(pointer.strip()) if pointer else git_dir


def user_file(name: str) -> Path:
    """A file in the user's own git folder, such as `ignore`."""
    return Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git", name)


def is_true(value: str | None) -> bool:
    """False for an absent value, and for any of git's words for no."""
    return (value or "").lower() not in _FALSE


class GitConfig:
    """A snapshot. A key is given whole or in parts: `"remote.origin.url"`, or `"remote", ...`."""

    def __init__(self, git_dir: Path) -> None:
        self.pairs = looked_at(git_dir.absolute(), _all_pairs)
        """Weakest first."""

    def values(self, *key: str) -> list[str]:
        wanted = _normal(".".join(key))
        return [value for name, value in self.pairs if name == wanted]

    def text(self, *key: str) -> str | None:
        """The value that wins."""
        return next(reversed(self.values(*key)), None)

    def flag(self, *key: str) -> bool:
        return is_true(self.text(*key))

    def subsections(self, section: str, name: str) -> list[Pair]:
        """Each `SUBSECTION` of a key `section.SUBSECTION.name`, with its value."""
        shape = re.compile(rf"{section}\.(.*)\.{name.lower()}", re.DOTALL)
        return [(match[1], value) for key, value in self.pairs if (match := shape.fullmatch(key))]

    def rewritten(self, url: str) -> str:
        """The URL after the longest matching `url.BASE.insteadOf` rule."""
        return self._alias(url, "insteadOf") or url

    def push_urls(self, remote: str) -> list[str]:
        """Every place to which `git push REMOTE` would send, after all rewriting."""
        if named := self.values("remote", remote, "pushurl"):
            return list(map(self.rewritten, named))
        urls = self.values("remote", remote, "url") or [remote]
        aliases = [alias for url in urls if (alias := self._alias(url, "pushInsteadOf"))]
        return aliases or list(map(self.rewritten, urls))

    def _alias(self, url: str, rule: str) -> str | None:
        matching = [pair for pair in self.subsections("url", rule) if url.startswith(pair[1])]
        if not matching:
            return None
        base, start = max(matching, key=lambda pair: len(pair[1]))
        return base + url.removeprefix(start)


def _all_pairs(git_dir: Path) -> list[Pair]:
    asked = _ask_git(git_dir)
    return _read_without_git(git_dir) if asked is None else asked


def _ask_git(git_dir: Path) -> list[Pair] | None:
    """`None` if there is no git, or it cannot read its settings."""
    if os.environ.get("PATH") in _paths_without_git:
        return None
    environment = _environment()
    known = _answers.get(git_dir)
    if known and known.environment == environment and known.files == _contents(known.files):
        return known.pairs
    # Read first, so that a change made while git runs shows at the next look.
    files = _contents(map(str, [*_files(git_dir), git_dir / "HEAD"]))
    listing = _listing(git_dir)
    if listing is None:
        return None
    pairs = []
    origins = set()
    for origin, record in zip(listing[::2], listing[1::2], strict=False):
        key, has_value, value = record.partition("\n")
        pairs.append((key, value if has_value else "true"))
        file = origin.removeprefix("file:")
        if file != origin:
            origins.add(file)
        if _INCLUDE.fullmatch(key):
            origins.add(os.path.join(os.path.dirname(file), os.path.expanduser(value)))
    if len(_answers) >= _MOST_ANSWERS_KEPT:
        _answers.clear()
    _answers[git_dir] = _Answer(pairs, environment, _contents(origins) | files)
    return pairs


def _listing(git_dir: Path) -> list[str] | None:
    command = ["git", f"--git-dir={git_dir}", "config", "--list", "--show-origin", "-z"]
    misleading = ("GIT_CONFIG", "GIT_COMMON_DIR")
    environment = {name: value for name, value in os.environ.items() if name not in misleading}
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment,
            timeout=_ASKING_SECONDS,
            check=True,
        )
    except FileNotFoundError:
        _paths_without_git.add(os.environ.get("PATH"))
        return None
    except (OSError, subprocess.SubprocessError):
        return None
    return decode_path(done.stdout).split("\0")


def _environment() -> list[str | None]:
    """The variables that bear on git's answer."""
    names = ["PATH", "HOME", "XDG_CONFIG_HOME"]
    names += [f"GIT_CONFIG_{name}" for name in ("GLOBAL", "SYSTEM", "NOSYSTEM", "PARAMETERS")]
    return [*map(os.environ.get, names), *(part for pair in _from_variables() for part in pair)]


def _contents(files: Iterable[str]) -> dict[str, bytes | None]:
    found: dict[str, bytes | None] = dict.fromkeys(files)
    for file in found:
        with contextlib.suppress(OSError):
            found[file] = disk.read(encode_path(file))
    return found


def _files(git_dir: Path) -> list[Path]:
    """The files that git reads, weakest first, whether or not they exist."""
    files = []
    if not is_true(os.environ.get("GIT_CONFIG_NOSYSTEM")):
        files.append(Path(os.environ.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig")))
    if "GIT_CONFIG_GLOBAL" in os.environ:
        files.append(Path(os.environ["GIT_CONFIG_GLOBAL"]))
    else:
        files += [user_file("config"), Path(os.path.expanduser("~/.gitconfig"))]
    return [*files, common_dir(git_dir) / "config", git_dir / "config.worktree"]


def _read_without_git(git_dir: Path) -> list[Pair]:
    """A file that cannot be read or parsed counts as empty."""
    conditions = _Conditions(git_dir)
    matchers = {
        "gitdir:": lambda glob: conditions.is_in(glob, 0),
        "gitdir/i:": lambda glob: conditions.is_in(glob, re.IGNORECASE),
        "onbranch:": conditions.is_on_branch,
        "hasconfig:remote.*.url:": conditions.has_remote,
    }
    pairs: list[Pair] = []
    for path in _files(git_dir):
        with contextlib.suppress(OSError, ValueError):
            pairs += _pairs_of(ConfigFile.from_path(path, condition_matchers=matchers))
    return pairs + _from_variables()


def _pairs_of(file: ConfigFile) -> Iterator[Pair]:
    for section in file.sections():
        for name, value in file.items(section):
            yield _normal(decode_path(b".".join((*section, name)))), decode_path(value)


def _from_variables() -> list[Pair]:
    count = os.environ.get("GIT_CONFIG_COUNT", "")
    pairs = []
    for number in range(int(count) if count.isdecimal() else 0):
        key = os.environ.get(f"GIT_CONFIG_KEY_{number}")
        if key is None:
            break
        pairs.append((_normal(key), os.environ.get(f"GIT_CONFIG_VALUE_{number}", "")))
    return pairs


def _normal(key: str) -> str:
    section, _, rest = key.partition(".")
    subsection, dot, name = rest.rpartition(".")
    return f"{section.lower()}.{subsection}{dot}{name.lower()}"


class _Conditions:
    """Those of `includeIf`."""

    def __init__(self, git_dir: Path) -> None:
        self._git_dir = git_dir

    def is_in(self, glob: str, flags: int) -> bool:
        glob = os.path.expanduser(glob)
        if not os.path.isabs(glob):
            glob = "**/" + glob
        forms = (self._git_dir, self._git_dir.resolve())
        return any(_matches(glob, form.as_posix(), flags) for form in forms)

    def is_on_branch(self, glob: str) -> bool:
        head = decode_path(disk.read(self._git_dir / "HEAD") or b"").strip()
        return _matches(f"ref: refs/heads/{glob}", head)

    def has_remote(self, glob: str) -> bool:
        own = ConfigFile.from_path(common_dir(self._git_dir) / "config", expand_includes=False)
        urls = (value for key, value in _pairs_of(own) if re.fullmatch(r"remote\..*\.url", key))
        return any(_matches(glob, url) for url in urls)


def _matches(glob: str, text: str, flags: int = 0) -> bool:
    if glob.endswith("/"):
        glob += "**"
    return bool(re.fullmatch(translate(encode_path(glob)), encode_path(text), flags))
