"""Proving that one history is another less some removals, and learning what they were."""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from gitmem.git.ancestry import diverge, is_ancestor
from gitmem.git.commits import Commit
from gitmem.git.repository import Repository
from gitmem.git.trees import FOLDER
from gitmem.model.changes import Entry
from gitmem.model.erased_text import (
    LONGEST,
    MARK,
    PAGE_MARK,
    SHORTEST,
    Erased,
    Redactor,
    explaining,
    is_reduction,
)
from gitmem.sync.erasure import records
from gitmem.sync.erasure.past import SUBMODULE, Past, Version
from gitmem.sync.erasure.rewriting import COMMIT_ID

_REPLAYED = re.compile(rf"\n+{records.REPLAYED}: true$", re.MULTILINE)
_MOST_TRIED = 400


@dataclass
class Difference:
    """What a twin lacks of its old commit."""

    removed: set[Version] = field(default_factory=set)
    names: dict[str, str] = field(default_factory=dict)
    """Old path to new, where they differ."""
    blobs: list[tuple[Version, str]] = field(default_factory=list)
    """Each old version, and the blob with marks that it became."""

    @property
    def size(self) -> tuple[int, int]:
        return len(self.removed), len(self.names) + len(self.blobs)


class Twins:
    """Old commits, each with what it became in the history of `clean`."""

    def __init__(self, past: Past, clean: str) -> None:
        self.past = past
        self.clean = set(past.walk([clean]))
        self.images: dict[str, str] = {}
        self.differences: dict[str, Difference] = {}
        self._compare = functools.cache(self.compare)
        self._by_shape: dict[str, list[str]] = defaultdict(list)
        for name in sorted(self.clean):
            self._by_shape[past.shape(name)].append(name)

    def image(self, old: str) -> str | None:
        return old if old in self.clean else self.images.get(old)

    def pair(self, old: str) -> bool:
        """Whether this commit and all its ancestors have twins, which are then noted."""
        if self.image(old):
            return True
        # Two machines may commit on one parent within a second. The nearest is the twin.
        found = filter(None, (self._descend(old, new) for new in self._candidates(old)))
        best = min(found, key=self._distance, default=None)
        for name, new in (best or {}).items():
            self.images[name] = new
            self.differences[name] = self._compare(name, new) or Difference()
        return best is not None

    def pair_below(self, tip: str) -> None:
        """Note the twins of as much of this commit's history as has any."""
        met = set()
        todo = [tip]
        while todo:
            name = todo.pop()
            if name not in met and not self.pair(name):
                todo += self.past.commit(name).parents
            met.add(name)

    @property
    def removed(self) -> set[Version]:
        return {version for each in self.differences.values() for version in each.removed}

    @property
    def names(self) -> dict[str, str]:
        return {old: new for each in self.differences.values() for old, new in each.names.items()}

    def compare(self, old: str, new: str) -> Difference | None:
        return compare(self.past, old, new)

    def redactor(self, record: Commit | None = None) -> Redactor:
        """The erased texts, as far as they occur in the commits that were paired.

        `record` is that of the first erasure since the old history, whose places are true of it.
        """
        redactor = Redactor(self._placed(record) if record else ())
        for old, new in self.images.items():
            for one, other in self._wordings(old, new):
                redactor = _learn(redactor, one, other)
        return redactor

    def _candidates(self, old: str) -> list[str]:
        alike = self._by_shape.get(self.past.shape(old), [])
        taken = set(self.images.values()) if alike else set()
        return [name for name in alike if name not in taken] or alike

    def _descend(self, old: str, new: str) -> dict[str, str] | None:
        pairs: dict[str, str] = {}
        todo = [(old, new)]
        while todo:
            old, new = todo.pop()
            if known := self.image(old) or pairs.get(old):
                if known != new:
                    return None
            elif self._compare(old, new) is None:
                return None
            else:
                pairs[old] = new
                parents = (self.past.commit(old).parents, self.past.commit(new).parents)
                todo += zip(*parents, strict=True)
        return pairs

    def _distance(self, pairs: dict[str, str]) -> list[int]:
        sizes = [(self._compare(*pair) or Difference()).size for pair in pairs.items()]
        return [sum(column) for column in zip(*sizes, strict=True)]

    def _wordings(self, old: str, new: str) -> Iterator[tuple[str, str]]:
        difference = self.differences[old]
        for version, blob in difference.blobs:
            yield self.past.text(version.blob), self.past.text(blob)
        yield from difference.names.items()
        yield _said(self.past, old), _said(self.past, new)

    def _placed(self, record: Commit) -> Iterator[Erased]:
        for place in records.places(record):
            texts = set()
            for old in self.images:
                if self.past.shape(old) != place.shape:
                    continue
                for path, _, entry in self.past.changes(old)[place.change : place.change + 1]:
                    if entry and Version(path, entry.blob) in self.differences[old].removed:
                        texts.add(f"{path}\n{self.past.text(entry.blob)}"[place.start : place.end])
            if len(texts) == 1 and SHORTEST <= len(text := texts.pop()) <= 2 * LONGEST:
                yield Erased(text, records.mark_of(record))


