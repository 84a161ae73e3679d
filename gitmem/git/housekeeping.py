"""Gathering loose objects and small packs, so that a busy repository stays small and quick.

No object is ever dropped, reachable or not, and no ref, lock or folder is touched. That is why it
is safe beside any writer, and why it is not `git gc`.
"""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from dulwich.object_format import SHA1
from dulwich.pack import load_pack_index

from gitmem import disk, system
from gitmem.git.gitconfig import common_dir
from gitmem.git.packing import PackStream, binary_id, store_pack
from gitmem.git.remote.child import environment
from gitmem.git.remote.packets import is_id
from gitmem.git.repository import Repository
from gitmem.lock import locked
from gitmem.model.limits import MIB

_MOST_LOOSE = 2048
_MOST_LOOSE_BYTES = 2 * MIB
_MOST_PACKS = 24
_MOST_PASSES = 4
_PAUSE_SECONDS = 20
_WAIT_SECONDS = 3600
_ABANDONED_SECONDS = 24 * 3600
_NOT_OURS = (".keep", ".promisor", ".mtimes")
LOCK = "gitmem-housekeeping"


def is_due(git_dir: Path) -> bool:
    """Whether there is much to pack, and no attempt is under way or has just failed."""
    folder = common_dir(git_dir)
    if not _is_untidy(folder / "objects"):
        return False
    return not 0 <= time.time() - _modified(folder / LOCK) < _PAUSE_SECONDS


def _is_untidy(objects: Path) -> bool:
    """Bytes count as well as objects, since each append to a large page stores all of it again."""
    size = 0
    for count, name in enumerate(_each_loose(objects), 1):
        with contextlib.suppress(FileNotFoundError):
            size += os.stat(f"{objects}/{name[:2]}/{name[2:]}").st_size
        if count >= _MOST_LOOSE or size >= _MOST_LOOSE_BYTES:
            return True
    return len(_packs(objects)) >= _MOST_PACKS


def tidy(git_dir: Path, wait: bool) -> None:
    """Pack now, or with `wait` off start a process of low priority that does."""
    folder = common_dir(git_dir)
    if wait:
        _tidy(folder, _WAIT_SECONDS)
        return
    # The write that asked has succeeded, whatever happens here.
    with contextlib.suppress(OSError):
        (folder / LOCK).touch()
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(folder)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            **system.apart(),
        )
        threading.Thread(target=process.wait, daemon=True).start()


def _tidy(git_dir: Path, seconds: float) -> None:
    objects = git_dir / "objects"
    with locked(git_dir / LOCK, seconds) as held:
        if not held:
            return
        _clear_abandoned(objects)
        # Writes go on meanwhile, and the last of a burst would find this process still running.
        for _ in range(_MOST_PASSES):
            _pack(git_dir)
            if not _is_untidy(objects):
                with contextlib.suppress(OSError):
                    os.utime(git_dir / LOCK, (0, 0))  # It worked, so the next need not pause.
                return


def _pack(git_dir: Path) -> None:
    objects = git_dir / "objects"
    loose = _loose(objects)
    old_packs = {pack: _names_in(pack) for pack in _too_small(_packs(objects), len(loose))}
    # Newest first, so that the versions read most are stored whole.
    packed = (name for names in old_packs.values() for name in names)
    names = list(dict.fromkeys([*loose, *packed]))
    if not loose and len(old_packs) < 2:
        return
    new_packs = _pack_with_git(git_dir, names) or _pack_here(git_dir, names)
    safe = {name for pack in new_packs for name in _names_in(pack)}
    for name in safe.intersection(loose):
        disk.remove(objects / name[:2] / name[2:])
    for pack, names in old_packs.items():
        if pack not in new_packs and names and safe.issuperset(names):
            # On Windows, one that a person's git is reading stays until the next time.
            with contextlib.suppress(PermissionError):
                _remove_pack(pack)


def _too_small(packs: Collection[Path], loose: int) -> list[Path]:
    """The packs to merge so that each one left is twice all smaller ones together, newest first.

    An object is then rewritten only a logarithmic number of times.
    """
    counts = sorted((_count(pack), pack) for pack in packs)
    below, merged = loose, 0
    for position, (count, _) in enumerate(counts, 1):
        if count < 2 * below:
            merged = position
        below += count
    return [pack for _, pack in counts[:merged]]


