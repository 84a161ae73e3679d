"""Which pages supersede which. Nothing here is stored: it follows from the readable pages.

A filed entry and its archived note are one finding. The entry speaks for both, and the note shares
its fate.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from gitmem.index.document import Flag
from gitmem.index.segment import Array
from gitmem.model import layout
from gitmem.model.circles import groups_in_order
from gitmem.model.fields import STATUSES, TRUST_LEVELS
from gitmem.model.layout import root_of
from gitmem.model.links import Link, target_of
from gitmem.model.paths import is_under, join, name_of
from gitmem.recall.combined_view import CombinedView

ACTIVE, SUPERSEDED, RETRACTED, EXPIRED = range(len(STATUSES))
Edges = dict[int, list[int]]


@dataclass
class Lifecycle:
    """By row. Expiry by `valid_to` is left to the caller, so that this holds at any time."""

    status: Array
    valid_to: Array
    entry: Array
    """The row that speaks for each row: its finding's entry, else the row itself."""
    older: Edges = field(default_factory=dict)
    """What each page supersedes, whether or not it has since been retracted."""
    newer: Edges = field(default_factory=dict)
    heads: Edges = field(default_factory=dict)
    """For each page of a chain, the unretracted pages at its end."""
    depth: dict[int, int] = field(default_factory=dict)
    """How many steps each page of a chain lies behind its newest."""
    forks: set[tuple[int, ...]] = field(default_factory=set)
    """The sets of heads that share a chain."""
    faults: list[tuple[int, str, str]] = field(default_factory=list)
    """A row, a code and a message for each claim that is dangling, circular or outranked."""


def work_out(pages: CombinedView) -> Lifecycle:
    view = pages.view
    life = Lifecycle(view.column("status").copy(), view.column("valid_to"), _entries(pages))
    claimants = np.flatnonzero(pages.recalled & pages.flagged(Flag.SUPERSEDES)).tolist()
    for row in claimants:
        if life.entry[row] == row:
            for target in view.record(row).supersedes:
                _claim(pages, life, row, target)
    _settle(life)
    life.status = np.where(life.status == ACTIVE, life.status[life.entry], life.status)
    life.valid_to = life.valid_to[life.entry]
    return life


def claimed_path(pages: CombinedView, source: str, claim: str) -> str | None:
    """The page that a value of `supersedes` in the page `source` names."""
    target, root = target_of(claim), root_of(source)
    path = pages.resolver.resolve(source, Link("supersedes", target))
    if path is None and is_under(target, join(root_of(target), layout.INBOX)):
        # The note has been consolidated since.
        path = pages.resolver.resolve(source, Link("supersedes", name_of(target)))
    leaves_mount = path and root.startswith(layout.MOUNT_PREFIX) and root_of(path) != root
    return None if leaves_mount else path


def reach(edges: Mapping[int, list[int]], starts: Iterable[int]) -> set[int]:
    """Every row that one or more steps from `starts` lead to."""
    seen: set[int] = set()
    pending = list(starts)
    while pending:
        fresh = [row for row in edges.get(pending.pop(), ()) if row not in seen]
        seen.update(fresh)
        pending += fresh
    return seen


def _entries(pages: CombinedView) -> Array:
    findings, status = pages.view.column("finding"), pages.view.column("status")
    entry = np.arange(len(findings))
    filed = pages.recalled & (findings != 0) & ~pages.mounted
    archived = pages.flagged(Flag.ARCHIVED)
    entries = np.flatnonzero(filed & ~archived)
    if len(entries):
        # Two machines may each file one note, so an active entry can have a twin.
        copies = np.flatnonzero(filed & (archived | (status == ACTIVE)))
        entries = entries[np.argsort(findings[entries])]
        ids = findings[entries]
        first, last = (np.searchsorted(ids, findings[copies], side) for side in ("left", "right"))
        entry[copies[last > first]] = entries[first[last > first]]
        # Rows depend on the index's history, so among several entries the path decides.
        for at in np.flatnonzero(last - first > 1):
            twins = entries[first[at] : last[at]].tolist()
            entry[copies[at]] = min(twins, key=lambda row: (status[row], pages.path(row)))
    return entry


def _claim(pages: CombinedView, life: Lifecycle, row: int, target: str) -> None:
    path = claimed_path(pages, pages.path(row), target)
    if path is None or (old := pages.row(path)) is None:
        message = (
            f"`supersedes` names {target[:200]}, which is not a page here; correct or remove it"
        )
        life.faults.append((row, "dangling_supersedes", message))
    elif (old := int(life.entry[old])) == row:
        life.faults.append((row, "supersedes_cycle", "it supersedes itself; remove the key"))
    elif pages.trust[row] < pages.trust[old] and life.status[old] != SUPERSEDED:
        # An owner who approves such a claim has the old page say that it is superseded.
        ours, theirs = (TRUST_LEVELS[pages.trust[page]] for page in (row, old))
        message = (
            f"at {ours} trust it cannot supersede {pages.path(old)}, which has {theirs} trust, so "
            "the key has no effect; a person can `pin` this page, or remove the key"
        )
        life.faults.append((row, "supersedes_higher_trust", message))
    elif old not in life.older.setdefault(row, []):
        life.older[row].append(old)
        life.newer.setdefault(old, []).append(row)


def _settle(life: Lifecycle) -> None:
    """Mark what is superseded. A claim passes through a retracted page to those before it."""
    for group in groups_in_order(life.older):
        members = set(group)
        newer = {row for member in group for row in life.newer.get(member, ())} - members
        heads = {head for row in newer for head in life.heads.get(row, ())}
        standing = [row for row in group if life.status[row] != RETRACTED]
        if heads:
            life.status[standing] = SUPERSEDED
        ends = sorted(heads or standing)
        depth = 1 + max((life.depth[row] for row in newer), default=-1)
        for row in group:
            life.heads[row], life.depth[row] = ends, depth
        if len(ends) > 1:
            life.forks.add(tuple(ends))
        if len(group) > 1:
            message = "it is in a circle of `supersedes`, so all stand; remove the key from one"
            life.faults += [(row, "supersedes_cycle", message) for row in standing]
