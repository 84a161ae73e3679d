"""Users with a home folder of their own, and what their clients would run."""

import json
import shlex
from contextlib import contextmanager

import pytest

from gitmem.clients.table import CLIENTS
from tests.conftest import move_home
from tests.programs import git

EVERY_CLIENT = [word for name in CLIENTS for word in ("--client", name)]


@contextmanager
def living_in(home, name):
    """Commands that run in this process are this person's."""
    home.mkdir(exist_ok=True)
    (home / ".gitconfig").write_text(f"[user]\nname = {name}\nemail = u@example.invalid\n")
    with pytest.MonkeyPatch.context() as patch:
        move_home(patch, home)
        patch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
        patch.setenv("GIT_CONFIG_GLOBAL", str(home / ".gitconfig"))
        patch.chdir(home)
        yield home


def checkout(folder, name="acme/atlas"):
    folder.mkdir(parents=True)
    git(folder, "init")
    git(folder, "remote", "add", "origin", f"https://example.invalid/{name}.git")
    return folder


def put(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return file


def everything_in(home):
    """Each file and folder, outside the base."""
    paths = (path for path in home.rglob("*") if not path.is_relative_to(home / "memory"))
    return {path: path.is_file() and path.read_bytes() for path in paths if path.name != ".config"}


def hook_lines(file, event):
    groups = json.loads(file.read_bytes()).get("hooks", {}).get(event, [])
    return [hook["command"] for group in groups for hook in group.get("hooks", [group])]


def fire(cli, files, event, **fields):
    """What each hook that these files have for the event prints."""
    given = json.dumps({"session_id": "s", **fields}).encode()
    lines = [line for file in files for line in hook_lines(file, event)]
    return [cli(*shlex.split(line)[4:], stdin=given).out for line in lines]
