"""What embeddings add to the score of a page."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gitmem.index.segment import Array
from gitmem.recall.corpus import Corpus

_WEIGHT = 1.5
# Unrelated texts reach about this cosine.
_FLOOR = 0.25


class SemanticScore(NamedTuple):
    """Cosines between the query and the pages."""

    rows: Array
    """That of each row's nearest passage."""
    known: Array
    """The rows that have been embedded."""
    passages: Callable[[int], Array]
    """Those of one row's passages."""

    def scores(self, keywords: Array, allowed: Array, full_match: float) -> Array:
        """On the scale of a page that has every word of the query.

        Where no page comes near that, the keywords have told little, and meaning decides.
        """
        top = float(keywords.max(initial=0))
        scores = _WEIGHT * max(top, full_match) * (self.rows - _FLOOR).clip(0) * allowed
        # A page that awaits embedding must not sink for that, so its keywords stand in.
        stand_in: Array = scores.max(initial=0) * keywords / (top or 1)
        return np.where(self.known, scores, stand_in)


Similarity = Callable[[Corpus, str, Array], SemanticScore]
"""Takes the query's text and a mask of the rows that matter."""
