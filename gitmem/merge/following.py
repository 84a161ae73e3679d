"""Making each side of a merge follow the moves of the other, before the two are merged.

A file that one side added to a folder which the other moved goes with that folder. Every version
of a changed page, the base's too, has its links rewritten for the tree that the merge will make.
So links that were written meanwhile follow, and the ones that a move mended clash with no edit.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from gitmem.errors import GitmemError
from gitmem.merge.renames import find_renames
from gitmem.merge.same_page import is_same_page
from gitmem.model import layout
from gitmem.model.changes import Change, Entry, blob_id
from gitmem.model.links import Resolver, links_of
from gitmem.model.page import Page, parse_page
from gitmem.model.paths import ancestors, fold, folder_of, is_page, is_under
from gitmem.model.relinking import Move, changed, has_stale_links, moved_folders, relinked

_PLACES = (
    *(layout.INBOX, layout.ARCHIVE, layout.PERSONAL, layout.POLICIES, layout.PUBLIC),
    *layout.AGENT_WRITABLE,
    *layout.UNRECALLED,
)
"""Being in one of these decides what a page is, or who may read it."""


@dataclass(frozen=True)
class Side:
    """What one side did to the base."""

    changes: Sequence[Change]
    stated: Callable[[], Iterable[tuple[str, str]]] = tuple
    """Gives the old and new path of each move that its commits name for certain."""


@dataclass(frozen=True)
class Followed:
    ours: Sequence[Change]
    theirs: Sequence[Change]
    blobs: Mapping[str, bytes] = field(default_factory=dict)
    """The rewritten versions that the changes now name, by id."""
    unmended: Collection[str] = ()
    """The pages whose links ought to follow a move, and cannot be rewritten."""


def follow_moves(
    ours: Side,
    theirs: Side,
    base_paths: Callable[[], Iterable[str]],
    read: Callable[[str], bytes],
    accepts: Callable[[str, bytes], bool],
    sources: Collection[str] = (),
) -> Followed:
    """Both sides' changes, ready to merge. Swapping the sides only swaps the results.

    `sources` are the folders that have readers or owners of their own.
    """
    unchanged = Followed(ours.changes, theirs.changes)
    if not ours.changes or not theirs.changes:
        return unchanged
    moves = [_moves(side, read) for side in (ours, theirs)]
    if moves[0] == moves[1]:
        return unchanged
    base = set(base_paths())
    resolver = Resolver.of_later(lambda: sorted(base))
    one = _Tree({change.path: change for change in ours.changes}, moves[0], base, resolver)
    other = _Tree({change.path: change for change in theirs.changes}, moves[1], base, resolver)
    follower = _Follower(one, other, read, accepts, (*_PLACES, *sources))
    first, second = follower.changes(one), follower.changes(other)
    follower.bring_edits_along(one, first, second)
    follower.bring_edits_along(other, second, first)
    return Followed(list(first.values()), list(second.values()), follower.blobs, follower.unmended)


def _moves(side: Side, read: Callable[[str], bytes]) -> dict[str, str]:
    """What the commits say, and for the other files what their content suggests."""
    gone = {path for path, old, new in side.changes if old and not new}
    made = {path for path, old, new in side.changes if new and not old}
    if not gone or not made:
        return {}
    steps: dict[str, set[str]] = {}
    for old, new in side.stated():
        steps.setdefault(old, set()).add(new)
    moves: dict[str, str] = {}
    for old in sorted(gone & steps.keys()):
        ends = _reachable(old, steps) & made
        if len(ends) == 1:
            moves[old] = ends.pop()
            made.remove(moves[old])
            gone.remove(old)
    rest = (change for change in side.changes if change.path in gone or change.path in made)
    blobs = {path: (new or old or Entry("")).blob for path, old, new in side.changes}
    for old, new in find_renames(rest, read).items():
        before, after = blobs[old], blobs[new]
        if before == after or is_same_page(old, read(before), new, read(after)):
            moves[old] = new
    return moves


def _reachable(start: str, steps: Mapping[str, set[str]]) -> set[str]:
    found: set[str] = set()
    pending = [start]
    while pending:
        fresh = steps.get(pending.pop(), set()) - found
        found |= fresh
        pending += fresh
    return found


@dataclass(frozen=True, eq=False)
class _Tree:
    """One side's tree."""

    changes: Mapping[str, Change]
    moves: Mapping[str, str]
    base: set[str]
    base_resolver: Resolver

    @cached_property
    def added(self) -> set[str]:
        return {path for path, old, new in self.changes.values() if new and not old}

    @cached_property
    def removed(self) -> set[str]:
        return {path for path, _, new in self.changes.values() if not new}

    @cached_property
    def resolver(self) -> Resolver:
        return changed(self.base_resolver, {}, self.added, self.removed)

    @cached_property
    def origins(self) -> dict[str, str]:
        return {new: old for old, new in self.moves.items()}

    @cached_property
    def folders(self) -> dict[str, str]:
        """The folders that it moved whole, to a name that was free."""
        existing = {folder for path in self.base for folder in ancestors(path)}
        contents: dict[str, set[str]] = {}
        for path in self.moves:
            for inner in (path, *ancestors(path)):
                contents.setdefault(folder_of(inner), set()).add(inner)
        found = moved_folders(self.moves, (self.base - self.removed) | self.added)
        return {
            old: new
            for old, new in found.items()
            if new not in existing
            # If it held just one folder, it may be that one alone which was moved.
            if len(contents[old]) > 1 or min(contents[old]) in self.moves
        }


