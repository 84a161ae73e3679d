"""Signals: single pieces of feedback, each a file, from which lessons are folded.

A signal waits in `pending/` and then moves to its month. That move, and not the lesson, records
that it was counted, so a lesson that someone pruned does not grow back from its old signals.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime

from gitmem.config.memory import LessonSettings
from gitmem.model import frontmatter, layout
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.dates import iso
from gitmem.model.draft import page_at, page_paths
from gitmem.model.entries import short_hash
from gitmem.model.lessons import KINDS, LessonEntry, Unit
from gitmem.model.page import Page
from gitmem.model.paths import name_of
from gitmem.model.problems import Problem
from gitmem.model.quoting import bounded, chosen, inline

TEXT_CHARS = 500
VIAS = {
    "explicit": ("strong_weight", "explicit", "high"),
    "corrected": ("strong_weight", "explicit", "high"),
    "replied": ("medium_weight", "behavioral", "medium"),
    "self-critique": ("medium_weight", "self_critique", "medium"),
    "ignored": ("weak_weight", "behavioral", "low"),
}
"""How a signal arrived, with the setting that weighs it and the `src` and `conf` it gives."""

_PLACE = re.compile(rf"{layout.SIGNALS}/(?:all|agents/([^/]+))/(pending|\d{{4}}-\d\d)/[^/]+")


@dataclass(frozen=True)
class Signal:
    name: str
    agent: str | None
    """Whose store it is for; `None` for the store of all."""
    text: str
    kind: str
    via: str
    time: datetime

    @property
    def pending_path(self) -> str:
        return f"{signals_folder(self.agent)}/pending/{self.name}"

    @property
    def folded_path(self) -> str:
        return f"{signals_folder(self.agent)}/{self.time:%Y-%m}/{self.name}"

    def as_lesson(self, settings: LessonSettings) -> LessonEntry:
        weight, src, conf = VIAS[self.via]
        unit = Unit(unit_id(self.name), self.via[0], round(getattr(settings, weight), 4))
        day = f"{self.time:%Y-%m-%d}"
        lesson = LessonEntry(self.text, day, self.kind, src, conf, day, units=frozenset([unit]))
        return lesson.awaiting(settings.threshold)


def signals_folder(agent: str | None) -> str:
    return f"{layout.SIGNALS}/agents/{agent}" if agent else f"{layout.SIGNALS}/all"


def unit_id(name: str) -> str:
    return short_hash(name)


def new_signal(
    text: str, kind: str | None, via: str, agent: str | None, now: datetime, *, key: str
) -> Signal:
    """`key` names the signal: it is random, unless the caller wants a retry to count once."""
    via = chosen(via, VIAS, "`via`")
    kind = chosen(kind or ("correction" if via == "corrected" else "preference"), KINDS, "the kind")
    wording = inline(bounded(text, "the signal's text", TEXT_CHARS), 2 * TEXT_CHARS)
    return Signal(f"{short_hash(key, size=16)}.md", agent, wording, kind, via, now)


def plan_signal(tree: Tree, signal: Signal, trust: str) -> ChangeSet:
    known = any(name_of(path) == signal.name for path in tree.paths(signals_folder(signal.agent)))
    meta = {"date": f"{signal.time:%Y-%m-%d}", "created": iso(signal.time)}
    meta |= {"kind": signal.kind, "via": signal.via, "trust": trust}
    files = {signal.pending_path: frontmatter.compose(meta, signal.text + "\n").encode()}
    return ChangeSet("lessons-signal", f"Record a signal ({signal.via})", {} if known else files)


def pending_signals(tree: Tree) -> tuple[list[Signal], list[Problem]]:
    """The signals not yet folded, oldest first, and the files that are no signal."""
    found = []
    for path in page_paths(tree, layout.SIGNALS):
        place = _PLACE.fullmatch(path)
        page = page_at(tree, path) if place and place[2] == "pending" else None
        if place and page:
            found.append((page.value("created"), _read(page, place[1])))
    signals = [(item.time, at, item.name, item) for at, item in found if isinstance(item, Signal)]
    ordered = [entry[-1] for entry in sorted(signals, key=lambda entry: entry[:3])]
    return ordered, [item for _, item in found if isinstance(item, Problem)]


def signals_before(tree: Tree, day: str) -> list[str]:
    """The paths of the folded signals from before that day."""
    old = []
    for path in page_paths(tree, layout.SIGNALS):
        place = _PLACE.fullmatch(path)
        page = page_at(tree, path) if place and place[2] <= day[:7] else None
        if page and page.date and f"{page.date:%Y-%m-%d}" < day:
            old.append(path)
    return old


def _read(page: Page, agent: str | None) -> Signal | Problem:
    via = page.value("via").lower().replace("_", "-") or "explicit"
    kind = page.value("kind").lower().replace("_", "-") or "preference"
    text = inline(page.body, 2 * TEXT_CHARS)
    if page.error or not (text and page.date and via in VIAS and kind in KINDS):
        fault = "it needs text, a `date`, and a known `kind` and `via`; mend or remove it"
    elif not agent and layout.trust_of(page) != "human":
        fault = "only a person's signal counts for all agents; set `trust: human` or remove it"
    else:
        return Signal(name_of(page.path), agent, text, kind, via, page.date)
    return Problem(page.path, 1, "invalid_signal", f"the signal is not folded: {fault}", "warning")
