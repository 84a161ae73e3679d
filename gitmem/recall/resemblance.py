"""Finding the pages that say the same as a text, contradict it, or come close."""

from __future__ import annotations

import itertools
import re
from typing import NamedTuple

from gitmem.index.segment import Array
from gitmem.model.gist import gist
from gitmem.model.judgement import Verdict, judge
from gitmem.recall.corpus import Corpus
from gitmem.recall.query import read_query
from gitmem.recall.ranking import Match, Ranking

_CANDIDATES = 20
_COMPARED_CHARS = 4000
_TELLING_WORDS = 8
_TITLE = re.compile(r"\s*#[ \t][^\n]*\n")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n(?=\s*[-*+#\n])")


class Resemblance(NamedTuple):
    row: int
    verdict: Verdict


def resembling(corpus: Corpus, text: str, allowed: Array) -> list[Resemblance]:
    """Of the allowed pages, those that are not unrelated to the text: the same ones first."""
    found = []
    for match in best_matches(corpus, text, allowed, _CANDIDATES):
        verdict = _verdict(corpus, match, text)
        if verdict is not Verdict.UNRELATED:
            found.append(Resemblance(match.row, verdict))
    return sorted(found, key=lambda one: list(Verdict).index(one.verdict))


def best_matches(corpus: Corpus, text: str, allowed: Array, most: int) -> list[Match]:
    if not allowed.any():
        return []
    query = read_query(text[:_COMPARED_CHARS], operators=False)
    return list(itertools.islice(Ranking(corpus, query, allowed).matches(), most))


def is_same_text(one: str, other: str) -> bool:
    """Whether two bodies say the same. Titles count only where the rest is too short to tell."""
    bodies = [untitled(one), untitled(other)]
    shorter, longer = sorted(map(len, bodies))
    if longer > 2 * shorter + 100:
        return False
    ours, theirs = map(gist, bodies)
    if ours != theirs or not ours:
        return False
    are_titled = _TITLE.match(one) and _TITLE.match(other)
    return not are_titled or len(ours.split()) >= _TELLING_WORDS or gist(one) == gist(other)


def untitled(body: str) -> str:
    """Without its first heading, unless that is all there is."""
    title = _TITLE.match(body)
    if title and body[title.end() :].strip():
        return body[title.end() :]
    return body


def _verdict(corpus: Corpus, match: Match, text: str) -> Verdict:
    body = corpus.page_at(match.row).body
    if is_same_text(text, body):
        return Verdict.SAME
    ours = untitled(text)[:_COMPARED_CHARS]
    parts = [untitled(body)[:_COMPARED_CHARS]]
    if match.unit is not None:
        # A long page resembles a short text in one of its sentences.
        passage = corpus.view.passage(match.unit)
        parts += _SENTENCE_END.split(corpus.content(match.row)[passage.start : passage.end])
    verdicts = {judge(ours, part[:_COMPARED_CHARS]) for part in parts}
    if Verdict.OPPOSED in verdicts:
        return Verdict.OPPOSED
    if verdicts == {Verdict.UNRELATED}:
        return Verdict.UNRELATED
    return Verdict.CLOSE
