"""The pages that `review` compares, and which of them a reader can meet together."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gitmem.core.source_map import split
from gitmem.features.lessons.rules import REPLACED_BY
from gitmem.index.document import Flag, meta_key
from gitmem.model import frontmatter, layout, rules
from gitmem.model.paths import fold, is_under, name_of, slug_of
from gitmem.recall.corpus import Corpus
from gitmem.recall.disagreements import recency
from gitmem.recall.lifecycle import ACTIVE
from gitmem.recall.resemblance import SHORT_CHARS, untitled

# Logs say what was so at the time, and a fact's new value replaces its old one by itself.
_NOT_COMPARED = (layout.EPISODES, layout.FACTS, layout.JOURNAL, layout.RECORDS)


@dataclass(frozen=True, slots=True)
class Memory:
    """One page. Its text is read again when needed, so that a large base fits in memory."""

    row: int
    path: str
    title: str
    project: str
    agent: str
    """The one agent that is given it; empty if all are."""
    is_rule: bool
    is_short: bool

    @property
    def is_private(self) -> bool:
        return bool(layout.root_of(self.path))

    @property
    def is_titled(self) -> bool:
        """False where only its file's name stands in for a title."""
        return self.title != slug_of(name_of(self.path))

    def covers(self, other: Memory) -> bool:
        """Whether all who are given the other page are given this one."""
        return (
            self.project in ("", other.project)
            and self.agent in ("", other.agent)
            and self.is_private <= other.is_private
            and self.is_rule >= other.is_rule
        )

    def can_disagree_with(self, other: Memory) -> bool:
        """Two projects may differ, and a narrower rule is an exception to a wider one."""
        if self.is_rule and other.is_rule:
            return (self.project, self.agent) == (other.project, other.agent)
        return self.project == other.project or not (self.project and other.project)


def memories_in(corpus: Corpus) -> list[Memory]:
    """The active pages that were remembered, or that agents wrote."""
    is_memory = corpus.trust == layout.trust_rank("agent")
    is_memory[corpus.having(meta_key("origin", "memoized"))] = True
    is_live = corpus.recalled & (corpus.status == ACTIVE) & ~corpus.mounted
    is_own_page = corpus.life.entry == np.arange(len(is_live))
    is_original = is_own_page & ~corpus.flagged(Flag.QUOTES | Flag.CONFLICT)
    found = []
    for row in np.flatnonzero(is_memory & is_live & is_original).tolist():
        path = corpus.path(row)
        inner = split(path)[1]
        record = corpus.view.record(row)
        if _is_compared(inner) and record.memory_type != "episodic":
            is_rule = rules.is_rule(inner)
            agent = layout.owning_agent(inner) or ""
            is_short = record.size < 4 * SHORT_CHARS and len(body_of(corpus, row)) <= SHORT_CHARS
            project = fold(record.project)
            found.append(Memory(row, path, record.title, project, agent, is_rule, is_short))
    return found


def body_of(corpus: Corpus, row: int) -> str:
    """Without frontmatter and title."""
    return untitled(frontmatter.split(corpus.content(row)).body).strip()


def newest_first(corpus: Corpus, memories: list[Memory]) -> list[Memory]:
    return sorted(memories, key=lambda one: (recency(corpus, one.row), one.path), reverse=True)


def was_restored_beside(corpus: Corpus, one: Memory, other: Memory) -> bool:
    """Whether someone brought back a rule that the other had replaced, so that both hold."""
    replacers = tuple(corpus.page_at(one.row).values(REPLACED_BY))
    return one.is_rule and other.path.endswith(replacers)


def _is_compared(path: str) -> bool:
    if layout.has_meaning(path) or layout.is_daily_note(path) or rules.is_lessons(path):
        return False
    return not any(is_under(path, place) for place in _NOT_COMPARED)
