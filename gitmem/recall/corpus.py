"""All that one caller may read at one moment."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import cast

import numpy as np

from gitmem.config.settings import Settings
from gitmem.index.document import Flag, meta_key, title_key
from gitmem.index.segment import Array
from gitmem.model import fields
from gitmem.model.page import Page, parse_page
from gitmem.model.paths import conflict_original, fold, is_page, name_of, slug_of
from gitmem.model.problems import Problem
from gitmem.recall import lifecycle
from gitmem.recall.backlinks import rows_linking_to
from gitmem.recall.combined_view import CombinedView, RepoView
from gitmem.recall.filters import ALL_PAGES, ANY, Filters
from gitmem.recall.lifecycle import ACTIVE, EXPIRED, RETRACTED, SUPERSEDED, Lifecycle, reach
from gitmem.recall.scope import searchable_in

__all__ = ["Card", "Corpus", "Listing", "RepoView"]


@dataclass(frozen=True)
class Card:
    """What is known of a page without reading it. Text that the page lacks is empty."""

    path: str
    title: str
    status: str
    source: str
    trust: str
    version: str
    size: int
    summary: str
    tags: list[str]
    type: str
    memory_type: str
    project: str
    agent: str
    date: str
    updated: str
    supersedes: list[str]
    superseded_by: str | None
    """The next page in its chain."""
    current: list[str]
    """The pages at the end of its chain, if it is superseded."""
    contested: bool
    """It is one of several live successors, or in a circle of them."""
    conflict: bool
    """It is a conflict copy, or has one."""


@dataclass(frozen=True)
class Listing:
    """One level of the tree, as full paths."""

    folders: dict[str, int]
    """Each with the number of pages at any depth below it."""
    pages: list[str]


class Corpus(CombinedView):
    """Paths are full paths. A page that the caller may not read is absent in every respect."""

    def __init__(self, repos: Sequence[RepoView], now: datetime, settings: Settings) -> None:
        super().__init__(repos)
        self.now = now
        self.settings = settings

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.readable))

    def card(self, path: str) -> Card | None:
        row = self.row(path)
        return None if row is None else self.card_at(row)

    def cards(self, folder: str = "", filters: Filters = ALL_PAGES) -> list[Card]:
        """The pages at any depth below a folder, in order of path."""
        filters = dataclasses.replace(filters, folder=folder or filters.folder)
        return list(map(self.card_at, self.rows_matching(filters)))

    def paths(self, folder: str = "") -> list[str]:
        return sorted(map(self.path, np.flatnonzero(self.under(folder)).tolist()))

    def listing(self, folder: str = "", filters: Filters = ALL_PAGES) -> Listing:
        folders: dict[str, int] = {}
        pages = []
        depth = folder.count("/") + bool(folder) + 1
        for row in self.rows_matching(dataclasses.replace(filters, folder=folder)):
            path = self.path(row)
            parts = path.split("/", depth)
            if len(parts) > depth:
                inner = "/".join(parts[:-1])
                folders[inner] = folders.get(inner, 0) + 1
            else:
                pages.append(path)
        return Listing(folders, pages)

    def text(self, path: str) -> str | None:
        """The page's content, with `\\n` line ends."""
        row = self.row(path)
        return None if row is None else self.content(row)

    def page(self, path: str) -> Page | None:
        row = self.row(path)
        return None if row is None else self.page_at(row)

    def chain(self, path: str) -> list[str]:
        """The page with all that it supersedes and all that supersede it, newest first."""
        if (row := self.row(path)) is None:
            return []
        life = self.life
        entry = int(life.entry[row])
        rows = {entry} | reach(life.older, [entry]) | reach(life.newer, [entry])
        order = {member: (life.depth.get(member, 0), self.path(member)) for member in rows}
        return [
            self.path(row if member == entry else member)
            for member in sorted(rows, key=order.__getitem__)
        ]

    def backlinks(self, path: str) -> list[str]:
        row = self.row(path)
        return [] if row is None else sorted(map(self.path, rows_linking_to(self, row)))

    def similar_paths(self, path: str, limit: int = 3) -> list[str]:
        """What a path that names no page may have meant, likeliest first."""
        from rapidfuzz import fuzz, process

        paths = self.paths()
        slugs = [fold(slug_of(other)) for other in paths]
        slug = fold(slug_of(path[:1024]))
        scores = dict.fromkeys(map(self.path, self.having(title_key(slug))), 90.0)
        for wanted, choices, share in ((slug, slugs, 1), (name_of(slug), map(name_of, slugs), 0.9)):
            near = process.extract(wanted, list(choices), scorer=fuzz.ratio, score_cutoff=72)
            for _, score, at in near:
                scores[paths[at]] = max(scores.get(paths[at], 0), score * share)
        return sorted(scores, key=lambda other: (-scores[other], other))[:limit]

    def invalid(self) -> list[str]:
        """The pages that have `problems` of their own. A mount's are not ours to mend."""
        rows = np.flatnonzero(self.readable & self.flagged(Flag.INVALID) & ~self.mounted)
        return sorted(map(self.path, rows.tolist()))

    def lifecycle_problems(self) -> list[Problem]:
        """Each `supersedes` that is dangling, circular or from lower trust."""
        problems = [
            Problem(self.path(row), self.page_at(row).line_of("supersedes"), code, text, "warning")
            for row, code, text in self.life.faults
            if not self.mounted[row]
        ]
        return sorted(problems, key=lambda problem: (problem.path, problem.message))

    @cached_property
    def life(self) -> Lifecycle:
        return self.keep("lifecycle", lambda: lifecycle.work_out(self))

    @cached_property
    def status(self) -> Array:
        """Each row's number in `STATUSES`, now."""
        status = self.life.status
        valid_to, now = self.life.valid_to, self.now.timestamp()
        if now <= self.keep("first end", lambda: np.nanmin(np.append(valid_to, np.inf))):
            return status
        lapsed = valid_to < now
        return np.where(lapsed & (status == ACTIVE), np.uint8(EXPIRED), status)

    def matching(self, filters: Filters) -> Array:
        mask = self.under(filters.folder) if filters.folder else self.readable
        if is_page(filters.folder) and (row := self.row(filters.folder)) is not None:
            mask[row] = True
        if filters.status.lower() != ANY:
            mask = mask & (self.status == fields.STATUSES.index(filters.status.lower()))
        if filters.project:
            mask = mask & searchable_in(self, filters.project)
        if filters.sources:
            mask = mask & self.in_sources(filters.sources)
        for key, value in (*filters.where, *(("tags", tag) for tag in filters.tags)):
            mask = mask & self._where(key.strip().lower(), value)
        return mask

    def rows_matching(self, filters: Filters) -> list[int]:
        return sorted(np.flatnonzero(self.matching(filters)).tolist(), key=self.path)

    def page_at(self, row: int) -> Page:
        return parse_page(self.path(row), self.data(row))

    def card_at(self, row: int) -> Card:
        record, path, life = self.view.record(row), self.path(row), self.life
        entry = int(life.entry[row])
        superseded = self.status[row] == SUPERSEDED
        return Card(
            path=path,
            title=record.title,
            status=fields.STATUSES[self.status[row]],
            source=self.source(row),
            trust=fields.TRUST_LEVELS[self.trust[row]],
            version=record.version,
            size=record.size,
            summary=record.summary,
            tags=record.tags,
            type=record.type,
            memory_type=record.memory_type,
            project=record.project,
            agent=record.agent,
            date=record.date,
            updated=record.updated,
            supersedes=sorted(map(self.path, life.older.get(entry, ()))),
            superseded_by=self._successor(entry) if superseded else None,
            current=sorted(map(self.path, life.heads.get(entry, ()))) if superseded else [],
            contested=entry in self._contested,
            conflict=path in self._conflicted,
        )

    def _where(self, key: str, value: str) -> Array:
        word = value.strip().lower()
        if key == "status" and word in fields.STATUSES:
            return cast(Array, self.status == fields.STATUSES.index(word))
        if key == "trust" and word in fields.TRUST_LEVELS:
            return cast(Array, self.trust == fields.TRUST_LEVELS.index(word))
        # The value is typed as a page's is, so that `2026/03/04` finds `2026-03-04`.
        typed = value if key in fields.LISTS else str(fields.typed({key: value})[key])
        mask = np.zeros(len(self.readable), bool)
        mask[self.having(meta_key(key, typed.lstrip("#") if key == "tags" else typed))] = True
        return mask

    def _successor(self, row: int) -> str | None:
        newer = [new for new in self.life.newer.get(row, ()) if self.status[new] != RETRACTED]
        return min(map(self.path, newer or self.life.heads.get(row, [])), default=None)

    @cached_property
    def _contested(self) -> set[int]:
        rivals = ([row for row in heads if self.status[row] == ACTIVE] for heads in self.life.forks)
        return {row for rows in rivals if len(rows) > 1 for row in rows}

    @property
    def _conflicted(self) -> set[str]:
        def find() -> set[str]:
            rows = np.flatnonzero(self.readable & self.flagged(Flag.CONFLICT)).tolist()
            copies = set(map(self.path, rows))
            return copies | {conflict_original(path) or path for path in copies}

        return self.keep("conflicted", find)
