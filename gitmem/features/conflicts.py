"""Listing and settling conflict copies."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from gitmem.core.arguments import PagePath
from gitmem.core.lookup import Lookup
from gitmem.core.readable import readable_trees
from gitmem.core.session import Session, Written
from gitmem.core.source_map import split
from gitmem.core.store import Store
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.git.history import Revision
from gitmem.merge.both import has_markers, keep_both, saved_like
from gitmem.model.changes import ChangeSet, Tree, blob_id
from gitmem.model.dates import iso
from gitmem.model.paths import (
    conflict_original,
    conflict_path,
    folder_of,
    is_page,
    join,
    name_of,
    printable,
    slug_of,
)
from gitmem.model.text import decode, to_utf8

KEEPS = ("current", "copy", "both")


@dataclass(frozen=True)
class ConflictSide:
    """One of the two versions."""

    path: str
    version: str
    text: str | None = None
    """`None` for a file that is not text, and where details were not asked for."""
    actor: str | None = None
    time: str | None = None
    """Who wrote it and when, where history tells."""
    person: str | None = None


@dataclass(frozen=True)
class Conflict:
    path: str
    current: ConflictSide | None
    """What stands at `path`. `None` if that has since gone, or is a folder."""
    copy: ConflictSide


@dataclass(frozen=True)
class ConflictListing:
    conflicts: list[Conflict]


@os_errors()
def listing(
    session: Session, page: PagePath | None = None, *, details: bool = False
) -> ConflictListing:
    given = session.path(page) if page else None
    if given is None and not details:
        stores = (store for store in session.stores() if not store.is_mount)
        every = (conflict for store in stores for conflict in _committed(store))
        return ConflictListing([c for c in every if session.access.can_read(c.copy.path)])
    found = []
    copies = _copies(session) if given is None else _copies_named(session, given)
    for copy in copies:
        path = conflict_original(copy) or copy
        if side := _side(session, copy, copy):
            found.append(Conflict(path, _side(session, path, copy), side))
    return ConflictListing(found)


@os_errors()
def resolve(
    session: Session,
    page: PagePath,
    keep: str | None,
    text: str | bytes | None,
    version: str | None,
    require: Callable[[Tree], None] = lambda tree: None,
) -> Written:
    """`require` runs under the write lock, and raises if the conflict should be left alone."""
    given = session.path(page)
    if (text is None) == (keep is None) or keep not in (None, *KEEPS):
        raise GitmemError(
            Code.INVALID_ARGUMENT,
            "it is not clear what to keep; nothing was changed",
            "keep one of current, copy and both, or give the text",
        )
    named = _copies_named(session, given)
    if keep == "copy" and len(named) > 1:
        message = f"{printable(given)} has {len(named)} copies; nothing was changed"
        raise GitmemError(Code.INVALID_ARGUMENT, message, f"name one: {', '.join(named)}")
    prefix, path = split(conflict_original(named[0]) or "")
    copies = [split(copy)[1] for copy in named]

    def plan(tree: Tree) -> ChangeSet:
        require(tree)
        current = tree.read(path)
        if version not in (None, "" if current is None else blob_id(current)):
            message = f"{printable(path)} has changed since it was shown; nothing was changed"
            raise GitmemError(Code.VERSION_MISMATCH, message, "look at the conflict again")
        others = [data for copy in copies if (data := tree.read(copy)) is not None]
        if text is not None:
            files = {path: _given(text, current)}
        else:
            files = _kept(tree, path, keep, current, others)
        message = f"Resolve {printable(path)}, keeping {keep or 'an edited text'}"
        return ChangeSet("resolve", message, {**dict.fromkeys(copies), **files})

    return session.write(plan, prefix, path=path, confirmed=True)


def _kept(
    tree: Tree, path: str, keep: str | None, current: bytes | None, others: list[bytes]
) -> dict[str, bytes]:
    if keep == "current" or not others:
        return {}
    is_folder = current is None and bool(tree.paths(path))
    if keep == "copy" and not is_folder:
        return {path: others[0]}
    if current is None and not is_folder:
        current, *others = others
    files = {} if current is None else {path: current}
    for other in others:
        if is_page(path) and files.get(path) is not None:
            files[path] = keep_both(files[path], other)
        else:
            files[_spare_name(tree, path, files)] = other
    return files


def _spare_name(tree: Tree, path: str, taken: dict[str, bytes]) -> str:
    """`logo-2.png`, for a version that cannot share a file with the other."""
    stem, dot, suffix = name_of(path).rpartition(".")
    stem, suffix = (stem, dot + suffix) if stem else (name_of(path), "")
    names = (join(folder_of(path), f"{stem}-{number}{suffix}") for number in itertools.count(2))
    return next(n for n in names if n not in taken and tree.read(n) is None and not tree.paths(n))


def _given(text: str | bytes, current: bytes | None) -> bytes:
    data = text if isinstance(text, bytes) else to_utf8(text)
    content = decode(data).content
    if has_markers(content):
        raise GitmemError(
            Code.CONFLICT_MARKERS,
            "the text still holds conflict markers; nothing was changed",
            "keep the lines you want, and delete the markers",
        )
    return data if isinstance(text, bytes) else saved_like(current or b"", content)


def _committed(store: Store) -> Iterator[Conflict]:
    """With no walk of the tree and no file read, since every `status` and `sync` asks."""
    head = store.head()

    def side(path: str) -> ConflictSide | None:
        entry = store.repository.entry(head, path)
        return ConflictSide(store.full(path), entry.blob) if entry and entry.is_file else None

    for path in sorted(store.working_copy.paths_containing(".conflict-")):
        if (original := conflict_original(path)) and (copy := side(path)):
            yield Conflict(store.full(original), side(original), copy)


def _copies(session: Session) -> list[str]:
    paths = (tree.full(path) for tree in readable_trees(session) for path in tree.paths())
    return [path for path in paths if conflict_original(path)]


def _copies_named(session: Session, given: str) -> list[str]:
    copies = _copies(session)
    for path in Lookup(session).spellings(given):
        if path in copies:
            return [path]
        if found := [copy for copy in copies if conflict_original(copy) == path]:
            return found
    message = f"{printable(given)} has no conflict"
    originals = dict.fromkeys(filter(None, map(conflict_original, copies)))
    name = slug_of(name_of(given)).casefold()
    near = [path for path in originals if slug_of(name_of(path)).casefold() == name]
    hint = (
        f"did you mean {' or '.join(near)}?" if near else "`gitmem conflicts` lists those there are"
    )
    raise GitmemError(Code.NOT_FOUND, message, hint)


def _side(session: Session, path: str, copy: str) -> ConflictSide | None:
    """The version at `path`, which is the copy or the page that the copy clashed with."""
    data = Lookup(session).read(path)
    if data is None:
        return None
    version = blob_id(data)
    first = _written(session, path, copy, version)
    text = decode(session.shown(path, data))
    is_text = is_page(path) or bool(text.mark) or not (text.is_guessed or b"\0" in data)
    return ConflictSide(
        path,
        version,
        text.content if is_text else None,
        first.actor if first else None,
        iso(first.time) if first else None,
        first.person if first and first.person else None,
    )


def _written(session: Session, path: str, copy: str, version: str) -> Revision | None:
    """The change in which a version's author wrote it, before a merge added the other's changes."""
    prefix, original = split(conflict_original(copy) or copy)
    store = session.base.make_store(prefix)
    revisions = store.working_copy.history.revisions(store.head(), original)

    def names_the_copy(blob: str) -> bool:
        return conflict_path(original, blob) == split(copy)[1]

    if path == copy:
        return next((r for r in revisions if r.blob and names_the_copy(r.blob)), None)
    found = next((r for r in revisions if r.blob == version), None)
    if found is None or found.action != "merge":
        return found
    parents = store.repository.commit(found.commit).parents
    entries = [store.repository.entry(parent, original) for parent in parents]
    own = {entry.blob for entry in entries if entry and not names_the_copy(entry.blob)}
    if len(own) != 1:
        return found
    return next((r for r in revisions if r.blob in own), found)
