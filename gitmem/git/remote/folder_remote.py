"""A remote that is a folder on this machine, or on a drive that it has mounted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from gitmem import disk, system
from gitmem.errors import Code, GitmemError, from_os_error
from gitmem.git import housekeeping
from gitmem.git.ancestry import is_ancestor
from gitmem.git.gitconfig import GitConfig
from gitmem.git.refs import HEADS
from gitmem.git.remote.addresses import rejected, unreachable
from gitmem.git.remote.channels import through_program
from gitmem.git.remote.local_hub import (
    Branch,
    all_refs,
    copy_history,
    has_hooks,
    open_hub,
    share_like_folder,
)
from gitmem.git.remote.reachable import Incomplete
from gitmem.git.remote.wire_remote import Offer, WireRemote
from gitmem.git.repository import Repository
from gitmem.model.paths import decode_path


class FolderRemote:
    def __init__(self, url: str, path: Path, timeout: float) -> None:
        self._url = url
        self._path = path
        self._timeout = timeout

    def close(self) -> None:
        """Nothing stays open between calls."""

    @contextmanager
    def offer(self, local: Repository) -> Iterator[Offer]:
        with open_hub(self._path, self._url, self._timeout) as hub:
            with self._hub_faults():
                commits = {}
                for ref, name in all_refs(hub).items():
                    peeled = hub.resolve(name, None) if ref.startswith("refs/tags/") else name
                    if peeled:
                        commits[ref] = peeled
                default = hub.refs.checked_out()
                if default and HEADS + default in commits:
                    commits["HEAD"] = commits[HEADS + default]

            def take(chosen: Sequence[str]) -> None:
                try:
                    copy_history(hub, local, [commits[ref] for ref in chosen])
                except Incomplete as error:
                    raise unreachable(self._url, str(error), error.hint) from None

            if default:
                Branch(hub, default).recover()
            yield Offer(commits, default and HEADS + default, take)

    def head(self, branch: str) -> str | None:
        with open_hub(self._path, self._url, self._timeout) as hub, self._hub_faults():
            return hub.refs.read(HEADS + branch)

    def push(self, local: Repository, branch: str, expected: str | None, new: str) -> bool:
        with open_hub(self._path, self._url, self._timeout) as hub, self._hub_faults():
            target = Branch(hub, branch)
            target.recover()
            if (head := target.head()) != expected or head == new:
                return head == new
            if branch in _checked_out(hub):
                hint = "sync through a bare repository, made with `git init --bare`"
                raise rejected(self._url, f"{branch} is checked out there", hint)
            if git := self._git_for(hub):
                command = [git, "receive-pack", str(hub.git_dir)]
                through_git = WireRemote(
                    self._url,
                    lambda _: through_program(self._url, command, self._timeout),
                    self._timeout,
                )
                moved = through_git.push(local, branch, expected, new)
            else:
                moved = self._push_directly(local, hub, target, expected, new)
            is_shared = GitConfig(hub.git_dir).flag("core.sharedRepository")
            if not is_shared and housekeeping.is_due(hub.git_dir):
                housekeeping.tidy(hub.git_dir, wait=False)
            return moved

    def purge(self, branch: str) -> None:
        """After an erasure was pushed to a bare hub, destroy the history that it replaced."""
        from gitmem.git import purging

        with open_hub(self._path, self._url, self._timeout) as hub, self._hub_faults():
            if not hub.is_bare:
                return
            with Branch(hub, branch).pushers_kept_out(self._timeout):
                purging.drop_traces(hub, [HEADS + branch])
                purging.drop_unreachable(hub)
            if GitConfig(hub.git_dir).flag("core", "sharedRepository"):
                share_like_folder(hub)

    def offer_as_default(self, branch: str) -> None:
        """Point a new hub's HEAD at a branch, or `git clone` would check nothing out."""
        with open_hub(self._path, self._url, self._timeout) as hub, suppress(OSError):
            default = hub.refs.checked_out()
            if hub.is_bare and default and not hub.refs.read(HEADS + default):
                hub.refs.point_head_at(branch)

    def _git_for(self, hub: Repository) -> str | None:
        """Git itself, if the hub has hooks or rules for it to apply."""
        if has_hooks(hub):
            if git := system.which("git"):
                return git
            hint = "install git, or reach the hub over SSH; its hooks are never skipped"
            raise rejected(self._url, "it has hooks, which need git, and git is not on PATH", hint)
        config = (disk.read(hub.common_dir / "config") or b"").lower()
        return system.which("git") if b"[receive" in config or b"sharedrepo" in config else None

    def _push_directly(
        self, local: Repository, hub: Repository, target: Branch, old: str | None, new: str
    ) -> bool:
        config = GitConfig(hub.git_dir)
        is_forward = not old or (local.has_commit(old) and is_ancestor(local, old, new))
        if config.flag("receive", "denyNonFastForwards") and not is_forward:
            raise rejected(self._url, "non-fast-forward")
        try:
            moved = target.swap(old, new, self._timeout, lambda: copy_history(local, hub, [new]))
        except TimeoutError:
            hint = f"local commits are safe; if no git is running there, delete {target.lock}"
            raise unreachable(self._url, "its branch stays locked", hint) from None
        if config.flag("core", "sharedRepository"):
            share_like_folder(hub)
        return moved

    @contextmanager
    def _hub_faults(self) -> Iterator[None]:
        """A full disk or a damaged ref over there must not read as one over here."""
        try:
            yield
        except OSError as error:
            raise unreachable(self._url, from_os_error(error).message) from error
        except GitmemError as error:
            if error.code is not Code.CORRUPT_REPOSITORY:
                raise
            raise unreachable(self._url, error.message, "run `git fsck` there") from None


def _checked_out(hub: Repository) -> list[str]:
    """The branches that the hub's work trees are on."""
    heads = list(hub.common_dir.glob("worktrees/*/HEAD"))
    if not hub.is_bare:
        heads.append(hub.common_dir / "HEAD")
    contents = (decode_path(disk.read(head) or b"").strip() for head in heads)
    return [content.removeprefix(f"ref: {HEADS}") for content in contents]
