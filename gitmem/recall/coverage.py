"""How much of what a text is about one passage of a page covers."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from gitmem.index.document import Field
from gitmem.index.segment import Array
from gitmem.recall.corpus import Corpus
from gitmem.recall.everyday_words import RARE, weight_of
from gitmem.recall.findings import units_said_elsewhere
from gitmem.recall.topics import Topic, Topics

_TITLE_BONUS = 0.5
_MISSING_COST = 0.25
# One shared word that is less of the text than this counts half.
_LONE_SHARE = 1 / 3
_TWO_NAMES = re.compile(r"\b(?=([A-Z][a-z]+) ([A-Z][a-z]+))")


@dataclass(frozen=True)
class Coverage:
    unit: int | None
    """The passage that covers most."""
    words: list[str]
    """Those of the text that it or the page's title has, the most telling first."""
    in_title: list[str]
    share: float
    """Of the text's weight."""
    evidence: float
    """The weight that is covered, less a part of the weight that is not."""
    is_namesake: bool
    """The page has another name that is like one in the text."""


def coverage_of(corpus: Corpus, topics: Topics, row: int) -> Coverage:
    """The title, aliases, tags and summary count as part of every passage."""
    held = _topics_by_unit(corpus, topics, row)
    namesakes = _namesakes(corpus, row, topics.query.text, _words(topics, held.max(axis=1)))
    held[[topic.word in namesakes for topic in topics.topics]] = 0
    weights = np.array([topic.weight for topic in topics.topics])
    covered = np.maximum(held[:, Field.NAME], held[:, Field.ABOUT])
    passages = held[:, Field.BODY :]
    unit = None
    if passages.any():
        # Among equals, the passage that has the words itself is the one to show.
        scores = weights @ np.maximum(passages, covered[:, None]) + weights @ passages / 100
        best = int(scores.argmax())
        unit = corpus.view.units(row)[Field.BODY + best]
        covered = np.maximum(covered, passages[:, best])
    found = float(weights @ covered)
    in_title = float(weights @ held[:, Field.NAME])
    share = found / topics.weight
    evidence = found + _TITLE_BONUS * in_title - _MISSING_COST * (topics.weight - found)
    if np.count_nonzero(covered) == 1 and share < _LONE_SHARE:
        evidence = min(evidence, evidence / 2)
    return Coverage(
        unit=unit,
        words=_words(topics, covered),
        in_title=_words(topics, held[:, Field.NAME]),
        share=share,
        evidence=evidence,
        is_namesake=bool(namesakes),
    )


def namesakes_in(prompt: str, text: str) -> set[str]:
    """The words of each full name in the prompt that `text` has only as part of another name.

    A prompt about Ada Byron is not about a page on Ada Lovelace.
    """
    found = set()
    for match in _TWO_NAMES.finditer(prompt):
        first, last = match.groups()
        if f"{first} {last.removesuffix('s')}" in text:
            continue
        has_first = re.search(rf"\b{first} [A-Z][a-z]", text)
        has_last = re.search(rf"[a-z] [A-Z][a-z]+ {last}\b", text)
        # A sentence's first word has a capital whatever it is.
        is_inside = prompt[: match.start()].rstrip(" ")[-1:].isalpha()
        if (has_first and _is_rare(last)) or (has_last and is_inside and _is_rare(first)):
            found |= {first.lower(), last.lower()}
    return found


def _topics_by_unit(corpus: Corpus, topics: Topics, row: int) -> Array:
    """For each topic and each unit of the page: 1 if it is there, less for a related word."""
    units = corpus.view.units(row)
    held = np.array([_units_having(topic, units) for topic in topics.topics])
    held[:, [unit - units.start for unit in units_said_elsewhere(corpus, row)]] = 0
    return held


def _namesakes(corpus: Corpus, row: int, prompt: str, in_page: list[str]) -> set[str]:
    """Only a page that has part of a full name is worth reading for that."""
    names = {name.lower() for pair in _TWO_NAMES.findall(prompt) for name in pair}
    return namesakes_in(prompt, corpus.content(row)) if names.intersection(in_page) else set()


def _units_having(topic: Topic, units: range) -> Array:
    first, end = np.searchsorted(topic.term.units, [units.start, units.stop])
    credit = np.zeros(len(units))
    credit[topic.term.units[first:end] - units.start] = topic.term.counts[first:end].clip(max=1)
    return credit


def _words(topics: Topics, credits: Array) -> list[str]:
    return [topic.word for topic, credit in zip(topics.topics, credits, strict=True) if credit]


def _is_rare(name: str) -> bool:
    return weight_of(name.lower()) == RARE
