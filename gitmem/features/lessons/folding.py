"""Plans that keep lessons: counting signals into them, pruning, retention and generalising."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from gitmem.config.memory import LessonSettings
from gitmem.features.lessons.files import LessonFile, LessonStore, stores
from gitmem.features.lessons.rules import retire, rule_pages
from gitmem.features.lessons.signals import (
    TEXT_CHARS,
    Signal,
    pending_signals,
    signals_before,
    unit_id,
)
from gitmem.features.llm.advice import Advice, json_list, numbered, positions, prompt_for
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.dates import iso, try_date
from gitmem.model.draft import Draft
from gitmem.model.entries import mark, short_hash
from gitmem.model.gist import gist
from gitmem.model.judgement import overrules
from gitmem.model.lessons import CONFIDENCES, KINDS, SOURCES, LessonEntry
from gitmem.model.paths import fold, name_of
from gitmem.model.problems import Problem
from gitmem.model.quoting import counted, inline

_COUNTED_SIGNALS = 8
_MOST_NAMED = 100
_GENERALISE = (
    "Above are numbered lessons. Where several are cases of one rule, state that rule in one "
    'sentence. Answer with JSON only, as [{"lessons": [N, M], "rule": TEXT}], or [] if none are.'
)


@dataclass(frozen=True)
class Removed:
    pruned: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Folded:
    signals: int
    pruned: list[str]
    problems: list[Problem]
    replaced: list[str]
    """The lessons and rules that a later lesson contradicted."""
    by_agent: dict[str | None, Removed]
    """The same texts again, by whose lessons they were."""


def plan_fold(tree: Tree, settings: LessonSettings, today: date) -> tuple[ChangeSet, Folded]:
    """Count each pending signal into its lesson, then prune each file to its caps."""
    draft = Draft(tree)
    signals, problems = pending_signals(tree)
    places = {store.path: store for store in stores(tree)}
    waiting: dict[str, list[Signal]] = {}
    for signal in signals:
        store = LessonStore(signal.agent, signal.project)
        places.setdefault(store.path, store)
        # One that is in both places was folded before, and came back by a revert or a retry.
        if tree.read(signal.folded_path) is None:
            waiting.setdefault(store.path, []).append(signal)
        data = tree.read(signal.folded_path) or tree.read(signal.pending_path) or b""
        draft.move(signal.pending_path, signal.folded_path, data)
    by_agent: dict[str | None, Removed] = {}
    for path, store in places.items():
        file = LessonFile(tree, store.agent, store.project)
        fresh = waiting.get(path, [])
        removed = by_agent.setdefault(store.agent, Removed())
        removed.replaced.extend(_fold(draft, file, fresh, settings, today))
        removed.pruned.extend(_prune(file, settings, today, {gist(one.text) for one in fresh}))
        file.save(draft)
    pruned = [text for removed in by_agent.values() for text in removed.pruned]
    replaced = [text for removed in by_agent.values() for text in removed.replaced]
    message = f"Fold {counted(len(signals), 'signal')} and prune {counted(len(pruned), 'lesson')}"
    if pruned:
        message += ": " + "; ".join(inline(text, 100) for text in pruned[:_MOST_NAMED])
    report = Folded(len(signals), pruned, problems, replaced, by_agent)
    return draft.changes("lessons-fold", message), report


def plan_lesson(tree: Tree, signal: Signal, settings: LessonSettings) -> ChangeSet:
    """One signal folded straight in, so that an approver sees the lesson that it makes."""
    draft = Draft(tree)
    file = LessonFile(tree, signal.agent, signal.project)
    _fold(draft, file, [signal], settings, signal.time.date())
    file.save(draft)
    return draft.changes("lessons-signal", f"Teach the lesson: {inline(signal.text, 60)}")


def plan_retention(tree: Tree, settings: LessonSettings, today: date) -> ChangeSet:
    """Delete old folded signals. Their evidence stays, no longer named one by one."""
    old = signals_before(tree, (today - timedelta(days=settings.signal_days)).isoformat())
    gone = {unit_id(name_of(path)) for path in old}
    draft = Draft(tree)
    for path in old:
        draft.write(path, None)
    for place in stores(tree):
        store = LessonFile(tree, place.agent, place.project)
        for number, lesson in store.lessons.items():
            if retired := {unit for unit in lesson.units if unit.id in gone}:
                carried = lesson.carried + sum(unit.weight for unit in sorted(retired))
                store.put(number, replace(lesson, units=lesson.units - retired, carried=carried))
        store.save(draft)
    return draft.changes("lessons-retire", f"Delete {counted(len(old), 'old signal')}")


def plan_generalise(tree: Tree, advice: Advice) -> ChangeSet:
    """Let the model replace several active lessons by the one rule that they are cases of."""
    draft = Draft(tree)
    for place in stores(tree):
        store = LessonFile(tree, place.agent, place.project)
        offered = [
            number
            for number, lesson in store.lessons.items()
            if lesson.kind != "constraint" and not lesson.provisional and not lesson.below
        ]
        inputs = numbered("lesson", [store.lessons[number].text for number in offered])
        if len(offered) < 2:
            continue
        for group in json_list(advice(prompt_for(_GENERALISE, *inputs))):
            if isinstance(group, dict) and isinstance(group.get("rule"), str):
                cases = [offered[i] for i in positions(group.get("lessons"), len(offered))]
                _generalise(store, cases, inline(group["rule"], TEXT_CHARS))
        store.save(draft)
    return draft.changes("lessons-generalise", "Generalise lessons")


def worth(lesson: LessonEntry, settings: LessonSettings, today: date) -> float:
    """When a store is full, the lesson of least worth goes first."""
    recency = math.pow(0.5, _idle_days(lesson, today) / settings.half_life_days)
    return math.log(lesson.evidence + 1) + recency + 0.75 * KINDS[lesson.kind] - lesson.provisional


def _fold(
    draft: Draft, file: LessonFile, signals: list[Signal], settings: LessonSettings, today: date
) -> list[str]:
    """Count the signals in, oldest first. Returns the texts that they replaced."""
    known = {gist(lesson.text): number for number, lesson in reversed(file.lessons.items())}
    counted_already = {unit.id for lesson in file.lessons.values() for unit in lesson.units}
    replaced = []
    for signal in signals:
        if unit_id(signal.name) in counted_already:
            continue
        lesson = signal.as_lesson(settings)
        number = known.get(gist(signal.text), -1)
        if number in file.lessons:
            old = file.lessons[number]
            if file.agent and file.is_persons(old):
                old = old.as_persons()
            file.put(number, _combine(old, lesson))
        else:
            number = file.add(lesson)
            known[gist(signal.text)] = number
        if not file.lessons[number].provisional:
            replaced += _replace_opposed(draft, file, file.lessons[number], signal, today)
    return replaced


def _replace_opposed(
    draft: Draft, file: LessonFile, new: LessonEntry, signal: Signal, today: date
) -> list[str]:
    """Take out what a lesson contradicts. An agent's report never removes a person's word."""
    replaced = []
    # What is dated later than this was dated by a wrong clock, and must not outlast corrections.
    tomorrow = (today + timedelta(days=1)).isoformat()
    for number, old in list(file.lessons.items()):
        is_outranked = file.is_persons(old) and not file.is_persons(new)
        is_earlier = old.last <= new.last or old.last > tomorrow
        if is_earlier and not is_outranked and overrules(new.text, old.text):
            file.remove(number)
            replaced.append(old.text)
    said = signal.created or iso(signal.time)
    for rule in rule_pages(draft, file.agent):
        is_outranked = rule.by_person and not file.is_persons(new)
        is_here = fold(rule.project) == fold(file.project)
        is_earlier = rule.time <= said or rule.time[:10] > tomorrow
        if is_here and is_earlier and not is_outranked and overrules(new.text, rule.text):
            retire(draft, rule, file.path)
            replaced.append(rule.text)
    return replaced


def _combine(lesson: LessonEntry, more: LessonEntry) -> LessonEntry:
    """The first one's wording, with the evidence of both."""
    if more.is_persons and not lesson.is_persons:
        # A person vouches for their own words, and not for an agent's that resemble them.
        lesson = replace(lesson, text=more.text).as_persons()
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


