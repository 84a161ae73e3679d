"""Settling one lesson, or one fact, that both sides changed."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeVar

from gitmem.model.entries import short_hash
from gitmem.model.facts import FactEntry, Value
from gitmem.model.lessons import CONFIDENCES, KINDS, SOURCES, LessonEntry
from gitmem.model.text import split_lines

T = TypeVar("T")


def changed(base: T | None, ours: T, theirs: T) -> list[T]:
    """What the sides made of a value: one result, or two where they disagree."""
    if ours == theirs or theirs == base:
        return [ours]
    return [theirs] if ours == base else [ours, theirs]


def settle_lesson(base: LessonEntry | None, ours: LessonEntry, theirs: LessonEntry) -> LessonEntry:
    """Evidence is the union of the signals, so one that both sides folded counts once."""

    def values(name: str) -> list[str]:
        return changed(getattr(base, name, None), getattr(ours, name), getattr(theirs, name))

    units = _merge_sets(base.units if base else frozenset(), ours.units, theirs.units)
    if ours.is_models and theirs.is_models:
        first = min(ours, theirs, key=lambda lesson: short_hash(lesson.text))
        ours, theirs = (
            replace(x, text=first.text, comments=first.comments) for x in (ours, theirs)
        )
    wordings = sorted(values("text"))
    # Two wordings of a new lesson have one gist. Two rewordings of an old one are people's work.
    reworded = "".join(f"  - also worded: {text}\n" for text in wordings[1:]) if base else ""
    return LessonEntry(
        text=wordings[0],
        date=min(values("date")),
        kind=max(values("kind"), key=list(KINDS).index),
        src=max(values("src"), key=SOURCES.index),
        conf=max(values("conf"), key=CONFIDENCES.index),
        last=max(values("last")),
        provisional=all(changed(base and base.provisional, ours.provisional, theirs.provisional)),
        carried=max(changed(base.carried if base else None, ours.carried, theirs.carried)),
        units=frozenset({unit.id: unit for unit in sorted(units)}.values()),
        needs=max(ours.needs, theirs.needs),
        comments="".join(sorted(values("comments"))),
        below=_both(values("below")) + reworded,
    ).promoted()


def relearned(base: LessonEntry, kept: LessonEntry) -> LessonEntry | None:
    """What is left of a lesson that one side pruned: only what the other side newly gave it."""
    if (kept.text, kept.below, kept.comments) != (base.text, base.below, base.comments):
        return kept
    fresh = kept.units - base.units
    return replace(kept, units=fresh, carried=0.0).awaiting(kept.needs) if fresh else None


def settle_fact(base: FactEntry | None, ours: FactEntry, theirs: FactEntry) -> FactEntry:
    """The later value stands, and the other is kept below it, as nobody has seen it replaced."""
    values = _merge_sets(_values(base) if base else frozenset(), _values(ours), _values(theirs))
    latest = max(changed(base.value if base else None, ours.value, theirs.value))
    loser, winner = sorted([ours, theirs], key=lambda fact: (fact.value == latest, str(fact)))
    old, won, lost = dict(base.details if base else ()), dict(winner.details), dict(loser.details)
    if loser.value.text != latest.text and not (base and loser.value == base.value):
        lost = old  # They describe the value that lost.
    details = {key: changed(old.get(key), won.get(key), lost.get(key))[0] for key in won | lost}
    return FactEntry(
        winner.predicate,
        latest,
        tuple((key, text) for key, text in details.items() if text is not None),
        frozenset(value for value in values if value.text != latest.text),
        _both(changed(base.below if base else None, ours.below, theirs.below)),
    )


def _values(fact: FactEntry) -> frozenset[Value]:
    return fact.rivals | {fact.value}


def _merge_sets(base: frozenset[T], ours: frozenset[T], theirs: frozenset[T]) -> frozenset[T]:
    return (ours & theirs) | ((ours | theirs) - base)


def _both(texts: list[str]) -> str:
    first, *others = sorted(texts)
    known = set(split_lines(first))
    return first + "".join(line for line in split_lines("".join(others)) if line not in known)
