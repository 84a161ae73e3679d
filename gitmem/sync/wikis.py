"""Refreshing a mount: a read-only copy of someone else's wiki.

A mount is a repository of snapshots, one for each state of the wiki that a refresh has met. So it
is indexed, searched and read as of a past time like any other source.
"""

from __future__ import annotations

import os
from contextlib import closing
from datetime import datetime
from pathlib import Path

from gitmem import disk
from gitmem.checks.admission import path_refusals, size_refusals
from gitmem.config.core import SyncSettings
from gitmem.errors import Code, GitmemError
from gitmem.git.commits import Author
from gitmem.git.remote.transport import Remote, local_path, shown_url
from gitmem.model import layout
from gitmem.model.changes import Entry, blob_id
from gitmem.model.paths import is_page
from gitmem.replica import messages
from gitmem.replica.replica import Replica
from gitmem.worktree.folder import signature
from gitmem.worktree.walk import walk_files

_WIKI = "wiki"
_FETCHED = "refs/gitmem/mounted"


def snapshot_wiki(replica: Replica, url: str, ref: str | None) -> bool:
    """Bring a mount up to date. Returns whether anything changed."""
    folder = local_path(url)
    is_repository = folder and (ref or url.startswith("file:") or (folder / "objects").is_dir())
    if folder and not is_repository:
        return _from_folder(replica, folder)
    repository = replica.repository
    timeout = replica.working_copy.settings().of(SyncSettings).timeout
    with closing(Remote(url, repository.git_dir, timeout)) as remote:
        fetched = repository.resolve(remote.fetch(ref).head or "", None)
    if fetched is None:
        message = f"{shown_url(url)} has no {f'ref {ref}' if ref else 'commits'}"
        raise GitmemError(Code.NOT_FOUND, message, "check the URL and --ref")
    commit = repository.commit(fetched)
    if repository.refs.read(_FETCHED) == fetched:
        return False
    files = repository.files(fetched)
    changed = replica.transact(lambda: _snapshot(replica, _wiki_of(files), commit.time))
    replica.set_ref(_FETCHED, fetched)
    return changed


def _from_folder(replica: Replica, folder: Path) -> bool:
    pages = _pages_in(folder)
    stamp = str(hash(tuple(signature(status) for _, status in sorted(pages.items())))).encode()
    stamp_file = replica.working_copy.cache / "mounted"
    if disk.read(stamp_file) == stamp:
        return False

    def attempt() -> bool:
        repository, files = replica.repository, {}
        for path, status in pages.items():
            fits = not size_refusals(path, status.st_size)
            data = disk.read(os.path.join(os.fsencode(folder), path.encode())) if fits else None
            if data is not None:
                is_known = repository.objects.find(blob_id(data))
                files[path] = Entry(blob_id(data) if is_known else repository.add_blob(data))
        return _snapshot(replica, _wiki_of(files), replica.working_copy.clock())

    changed = replica.transact(attempt)
    disk.replace(stamp_file, stamp, flush=False)
    return changed


def _pages_in(folder: Path) -> dict[str, os.stat_result]:
    if not folder.is_dir():
        raise GitmemError(
            Code.REMOTE_UNREACHABLE,
            f"the mounted folder {folder} is not there; its pages stay as they were",
            "bring it back, or run `gitmem source rm`",
        )
    files = walk_files(folder, skip=_is_source_of_a_base, on_error=lambda folder, error: None)
    return {
        path: entry.stat() for path, entry in files if is_page(path) and not path_refusals(path)
    }


def _is_source_of_a_base(path: str, is_folder: bool) -> bool:
    """The folder may hold bases at any depth. Their private sources and mounts stay out."""
    return is_folder and layout.is_nested_source(path.rpartition("/")[2])


def _wiki_of(files: dict[str, Entry]) -> dict[str, Entry]:
    """The pages under `wiki/` if there are any, with the README that describes them; else all."""
    pages = {p: e for p, e in files.items() if e.is_file and is_page(p) and not path_refusals(p)}
    wiki = {p.partition("/")[2]: e for p, e in pages.items() if p.startswith(_WIKI + "/")}
    readme = {path: entry for path, entry in pages.items() if path.lower() == "readme.md"}
    return readme | wiki if wiki else pages


def _snapshot(replica: Replica, files: dict[str, Entry], time: datetime) -> bool:
    repository, head = replica.repository, replica.working_copy.head()
    tree = repository.edit(None, files)
    if tree == repository.tree_of(head):
        return False
    author = Author("gitmem", "mount@gitmem.invalid", time)
    trailers = messages.trailers(messages.Writer("gitmem"), "mount", {})
    parents = [head] if head else []
    commit = repository.add_commit(tree, parents, author, "Refresh", trailers, may_sign=False)
    replica.advance(head, commit)
    return True
