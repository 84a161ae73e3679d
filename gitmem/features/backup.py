"""`backup`: every repository of a base as a git bundle; and a new base from such a folder."""

from __future__ import annotations

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from gitmem import disk
from gitmem.clock import Clock
from gitmem.core.base import Base
from gitmem.core.session import Session
from gitmem.core.source_map import SHARED, USER, standard_folder
from gitmem.core.store import Store
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.features.init import new_folder
from gitmem.features.sync import commit
from gitmem.git.bundles import unbundle, write_bundle
from gitmem.model import steps
from gitmem.model.changes import Progress
from gitmem.model.problems import Problem

MANIFEST = "gitmem-backup.json"
_MACHINE_FILES = ("tokens.json", "settings.yaml")
_LAST_BACKUP = "backup"
"""In a repository's local folder: the commit that was backed up last."""


@dataclass(frozen=True)
class Bundle:
    source: str
    """`shared` for the shared repository, or a private source's name."""
    head: str
    sha256: str

    @property
    def file_name(self) -> str:
        return f"{self.source}.bundle"


@dataclass(frozen=True)
class Backup:
    folder: str
    bundles: list[Bundle]
    written: list[str]
    """The sources whose bundles were missing, outdated or damaged, and are now new."""
    left_over: list[str]
    """Bundles in the folder of sources that the base no longer has. They are not restored."""
    held: list[Problem]
    """Files that cannot be committed, and so are in no bundle."""


@os_errors()
def backup(session: Session, given: str | os.PathLike[str], progress: Progress) -> Backup:
    session.require_operator("back up the base")
    base = session.base
    folder = Path(given).expanduser().resolve()
    earlier = _earlier_bundles(base, folder)
    held = commit(session).held
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not is_backup(folder):
        _write_manifest(base, folder, [])  # So that a run that is cut short can be repeated.
    stores = base.writable_stores()
    bundles = []
    written = []
    for done, store in enumerate(stores):
        progress("Backing up", done, len(stores))
        if not (head := store.head()):
            continue
        source = store.prefix.removeprefix("@") or SHARED
        bundle = earlier.get(source)
        file = folder / f"{source}.bundle"
        if not bundle or bundle.head != head or bundle.sha256 != _checksum(file):
            write_bundle(store.repository, store.working_copy.branch, head, file)
            bundle = Bundle(source, head, _checksum(file))
            written.append(source)
        bundles.append(bundle)
        disk.replace(store.working_copy.local / _LAST_BACKUP, head.encode())
    _copy_machine_files(base.shared.working_copy.local, folder)
    _write_manifest(base, folder, bundles)
    left_over = {file.name for file in folder.glob("*.bundle")} - {b.file_name for b in bundles}
    return Backup(str(folder), bundles, written, sorted(left_over), held)


def is_backup(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def backed_up(store: Store) -> str | None:
    """The commit that this machine last wrote into a backup."""
    return (disk.read(store.working_copy.local / _LAST_BACKUP) or b"").decode() or None


def restore(folder: Path, root: Path, clock: Clock, progress: Progress) -> Base:
    """Make a base in a new folder, whole or not at all."""
    bundles = _read_manifest(folder)[1]
    if SHARED not in bundles:
        message = f"the backup in {folder} was never finished; nothing was restored"
        raise GitmemError(Code.CORRUPT_REPOSITORY, message, "use another, or make it again")
    with new_folder(root, "restored", "name a new one"):
        head = unbundle(folder / bundles.pop(SHARED).file_name, root)
        base = Base(root, clock)
        try:
            _check_out(base.shared, head, progress)
            base.shared.working_copy.exclude_private_files()
            for bundle in bundles.values():
                prefix = standard_folder(bundle.source) or ""
                (root / prefix).mkdir(mode=0o700)
                head = unbundle(folder / bundle.file_name, root / prefix)
                _check_out(base.make_store(prefix), head, progress)
            _copy_machine_files(folder, base.shared.working_copy.local)
        except BaseException:
            base.close()
            raise
    return base


def _check_out(store: Store, head: str, progress: Progress) -> None:
    with steps.shown_to(progress):
        store.replica.transact(lambda: store.replica.advance(None, head))
    store.keep_up(progress)


def _earlier_bundles(base: Base, folder: Path) -> dict[str, Bundle]:
    """Those of the last backup in this folder. It refuses a folder that is not for this base."""
    hint = "name a new folder outside the base"
    if folder.is_relative_to(base.root):
        message = f"{folder} is inside the base, whose sync would share the private sources"
        raise GitmemError(Code.INVALID_ARGUMENT, message, hint)
    if not is_backup(folder):
        if folder.exists() and (not folder.is_dir() or set(os.listdir(folder)) - {"lost+found"}):
            raise GitmemError(Code.ALREADY_EXISTS, f"{folder} is neither empty nor a backup", hint)
        return {}
    origin, bundles = _read_manifest(folder)
    shared = bundles.get(SHARED)
    if shared and origin != str(base.root) and not base.shared.repository.has_commit(shared.head):
        message = f"{folder} holds a backup of another base, {origin}; nothing was written"
        raise GitmemError(Code.ALREADY_EXISTS, message, hint)
    return bundles


def _read_manifest(folder: Path) -> tuple[str, dict[str, Bundle]]:
    """The folder of the base that was backed up, and the bundles by source."""
    try:
        saved = json.loads((folder / MANIFEST).read_bytes())
        bundles = {each["source"]: Bundle(**each) for each in saved["bundles"]}
        private = (source for source in bundles if source != SHARED)
        if all(source.startswith(USER) and standard_folder(source) for source in private):
            return saved["base"], bundles
    except (ValueError, TypeError, KeyError, AttributeError):
        pass
    hint = "`git clone` still reads each bundle; back up into a new folder"
    raise GitmemError(Code.CORRUPT_REPOSITORY, f"{folder / MANIFEST} is damaged", hint)


def _write_manifest(base: Base, folder: Path, bundles: list[Bundle]) -> None:
    saved = {"base": str(base.root), "bundles": list(map(asdict, bundles))}
    disk.replace(folder / MANIFEST, json.dumps(saved, indent=2).encode() + b"\n")


def _copy_machine_files(origin: Path, target: Path) -> None:
    for name in _MACHINE_FILES:
        if (data := disk.read(origin / name)) is not None:
            disk.replace(target / name, data, mode=0o600)
        else:
            disk.remove(target / name)


def _checksum(file: Path) -> str:
    if not file.is_file():
        return ""
    with open(file, "rb") as bundle:
        return hashlib.file_digest(bundle, "sha256").hexdigest()
