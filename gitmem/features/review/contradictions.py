"""Finding the pages that disagree, at a cost that grows as the number of sentences does.

Two claims can be opposed only if they differ in one word at most, or if one says that something has
ended. So each claim is filed under its words with each left out in turn, and only sentences that
share such a key are judged.
"""

from __future__ import annotations

import itertools
import re
from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gitmem.features.review.pages import Memory, body_of, newest_first, was_restored_beside
from gitmem.model import vocabulary as known
from gitmem.model.claims import Claim, families_of, is_number, points_of, stem
from gitmem.model.entries import short_hash
from gitmem.model.gist import gist
from gitmem.model.judgement import Verdict, judge, topics_of
from gitmem.model.markdown import mask_fences
from gitmem.model.text import one_line
from gitmem.recall.corpus import Corpus

_NOTE_BYTES = 3000
"""A longer page is read only if another has its title."""
_SENTENCE_CHARS = 200
_MOST_SENTENCES = 200
_NEIGHBOURS = 6
"""Under a key that many sentences have, each is judged against this many."""
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n(?=\s*(?:[-*+#|>\n]|\d+\. ))")
_LIST_MARK = re.compile(r"\A(?:[-*+]|\d+\.) +")
_NOT_A_STATEMENT = re.compile(r"[#|>:<]|\[.\]|!\[|\{\{|.*[?:]\Z")
_POINTING = re.compile(r"(?i)\b(?:it|its|this|these|those|they|them|here|above|below)\b")
_GENERAL = frozenset(map(stem, known.ATTRIBUTES | known.UNITS | {"value", "status", "set"}))


class Statement(NamedTuple):
    memory: Memory
    text: str


@dataclass(frozen=True)
class Pair:
    one: Statement
    other: Statement
    is_opposed: bool
    """If not, they are only alike, and a model may judge them."""

    @property
    def id(self) -> str:
        """It follows the words, so it outlasts a move, and an edit elsewhere in either page."""
        sides = (f"{side.memory.project}:{gist(side.text)}" for side in (self.one, self.other))
        return short_hash(*sorted(sides), size=16)


def pairs_among(corpus: Corpus, memories: list[Memory]) -> Iterator[Pair]:
    """The statements of different pages that are opposed, or that differ in one word."""
    statements = list(_statements(corpus, memories))
    seen: set[tuple[int, int]] = set()
    for ending, numbers in _sharing_a_key(statements):
        for first, second in _to_judge(ending, numbers):
            one = statements[first]
            other = statements[second]
            if (first, second) in seen or not _are_about_one_thing(one, other):
                continue
            seen.add((first, second))
            verdict = judge(one.text, other.text)
            is_opposed = verdict is Verdict.OPPOSED
            if is_opposed and (_allows(corpus, one, other) or _allows(corpus, other, one)):
                continue
            if verdict is not Verdict.SAME:
                yield Pair(one, other, is_opposed)


def newer_first(corpus: Corpus, pair: Pair) -> list[Statement]:
    newer = newest_first(corpus, [pair.one.memory, pair.other.memory])[0]
    return sorted([pair.one, pair.other], key=lambda side: side.memory != newer)


def sentences_of(body: str) -> list[str]:
    """Those that state something: no code, heading, table, quotation, task or question."""
    parts = _SENTENCE_END.split(mask_fences(body), _MOST_SENTENCES)[:_MOST_SENTENCES]
    lines = (_LIST_MARK.sub("", one_line(_below_heading(part))) for part in parts)
    short = (line for line in lines if 0 < len(line) <= _SENTENCE_CHARS)
    return [line for line in dict.fromkeys(short) if not _NOT_A_STATEMENT.match(line)]


def _below_heading(part: str) -> str:
    text = part.strip()
    return text.partition("\n")[2] if text.startswith("#") else text


def _statements(corpus: Corpus, memories: list[Memory]) -> Iterator[Statement]:
    titles = Counter(memory.title.casefold() for memory in memories)
    # Neighbours under a key are then of one project, where there are several.
    for memory in sorted(memories, key=lambda one: one.project):
        is_note = corpus.view.record(memory.row).size <= _NOTE_BYTES
        if is_note or titles[memory.title.casefold()] > 1:
            for sentence in sentences_of(body_of(corpus, memory.row)):
                yield Statement(memory, sentence)


def _sharing_a_key(statements: list[Statement]) -> Iterator[tuple[int | None, list[int]]]:
    """Sets of statements by number; with each, the one that ends what the others use, if any."""
    keys = array("q")
    owners = array("q")
    endings: dict[int, int] = {}
    for number, statement in enumerate(statements):
        claims = [claim for point in points_of(statement.text) for claim in point]
        own = {key for claim in claims for key in _keys(claim)}
        keys.extend(own)
        owners.extend([number] * len(own))
        ended = (claim for claim in claims if claim.has_ended)
        endings |= {_use_key(claim.words[0].stem): number for claim in ended}
    uses = {key for key in keys if key in endings}
    order = np.argsort(keys, kind="stable")
    ordered = np.array(keys, np.int64)[order]
    numbers = np.array(owners, np.int64)[order]
    shared, starts, counts = np.unique(ordered, return_index=True, return_counts=True)
    for at in np.flatnonzero(counts > 1).tolist():
        key = int(shared[at])
        if key in uses or not key % 2:
            yield endings.get(key), numbers[starts[at] : starts[at] + counts[at]].tolist()


def _keys(claim: Claim) -> Iterator[int]:
    """Even keys are for its words less one. Odd keys are for each thing that it uses or ends."""
    stems = sorted(word.stem for word in claim.words)
    yield hash(tuple(stems)) & ~1
    for at in range(len(stems)):
        rest = (*stems[:at], *stems[at + 1 :], "")
        # "Use npm" has nothing left, so the kind of thing that it names stands in.
        families = families_of(stems[at]) if len(stems) == 1 else [-1]
        yield from (hash((rest, family)) & ~1 for family in families)
    is_placing = any(word.text in known.PLACING for word in claim.words)
    if claim.is_choice or is_placing or claim.has_ended:
        yield from map(_use_key, stems)


def _use_key(word: str) -> int:
    return hash(word) | 1


def _to_judge(ending: int | None, numbers: list[int]) -> Iterator[tuple[int, int]]:
    if ending is not None:
        return ((min(ending, n), max(ending, n)) for n in numbers if n != ending)
    steps = range(1, _NEIGHBOURS + 1)
    return itertools.chain.from_iterable(zip(numbers, numbers[n:], strict=False) for n in steps)


def _are_about_one_thing(one: Statement, other: Statement) -> bool:
    """A sentence takes its subject from its page, unless it is the page or names that itself."""
    ours = one.memory
    theirs = other.memory
    if ours.row == theirs.row or not ours.can_disagree_with(theirs):
        return False
    if ours.title.casefold() == theirs.title.casefold():
        return True
    if _is_its_own_title(one) and _is_its_own_title(other):
        return True
    if ours.is_short and theirs.is_short and not (ours.is_titled or theirs.is_titled):
        return True
    if _POINTING.search(one.text) or _POINTING.search(other.text):
        return False
    shared = topics_of(one.text) & topics_of(other.text)
    subject = {word for word in shared - _GENERAL if not is_number(word)}
    return bool(subject) and _is_in_scope(ours, shared) and _is_in_scope(theirs, shared)


def _is_its_own_title(statement: Statement) -> bool:
    return topics_of(statement.memory.title) <= topics_of(statement.text)


def _is_in_scope(memory: Memory, shared: frozenset[str]) -> bool:
    """In a longer page, what both sentences name must be at least half of what the title does."""
    named = topics_of(memory.title)
    return memory.is_short or 2 * len(named & shared) >= len(named)


def _allows(corpus: Corpus, one: Statement, other: Statement) -> bool:
    """Whether one's page was kept beside the other, or says both, and so of different things."""
    if was_restored_beside(corpus, one.memory, other.memory):
        return True
    return other.text in sentences_of(body_of(corpus, one.memory.row))
