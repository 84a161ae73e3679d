"""What git does before a push: it runs the user's `pre-push` hook, which also uploads LFS files."""

from __future__ import annotations

import errno
import os
from dataclasses import dataclass
from pathlib import Path

from gitmem import system
from gitmem.errors import Code, GitmemError
from gitmem.git import lfs
from gitmem.git.refs import HEADS
from gitmem.git.remote.child import Finished, run
from gitmem.git.remote.packets import NO_COMMIT
from gitmem.git.repository import Repository
from gitmem.model.paths import encode_path

_PATIENCE = 10
"""For how many timeouts a hook may be silent, as one that runs tests is."""


@dataclass(frozen=True)
class Push:
    remote: str
    url: str
    our_branch: str
    their_branch: str
    old: str | None
    new: str


def before_push(repository: Repository, push: Push, timeout: float, *, has_lfs: bool) -> None:
    """Raises if git would not go on. `has_lfs` is whether the commits hold pointers to files."""
    if has_lfs and not (system.which("git") and system.which("git-lfs")):
        raise GitmemError(
            Code.MISSING_DEPENDENCY,
            "nothing was pushed: the commits hold files under Git LFS, which needs git and git-lfs",
            "install both, then sync again",
        )
    if hook := _hook(repository, push.new):
        _require(repository, "the pre-push hook", [str(hook)], push, timeout)
        if b"git lfs pre-push" in hook.read_bytes():
            return
    if has_lfs:
        _require(repository, "the upload to Git LFS", ["git", "lfs", "pre-push"], push, timeout)


def _hook(repository: Repository, head: str) -> Path | None:
    folder = repository.common_dir / "hooks"
    if named := repository.options.inherited("core.hooksPath"):
        folder = repository.root / os.path.expanduser(named)
    hook = folder.absolute() / "pre-push"
    if not hook.is_file() or not os.access(hook, os.X_OK):
        return None
    root = repository.root.resolve()
    script = hook.resolve()
    if script.is_relative_to(root) and repository.entry(head, script.relative_to(root).as_posix()):
        raise GitmemError(
            Code.PUSH_REJECTED,
            f"nothing was pushed: the pre-push hook {script} is a committed file, "
            "and gitmem runs nothing that can arrive by sync",
            "push with `git push`, or put a copy of the hook in a folder that is not committed",
        )
    return hook


def _require(
    repository: Repository, what: str, command: list[str], push: Push, timeout: float
) -> None:
    seconds = timeout * _PATIENCE
    try:
        done = _run(repository, command, push, seconds)
        if not done.failed:
            return
        said = f"{done.printed}\n{done.said}".strip() or "it gave no reason"
    except TimeoutError:
        said = f"it was silent for {seconds:g} s"
    raise GitmemError(
        Code.PUSH_REJECTED,
        f"nothing was pushed: {what} failed: {said}",
        "local commits are safe; mend what it names, then sync again",
    )


def _run(repository: Repository, command: list[str], push: Push, seconds: float) -> Finished:
    ours = f"{HEADS}{push.our_branch} {push.new}"
    theirs = f"{HEADS}{push.their_branch} {push.old or NO_COMMIT}"
    try:
        return run(
            [*command, push.remote, push.url],
            seconds,
            given=encode_path(f"{ours} {theirs}\n"),
            folder=repository.root,
            variables=lfs.PROGRESS,
        )
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
        # As in git, a script with no `#!` line is for the shell.
        return _run(repository, [system.shell(), *command], push, seconds)
