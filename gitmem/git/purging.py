"""Destroying the objects that no ref reaches. Only an erasure does that."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from gitmem import disk, system
from gitmem.errors import Code, GitmemError
from gitmem.git import housekeeping
from gitmem.git.objects import BLOB, TREE
from gitmem.git.packing import PackStream, store_pack
from gitmem.git.remote.local_hub import all_refs
from gitmem.git.remote.reachable import records_of
from gitmem.git.repository import Repository
from gitmem.git.staging import Staging
from gitmem.lock import locked

_WAIT_SECONDS = 600
_NAMED = re.compile(rb"^(?:tree|parent|object) ([0-9a-f]{40})$", re.MULTILINE)
_LOGGED = re.compile(rb"^[0-9a-f]{40} ([0-9a-f]{40}) ", re.MULTILINE)
_PULLED = re.compile(rb"^\w{40} (\w{40}) [^\t\n]*\t(?:pull|merge)\b(.*)", re.MULTILINE)
_TRACES = (
    *("logs/HEAD", "ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE", "REBASE_HEAD"),
    *("COMMIT_EDITMSG", "MERGE_MSG", "SQUASH_MSG", "TAG_EDITMSG", "MERGE_RR"),
)


def logged(repository: Repository, ref: str) -> list[str]:
    """The commits that a ref has been moved to, oldest first."""
    return _logged_in(repository.common_dir / "logs" / ref)


def pulled(repository: Repository, branch: str) -> list[str]:
    """The commits that a person's git has merged into a branch, or fast-forwarded it to."""
    found = []
    for name, how in _PULLED.findall(disk.read(repository.common_dir / "logs" / branch) or b""):
        if b"Fast-forward" in how:
            found.append(name.decode())
        elif repository.has_commit(name.decode()):
            found += repository.commit(name.decode()).parents[1:]
    return found


def drop_traces(repository: Repository, refs: Iterable[str]) -> None:
    """Remove these refs' logs, and the files in which git's commands leave ids and messages."""
    logs = repository.common_dir / "logs"
    for ref in refs:
        disk.remove(logs / ref)
    for log in list(logs.glob("refs/**/*")):
        if log.is_file() and not repository.refs.read(log.relative_to(logs).as_posix()):
            disk.remove(log)  # Its ref was deleted.
    for name in _TRACES:
        disk.remove(repository.git_dir / name)
    system.remove_folder(repository.common_dir / "rr-cache", ignore_errors=True)


def drop_unreachable(repository: Repository) -> None:
    """Put what the refs, their logs and the staging area reach into one pack, and delete the rest.

    The caller sees to it that no ref moves meanwhile. It is safe to repeat after a crash.
    """
    objects = repository.common_dir / "objects"
    with locked(repository.common_dir / housekeeping.LOCK, _WAIT_SECONDS) as held:
        if not held:
            raise GitmemError(Code.BUSY, "git's objects are being packed", "try again")
        # Listed first: what arrives later belongs to a transfer that is under way.
        old_files = _object_files(objects)
        packs = _pack_with_git(repository) or _pack_here(repository)
        if any(file.suffix == ".promisor" for file in old_files):
            for pack in packs:
                pack.with_suffix(".promisor").touch()
        kept = {pack.stem for pack in packs}
        repository.forget_objects()
        # Indexes go first, as readers take one for proof that its pack is there.
        for file in sorted(old_files, key=lambda file: file.suffix != ".idx"):
            if file.stem not in kept:
                disk.remove(file)
        for folder in {file.parent for file in old_files}:
            with contextlib.suppress(FileNotFoundError):
                disk.flush_path(folder)
    repository.forget_objects()


def _object_files(objects: Path) -> list[Path]:
    """Loose objects, packs, the files that describe them, and what killed writers left."""
    patterns = ("??/*", "pack/*", "info/packs", "info/commit-graph", "info/commit-graphs/*")
    return [file for pattern in patterns for file in objects.glob(pattern) if file.is_file()]


def _pack_with_git(repository: Repository) -> list[Path]:
    what = ["--all", "--reflog", "--indexed-objects", "--local", "--missing=allow-promisor"]
    objects = repository.common_dir / "objects"
    return housekeeping.pack_objects(repository.git_dir, objects, [*what, "--window=2"])


def _pack_here(repository: Repository) -> list[Path]:
    names = list(_reachable(repository))
    stream = PackStream(map(repository.objects.get, names), len(names))
    return [store_pack(repository.common_dir / "objects", stream)]


def _reachable(repository: Repository) -> Iterator[str]:
    """An object that is already missing is passed over, so that damage stops no erasure."""
    met: set[str] = set()
    records: set[bytes] = set()
    stack = _roots(repository)
    while stack:
        name = stack.pop()
        found = None if name in met else repository.objects.find(name)
        met.add(name)
        if found is None:
            continue
        yield name
        kind, content = found
        if kind == TREE:
            fresh = set(records_of(content)) - records
            records |= fresh
            stack += [record[-20:].hex() for record in fresh]
        elif kind != BLOB:
            header = content.partition(b"\n\n")[0]
            stack += [named.decode() for named in _NAMED.findall(header)]


def _roots(repository: Repository) -> list[str]:
    top = repository.common_dir
    roots = list(all_refs(repository).values())
    for git_dir in (top, *top.glob("worktrees/*")):
        roots.append((disk.read(git_dir / "HEAD") or b"").decode(errors="replace").strip())
        for log in git_dir.glob("logs/**/*"):
            roots += _logged_in(log)
        staging = Staging(repository.root, git_dir)
        staging.load()
        roots += [entry.blob for entry in staging.entries().values()]
    return [name for name in roots if re.fullmatch("[0-9a-f]{40}", name)]


def _logged_in(log: Path) -> list[str]:
    return [name.decode() for name in _LOGGED.findall(disk.read(log) or b"")]
