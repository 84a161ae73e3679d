"""All that a page has been: its versions, its earlier and later names, and what was made of it."""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from gitmem.merge.renames import find_renames
from gitmem.merge.same_page import is_same_page
from gitmem.model import layout
from gitmem.model.changes import Change
from gitmem.model.page import parse_page
from gitmem.model.paths import conflict_original, is_page, is_under
from gitmem.sync.erasure.past import Past, Version

_NOTE_KEY = re.compile(r"[0-9a-f]{8}")


def note_key(past: Past, version: Version) -> str:
    """What ties a filed note's entry, its archived original and its items in digests together."""
    path = version.path
    is_filed = is_under(path, layout.KNOWLEDGE) or is_under(path, layout.ARCHIVE)
    if not is_filed or not is_page(path):
        return ""
    data = past.repository.blob(version.blob)
    key = parse_page(path, data).value("note") if b"note:" in data else ""
    return key if _NOTE_KEY.fullmatch(key) else ""


class Lineages:
    """Which versions of files belong together, in some commits.

    It goes by edits and moves, so another page that later took an erased page's old name stays.
    """

    def __init__(self, past: Past, commits: Iterable[str]) -> None:
        self._past = past
        self._touching: dict[Version, list[tuple[str, int, Change]]] = defaultdict(list)
        self._copies: dict[str, set[Version]] = defaultdict(set)
        self._moves = functools.cache(self._find_moves)
        for name in commits:
            for change in past.changes(name):
                self._note(name, 0, change)
            for parent in range(1, len(past.commit(name).parents)):
                for change in past.changes(name, parent):
                    self._note(name, parent, change)

    @property
    def versions(self) -> Iterable[Version]:
        return self._touching.keys()

    def around(self, seeds: Iterable[Version]) -> set[Version]:
        """These, and all versions, conflict copies and filed notes that belong with them."""
        found: set[Version] = set()
        todo = list(seeds)
        while todo:
            version = todo.pop()
            if version not in found:
                found.add(version)
                todo += self._neighbours(version)
        return found

    def _note(self, name: str, parent: int, change: Change) -> None:
        for version in _sides(change):
            self._touching[version].append((name, parent, change))
            if original := conflict_original(change.path):
                self._copies[original].add(version)

    def _neighbours(self, version: Version) -> Iterator[Version]:
        for name, parent, change in self._touching.get(version, ()):
            yield from _sides(change)
            if not (change.old and change.new):
                yield from self._moves(name, parent).get(change.path, ())
        yield from self._copies.pop(version.path, ())
        if key := note_key(self._past, version):
            yield from self._filed.pop(key, ())

    @functools.cached_property
    def _filed(self) -> dict[str, list[Version]]:
        by_key = defaultdict(list)
        for version in self._touching:
            by_key[note_key(self._past, version)].append(version)
        return by_key

    def _find_moves(self, name: str, parent: int) -> dict[str, list[Version]]:
        """For each path at one end of a move, the file at the other end."""
        changes = {change.path: change for change in self._past.changes(name, parent)}
        commit = self._past.commit(name)
        # What a commit of hand edits names as moved is only a guess.
        stated = {} if commit.action == "edit" else commit.moves
        guessed = find_renames(changes.values(), self._past.repository.blob)
        moves = {}
        for old, new in {**guessed, **stated}.items():
            if old not in changes or new not in changes:
                continue
            if old in stated or self._is_same(changes[old], changes[new]):
                moves[old] = _sides(changes[new])
                moves[new] = _sides(changes[old])
        return moves

    def _is_same(self, gone: Change, made: Change) -> bool:
        if not gone.old or not made.new:
            return False
        if gone.old.blob == made.new.blob:
            return True
        read = self._past.repository.blob
        return is_same_page(gone.path, read(gone.old.blob), made.path, read(made.new.blob))


def _sides(change: Change) -> list[Version]:
    return [Version(change.path, entry.blob) for entry in (change.old, change.new) if entry]
