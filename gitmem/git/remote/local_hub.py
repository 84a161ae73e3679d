"""A remote that is a folder: objects are copied, and the branch moved, in this process."""

from __future__ import annotations

import contextlib
import hashlib
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from dulwich.refs import DiskRefsContainer

from gitmem import disk, system
from gitmem.errors import Code, GitmemError
from gitmem.git.objects import Raw
from gitmem.git.packing import LOOSE_BELOW, PackStream, binary_id, store_pack
from gitmem.git.refs import HEADS
from gitmem.git.remote.addresses import silent, unreachable
from gitmem.git.remote.reachable import Graph, Incomplete, Shallow
from gitmem.git.repository import Repository
from gitmem.lock import locked
from gitmem.model.paths import decode_path, encode_path

_HOOKS = (
    "pre-receive",
    "update",
    "proc-receive",
    "reference-transaction",
    "post-receive",
    "post-update",
)
_GIT_LOCK_SECONDS = 3.0


@contextlib.contextmanager
def open_hub(path: Path, url: str, timeout: float) -> Iterator[Repository]:
    # A dead network mount blocks whoever first touches it, so that is left to a spare thread.
    probe = threading.Thread(target=_touch, args=(path,), daemon=True)
    probe.start()
    probe.join(timeout)
    if probe.is_alive():
        raise silent(url, timeout)
    try:
        hub = Repository(path if path.exists() else Path(f"{path}.git"))
    except GitmemError as error:
        if error.code is not Code.NOT_A_BASE:
            raise unreachable(url, error.message) from None
        raise unreachable(
            url,
            "there is no git repository there",
            "check the path with `gitmem remote`, or make a hub there with `git init --bare`",
        ) from None
    except OSError as error:
        raise unreachable(url, (error.strerror or "it cannot be read").lower()) from None
    with contextlib.closing(hub):
        yield hub


def all_refs(repository: Repository) -> dict[str, str]:
    names = map(decode_path, DiskRefsContainer(os.fsencode(repository.common_dir)).allkeys())
    found = ((name, repository.refs.read(name)) for name in sorted(names) if name != "HEAD")
    return {name: value for name, value in found if value}


def copy_history(source: Repository, target: Repository, heads: Iterable[str]) -> None:
    """Give `target` all that `heads` reach, flushed. A commit never lands before what it names."""
    graph = Graph.of(source)
    commits = graph.down_to(heads, target.has_commit)
    if cut := next((name for name in commits if name in graph.shallow), None):
        raise Shallow(cut)
    needed = graph.objects(commits)

    def read(name: str) -> Raw:
        raw = needed[name], graph.read(name, needed[name])
        if binary_id(*raw).hex() != name:
            raise Incomplete(name)
        return raw

    if len(needed) >= LOOSE_BELOW:
        stream = PackStream(map(read, reversed(needed)), len(needed))
        store_pack(target.common_dir / "objects", stream)
    elif needed:
        for name in needed:
            target.objects.add(*read(name))
        target.objects.flush()


def has_hooks(hub: Repository) -> bool:
    folder = hub.git_dir / os.path.expanduser(hub.options.get("core.hooksPath") or "hooks")
    return any(os.access(folder / name, os.X_OK) for name in _HOOKS)


def share_like_folder(hub: Repository) -> None:
    """Open what this user made to all who may use the hub, as `git init --shared` asks."""
    objects = hub.common_dir / "objects"
    mode = objects.stat().st_mode & 0o2777
    for top in (objects, hub.common_dir / "refs"):
        for folder, _, names in os.walk(top):
            files = [(os.path.join(folder, name), mode & 0o444) for name in names]
            for path, bits in [(folder, mode), *files]:
                with contextlib.suppress(OSError):
                    if (present := os.stat(path).st_mode) & bits != bits:
                        os.chmod(path, present | bits)


class Branch:
    """A hub's branch, moved under git's own lock file.

    A killed pusher would leave that lock behind, and nobody could push again. So a pusher first
    writes a claim with the lock's content, and holds the pushers' lock, which dies with it.
    Whoever gets that and finds a claim knows that a lock of the same content is a dead pusher's.
    """

    def __init__(self, hub: Repository, branch: str) -> None:
        self._hub = hub
        self._ref = HEADS + branch
        self.lock = hub.refs.lock_path(self._ref)
        self._pushers = hub.common_dir / "gitmem-pushers"
        digest = hashlib.sha1(encode_path(branch), usedforsecurity=False).hexdigest()
        self._claim = hub.common_dir / f"gitmem-claim-{digest[:16]}"

    def head(self) -> str | None:
        return self._hub.refs.read(self._ref)

    def recover(self) -> None:
        """Clear up after a killed pusher, if there was one and this user may."""
        if self._claim.exists():
            with contextlib.suppress(OSError), locked(self._pushers, 0) as held:
                if held:
                    self._drop_claim()

    @contextlib.contextmanager
    def pushers_kept_out(self, timeout: float) -> Iterator[None]:
        with locked(self._pushers, timeout) as held:
            if not held:
                raise TimeoutError
            yield

    def swap(self, old: str | None, new: str, timeout: float, send: Callable[[], None]) -> bool:
        """Move the branch if it is at `old`. Raises `TimeoutError` if it stays locked.

        `send` brings the objects, in this pusher's turn. So one that loses a race to an erasure
        leaves nothing behind, and an erasure destroys nothing that is about to be pushed.
        """
        with self.pushers_kept_out(timeout):
            self._drop_claim()
            if self.head() != old:
                return False
            send()
            try:
                disk.write_new(self._claim, f"{new}\n".encode())
                deadline = time.monotonic() + min(timeout, _GIT_LOCK_SECONDS)
                while not self._take_lock():
                    if time.monotonic() > deadline:
                        disk.remove(self._claim)
                        raise TimeoutError
                    time.sleep(0.01)
                if self.head() != old:
                    return False
                system.rename(self.lock, self.lock.with_suffix(""))
                disk.flush_path(self.lock.parent)
                return True
            finally:
                self._drop_claim()

    def _take_lock(self) -> bool:
        self.lock.parent.mkdir(parents=True, exist_ok=True)
        try:
            try:
                # A link appears with its content, so no instant has a lock that proves nothing.
                os.link(self._claim, self.lock)
            except FileExistsError:
                raise
            except OSError:
                disk.write_new(self.lock, self._claim.read_bytes())
        except (FileExistsError, FileNotFoundError):
            return False
        return True

    def _drop_claim(self) -> None:
        claim = disk.read(self._claim)
        if claim and disk.read(self.lock) == claim:
            disk.remove(self.lock)
        if claim is not None:
            disk.remove(self._claim)


def _touch(path: Path) -> None:
    for name in ("HEAD", ".git/HEAD"):
        with contextlib.suppress(OSError, ValueError):
            disk.read(path / name)