class Rivals(Twins):
    """The same for two erasures that were made apart, so that each side lacks something.

    It pairs by dates alone and proves nothing. Its result is checked by `Twins` afterwards.
    """

    def compare(self, old: str, new: str) -> Difference:
        """Here `removed` is what the new commit has and the old one lacks."""
        ours = {path: entry for path, _, entry in self.past.changes(old) if entry}
        difference = Difference()
        for path, _, entry in self.past.changes(new):
            if entry is None or ours.get(path) == entry:
                continue
            alike = (name for name in ours if _may_be_one(name, path))
            name = path if path in ours else next(alike, None)
            if name is None:
                if not self.past.entry(old, path):
                    difference.removed.add(Version(path, entry.blob))
                continue
            difference.names[name] = path
            if entry.mode != SUBMODULE:
                difference.blobs.append((Version(name, ours[name].blob), entry.blob))
        return difference


def compare(past: Past, old: str, new: str) -> Difference | None:
    """`None` unless `new` makes the changes of `old`, but for marks and files left out."""
    one = past.commit(old)
    other = past.commit(new)
    if (one.seconds, len(one.parents)) != (other.seconds, len(other.parents)):
        return None
    if not is_reduction(_said(past, old), _said(past, new)):
        return None
    difference = Difference()
    if past.changes(old) == past.changes(new):
        return difference
    unexplained = {path: entry for path, _, entry in past.changes(new)}
    old_paths = {change.path for change in past.changes(old)}
    renamed = _Renamed(path for path in unexplained if path not in old_paths)
    for path, before, entry in past.changes(old):
        fitting = (name for name in renamed.fitting(path) if _fits(past, entry, unexplained[name]))
        name = path if path in unexplained else next(fitting, path)
        renamed.discard(name)
        now = unexplained.pop(name) if name in unexplained else past.entry(new, name)
        if name != path:
            difference.names[path] = name
        if now is None:
            if entry and not _is_kept_under_a_mark(past, old, new, path, before):
                difference.removed.add(Version(path, entry.blob))
        elif not entry or not _fits(past, entry, now):
            return None
        elif now != entry:
            difference.blobs.append((Version(path, entry.blob), now.blob))
    # A file that goes with no old change to go by would be a deletion that nobody made.
    return None if unexplained else difference


def returning(repository: Repository, clean: str | None, other: str | None) -> list[str]:
    """Commits that an erasure in `clean` has rewritten, and that `other` still has as they were.

    It finds the lowest of them, which share their parents with their twins. The cost follows how
    far the two have diverged, and no list of old commits is needed.
    """
    if not clean or not other:
        return []
    ahead = diverge(repository, other, clean).ahead
    names = {commit.id for commit in ahead}
    found = []
    past = Past(repository)
    for lowest in ahead:
        if not names.isdisjoint(lowest.parents) or lowest.trailers(records.REPLAYED):
            continue
        beside = diverge(repository, clean, lowest.id).ahead
        erasures = records.among(beside)
        for twin in beside if erasures else ():
            if twin.parents != lowest.parents or compare(past, lowest.id, twin.id) is None:
                continue
            if any(is_ancestor(repository, twin.id, record.id) for record in erasures):
                found.append(lowest.id)
    return found


class _Renamed:
    """Paths with marks, by how they end, so that a large folder's are not all tried for each."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_end: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            if MARK.search(path):
                self._by_end[MARK.split(path)[-1]].append(path)

    def fitting(self, old: str) -> Iterator[str]:
        for start in range(len(old) + 1) if self._by_end else ():
            for path in self._by_end.get(old[start:], ()):
                if is_reduction(old, path):
                    yield path

    def discard(self, path: str) -> None:
        alike = self._by_end.get(MARK.split(path)[-1], [])
        if path in alike:
            alike.remove(path)


def _fits(past: Past, old: Entry | None, new: Entry | None) -> bool:
    if old == new or old is None or new is None:
        return old == new
    if old.mode != new.mode or old.mode == SUBMODULE:
        return False
    return is_reduction(past.text(old.blob), past.text(new.blob))


def _is_kept_under_a_mark(past: Past, old: str, new: str, path: str, before: Entry | None) -> bool:
    """Whether the file was renamed, and this edit changed only the spelling of what was erased."""
    entry = past.entry(old, path)
    if not before or not entry or before.mode == SUBMODULE:
        return False
    found = [Entry(past.commit(new).tree, FOLDER)]
    for step in path.split("/"):
        folders = [past.repository.trees.children(e.blob) for e in found if e.mode == FOLDER]
        children = (child for folder in folders for child in folder.items())
        found = [child for name, child in children if is_reduction(step, name)]
    return any(_fits(past, before, each) and _fits(past, entry, each) for each in found)


def _may_be_one(one: str, other: str) -> bool:
    if is_reduction(one, other) or is_reduction(other, one):
        return True
    return bool(MARK.search(one) and explaining(Redactor(), one, other))


def _said(past: Past, name: str) -> str:
    """A commit's authors and message, without what a rewrite changes in any case."""
    wording = past.wording(name)
    message = COMMIT_ID.sub("ID", _REPLAYED.sub("", wording.message))
    return f"{wording.headers}\n\n{message.rstrip()}"


def _learn(known: Redactor, one: str, other: str) -> Redactor:
    if one == other or set(MARK.findall(one + other)) <= {PAGE_MARK}:
        return known
    if found := explaining(known, one, other):
        return found
    # Something else went too, such as an erased note's item. The other lines may still tell.
    ones = set(known.redact(one).split("\n"))
    others = set(known.redact(other).split("\n"))
    pairs = ((left, right) for right in sorted(others - ones) for left in sorted(ones - others))
    for _, (left, right) in zip(range(_MOST_TRIED), pairs, strict=False):
        if MARK.sub("", right).strip("-*# \t\r") and is_reduction(left, right):
            known = explaining(known, left, right) or known
    return known
