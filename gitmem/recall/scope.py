"""Which pages belong in a project, for all pages at once. `model.projects` has the rule."""

from __future__ import annotations

import numpy as np

from gitmem.index.document import label_code
from gitmem.index.segment import Array
from gitmem.model import projects
from gitmem.recall.combined_view import CombinedView


def of_project(corpus: CombinedView, project: str) -> Array:
    """The pages that name this project. There are none for no project."""
    codes = [label_code(name) for name in projects.names_of(project)]
    return np.isin(corpus.view.column("project"), np.array(codes, np.int64))


def applying_in(corpus: CombinedView, project: str) -> Array:
    """This project's pages and those of none. A mounted wiki's `project` keys are not ours."""
    unclaimed = corpus.view.column("project") == 0
    mask: Array = unclaimed | of_project(corpus, project) | corpus.mounted
    return mask
