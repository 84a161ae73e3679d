"""Reading a text as claims: short statements, each affirmed or denied.

"Use tabs, not spaces, in Go" is two claims: "use tabs in Go", and the denial of "use spaces in Go".
"""

from __future__ import annotations

import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import Stemmer

from gitmem.model import vocabulary as known
from gitmem.model.gist import PAUSE, STOP, words_of

_MOST_SENTENCES = 100
_LONGEST_CLAUSE = 40
_CLAUSE_STARTS = known.CHOOSING - {"using", "like"} | {"not", "avoid"}
_SPELLINGS = (
    (re.compile(r"\b(\d+)-(?=[a-z]{3})"), r"\1 "),
    (re.compile(r"\bany more\b(?=\W*$)", re.IGNORECASE), "anymore"),
    (re.compile(r"\b(switch|fine|ok|okay) to\b", re.IGNORECASE), r"\1"),
    (re.compile(r"\bcall me\b", re.IGNORECASE), "my name is"),
    (re.compile(r"\b(be|is|are) in\b", re.IGNORECASE), r"\1 written in"),
)
_NUMBER = re.compile(r"[-<>=~^$€£v]{0,2}\d[\d.,:x]*(?:[a-z%+]{0,3})")


@dataclass(frozen=True)
class Word:
    text: str
    role: str
    """The preposition whose phrase it is in, `is` after a copula, or `""` before either."""

    @property
    def stem(self) -> str:
        return stem(self.text)


@dataclass(frozen=True)
class Claim:
    words: tuple[Word, ...]
    """In order, without negations, prepositions and verbs of choosing."""
    is_denied: bool
    is_choice: bool
    """Its verb is one such as "use" or "prefer"."""
    has_ended: bool
    """It says that something is no longer used, as "we dropped Redis" does."""
    is_limit: bool
    """It has a word such as "exceed" or "under"."""

    @functools.cached_property
    def stems(self) -> Counter[str]:
        return Counter(word.stem for word in self.words)

    @property
    def verb(self) -> str:
        if self.is_choice:
            return "use"
        return next((word.text for word in self.words if not word.role), "")


@functools.lru_cache(maxsize=4096)
def points_of(text: str) -> tuple[tuple[Claim, ...], ...]:
    """The points that a text makes. The claims of a sentence that share a verb are one point."""
    points: list[tuple[Claim, ...]] = []
    for sentence in itertools.islice(_sentences(words_of(_respelt(text))), _MOST_SENTENCES):
        by_verb: dict[str, list[Claim]] = {}
        for clause in _clauses(sentence):
            for claim in map(_claim, _both_sides(clause)):
                if claim.words:
                    by_verb.setdefault(claim.verb, []).append(claim)
        points += map(tuple, by_verb.values())
    return tuple(points)


@functools.lru_cache(maxsize=1 << 14)
def stem(word: str) -> str:
    if word in known.PROTOCOLS or not word.isalpha():
        return word
    # A stemmer has state, so threads cannot share one.
    return str(Stemmer.Stemmer("english", 0).stemWord(word))


def is_number(word: str) -> bool:
    """Whether it is an amount or a version, such as `80`, `30s`, `v2` or `>=3.11`."""
    return _NUMBER.fullmatch(word) is not None


def families_of(word: str) -> frozenset[int]:
    """The numbers of the sets in `RIVALS` that have the word."""
    return _families().get(stem(word.casefold()), frozenset())


@functools.cache
def _families() -> dict[str, frozenset[int]]:
    found: dict[str, frozenset[int]] = {}
    for number, family in enumerate(known.RIVALS):
        for member in map(stem, family):
            found[member] = found.get(member, frozenset()) | {number}
    return found


def _respelt(text: str) -> str:
    """With the usual spelling of a few phrases that have several."""
    for pattern, usual in _SPELLINGS:
        text = pattern.sub(usual, text)
    return text


def _sentences(words: list[str]) -> Iterator[list[str]]:
    """Each sentence, up to the reason that it gives."""
    for is_stop, sentence in itertools.groupby(words, lambda word: word == STOP):
        if not is_stop:
            yield list(itertools.takewhile(lambda word: word not in known.REASONS, sentence))