class _Follower:
    def __init__(
        self,
        one: _Tree,
        other: _Tree,
        read: Callable[[str], bytes],
        accepts: Callable[[str, bytes], bool],
        places: Collection[str],
    ) -> None:
        self.blobs: dict[str, bytes] = {}
        self.unmended: set[str] = set()
        self._read = read
        self._accepts = accepts
        self._places = [fold(place) for place in places]
        self._opposite = {one: other, other: one}
        self._folders = {tree: self._folders_to_follow(tree) for tree in (one, other)}
        self._strays = {tree: self._left_behind(tree) for tree in (one, other)}
        added = {self._strays[tree].get(p, p) for tree in (one, other) for p in tree.added}
        merged = changed(one.base_resolver, {}, added, self._removed(one) | self._removed(other))
        self._moves = {
            tree: Move(self._to_follow(tree), tree.resolver, merged, self._folders[tree])
            for tree in (one, other)
        }
        self._disputed = {old for old, new in one.moves.items() if other.moves.get(old, new) != new}
        agreed = {
            old: self._strays[tree].get(new, new)
            for tree in (one, other)
            for old, new in tree.moves.items()
            if old not in self._disputed
        }
        folders = self._folders[one] | self._folders[other]
        self._from_base = Move(agreed, one.base_resolver, merged, folders)

    def changes(self, tree: _Tree) -> dict[str, Change]:
        changes = {}
        for path, old, new in tree.changes.values():
            origin = tree.origins.get(path, path)
            leave = self._left_broken(origin)
            if path in self._opposite[tree].changes and path not in self._disputed:
                old = self._relinked(path, old, self._from_base, leave)
            new = self._relinked(path, new, self._moves[tree], leave)
            place = self._strays[tree].get(path, path)
            changes[place] = Change(place, old, new)
        return changes

    def bring_edits_along(
        self, mover: _Tree, moving: dict[str, Change], editing: dict[str, Change]
    ) -> None:
        """Make a file that one side moved and the other edited one that both edited, where it went.

        Its links are written for that place by now, and its text alone may not show the move.
        """
        for old, new in mover.moves.items():
            new = self._strays[mover].get(new, new)
            base, edited = editing[old][1:] if old in editing else (None, None)
            if not edited or not edited.is_file or new in editing:
                continue
            if self._accepts(new, self.blobs.get(edited.blob) or self._read(edited.blob)):
                del editing[old]
                editing[new] = Change(new, base, edited)
                moving[new] = moving[new]._replace(old=base)

    def _removed(self, tree: _Tree) -> set[str]:
        """What it moved or deleted, but for what an edit on the other side brings back."""
        other = self._opposite[tree]
        edited = other.changes.keys() - other.removed
        return (tree.removed - edited) | tree.moves.keys()

    def _to_follow(self, tree: _Tree) -> dict[str, str]:
        """Where the merge takes the files of this tree."""
        other = self._opposite[tree]
        moves = {old: self._strays[other].get(new, new) for old, new in other.moves.items()}
        followed = {old: new for old, new in moves.items() if old not in tree.removed}
        return followed | self._strays[tree]

    def _folders_to_follow(self, tree: _Tree) -> dict[str, str]:
        """The other side's folder moves, unless one would change who may read a new file."""
        folders = self._opposite[tree].folders
        return {
            old: new
            for old, new in folders.items()
            if old not in tree.folders
            and self._standing(old) == self._standing(new)
            # Counting signals moves them all, and one that came meanwhile has not been counted.
            and not is_under(old, layout.SIGNALS)
        }

    def _standing(self, folder: str) -> tuple[list[str], str | None]:
        folder = fold(folder)
        places = [p for p in self._places if is_under(folder, p) or is_under(p, folder)]
        return places, layout.owning_agent(f"{folder}/page.md")

    def _left_behind(self, tree: _Tree) -> dict[str, str]:
        """Where the files go that it added to a folder which the other side moved."""
        folders = self._folders[tree]
        if not folders:
            return {}
        files = tree.base | tree.added | self._opposite[tree].added
        taken = {fold(name) for path in files for name in (path, *ancestors(path))}
        strays = {}
        for path in sorted(tree.added):
            folder = next((each for each in reversed(ancestors(path)) if each in folders), None)
            entry = tree.changes[path].new
            if folder is None or not entry or not entry.is_file:
                continue
            new = folders[folder] + path[len(folder) :]
            is_free = fold(new) not in taken and files.isdisjoint(ancestors(new))
            if is_free and self._accepts(new, self._read(entry.blob)):
                strays[path] = new
                taken.add(fold(new))
        return strays

    def _left_broken(self, origin: str) -> set[tuple[str, str]]:
        """The links of a page that both sides changed, which a move by hand has broken.

        To mend them in two of its three versions would only make the third look like an edit.
        """
        if origin == layout.JOURNAL or not all(origin in tree.changes for tree in self._opposite):
            return set()
        broken: set[tuple[str, str]] = set()
        for tree in self._opposite:
            path = tree.moves.get(origin, origin)
            base = self._page(origin, tree.changes[origin].old)
            page = self._page(path, tree.changes[path].new)
            if base and page:
                sound = {k[:2] for k in links_of(base) if tree.base_resolver.resolve(origin, k)}
                lost = {k[:2] for k in links_of(page) if not tree.resolver.resolve(path, k)}
                broken |= sound & lost
        return broken

    def _relinked(
        self, path: str, entry: Entry | None, move: Move, leave: Collection[tuple[str, str]]
    ) -> Entry | None:
        page = self._page(path, entry)
        if not entry or not page:
            return entry
        if path == layout.JOURNAL:
            self._leave_unmended(page, move)
            return entry
        try:
            data = relinked(page, move, leave=leave)
        except GitmemError:
            self._leave_unmended(page, move)  # Its encoding cannot hold the new name.
            return entry
        if not data:
            return entry
        if not self._accepts(move.files.get(path, path), data):
            self._leave_unmended(page, move)
            return entry
        self.blobs[blob_id(data)] = data
        return entry._replace(blob=blob_id(data))

    def _leave_unmended(self, page: Page, move: Move) -> None:
        # The base's version does not outlive the merge.
        if move is not self._from_base and has_stale_links(page, move):
            self.unmended.add(move.files.get(page.path, page.path))

    def _page(self, path: str, entry: Entry | None) -> Page | None:
        """`None` unless it is a page whose links count."""
        if not entry or not entry.is_file or not is_page(path) or not layout.is_recalled(path):
            return None
        return parse_page(path, self._read(entry.blob))
