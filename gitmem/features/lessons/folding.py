"""Keeping the stores of lessons: folding signals in, pruning, retention and generalising."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass, replace
from datetime import date, timedelta

from gitmem.config.memory import LessonSettings
from gitmem.features.lessons.files import LessonFile, stores
from gitmem.features.lessons.signals import (
    TEXT_CHARS,
    Signal,
    pending_signals,
    signals_before,
    unit_id,
)
from gitmem.features.llm.advice import Advice, json_list, numbered, positions, prompt_for
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.dates import try_date
from gitmem.model.draft import Draft
from gitmem.model.entries import mark, short_hash
from gitmem.model.gist import gist
from gitmem.model.lessons import CONFIDENCES, KINDS, SOURCES, LessonEntry
from gitmem.model.paths import name_of
from gitmem.model.problems import Problem
from gitmem.model.quoting import counted, inline

_COUNTED_SIGNALS = 8
_GENERALISE = (
    "Above are numbered lessons. Where several are cases of one rule, state that rule in one "
    'sentence. Answer with JSON only, as [{"lessons": [N, M], "rule": TEXT}], or [] if none are.'
)


@dataclass(frozen=True)
class Folded:
    signals: int
    pruned: list[str]
    problems: list[Problem]


def plan_fold(tree: Tree, settings: LessonSettings, today: date) -> tuple[ChangeSet, Folded]:
    """Count each pending signal into its lesson, then prune each store to its caps."""
    draft, pruned = Draft(tree), []
    signals, problems = pending_signals(tree)
    for agent in dict.fromkeys([*stores(tree), *(signal.agent for signal in signals)]):
        store = LessonFile(tree, agent)
        # One that is in both places was folded before, and came back by a revert or a retry.
        mine = [s for s in signals if s.agent == agent and tree.read(s.folded_path) is None]
        _fold(store, mine, settings)
        pruned += _prune(store, settings, today)
        store.save(draft)
    for signal in signals:
        data = tree.read(signal.folded_path) or tree.read(signal.pending_path) or b""
        draft.move(signal.pending_path, signal.folded_path, data)
    message = f"Fold {counted(len(signals), 'signal')} and prune {counted(len(pruned), 'lesson')}"
    return draft.changes("lessons-fold", message), Folded(len(signals), pruned, problems)


def plan_lesson(tree: Tree, signal: Signal, settings: LessonSettings) -> ChangeSet:
    """One signal folded straight in, so that an approver sees the lesson that it makes."""
    draft, store = Draft(tree), LessonFile(tree, signal.agent)
    _fold(store, [signal], settings)
    store.save(draft)
    return draft.changes("lessons-signal", f"Teach the lesson: {inline(signal.text, 60)}")


def plan_retention(tree: Tree, settings: LessonSettings, today: date) -> ChangeSet:
    """Delete old folded signals. Their evidence stays, no longer named one by one."""
    old = signals_before(tree, (today - timedelta(days=settings.signal_days)).isoformat())
    draft, gone = Draft(tree), {unit_id(name_of(path)) for path in old}
    for path in old:
        draft.write(path, None)
    for agent in stores(tree) if old else []:
        store = LessonFile(tree, agent)
        for number, lesson in store.lessons.items():
            if retired := {unit for unit in lesson.units if unit.id in gone}:
                carried = lesson.carried + sum(unit.weight for unit in sorted(retired))
                store.put(number, replace(lesson, units=lesson.units - retired, carried=carried))
        store.save(draft)
    return draft.changes("lessons-retire", f"Delete {counted(len(old), 'old signal')}")


def plan_generalise(tree: Tree, advice: Advice) -> ChangeSet:
    """Let the model replace several active lessons by the one rule that they are cases of."""
    draft = Draft(tree)
    for agent in stores(tree):
        store = LessonFile(tree, agent)
        offered = [
            number
            for number, lesson in store.lessons.items()
            if lesson.kind != "constraint" and not lesson.provisional and not lesson.below
        ]
        inputs = numbered("lesson", [store.lessons[number].text for number in offered])
        groups = json_list(advice(prompt_for(_GENERALISE, *inputs))) if len(offered) > 1 else []
        for group in groups:
            if isinstance(group, dict) and isinstance(group.get("rule"), str):
                cases = [offered[i] for i in positions(group.get("lessons"), len(offered))]
                _generalise(store, cases, inline(group["rule"], TEXT_CHARS))
        store.save(draft)
    return draft.changes("lessons-generalise", "Generalise lessons")


def worth(lesson: LessonEntry, settings: LessonSettings, today: date) -> float:
    """When a store is full, the lesson of least worth goes first."""
    recency = math.pow(0.5, _idle_days(lesson, today) / settings.half_life_days)
    return math.log(lesson.evidence + 1) + recency + 0.75 * KINDS[lesson.kind] - lesson.provisional


def _fold(store: LessonFile, signals: list[Signal], settings: LessonSettings) -> None:
    known = {gist(lesson.text): number for number, lesson in reversed(store.lessons.items())}
    counted_already = {unit.id for lesson in store.lessons.values() for unit in lesson.units}
    groups: dict[str, list[LessonEntry]] = {}
    for signal in signals:
        if unit_id(signal.name) not in counted_already:
            groups.setdefault(gist(signal.text), []).append(signal.as_lesson(settings))
    for key, group in groups.items():
        if key in known:
            store.put(known[key], functools.reduce(_combine, group, store.lessons[known[key]]))
        else:
            store.add(functools.reduce(_combine, group))


def _combine(lesson: LessonEntry, more: LessonEntry) -> LessonEntry:
    """The first one's wording, with the evidence of both."""
    return replace(
        lesson,
        date=min(filter(None, [lesson.date, more.date]), default=""),
        kind=max(lesson.kind, more.kind, key=list(KINDS).index),
        src=max(lesson.src, more.src, key=SOURCES.index),
        conf=max(lesson.conf, more.conf, key=CONFIDENCES.index),
        last=max(lesson.last, more.last),
        carried=lesson.carried + more.carried,
        units=lesson.units | more.units,
        needs=more.needs,
    ).promoted()


