"""Installing the git hooks and the merge driver."""

from __future__ import annotations

import contextlib
import itertools
import os
import re
import shlex
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from gitmem import disk, system
from gitmem.core.session import Feature
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.features.check.validation import repository_above, start_folder
from gitmem.git.repository import Repository

_OURS = b"\n# gitmem hook: "
_KEPT = ".before-gitmem"
_DRIVER = "gitmem-merge-driver"
_DRIVER_COMMAND = f'sh "$(git rev-parse --git-common-dir)/{_DRIVER}" %O %A %B %P %L'
_MERGED = (b"*.[Mm][Dd]", b"*.[Mm][Aa][Rr][Kk][Dd][Oo][Ww][Nn]", b"/gitmem.yaml")
_SHELL = re.compile(rb"#! *(?:/usr)?/bin/(?:env +)?((?:ba)?sh)[ \t]*\n")


@dataclass(frozen=True)
class Installed:
    folder: str
    """Where the hooks are."""
    installed: list[str]
    kept: list[str] = field(default_factory=list)
    """Hooks that were there before. They now have these names, and run first."""


class Hooks(Feature):
    def install(self) -> Installed:
        """Set up pre-commit, post-merge and the merge driver. Hooks already there still run."""
        self._session.require_operator("install hooks")
        return install(self._session.base.root)


@os_errors()
def install(folder: str | Path | None, *, server: bool = False) -> Installed:
    """Install the hooks of a clone, or with `server` that of a hub. Safe to repeat."""
    with contextlib.closing(_open(start_folder(folder), server)) as repository:
        own = repository.common_dir / "hooks"
        configured = repository.options.inherited("core.hooksPath")
        hooks = (repository.root / os.path.expanduser(configured or own)).resolve()
        is_shared = hooks != own.resolve()
        names = ["pre-receive"] if server else ["pre-commit", "post-merge"]
        if is_shared:
            repository.options.set({"gitmem.hooks": "true"})
        kept = [path.name for name in names for path in _install_hook(hooks / name, is_shared)]
        if not server:
            _install_driver(repository)
        return Installed(str(hooks), names if server else [*names, "merge-driver"], kept)


def _open(start: Path, server: bool) -> Repository:
    is_bare = (start / "HEAD").is_file() and (start / "objects").is_dir() and start.name != ".git"
    root = start if is_bare else repository_above(start)
    if root is None:
        hint = "make a hub with `git init --bare`" if server else "run `gitmem init` first"
        raise GitmemError(Code.NOT_A_BASE, f"{start} is not in a git repository", hint)
    if is_bare and not server:
        message = f"{root} is a bare repository, where nobody commits; nothing was installed"
        raise GitmemError(Code.INVALID_ARGUMENT, message, "pass --server to check pushes to it")
    if server and not is_bare:
        message = f"{root} is not a bare repository; nothing was installed"
        hint = "name the hub: gitmem -C HUB.git hooks install --server"
        raise GitmemError(Code.INVALID_ARGUMENT, message, hint)
    return Repository(root)


def _install_hook(hook: Path, is_shared: bool) -> list[Path]:
    present = disk.read(hook)
    if present is not None and _OURS not in present:
        _keep(hook, present)
    kept = list(itertools.takewhile(os.path.lexists, _kept_names(hook)))
    script = _script(hook.name)
    if kept:
        script = _fill(script, "earlier", " && ".join(map(_call, kept)))
    if is_shared:
        # Other repositories may use this folder of hooks, and they have not asked for ours.
        script = _fill(script, "wanted", '[ "$(git config --bool gitmem.hooks)" = true ]')
    disk.replace(hook, os.fsencode(script), mode=0o777)
    return kept


def _kept_names(hook: Path) -> Iterator[Path]:
    suffixes = itertools.chain([""], (f".{number}" for number in itertools.count(2)))
    return map(hook.with_name, (hook.name + _KEPT + suffix for suffix in suffixes))


def _keep(hook: Path, present: bytes) -> None:
    for name in _kept_names(hook):
        if not os.path.lexists(name) or disk.read(name) == present:
            system.rename(hook, name)
            return


def _call(kept: Path) -> str:
    """The shell command that runs a kept hook, unless git would not have run it either."""
    path = f'"$(dirname "$0")/{kept.name}"'
    data = disk.read(kept) or b""
    command = f'{path} "$@"'
    # Dispatchers such as husky's tell by `$0` which hook they are, so it has to keep its name.
    if (shell := _SHELL.match(data)) and b"BASH_SOURCE" not in data:
        command = f'KEPT={path} {shell[1].decode()} -c \'. "$KEPT"\' "$0" "$@"'
    feed = "list | " if kept.name.startswith("pre-receive") else ""
    return f"{{ [ ! -x {path} ] || {feed}{command}; }}"


def _fill(script: str, function: str, body: str) -> str:
    return script.replace(f"{function}() {{ true; }}", f"{function}() {{ {body}; }}")


def _script(name: str) -> str:
    package = Path(__file__).parents[2]
    # A wheel carries the scripts inside the package; a checkout has them beside it.
    folder = next(f for f in (package / "hook_scripts", package.parent / "hooks") if f.is_dir())
    text = (folder / name).read_text(encoding="utf-8")
    return text.replace("\npython=\n", f"\npython={shlex.quote(sys.executable)}\n")


def _install_driver(repository: Repository) -> None:
    """Through `.git/info/attributes`, so that the tree does not change."""
    disk.replace(repository.common_dir / _DRIVER, os.fsencode(_script("merge-driver")), mode=0o777)
    name = "gitmem: pages by key and by entry"
    repository.options.set({"merge.gitmem.name": name, "merge.gitmem.driver": _DRIVER_COMMAND})
    file = repository.common_dir / "info" / "attributes"
    old = disk.read(file) or b""
    lines = (pattern + b" merge=gitmem\n" for pattern in _MERGED)
    # Above the person's own lines, which therefore win.
    disk.replace(file, b"".join(line for line in lines if line not in old) + old)
