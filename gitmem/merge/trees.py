"""Merging two trees. It always succeeds: what clashes is kept twice."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from gitmem.merge.files import merge_file
from gitmem.merge.moved import survivors
from gitmem.merge.renames import find_renames
from gitmem.merge.sets import pick
from gitmem.model import layout
from gitmem.model.changes import REGULAR, Change, Entry, blob_id
from gitmem.model.paths import conflict_path, folder_of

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
    """Where an edit beat a deletion, or a deleted line lives on because it was also moved."""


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
        self._losers: list[tuple[str, Entry]] = []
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
        copies = {self._place_copy(path, entry) for path, entry in self._losers}
        # A page in conflict is reported as that.
        clashing = {path for path, _ in self._losers}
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
            elif new and not other_new:
                self._follow(old, new, first, second)
            elif other_new and not new:
                self._follow(old, other_new, second, first)
            # Moved to two places, it stays in both: each side's links lead to its own.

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
        if loser.is_file:
            base = base if base and base.is_file else None
            mode = pick(base.mode if base else REGULAR, winner.mode, loser.mode)
            if blob := self._merge_blobs(path, base, winner, loser):
                return Entry(blob, mode)
            if path == layout.CONFIG:
                # The loser's other settings must stay in force: its pages may rely on them.
                settled = self._merge_blobs(path, base, winner, loser, settle=True)
                winner = Entry(settled or winner.blob, mode)
            elif not self._fits_a_copy(path, loser) and self._fits_a_copy(path, winner):
                winner, loser = loser, winner
        self._losers.append((path, loser))
        return winner

    def _merge_blobs(
        self, path: str, base: Entry | None, one: Entry, other: Entry, *, settle: bool = False
    ) -> str | None:
        ids = (base.blob if base else "", one.blob, other.blob)
        if len(set(ids)) < 3:
            return pick(*ids)
        old = self._read(base.blob) if base else None
        merged = merge_file(path, old, self._read(one.blob), self._read(other.blob), settle=settle)
        if merged is None or not self._accepts(path, merged):
            return None
        self._blobs[blob := blob_id(merged)] = merged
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
                self._losers.append((path, entry))
                self._files[path] = None

    def _place_copy(self, path: str, entry: Entry) -> str:
        name = entry.blob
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
