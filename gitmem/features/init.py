"""Making a base: from nothing, from a folder that is there, or from a remote."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gitmem import disk, system
from gitmem.clock import Clock
from gitmem.config.settings import FORMAT, parse_settings
from gitmem.core.base import Base
from gitmem.errors import Code, GitmemError
from gitmem.git.repository import UNFINISHED, Repository
from gitmem.model import layout, steps
from gitmem.model.changes import ChangeSet, Progress
from gitmem.model.yaml_read import YamlError
from gitmem.replica.code_repository import holds_code
from gitmem.replica.messages import OPERATOR

_SETTINGS = f"format: {FORMAT}\n"
# In a folder that someone else filled, nothing moves or rewrites pages until they say so.
_SETTINGS_OF_NEW_BASE = _SETTINGS + "jobs:\n  enabled: true\n"
_SETTINGS_AMONG_CODE = _SETTINGS + "sync:\n  files: pages\n"


def init(root: Path, clock: Clock, progress: Progress, *, yes: bool, is_seeded: bool) -> Base:
    """Make a base in `root`, or adopt what is there. Safe to repeat."""
    root.mkdir(parents=True, exist_ok=True)
    saved = disk.read(root / layout.CONFIG)
    try:
        parse_settings(saved)
    except YamlError as error:
        message = f"{root / layout.CONFIG}:{error.line + 1}: {error}"
        raise GitmemError(Code.INVALID_SETTING, message, "mend it, then run this again") from None
    is_code = (root / ".git").exists() and holds_code(root)
    if saved is None and not yes:
        _ask_before_adopting(root, is_code)
    is_empty = not is_seeded and set(os.listdir(root)) <= {".git", UNFINISHED}
    if not (root / ".git").exists():
        Repository.create(root).close()
    base = Base(root, clock)
    try:
        if is_code:
            # First, or the next step would commit the source code too.
            _add_settings(base, _SETTINGS_AMONG_CODE)
            base.shared.working_copy.exclude_private_files()
        with steps.shown_to(progress):
            base.shared.replica.commit_edits(progress=progress, action="init")
        _add_settings(base, _SETTINGS_OF_NEW_BASE if is_empty else _SETTINGS)
        base.shared.keep_up(progress)
    except BaseException:
        base.close()
        raise
    return base


def clone(
    url: str, root: Path, clock: Clock, progress: Progress, branch: str | None = None
) -> Base:
    hint = (
        "name a new one; to merge this one with the remote, run `gitmem init`, "
        "`gitmem remote URL` and `gitmem sync --join` in it"
    )
    with new_folder(root, "cloned", hint):
        Repository.create(root).close()
        base = Base(root, clock)
        with steps.shown_to(progress):
            base.shared.syncer.start_from(url, branch)
        # Only now is it known whether this is a repository of source code.
        base.shared.working_copy.exclude_private_files()
        _add_settings(base, _SETTINGS)
        base.shared.keep_up(progress)
    return base


@contextmanager
def new_folder(root: Path, verb: str, hint: str) -> Iterator[None]:
    """Around the filling of a folder that must be new or empty, and is so again on a failure."""
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        message = f"{root} is not an empty folder; nothing was {verb}"
        raise GitmemError(Code.ALREADY_EXISTS, message, hint)
    was_there = root.exists()
    root.mkdir(parents=True, exist_ok=True)
    try:
        yield
    except BaseException:
        system.remove_folder(root, ignore_errors=True)
        if was_there:
            root.mkdir(exist_ok=True)
        raise


def _add_settings(base: Base, text: str) -> None:
    store = base.shared
    if store.repository.entry(store.head(), layout.CONFIG) or (base.root / layout.CONFIG).exists():
        return
    change = ChangeSet("init", "Start a knowledge base", {layout.CONFIG: text.encode()})
    store.replica.write(lambda tree: change, OPERATOR)


def _ask_before_adopting(root: Path, is_code: bool) -> None:
    if is_code:
        what = "a repository of source code, and gitmem would commit every page saved in it, "
        what += "and pull and push the branch that is checked out"
    elif root == Path.home().resolve() and any(not n.startswith(".") for n in os.listdir(root)):
        what = "your home folder, and gitmem would commit every file saved in it"
    else:
        return
    raise GitmemError(
        Code.NEEDS_CONFIRMATION,
        f"{root} is {what}",
        "give the memory a folder of its own, as in `gitmem init memory`; or pass --yes",
    )
