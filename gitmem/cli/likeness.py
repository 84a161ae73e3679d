"""Whether the daemon would do for another process just what that would do for itself.

A relayed command takes some things from its origin (see `gitmem/origin.py`). The rest is shared by
all of the daemon's threads, and so has to be the same in both processes.
"""

from __future__ import annotations

import os
import shutil
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass

_HOME = ("HOME", "USERPROFILE")
_NOT_SETTINGS = ("GITMEM_DIR", "GITMEM_DEBUG")
_BEARING = ("GITMEM_", "GIT_", "HF_")
"""How the variables begin that steer gitmem, git and the loading of a model."""
# Editors, shells and agents set these, and they bear only on prompting and on remotes.
_HARMLESS = (
    *("GIT_ASKPASS", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "GIT_PAGER", "GIT_PS1_", "GIT_PROMPT_"),
    *("GIT_TERMINAL_PROMPT", "GIT_OPTIONAL_LOCKS", "GIT_SSH", "GIT_SSL_"),
)
_LOGIN = ("LOGNAME", "USER", "LNAME", "USERNAME")
_USUAL_FOLDERS = {"XDG_CONFIG_HOME": "~/.config", "XDG_CACHE_HOME": "~/.cache"}

Variables = Mapping[str, str]


@dataclass(frozen=True)
class Request:
    """A command line, and what `relay.py` tells of its process."""

    arguments: list[str]
    run_id: str
    folder: str
    folder_id: tuple[int, int]
    variables: Variables
    encoding: str
    zone: int
    file_mask: int
    has_piped_input: bool
    terminals: list[int]


def suits_a_hook(request: Request, ours: Variables) -> bool:
    """A client gives its hooks few variables, so the daemon's own settings count for them too."""
    theirs = request.variables
    here = os.stat(request.folder)
    has_same_default = _folder(theirs, "XDG_CONFIG_HOME") == _folder(ours, "XDG_CONFIG_HOME")
    return (
        # In a container, one path may lead to another folder.
        (here.st_dev, here.st_ino) == request.folder_id
        and all(theirs.get(name) == ours.get(name) for name in _HOME)
        and ("-C" in request.arguments or has_same_default)
        and _starting(theirs, ("GITMEM_",)).items() <= ours.items()
        and (request.encoding == sys.getfilesystemencoding() or _has_ascii_paths(request))
    )


def suits_a_command(request: Request, ours: Variables) -> bool:
    return (
        suits_a_hook(request, ours)
        and request.zone == time.localtime().tm_gmtoff
        and _effect(request.variables) == _effect(ours)
    )


def _has_ascii_paths(request: Request) -> bool:
    return all(map(str.isascii, [request.folder, *request.arguments]))


def _effect(variables: Variables) -> list[object]:
    git = shutil.which("git", path=variables.get("PATH", os.defpath))
    return [
        _starting(variables, _BEARING),
        git and os.path.realpath(git),
        variables.get("TZ"),
        next(filter(None, map(variables.get, _LOGIN)), None) or _account(),
        _folder(variables, "XDG_CONFIG_HOME"),
        _folder(variables, "XDG_CACHE_HOME"),
    ]


def _folder(variables: Variables, name: str) -> str:
    return variables.get(name) or os.path.expanduser(_USUAL_FOLDERS[name])


def _starting(variables: Variables, starts: tuple[str, ...]) -> dict[str, str]:
    names = (name for name in variables if name.startswith(starts) and name not in _NOT_SETTINGS)
    return {name: variables[name] for name in names if not name.startswith(_HARMLESS)}


def _account() -> str | None:
    """The login name where no variable gives one."""
    if sys.platform != "win32":
        import pwd

        try:
            return pwd.getpwuid(os.getuid()).pw_name
        except KeyError:
            pass
    return None