def _prune(store: LessonFile, settings: LessonSettings, today: date, fresh: set[str]) -> list[str]:
    """Remove idle lessons, and then those of least worth until the file is within its caps.

    `fresh` holds the gists of what was just said. Such a lesson goes last, if it is active.
    """
    most = settings.agent_max_entries if store.agent else settings.max_entries
    room = settings.agent_max_bytes if store.agent else settings.max_bytes
    lessons = dict(store.lessons)
    size = store.size - sum(map(_uncounted_bytes, lessons.values()))
    mortal = [number for number, lesson in lessons.items() if lesson.kind != "constraint"]
    idle = {n for n in mortal if _idle_days(lessons[n], today) > settings.idle_days}

    def standing(number: int) -> tuple[bool, bool, float, str]:
        lesson = lessons[number]
        is_fresh = not lesson.provisional and gist(lesson.text) in fresh
        return number not in idle, is_fresh, worth(lesson, settings, today), lesson.text

    mortal.sort(key=standing)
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
    if not last:
        return 0
    return max((today - last.date()).days, 0)


def _generalise(store: LessonFile, cases: list[int], rule: str) -> None:
    if len(cases) < 2 or not rule or any(number not in store.lessons for number in cases):
        return
    lessons = [store.lessons[number] for number in cases]
    name = short_hash(*sorted(gist(lesson.text) for lesson in lessons))
    comments = f" {mark('summary', name)} {mark('model', short_hash(rule))}"
    for number in cases:
        store.remove(number)
    store.add(replace(functools.reduce(_combine, lessons), text=rule, comments=comments))
