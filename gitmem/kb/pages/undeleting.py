"""Bringing back a whole folder that was deleted."""

from __future__ import annotations

from collections.abc import Iterator

from gitmem.errors import Code, GitmemError
from gitmem.kb.core.lookup import Lookup
from gitmem.kb.core.places import split
from gitmem.kb.core.session import Written
from gitmem.kb.core.store import Store
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.paths import clean_path, is_under


def restore_folder(lookup: Lookup, given: str, message: str) -> Written | None:
    """Put back the folder's files as they last stood. `None` if it is no folder that has gone."""
    session, name = lookup.session, clean_path(given)
    for folder in dict.fromkeys([lookup.place(name), *([] if lookup.source else [name])]):
        prefix, inner = split(folder)
        store = next((each for each in session.stores() if each.prefix == prefix), None)
        blobs = _last_files(lookup, store, inner) if store and inner else {}
        if store and blobs and not any(map(store.site.folder.status, blobs)):
            return _put_back(lookup, store, inner, blobs, message)
    return None


def _put_back(
    lookup: Lookup, store: Store, folder: str, blobs: dict[str, str], message: str
) -> Written:
    def plan(tree: Tree) -> ChangeSet:
        gone = [path for path in blobs if tree.read(path) is None]
        if not gone:
            hint = "if `gitmem status` shows a mass deletion, `gitmem hold restore` undoes it"
            raise GitmemError(Code.HELD, f"the deletion of {folder}/ is not committed", hint)
        files = {path: store.repository.blob(blobs[path]) for path in gone}
        return ChangeSet("restore", message or f"Restore {folder}/", files)

    return lookup.session.write(plan, store.prefix, path=min(blobs))


def _last_files(lookup: Lookup, store: Store, folder: str) -> dict[str, str]:
    """The blob of each readable file, in the newest commit that has any in the folder."""
    can_read = lookup.session.access.can_read
    for commit in _commits_that_may_hold(store, folder):
        if blobs := {
            path: entry.blob
            for path, entry in store.repository.files(commit, folder).items()
            if path != folder and entry.is_file and can_read(store.full(path))
        }:
            return blobs
    return {}


def _commits_that_may_hold(store: Store, folder: str) -> Iterator[str | None]:
    # The head comes first, as a deletion on disk may not be committed yet.
    yield (head := store.head())
    for revision in store.site.history.revisions(head, None):
        if any(is_under(path, folder) for path in revision.paths):
            yield from store.repository.commit(revision.commit).parents
