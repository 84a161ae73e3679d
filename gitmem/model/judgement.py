"""Whether two texts say the same, contradict each other, or are merely alike. It needs no model.

Contradiction is found in English wording, and only where the two texts are otherwise about exactly
the same thing: one denies what the other affirms, or they give one subject different values. What
falls short of that is at most `CLOSE`, and is left to a reader to judge.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable
from dataclasses import replace
from enum import StrEnum

from gitmem.model import vocabulary as known
from gitmem.model.claims import Claim, Word, families_of, is_number, points_of, stem
from gitmem.model.gist import PAUSE, STOP, gist, words_of

CLOSE = 0.5
"""The `likeness` from which two texts are close."""
_OPENING_CHARS = 500
_PLACES = ("in", "on", "at", "inside", "within")
_MEANS = ("with", "via", "over", "using", "by", "as", "through")
_LIKE_ROLES = dict.fromkeys((*_PLACES, "for"), "in") | dict.fromkeys(_MEANS, "with") | {"is": ""}
_JOB = re.compile(r"[a-z]{3,}(?:ing|tion|ment)")
_VERSION = re.compile(r"\d+(?:\.\d+)+")
_IDENTIFIER = re.compile(r".*\w[-./:@_]\w.*|.*\d.*|.*/.*")
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{2,}")
_NOT_TOPICS = known.PREPOSITIONS | known.UNTELLING | known.CHOOSING | known.COPULAS
_NOT_TOPICS |= {"not", "no", "and", "or", "but", PAUSE, STOP}


class Verdict(StrEnum):
    SAME = "same"
    OPPOSED = "opposed"
    CLOSE = "close"
    UNRELATED = "unrelated"


def judge(one: str, other: str) -> Verdict:
    """How two texts stand to each other, whichever is given first."""
    if gist(one) == gist(other):
        return Verdict.SAME
    if any(_is_contradicted(point, _claims(other)) for point in points_of(one)):
        return Verdict.OPPOSED
    if likeness(one, other) >= CLOSE:
        return Verdict.CLOSE
    return Verdict.UNRELATED


def overrules(later: str, earlier: str) -> bool:
    """Whether `later` contradicts `earlier` and leaves no other point of it standing."""
    if subjects_of(later).isdisjoint(subjects_of(earlier)):
        return False
    claims = _claims(later)
    open_points = [point for point in points_of(earlier) if not set(point) <= set(claims)]
    return bool(open_points) and all(
        _is_contradicted(point, claims) or _is_contradicted(map(_for_any_job, point), claims)
        for point in open_points
    )


def likeness(one: str, other: str) -> float:
    """The share of their topics that two texts have in common, from 0 to 1."""
    ours = topics_of(one)
    theirs = topics_of(other)
    return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)


def is_close(short: str, other: str) -> bool:
    """Whether the `likeness` reaches `CLOSE`. A long text often shows early that it cannot."""
    end = other.find("\n\n", _OPENING_CHARS)
    if end > 0:
        ours = len(topics_of(short))
        # Were all of ours among them, the opening paragraphs would still have too many others.
        if 2 * ours < CLOSE * (ours + len(topics_of(other[: end + 2]))):
            return False
    return likeness(short, other) >= CLOSE


@functools.lru_cache(maxsize=1024)
def topics_of(text: str) -> frozenset[str]:
    """The stems of the words that say what a text is about."""
    topics = set()
    for word in set(words_of(text)) - _NOT_TOPICS:
        runs = _UNSPACED.findall(word)
        pairs = {run[at : at + 2] for run in runs for at in range(len(run) - 1)}
        topics |= pairs or {stem(word.casefold())}
    return frozenset(topics)


@functools.lru_cache(maxsize=4096)
def subjects_of(text: str) -> frozenset[str]:
    """Keys of which two opposed texts share at least one, by which to find the pairs to judge."""
    words = [word for claim in _claims(text) for word in claim.words]
    families = {f"rivals {number}" for word in words for number in families_of(word.text)}
    return frozenset(_VERSION.sub("#", word.stem) for word in words) | families


def _claims(text: str) -> list[Claim]:
    return [claim for point in points_of(text) for claim in point]


def _is_contradicted(point: Iterable[Claim], claims: list[Claim]) -> bool:
    # A claim that both texts make is no part of a disagreement between them.
    ours = list(point)
    theirs = [claim for claim in claims if claim not in ours]
    return any(_conflict(one, other) for one in ours if one not in claims for other in theirs)


def _for_any_job(claim: Claim) -> Claim:
    """Without its purpose: "never use Redis" takes back "use Redis for caching"."""
    words = tuple(word for word in claim.words if not _is_job(word))
    return replace(claim, words=words)


def _conflict(one: Claim, other: Claim) -> bool:
    if one.is_denied != other.is_denied:
        return _phrases(one) == _phrases(other) or _ends(one, other) or _ends(other, one)
    if len(one.words) != len(other.words):
        return False
    ours = one.stems - other.stems
    theirs = other.stems - one.stems
    if not ours:
        return not one.is_denied and (_is_reversed(one, other) or _has_opposite_role(one, other))
    if ours.total() > 1:
        return False
    first = next(word for word in one.words if word.stem in ours)
    second = next(word for word in other.words if word.stem in theirs)
    return _are_rival_values(one, first, other, second)


def _phrases(claim: Claim) -> dict[str, list[str]]:
    """Its stems by role, so that "in Go, use tabs" equals "use tabs for Go"."""
    phrases: dict[str, list[str]] = {}
    for word in claim.words:
        phrases.setdefault(_place(word), []).append(word.stem)
    return phrases


def _place(word: Word) -> str:
    return _LIKE_ROLES.get(word.role, word.role)


def _ends(ending: Claim, use: Claim) -> bool:
    """Whether one says that something is gone, and the other that it is used."""
    is_use = use.is_choice or any(word.text in known.PLACING for word in use.words)
    return ending.has_ended and ending.is_denied and is_use and ending.stems <= use.stems


def _is_reversed(one: Claim, other: Claim) -> bool:
    """As in "lint before tests" and "tests before lint"."""
    for role in known.SEQUENCE:
        ours = {word.stem for word in one.words if word.role == role}
        theirs = {word.stem for word in other.words if word.role == role}
        if ours and theirs and ours != theirs:
            return True
    return False


def _has_opposite_role(one: Claim, other: Claim) -> bool:
    """As in "migrate before deploying" and "migrate after deploying"."""
    pairs = list(zip(one.words, other.words, strict=True))
    if any(ours.stem != theirs.stem for ours, theirs in pairs):
        return False
    return any({ours.role, theirs.role} in known.OPPOSITES for ours, theirs in pairs)


def _are_rival_values(one: Claim, first: Word, other: Claim, second: Word) -> bool:
    """Whether the one word in which two claims differ is a value of which only one can hold."""
    if one.verb in known.ADDING or other.verb in known.ADDING:
        return False
    if is_number(first.text) and is_number(second.text):
        # Two things can both be forbidden, but two limits on one thing cannot both hold.
        is_binding = not one.is_denied or (one.is_limit and other.is_limit)
        is_alike = _place(first) == _place(second)
        return is_binding and is_alike and _is_amount(one, first) and _is_amount(other, second)
    if one.is_denied:
        return False
    if {first.text, second.text} in known.OPPOSITES:
        return first == one.words[-1] and second == other.words[-1]
    ours = families_of(first.text)
    theirs = families_of(second.text)
    if shared := ours & theirs:
        is_broad = all(known.RIVALS[number] in known.BROAD_RIVALS for number in shared)
        if is_broad and not any(word.role for word in one.words + other.words):
            return False
        return _is_chosen(one, first) and _is_chosen(other, second)
    if _VERSION.sub("#", first.text) == _VERSION.sub("#", second.text):
        return _is_chosen(one, first) and _is_chosen(other, second)
    if ours and theirs:
        return _is_attribute_value(one, first) and _is_attribute_value(other, second)
    return _is_sole_value(one, first, second) and _is_sole_value(other, second, first)


def _is_amount(claim: Claim, number: Word) -> bool:
    """False where the number says which thing is meant, as in "step 2" or "worker 3"."""
    at = claim.words.index(number)
    before = claim.words[at - 1] if at else Word("", "none")
    after = claim.words[at + 1].text if at + 1 < len(claim.words) else ""
    is_adjacent = before.role == number.role
    is_caption = len(claim.words) == 2 and at == 1 and not claim.is_choice
    if is_adjacent and (is_caption or before.text in known.LABELS):
        return False
    is_subject = not number.role and any(word.role == "is" for word in claim.words)
    is_circumstance = number.role in ("for", "if", "when") and is_adjacent
    if is_subject or is_circumstance:
        return False
    if after.removesuffix("s") in known.UNITS or (is_adjacent and before.text in known.ATTRIBUTES):
        return True
    if not is_adjacent:
        return claim.is_choice or bool(number.role)
    is_release = before.text in known.VERSIONED or bool(families_of(before.text))
    if number.text.isdigit() and not is_release:
        return False
    return number.role not in _PLACES or _is_chosen(claim, number)


def _is_chosen(claim: Claim, value: Word) -> bool:
    """False where the word says what a claim is about, or where it applies."""
    is_placing = any(word.text in known.PLACING for word in claim.words if word != value)
    if value.role in (*_PLACES, "to"):
        is_host = any(word.text == "runs" for word in claim.words)
        return is_placing or is_host or claim.verb in ("default", "set")
    if value.role:
        return value.role in ("is", "against", *_MEANS)
    if claim.is_choice:
        return True
    is_verb = value == claim.words[0] and value.text in ("rebase", "merge", "squash")
    is_command = claim.verb == "run" and claim.words[-1] != value and not claim.words[-1].role
    return value.text in known.MANNERS or is_verb or is_command


def _is_attribute_value(claim: Claim, value: Word) -> bool:
    """As "main" is in "the default branch is main", or in "set the branch to main"."""
    is_assigned = value.role == "is" or (value.role == "to" and claim.verb == "set")
    names = (word.text for word in claim.words if word.role != value.role)
    return is_assigned and not known.ATTRIBUTES.isdisjoint(names) and value == claim.words[-1]


def _is_sole_value(claim: Claim, value: Word, rival: Word) -> bool:
    """Whether the wording alone shows that there is room for just one, whatever the word is."""
    if [word.role for word in claim.words].count(value.role) > 1:
        return False
    if _is_attribute_value(claim, value):
        return not value.text.endswith("ed")  # "The branch is protected" names no branch.
    if claim.is_choice and not value.role:
        return not value.text.endswith("s") and any(map(_is_job, claim.words))
    is_named = _IDENTIFIER.fullmatch(value.text) and _IDENTIFIER.fullmatch(rival.text)
    return bool(is_named and value.role and _is_chosen(claim, value))


def _is_job(word: Word) -> bool:
    return word.role == "for" and _JOB.fullmatch(word.text) is not None
