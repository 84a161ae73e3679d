"""Finding damaged objects and refs, and putting back what can be had from elsewhere.

An object's id proves its content, so a copy from any source is safe to store.
"""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from gitmem import disk
from gitmem.git.commits import parse_commit
from gitmem.git.objects import BLOB, COMMIT, TREE, Raw
from gitmem.git.packing import binary_id
from gitmem.git.remote.packets import is_id
from gitmem.git.remote.reachable import Graph, records_of
from gitmem.git.repository import Repository
from gitmem.model.paths import decode_path, join

_REF = re.compile(rb"[0-9a-f]{40}\s*\Z|ref: ")
_LOCKS = ("*.lock", "refs/**/*.lock")


@dataclass(frozen=True)
class Damage:
    name: str
    kind: int
    path: str
    """Where a file or folder was met. Empty for a commit and for the top folder."""


Spare = Callable[[Damage], Raw | None]
"""Offers what may be a sound copy."""


def mend_objects(
    repository: Repository, head: str, spare: Spare, *, all_versions: bool
) -> tuple[list[Damage], list[Damage]]:
    """Check every commit, and the files of `head`. Gives what was mended, and what is lost."""
    mended: list[Damage] = []
    lost: list[Damage] = []
    shallow, seen = Graph.of(repository).shallow, {head}
    todo = [Damage(head, COMMIT, "")]
    while todo:
        item = todo.pop()
        raw = _if_sound(item, repository.objects.find(item.name))
        if raw is None:
            raw = _if_sound(item, spare(item))
            (mended if raw else lost).append(item)
            if raw is None:
                continue
            # One at a time, so that each is written loose, over the damaged file.
            repository.objects.add(*raw)
            repository.objects.flush()
        for named in _named_by(item, raw[1]):
            is_old_tree = item.kind == COMMIT and named.kind == TREE and item.name != head
            is_cut_off = named.kind == COMMIT and item.name in shallow
            if named.name not in seen and not is_cut_off and (all_versions or not is_old_tree):
                seen.add(named.name)
                todo.append(named)
    return mended, lost


def damaged_refs(repository: Repository) -> list[str]:
    """Ref files that name nothing, as a power cut leaves them after a git that did not flush."""
    files = sorted(path for path in repository.common_dir.glob("refs/**/*") if path.is_file())
    return [
        path.relative_to(repository.common_dir).as_posix()
        for path in files
        if path.suffix != ".lock" and not path.name.startswith(".")
        if (data := disk.read(path)) is not None and not _REF.match(data)
    ]


def mend_ref(repository: Repository, ref: str) -> bool:
    """Give a ref the last commit in its log. One that only remembers a remote may just go."""
    log = disk.read(repository.common_dir / "logs" / ref) or b""
    last = log.rstrip(b"\n\0").rpartition(b"\n")[2][41:81].decode(errors="replace")
    if is_id(last) and repository.has_commit(last):
        disk.replace(repository.common_dir / ref, f"{last}\n".encode())
    elif ref.startswith(("refs/remotes/", "refs/gitmem/")):
        disk.remove(repository.common_dir / ref)
    else:
        return False
    return True


def old_locks(repository: Repository, seconds: float) -> list[Path]:
    """Git's lock files that have stood for longer than a git command usually takes."""
    folders = {repository.git_dir, repository.common_dir}
    locks = (lock for folder in folders for glob in _LOCKS for lock in folder.glob(glob))
    return sorted(lock for lock in locks if _age(lock) >= seconds)


def _if_sound(item: Damage, raw: Raw | None) -> Raw | None:
    return raw if raw and binary_id(*raw).hex() == item.name else None


def _named_by(item: Damage, content: bytes) -> Iterator[Damage]:
    if item.kind == COMMIT:
        commit = parse_commit(item.name, content)
        yield from (Damage(parent, COMMIT, "") for parent in commit.parents)
        yield Damage(commit.tree, TREE, "")
    for record in records_of(content) if item.kind == TREE else ():
        mode, _, name = record[:-21].partition(b" ")
        if mode != b"160000":
            kind = TREE if int(mode, 8) == 0o40000 else BLOB
            yield Damage(record[-20:].hex(), kind, join(item.path, decode_path(name)))


def _age(path: Path) -> float:
    try:
        return time.time() - os.stat(path).st_mtime
    except FileNotFoundError:
        return 0
