"""The small preferences that reorder near ties. Each is a share of a page's score."""

from __future__ import annotations

import re

import numpy as np

from gitmem.index.document import Flag, label_code
from gitmem.index.segment import Array
from gitmem.model.paths import fold, is_page, slug_of
from gitmem.recall.corpus import Corpus

_PROJECT, _AGENT = 0.02, 0.01
_TRUST = np.array([-0.03, -0.015, -0.005, 0.0])
_MENTION = 0.05
_RECENCY, _HALF_LIFE_DAYS = 0.015, 30
_IMPORTANCE, _CONFIDENCE = 0.03, 0.02
_ARCHIVED = -0.15
_RECORD = -0.5
MOST_BOOST = 1.001 + _PROJECT + _MENTION + _RECENCY + (_IMPORTANCE + _CONFIDENCE) / 2
"""No score is multiplied by more."""
_PATH_LIKE = re.compile(r"[\w@./-]+")
_MOST_MENTIONS = 32


def boosts(corpus: Corpus, rows: Array, mentioned: list[int], project: str) -> dict[str, Array]:
    """Each boost by name, for these rows."""
    column = corpus.view.column
    projects = column("project")[rows]
    in_project = projects == label_code(project) if project else projects != 0
    # Whole days, so that the order holds all day.
    age = corpus.now.timestamp() // 86400 - np.floor(column("changed")[rows] / 86400)
    recency = _RECENCY * _HALF_LIFE_DAYS / (_HALF_LIFE_DAYS + np.maximum(age, 0))
    found = {
        "scope": np.where(in_project, _PROJECT, _AGENT * (column("agent")[rows] != 0)),
        "trust": _TRUST[corpus.trust[rows]],
        "path": _MENTION * np.isin(rows, mentioned) if mentioned else np.zeros(len(rows)),
        "recency": _or_zero(recency),
        "importance": _or_zero(_IMPORTANCE * (column("importance")[rows] - 0.5)),
        "confidence": _or_zero(_CONFIDENCE * (column("confidence")[rows] - 0.5)),
        # An entry goes before its archived note, unless the note matches clearly better.
        "archived": _ARCHIVED
        * (corpus.flagged(Flag.ARCHIVED)[rows] & (corpus.life.entry[rows] != rows)),
    }
    if corpus.records.any():
        # What someone chose to write down goes before what was merely said.
        found["conversation"] = _RECORD * corpus.records[rows]
    return found


def mentioned_rows(corpus: Corpus, text: str) -> list[int]:
    """The pages whose path, or file name, the query spells out."""
    words = dict.fromkeys(word.strip("./") for word in _PATH_LIKE.findall(text))
    paths = [word for word in words if "/" in word or is_page(word)][:_MOST_MENTIONS]
    keys = [f"{'path' if '/' in path else 'name'}={fold(slug_of(path))}" for path in paths]
    rows = (corpus.row(path) for key in keys for path in corpus.find(key))
    return [row for row in rows if row is not None]


def _or_zero(values: Array) -> Array:
    return np.where(np.isnan(values), 0.0, values)