def _pack_with_git(git_dir: Path, names: list[str]) -> list[Path]:
    return pack_objects(git_dir, git_dir / "objects", [], names)


def pack_objects(
    git_dir: Path, objects: Path, options: Sequence[str], names: Sequence[str] = ()
) -> list[Path]:
    """The flushed packs that git makes; none if it fails. It is quicker, and keeps deltas."""
    git = system.which("git")
    if not git:
        return []
    folder = objects.absolute() / "pack"
    command = [git, f"--git-dir={git_dir}", "pack-objects", *options]
    command += ["--quiet", "--delta-base-offset", "--threads=1", "--window-memory=64m"]
    done = subprocess.run(
        [*command, str(folder / "pack")],
        input="".join(f"{name}\n" for name in names).encode(),
        capture_output=True,
        env=environment(),
        check=False,
    )
    if done.returncode:
        return []
    packs = [objects / "pack" / f"pack-{name}.pack" for name in done.stdout.decode().split()]
    for pack in packs:
        for path in (pack, pack.with_suffix(".idx"), folder):
            disk.flush_path(path)
    return packs


def _pack_here(git_dir: Path, names: list[str]) -> list[Path]:
    with contextlib.closing(Repository(git_dir)) as repository:
        objects = repository.objects
        # A damaged object stays where it is, for `git fsck` and `doctor` to find.
        sound = [n for n in names if (raw := objects.find(n)) and binary_id(*raw).hex() == n]
        if not sound:
            return []
        return [store_pack(git_dir / "objects", PackStream(map(objects.get, sound), len(sound)))]


def _remove_pack(pack: Path) -> None:
    # An index over several packs would still name this one. Git does as well without it.
    for name in _listing(pack.parent):
        if name.startswith("multi-pack-index") and (pack.parent / name).is_file():
            disk.remove(pack.parent / name)
    for suffix in (".idx", ".pack", ".rev", ".bitmap"):
        disk.remove(pack.with_suffix(suffix))


def _clear_abandoned(objects: Path) -> None:
    """Remove the temporary files of writers that were killed."""
    for folder in (objects / name for name in _listing(objects)):
        for path in (folder / name for name in _listing(folder) if name.startswith("tmp_")):
            if time.time() - _modified(path) > _ABANDONED_SECONDS:
                disk.remove(path)


def _loose(objects: Path) -> list[str]:
    """Newest first."""
    return sorted(_each_loose(objects), key=lambda n: -_modified(f"{objects}/{n[:2]}/{n[2:]}"))


def _each_loose(objects: Path) -> Iterator[str]:
    folders = [name for name in _listing(objects) if len(name) == 2]
    names = (start + end for start in folders for end in _listing(objects / start))
    return filter(is_id, names)


def _packs(objects: Path) -> list[Path]:
    names = set(_listing(objects / "pack"))
    stems = (name.removesuffix(".pack") for name in names if name.endswith(".pack"))
    return [
        objects / "pack" / f"{stem}.pack"
        for stem in stems
        if f"{stem}.idx" in names and not any(stem + suffix in names for suffix in _NOT_OURS)
    ]


def _count(pack: Path) -> int:
    with contextlib.suppress(FileNotFoundError), open(pack, "rb") as file:
        return int.from_bytes(file.read(12)[8:])
    return 0


def _names_in(pack: Path) -> list[str]:
    """In the pack's own order. Empty if `git gc` has just removed it, or if it is damaged."""
    try:
        with contextlib.closing(load_pack_index(pack.with_suffix(".idx"), SHA1)) as index:
            entries = sorted(index.iterentries(), key=lambda entry: entry[1])
    except (FileNotFoundError, AssertionError, KeyError, ValueError):
        return []
    return [entry[0].hex() for entry in entries]


def _listing(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []


def _modified(path: disk.AnyPath) -> float:
    try:
        return os.stat(path).st_mtime
    except FileNotFoundError:
        return 0


if __name__ == "__main__":
    system.lower_priority()
    _tidy(Path(sys.argv[1]), 0)
