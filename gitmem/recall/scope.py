"""Which pages belong in a project, for all pages at once. `model.projects` has the rule."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gitmem.config.people import PersonSettings
from gitmem.index.document import Flag, label_code
from gitmem.index.segment import Array
from gitmem.model import layout, projects
from gitmem.model.paths import conflict_original
from gitmem.model.rules import holds_rules
from gitmem.recall.combined_view import CombinedView
from gitmem.recall.lifecycle import ACTIVE

if TYPE_CHECKING:
    from gitmem.recall.corpus import Corpus


def of_project(corpus: CombinedView, project: str) -> Array:
    """The pages that name this project. There are none for no project."""
    codes = [label_code(name) for name in projects.names_of(project)]
    return np.isin(corpus.view.column("project"), np.array(codes, np.int64))


def applying_in(corpus: CombinedView, project: str) -> Array:
    """This project's pages and those of none. A mounted wiki's `project` keys are not ours."""
    unclaimed = corpus.view.column("project") == 0
    mask: Array = unclaimed | of_project(corpus, project) | corpus.mounted
    return mask


def searchable_in(corpus: CombinedView, project: str) -> Array:
    """As `applying_in`, less any digest or personal file that repeats another project's note.

    That loses no note, as each has a page of its own.
    """
    mask = applying_in(corpus, project)
    foreign = foreign_findings(corpus, project)
    for row in np.flatnonzero(corpus.flagged(Flag.QUOTES) & corpus.readable).tolist():
        quoted = (label_code(note) for _, _, note in corpus.view.record(row).quotes)
        mask[row] &= foreign.isdisjoint(quoted)
    return mask


def foreign_findings(corpus: CombinedView, project: str) -> set[int]:
    """The codes of the filed notes that are another project's."""
    findings = corpus.view.column("finding")
    is_foreign = corpus.readable & ~applying_in(corpus, project)
    return set(findings[is_foreign & (findings != 0)].tolist())


def known_to(corpus: Corpus, agent: str) -> Array:
    """The pages that are this agent's own, or no agent's."""
    ids = corpus.settings.of(PersonSettings).ids_of(agent)
    owner = corpus.view.column("agent")
    mask: Array = (owner == 0) | np.isin(owner, [label_code(one) for one in ids])
    return mask


def givable(corpus: Corpus, project: str, agent: str) -> Array:
    """The pages that a prompt of this agent, in this project, may be given."""
    is_ours = known_to(corpus, agent) | corpus.mounted
    is_trusted = corpus.trust >= layout.trust_rank("system")
    is_safe = is_trusted | ~corpus.flagged(Flag.PROCEDURAL)
    is_live = corpus.recalled & (corpus.status == ACTIVE)
    mask: Array = is_live & is_ours & is_safe & applying_in(corpus, project)
    return mask


def is_given_elsewhere(path: str) -> bool:
    """Whether it holds notices, rules or lessons, which are not given as pages."""
    return (conflict_original(path) or path) == layout.PINNED or holds_rules(path)
