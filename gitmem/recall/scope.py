"""Which pages belong in a project, for all pages at once. `model.projects` has the rule."""

from __future__ import annotations

import numpy as np

from gitmem.index.document import Flag, label_code
from gitmem.index.segment import Array
from gitmem.model import layout, projects
from gitmem.model.paths import conflict_original
from gitmem.model.rules import holds_rules
from gitmem.recall.combined_view import CombinedView
from gitmem.recall.corpus import Corpus
from gitmem.recall.lifecycle import ACTIVE


def of_project(corpus: CombinedView, project: str) -> Array:
    """The pages that name this project. There are none for no project."""
    codes = [label_code(name) for name in projects.names_of(project)]
    return np.isin(corpus.view.column("project"), np.array(codes, np.int64))


def applying_in(corpus: CombinedView, project: str) -> Array:
    """This project's pages and those of none. A mounted wiki's `project` keys are not ours."""
    unclaimed = corpus.view.column("project") == 0
    mask: Array = unclaimed | of_project(corpus, project) | corpus.mounted
    return mask


def givable(corpus: Corpus, project: str, agent: str) -> Array:
    """The pages that a prompt of this agent, in this project, may be given."""
    owner = corpus.view.column("agent")
    is_ours = (owner == 0) | (owner == label_code(agent)) | corpus.mounted
    is_trusted = corpus.trust >= layout.trust_rank("system")
    is_safe = is_trusted | ~corpus.flagged(Flag.PROCEDURAL)
    is_live = corpus.recalled & (corpus.status == ACTIVE)
    mask: Array = is_live & is_ours & is_safe & applying_in(corpus, project)
    return mask


def is_given_elsewhere(path: str) -> bool:
    """Whether it holds notices, rules or lessons, which are not given as pages."""
    return (conflict_original(path) or path) == layout.PINNED or holds_rules(path)
