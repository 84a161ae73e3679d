"""Copying a folder of pages in."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gitmem import disk
from gitmem.checks.admission import path_refusals, refusals, size_refusals
from gitmem.core.arguments import PagePath
from gitmem.core.guard import IMPORT
from gitmem.core.session import Session
from gitmem.core.source_map import split
from gitmem.core.store import Store
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.model.changes import ChangeSet, Progress, Tree, blob_id, no_progress
from gitmem.model.paths import clean_path, is_page, join, name_of, printable
from gitmem.model.problems import Problem
from gitmem.worktree.walk import walk_files

_MEDIA = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".svg", ".pdf")


@dataclass(frozen=True)
class Imported:
    commit: str | None
    changed: bool
    paths: list[str]
    skipped: list[Problem]
    """The files that were left out, each with the reason."""


@os_errors()
def import_(
    session: Session,
    folder: str | os.PathLike[str],
    *,
    into: PagePath | None = None,
    progress: Progress = no_progress,
) -> Imported:
    origin = Path(folder).expanduser().resolve()
    session.require_operator("import a folder")
    if not origin.is_dir() or session.base.root.is_relative_to(origin):
        why = "holds this base" if origin.is_dir() else "is not a folder"
        raise GitmemError(Code.INVALID_ARGUMENT, f"{origin} {why}", "name a folder of pages")
    prefix, inner = split(clean_path(session.path(into or "")))
    session.access.require_writable(join(prefix, inner, "page.md"))
    store = session.base.make_store(prefix)
    skipped = list[Problem]()
    rules = store.working_copy.scanner().rules
    files = {}
    found = sorted(_files_in(origin))
    for done, (name, file) in enumerate(found, 1):
        progress("Reading files", done, len(found))
        path = join(inner, name)
        problems = path_refusals(path) or size_refusals(path, os.stat(file).st_size)
        if not problems and not rules.ignored(path):
            files[path] = disk.read(file) or b""
            problems = refusals(path, files[path], session.settings)
        if problems:
            files.pop(path, None)
            skipped.append(problems[0])

    def plan(tree: Tree) -> tuple[ChangeSet, list[str]]:
        session.require_operator("import a folder")
        # Listing the folder takes in all its hand edits at once, and not file by file.
        tree.paths(inner)
        kept = [path for path, data in files.items() if _changed_here(store, tree, path, data)]
        new = {path: files[path] for path in files.keys() - kept}
        return ChangeSet(IMPORT, f"Import {printable(origin.name)}", new), kept

    written, kept = session.write_reporting(plan, prefix, confirmed=True)
    store.keep_up(progress)
    note = "it was changed here, so it is kept; merge the two by hand, or `rm` it for good"
    skipped += [Problem(store.full(path), 1, "changed_here", note, "warning") for path in kept]
    return Imported(written.commit, written.changed, written.paths, skipped)


def _files_in(folder: Path) -> Iterator[tuple[str, bytes]]:
    for path, entry in walk_files(folder, skip=_is_unwanted):
        yield path, entry.path


def _is_unwanted(path: str, is_folder: bool) -> bool:
    if is_folder:
        return name_of(path) == "node_modules"
    return not is_page(path) and not path.lower().endswith(_MEDIA)


def _changed_here(store: Store, tree: Tree, path: str, data: bytes) -> bool:
    here = tree.read(path)
    if here == data:
        return False
    last = store.working_copy.history.last(store.head(), path)
    if last is None:
        return here is not None
    return here is None or (last.action, last.blob) != ("import", blob_id(here))