def _clauses(sentence: list[str]) -> list[list[str]]:
    """Cut where a second instruction starts, as in "don't use npm, use pnpm"."""
    clauses: list[list[str]] = [[]]
    for at, word in enumerate(sentence):
        rest = sentence[at + 1 : at + 3]
        if word in (PAUSE, "and", "but") and _is_whole(clauses[-1]) and _starts_clause(rest):
            clauses.append([])
        else:
            clauses[-1].append(word)
    return [clause for clause in clauses if len(clause) <= _LONGEST_CLAUSE]


def _is_whole(clause: list[str]) -> bool:
    """False for an opening phrase such as "in Go", which belongs to what follows."""
    return bool(clause) and (clause[0] not in known.PREPOSITIONS or PAUSE in clause)


def _starts_clause(words: list[str]) -> bool:
    if words[:1] == ["not"]:
        return len(words) > 1 and words[1] in _CLAUSE_STARTS
    return bool(words) and words[0] in _CLAUSE_STARTS


def _both_sides(clause: list[str]) -> list[list[str]]:
    """A clause that sets one thing against another, as what it affirms and what it denies."""
    contrast = _contrast(clause)
    if not contrast:
        return [clause]
    chosen = clause[: contrast.start]
    after = clause[contrast.stop :]
    ends = (at for at, word in enumerate(after) if at and word in known.PREPOSITIONS | {PAUSE})
    end = next(ends, len(after))
    rejected = after[:end]
    shared = after[end:]
    slot = _slot(chosen, rejected)
    denied = ["not", *chosen[: slot.start], *rejected, *chosen[slot.stop :]]
    return [chosen + shared, denied + shared]


def _contrast(clause: list[str]) -> slice | None:
    """Where "not", "instead of", "rather than" or "over" stands between two alternatives."""
    for at in range(1, len(clause) - 1):
        before = clause[:at]
        pair = (clause[at], clause[at + 1])
        if not known.NEGATIONS.isdisjoint(before):
            return None
        if pair in (("instead", "of"), ("rather", "than")):
            return slice(at, at + 2)
        if pair in ((PAUSE, "not"), ("and", "not"), ("but", "not")) and _is_whole(before):
            return slice(at, at + 2)
        if known.CHOOSING.isdisjoint(before[:-1]):
            continue
        is_carried = pair[1] in known.PROTOCOLS and before[-1] not in known.PROTOCOLS
        if pair[0] == "not" or (pair[0] == "over" and not is_carried):
            return slice(at, at + 1)
        if pair[0] == "to" and "prefer" in before[:-1]:
            return slice(at, at + 1)
    return None


def _slot(chosen: list[str], rejected: list[str]) -> slice:
    """The words of `chosen` that `rejected` is an alternative to."""
    first = rejected[0] if rejected else ""
    for at, word in enumerate(chosen):
        is_rival = families_of(word) & families_of(first) or (is_number(word) and is_number(first))
        if is_rival or word == first:
            return slice(at, at + len(rejected))
    for at, word in enumerate(chosen):
        if word in known.CHOOSING:
            phrases = (n for n in range(at + 1, len(chosen)) if chosen[n] in known.PREPOSITIONS)
            return slice(at + 1, next(phrases, len(chosen)))
    return slice(max(len(chosen) - len(rejected), 1), len(chosen))


def _claim(clause: list[str]) -> Claim:
    words: list[Word] = []
    role = ""
    negations = 0
    is_choice = False
    has_ended = "longer" in clause and "no" in clause
    for text in clause:
        # After "if" or "when", a negation is part of the condition.
        is_condition = role in ("if", "when", "unless", "while")
        if text == PAUSE:
            role = ""
        elif text in known.ENDINGS and not words:
            negations += 1
            has_ended = True
        elif text in known.NEGATIONS and not is_condition:
            negations += 1
        elif text in known.CHOOSING and not is_condition and (text != "using" or not words):
            is_choice = True
            role = ""
        elif text in known.COPULAS and not is_condition:
            role = "is"
        elif text in known.PREPOSITIONS:
            role = text
        elif text not in known.UNTELLING and not (role and text in known.WHOLE_PROJECT):
            words.append(Word(known.SYNONYMS.get(text) or known.NUMBERS.get(text, text), role))
    last = clause[-1] if clause else ""
    if last in known.PREPOSITIONS:
        words.append(Word(last, ""))  # As in "turn caching on".
    is_limit = not known.LIMITS.isdisjoint(clause)
    return Claim(tuple(words), negations % 2 == 1, is_choice, has_ended, is_limit)
