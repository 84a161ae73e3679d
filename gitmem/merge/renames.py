"""Telling a moved file from one deleted and another made."""

from __future__ import annotations

import heapq
import itertools
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping

from gitmem.model import frontmatter
from gitmem.model.changes import EMPTY_BLOB, Change, Entry
from gitmem.model.paths import fold, is_page, name_of
from gitmem.model.text import decode

_WORD = re.compile(r"\w+")
_SKETCH_SIZE = 96
_SKETCHED_CHARACTERS = 200_000
_LEAST_LIKENESS = 0.4
"""The share of all their word pairs that two pages must have in common."""
_LEAST_SHARED = 3
_BOILERPLATE = 30
"""A word pair in more new pages than this says nothing about which of them to compare."""
_MOST_CANDIDATES = 8


def find_renames(changes: Iterable[Change], read: Callable[[str], bytes]) -> dict[str, str]:
    """Old path to new: for any file with the same bytes, and for pages that are mostly the same.

    Blobs are read only when pages are left over on both sides after the exact matches.
    """
    gone, made = {}, {}
    for path, old, new in sorted(changes, key=lambda change: change.path):
        if old and not new and old.is_file:
            gone[path] = old
        elif new and not old and new.is_file:
            made[path] = new
    renames = _exact(gone, made)
    taken = set(renames.values())
    gone = {path: old for path, old in gone.items() if path not in renames and is_page(path)}
    made = {path: new for path, new in made.items() if path not in taken and is_page(path)}
    return renames | _similar(gone, made, read) if gone and made else renames


def _exact(gone: Mapping[str, Entry], made: Mapping[str, Entry]) -> dict[str, str]:
    """Among equal files, those that kept their name pair up first. Empty ones pair only so."""
    renames: dict[str, str] = {}
    for name in (_name, lambda path: ""):
        taken = set(renames.values())
        free = defaultdict(list)
        for path, entry in reversed(list(made.items())):
            if path not in taken and (name(path) or entry.blob != EMPTY_BLOB):
                free[entry.blob, name(path)].append(path)
        for path, entry in gone.items():
            if path not in renames and (targets := free.get((entry.blob, name(path)))):
                renames[path] = targets.pop()
    return renames


def _similar(
    gone: Mapping[str, Entry], made: Mapping[str, Entry], read: Callable[[str], bytes]
) -> dict[str, str]:
    sketches = {path: _sketch(read(entry.blob)) for path, entry in made.items()}
    holders: dict[object, list[str]] = defaultdict(list)
    for path, sketch in sketches.items():
        for feature in (*sketch, _name(path)):
            holders[feature].append(path)
    scored = []
    for old, entry in gone.items():
        sketch = _sketch(read(entry.blob))
        groups = (holders.get(feature, ()) for feature in (*sketch, _name(old)))
        votes = Counter(path for group in groups if len(group) <= _BOILERPLATE for path in group)
        for _, new in heapq.nsmallest(_MOST_CANDIDATES, ((-n, path) for path, n in votes.items())):
            if (likeness := _likeness(sketch, sketches[new])) >= _LEAST_LIKENESS:
                scored.append((-likeness, _name(old) != _name(new), old, new))
    renames: dict[str, str] = {}
    taken = set()
    for *_, old, new in sorted(scored):
        if old not in renames and new not in taken:
            renames[old] = new
            taken.add(new)
    return renames


def _name(path: str) -> str:
    return fold(name_of(path))


def _sketch(data: bytes) -> frozenset[int]:
    """The lowest hashes of the page's word pairs: a sample that like pages draw alike.

    Frontmatter counts only where there is no body, as unrelated pages share most of theirs.
    """
    parts = frontmatter.split(decode(data).content)
    words = _WORD.findall((parts.body.strip() or parts.data)[:_SKETCHED_CHARACTERS])
    pairs = set(map(" ".join, itertools.pairwise(["", *words, ""])))
    return frozenset(sorted(map(zlib.crc32, map(str.encode, pairs)))[:_SKETCH_SIZE])


def _likeness(one: frozenset[int], other: frozenset[int]) -> float:
    if one == other and len(one) > 1:
        return 1.0
    sample = sorted(one | other)[:_SKETCH_SIZE]
    shared = len((one & other).intersection(sample))
    return shared / len(sample) if shared >= _LEAST_SHARED else 0.0
