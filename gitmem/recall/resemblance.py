"""Finding the pages that say the same as a text, contradict it, or come close."""

from __future__ import annotations

import itertools
import re
from typing import NamedTuple

from gitmem.index.segment import Array
from gitmem.model.gist import gist
from gitmem.model.judgement import Verdict, is_close, judge
from gitmem.recall.corpus import Corpus
from gitmem.recall.query import read_query
from gitmem.recall.ranking import Match, Ranking

SHORT_CHARS = 600
"""Up to this length a text is one statement, of which another can say the opposite."""
_CANDIDATES = 20
_COMPARED_CHARS = 4000
_START_CHARS = 1000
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


def same_as(corpus: Corpus, text: str, allowed: Array) -> int | None:
    """The row of an allowed page that says the same as the text."""
    rows = (match.row for match in best_matches(corpus, text, allowed, _CANDIDATES))
    return next((row for row in rows if is_same_text(text, corpus.page_at(row).body)), None)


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
    # Most long pages differ early, which spares reading them through.
    starts = [gist(body[:_START_CHARS]).split() for body in bodies]
    if shorter > _START_CHARS and starts[0][:_TELLING_WORDS] != starts[1][:_TELLING_WORDS]:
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
    theirs = untitled(body)[:_COMPARED_CHARS]
    verdicts = set()
    if len(ours) <= SHORT_CHARS:
        verdicts = {judge(ours, part) for part in _short_parts(corpus, match, theirs)}
    if Verdict.OPPOSED in verdicts:
        return Verdict.OPPOSED
    if verdicts - {Verdict.UNRELATED} or is_close(ours, theirs):
        return Verdict.CLOSE
    return Verdict.UNRELATED


def _short_parts(corpus: Corpus, match: Match, body: str) -> list[str]:
    """A short page whole, and the sentences of the passage that matched."""
    parts = [body]
    if match.unit is not None:
        passage = corpus.view.passage(match.unit)
        parts += _SENTENCE_END.split(corpus.content(match.row)[passage.start : passage.end])
    return [part for part in parts if len(part) <= SHORT_CHARS]
