"""Merging two trees. It always succeeds: what clashes is kept twice."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from gitmem.merge.files import FileMerge, merge_versions
from gitmem.merge.moved import survivors
from gitmem.merge.renames import find_renames
from gitmem.merge.same_page import has_other_subject, is_same_page
from gitmem.merge.sets import pick
from gitmem.merge.two_places import carry_to
from gitmem.model.changes import REGULAR, Change, Entry, blob_id
from gitmem.model.page import parse_page
from gitmem.model.paths import conflict_path, folder_of, is_page

_Side = dict[str, Change]


@dataclass(frozen=True)
class TreeMerge:
    files: dict[str, Entry | None] = field(default_factory=dict)
    """The changes to apply to the base tree. `None` deletes."""
    blobs: dict[str, bytes] = field(default_factory=dict)
    """The blobs that the merge made, by id."""
    conflicts: list[str] = field(default_factory=list)
    """The conflict copies that it made."""
    revived: list[str] = field(default_factory=list)
    """Where an edit beat a deletion, a deleted line lives on, or an entry lost its place."""


def merge_trees(
    ours: Iterable[Change],
    theirs: Iterable[Change],
    read: Callable[[str], bytes],
    accepts: Callable[[str, bytes], bool],
    in_base: Callable[[str], Entry | None] = lambda path: None,
) -> TreeMerge:
    """Merge the changes that two sides made to one base. Swapping the sides changes nothing.

    `read` gives a blob by id, and `accepts` says whether a hub would take these bytes at this
    path. `in_base` looks a path up in the base, so that no earlier conflict copy is overwritten.
    """
    sides = [sorted(side, key=lambda change: change.path) for side in (ours, theirs)]
    first, second = ({c.path: c for c in side} for side in sorted(sides, key=_order))
    return _Merger(read, accepts, in_base).run(first, second)


def _order(side: list[Change]) -> list[tuple[str, Entry]]:
    return [(change.path, change.new or Entry("")) for change in side]


class _Loser(NamedTuple):
    """A version that becomes a conflict copy."""

    path: str
    entry: Entry
    written: str
    """The blob that its author wrote, which names the copy."""


class _Merger:
    def __init__(
        self,
        read: Callable[[str], bytes],
        accepts: Callable[[str, bytes], bool],
        in_base: Callable[[str], Entry | None],
    ) -> None:
        self._read_stored = read
        self._accepts = accepts
        self._in_base = in_base
        self._files: dict[str, Entry | None] = {}
        self._blobs: dict[str, bytes] = {}
        self._losers: list[_Loser] = []
        self._revived: list[str] = []

    def run(self, first: _Side, second: _Side) -> TreeMerge:
        sides = dict(first), dict(second)
        self._follow_renames(first, second)
        changes = first | second
        for path in sorted(changes):
            if path in first and path in second:
                self._files[path] = self._merge_path(first[path], second[path])
            else:
                self._files[path] = changes[path].new
        self._make_way_for_folders()
        copies = {self._place_copy(loser) for loser in self._losers}
        # A page in conflict is reported as that.
        clashing = {loser.path for loser in self._losers}
        self._revived += survivors(*sides, self._files, self._read) - clashing
        used = {entry.blob for entry in self._files.values() if entry}
        return TreeMerge(
            {
                path: entry
                for path, entry in sorted(self._files.items())
                if entry or changes[path].old
            },
            {blob: data for blob, data in self._blobs.items() if blob in used},
            sorted(copies),
            sorted({path for path in self._revived if self._files[path]}),
        )

    def _follow_renames(self, first: _Side, second: _Side) -> None:
        """Rewrite the sides so that a moved file's versions meet at its new path."""
        contested = [path for path in first if path in second]
        moves, other_moves = (
            find_renames(side.values(), self._read)
            if any(side[path].new is None for path in contested)
            else {}
            for side in (first, second)
        )
        for old in contested:
            new, other_new = moves.get(old), other_moves.get(old)
            if new and new == other_new:
                for side in (first, second):
                    side[new] = side[new]._replace(old=side[old].old)
            elif new and other_new:
                self._share(old, first, new, second, other_new)
            elif new:
                self._follow(old, new, first, second)
            elif other_new:
                self._follow(old, other_new, second, first)
        for mover, other in ((first, second), (second, first)):
            self._follow_displaced(contested, mover, other)

    def _share(self, old: str, first: _Side, one: str, second: _Side, other: str) -> None:
        """A page that was moved to two places stays in both, with both sides' changes.

        Each side's links lead to its own.
        """
        base, ours, theirs = first[old].old, first[one].new, second[other].new
        assert base and ours and theirs
        places = [(first, one, ours), (second, other, theirs)]
        if not all(is_page(path) and self._is_same(old, base, path, e) for _, path, e in places):
            return
        for (side, path, own), (_, there, foreign) in (places, places[::-1]):
            texts = (self._read(entry.blob) for entry in (base, own, foreign))
            data = carry_to(path, there, *texts)
            if self._accepts(path, data):
                side[path] = side[path]._replace(new=Entry(self._store(data), own.mode))

    def _follow_displaced(self, contested: list[str], mover: _Side, other: _Side) -> None:
        """Follow a page that was moved away, although another page now has its path."""
        arrivals = {c.new.blob: path for path, c in mover.items() if c.new and path not in other}
        for old in filter(is_page, contested):
            base, successor, edited = mover[old].old, mover[old].new, other[old].new
            if not (base and successor and edited and base.blob in arrivals and edited.is_file):
                continue
            new = arrivals[base.blob]
            pages = (parse_page(old, self._read(entry.blob)) for entry in (base, successor))
            if has_other_subject(*pages) and self._accepts(new, self._read(edited.blob)):
                mover[new] = mover[new]._replace(new=edited)
                other[old] = Change(old, base, base)
                del arrivals[base.blob]

    def _is_same(self, old: str, base: Entry, new: str, moved: Entry) -> bool:
        if base.blob == moved.blob:
            return True
        return is_same_page(old, self._read(base.blob), new, self._read(moved.blob))

    def _follow(self, old: str, new: str, renamer: _Side, other: _Side) -> None:
        base, edited, moved = other[old].old, other[old].new, renamer[new].new
        assert base and moved
        if edited is None:
            if new in other:
                return
            if moved.blob == base.blob:
                renamer[new] = Change(new, None, None)
            else:
                self._revived.append(new)
        elif not self._is_same(old, base, new, moved):
            return
        elif edited.is_file and self._accepts(new, self._read(edited.blob)):
            renamer[new] = Change(new, None, self._merge_entries(new, base, moved, edited))
            other[old] = Change(old, base, None)

    def _merge_path(self, one: Change, other: Change) -> Entry | None:
        if one.new and other.new:
            return self._merge_entries(one.path, one.old, one.new, other.new)
        survivor = one.new or other.new
        if survivor is None or (one.old and survivor.blob == one.old.blob):
            return None
        self._revived.append(one.path)
        return survivor

    def _merge_entries(self, path: str, base: Entry | None, one: Entry, other: Entry) -> Entry:
        if one == other or base in (one, other):
            return other if one == base else one
        winner, loser = sorted((one, other), key=lambda entry: (not entry.is_file, entry))
        if not loser.is_file:
            self._losers.append(_Loser(path, loser, loser.blob))
            return winner
        base = base if base and base.is_file else None
        mode = pick(base.mode if base else REGULAR, winner.mode, loser.mode)
        blobs = (base.blob if base else "", winner.blob, loser.blob)
        if len(set(blobs)) < 3:
            return Entry(pick(*blobs), mode)
        merge = self._merge_blobs(path, base, winner, loser)
        if merge.merged is not None:
            if merge.is_doubtful:
                self._revived.append(path)
            return Entry(self._store(merge.merged), mode)
        kept = Entry(self._store(merge.ours), winner.mode)
        copy = Entry(self._store(merge.theirs), loser.mode)
        if not self._fits_a_copy(path, copy) and self._fits_a_copy(path, kept):
            self._losers.append(_Loser(path, kept, winner.blob))
            return copy
        self._losers.append(_Loser(path, copy, loser.blob))
        return kept

    def _merge_blobs(self, path: str, base: Entry | None, one: Entry, other: Entry) -> FileMerge:
        """The merge; or the versions as they were written, if a hub would refuse its results."""
        written = FileMerge(self._read(one.blob), self._read(other.blob))
        old = self._read(base.blob) if base else None
        merge = merge_versions(path, old, written.ours, written.theirs)
        is_accepted = all(self._accepts(path, data) for data in {merge.ours, merge.theirs})
        return merge if is_accepted else written

    def _store(self, data: bytes) -> str:
        blob = blob_id(data)
        self._blobs[blob] = data
        return blob

    def _fits_a_copy(self, path: str, entry: Entry) -> bool:
        return self._accepts(conflict_path(path, entry.blob), self._read(entry.blob))

    def _make_way_for_folders(self) -> None:
        """A file where the other side has a folder becomes a conflict copy."""
        folders: set[str] = set()
        for path, entry in self._files.items():
            while entry and (path := folder_of(path)) and path not in folders:
                folders.add(path)
        for path in sorted(folders):
            if entry := self._files.get(path):
                self._losers.append(_Loser(path, entry, entry.blob))
                self._files[path] = None

    def _place_copy(self, loser: _Loser) -> str:
        path, entry, name = loser
        while True:
            copy = conflict_path(path, name)
            there = self._files[copy] if copy in self._files else self._in_base(copy)
            if there in (None, entry):
                self._files[copy] = entry
                return copy
            # An earlier copy of this very version, which someone has edited since.
            name = blob_id(name.encode())

    def _read(self, blob: str) -> bytes:
        return self._blobs[blob] if blob in self._blobs else self._read_stored(blob)