def _prune(store: LessonFile, settings: LessonSettings, today: date) -> list[str]:
    most = settings.agent_max_entries if store.agent else settings.max_entries
    room = settings.agent_max_bytes if store.agent else settings.max_bytes
    lessons = dict(store.lessons)
    size = store.size - sum(map(_uncounted_bytes, lessons.values()))
    mortal = [number for number, lesson in lessons.items() if lesson.kind != "constraint"]
    idle = {n for n in mortal if _idle_days(lessons[n], today) > settings.idle_days}
    mortal.sort(key=lambda n: (n not in idle, worth(lessons[n], settings, today), lessons[n].text))
    pruned = []
    for number in mortal:
        if number in idle or len(store.lessons) > most or size > room:
            size -= store.size_of(number) - _uncounted_bytes(lessons[number])
            store.remove(number)
            pruned.append(lessons[number].text)
    return pruned


def _uncounted_bytes(lesson: LessonEntry) -> int:
    """A long list of signals must not push a well-founded lesson, or its neighbours, out."""
    return sum(len(str(unit)) + 1 for unit in sorted(lesson.units)[_COUNTED_SIGNALS:])


def _idle_days(lesson: LessonEntry, today: date) -> int:
    last = try_date(lesson.last) or try_date(lesson.date)
    return max((today - last.date()).days, 0) if last else 0


def _generalise(store: LessonFile, cases: list[int], rule: str) -> None:
    if len(cases) < 2 or not rule or any(number not in store.lessons for number in cases):
        return
    lessons = [store.lessons[number] for number in cases]
    name = short_hash(*sorted(gist(lesson.text) for lesson in lessons))
    comments = f" {mark('summary', name)} {mark('model', short_hash(rule))}"
    for number in cases:
        store.remove(number)
    store.add(replace(functools.reduce(_combine, lessons), text=rule, comments=comments))
