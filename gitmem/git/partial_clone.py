"""Completing a partial clone, which `git clone --filter` leaves without old versions of files."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from gitmem.errors import Code, GitmemError
from gitmem.git.gitconfig import GitConfig, is_true
from gitmem.git.remote.child import run

_SILENCE_SECONDS = 60.0


def promisor_of(git_dir: Path) -> str | None:
    """The remote that holds what a partial clone lacks. `None` for a whole clone."""
    config = GitConfig(git_dir)
    names = (name for name, value in config.subsections("remote", "promisor") if is_true(value))
    return config.text("extensions.partialClone") or next(names, None)


def complete(git_dir: Path, heads: Sequence[str], wanted: Sequence[str] = ()) -> int:
    """Fetch `wanted`, and all that the history of `heads` lacks. Returns how many were asked for.

    All at once, as merges, `history` and the index read old versions, and one request for each
    would take hours.
    """
    remote = promisor_of(git_dir)
    if remote is None:
        return 0
    lacking = [*missing(git_dir, heads), *wanted]
    if lacking:
        options = ["--no-filter", "--no-tags", "--no-write-fetch-head", "--no-auto-gc"]
        options += ["--no-recurse-submodules", "--progress", "--stdin"]
        # With no negotiation, or the remote would leave out what our commits claim to have.
        fetch = ["-c", "fetch.negotiationAlgorithm=noop", "fetch", *options, "--", remote]
        _git(git_dir, fetch, "".join(f"{name}\n" for name in lacking))
    return len(lacking)


def missing(git_dir: Path, heads: Sequence[str]) -> list[str]:
    """The objects that a partial clone lacks in the history of `heads`."""
    listing = _git(git_dir, ["rev-list", "--objects", "--quiet", "--missing=print", *heads, "--"])
    return [line[1:] for line in listing.splitlines() if line.startswith("?")]


def _git(git_dir: Path, arguments: list[str], given: str = "") -> str:
    command = ["git", f"--git-dir={git_dir.absolute()}", *arguments]
    try:
        done = run(command, _SILENCE_SECONDS, given=given.encode())
    except TimeoutError:
        raise _unfetched("its remote did not answer") from None
    except OSError:
        raise GitmemError(
            Code.MISSING_DEPENDENCY,
            "this is a partial clone, and only git can fetch the versions that it lacks",
            "install git, or make a whole copy with `gitmem clone`",
        ) from None
    if done.failed:
        raise _unfetched(done.said)
    return done.output.decode()


def _unfetched(why: str) -> GitmemError:
    return GitmemError(
        Code.REMOTE_UNREACHABLE,
        f"this is a partial clone, and the versions that it lacks cannot be fetched: {why}",
        "run `gitmem sync` once when the remote can be reached; that completes the clone",
    )
