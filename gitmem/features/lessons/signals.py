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
from gitmem.model.paths import folder_of, is_under, name_of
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

_PLACE = re.compile(
    rf"{layout.SIGNALS}/(?:all|agents/([^/]+))(/projects)?/(pending|\d{{4}}-\d\d)/[^/]+"
)


@dataclass(frozen=True)
class Signal:
    name: str
    agent: str | None
    """The one agent that it is for, or `None` for all."""
    text: str
    kind: str
    via: str
    time: datetime
    project: str = ""
    by_person: bool = False
    created: str = ""
    """Its time in ISO form. The `time` of one that was read from its file is only its day."""
    order: int = 0
    """How many signals were waiting before it. It orders those of the same second."""

    @property
    def folder(self) -> str:
        owner = f"agents/{self.agent}" if self.agent else "all"
        # Apart, so that a gitmem which knows no projects does not fold it for all of them.
        below = "/projects" if self.project else ""
        return f"{layout.SIGNALS}/{owner}{below}"

    @property
    def pending_path(self) -> str:
        return f"{self.folder}/pending/{self.name}"

    @property
    def folded_path(self) -> str:
        return f"{self.folder}/{self.time:%Y-%m}/{self.name}"

    def as_lesson(self, settings: LessonSettings) -> LessonEntry:
        weight, src, conf = VIAS[self.via]
        unit = Unit(unit_id(self.name), self.via[0], round(getattr(settings, weight), 4))
        day = f"{self.time:%Y-%m-%d}"
        lesson = LessonEntry(self.text, day, self.kind, src, conf, day, units=frozenset([unit]))
        if self.agent and self.by_person:
            lesson = lesson.as_persons()
        return lesson.awaiting(settings.threshold)


def unit_id(name: str) -> str:
    return short_hash(name)


def new_signal(
    text: str,
    kind: str | None,
    via: str,
    agent: str | None,
    now: datetime,
    *,
    key: str,
    project: str = "",
) -> Signal:
    """`key` names the signal: it is random, unless the caller wants a retry to count once."""
    via = chosen(via, VIAS, "`via`")
    usual_kind = "correction" if via == "corrected" else "preference"
    kind = chosen(kind or usual_kind, KINDS, "the kind")
    wording = inline(bounded(text, "the signal's text", TEXT_CHARS), 2 * TEXT_CHARS)
    return Signal(f"{short_hash(key, size=16)}.md", agent, wording, kind, via, now, project)


def plan_signal(tree: Tree, signal: Signal, trust: str, *, ordered: bool = False) -> ChangeSet:
    """Store a signal once. One that two machines may both store must not be `ordered`."""
    message = f"Record a signal ({signal.via})"
    known = tree.paths(signal.folder)
    if signal.name in map(name_of, known):
        return ChangeSet("lessons-signal", message)
    waiting = sum(is_under(path, folder_of(signal.pending_path)) for path in known)
    meta = {
        "date": f"{signal.time:%Y-%m-%d}",
        "created": iso(signal.time),
        "kind": signal.kind,
        "via": signal.via,
        "trust": trust,
        "project": signal.project or None,
        "order": waiting if ordered and waiting else None,
    }
    data = frontmatter.compose(meta, signal.text + "\n").encode()
    return ChangeSet("lessons-signal", message, {signal.pending_path: data})


def pending_signals(tree: Tree) -> tuple[list[Signal], list[Problem]]:
    """The signals not yet folded, oldest first, and the files that are no signal."""
    signals = []
    problems = []
    for path in page_paths(tree, layout.SIGNALS):
        place = _PLACE.fullmatch(path)
        if not place or place[3] != "pending" or not (page := page_at(tree, path)):
            continue
        found = _read(page, place[1], in_project=bool(place[2]))
        if isinstance(found, Problem):
            problems.append(found)
        else:
            signals.append(found)
    signals.sort(key=lambda signal: (signal.time, signal.created, signal.order, signal.name))
    return signals, problems


def signals_before(tree: Tree, day: str) -> list[str]:
    """The paths of the folded signals from before that day."""
    old = []
    for path in page_paths(tree, layout.SIGNALS):
        place = _PLACE.fullmatch(path)
        if not place or place[3] > day[:7]:
            continue
        page = page_at(tree, path)
        if page and page.date and f"{page.date:%Y-%m-%d}" < day:
            old.append(path)
    return old


def _read(page: Page, agent: str | None, *, in_project: bool) -> Signal | Problem:
    via = page.value("via").lower().replace("_", "-") or "explicit"
    kind = page.value("kind").lower().replace("_", "-") or "preference"
    text = inline(page.body, 2 * TEXT_CHARS)
    project = page.value("project") if in_project else ""
    by_person = layout.trust_of(page) == "human"
    if page.error or not (text and page.date and via in VIAS and kind in KINDS):
        fault = "it needs text, a `date`, and a known `kind` and `via`; mend or remove it"
    elif in_project and not project:
        fault = "it lies among the signals of projects and names no `project`; add one"
    elif not agent and not by_person:
        fault = "only a person's signal counts for all agents; set `trust: human` or remove it"
    else:
        digits = re.fullmatch(r"[0-9]{1,9}", page.value("order"))
        order = int(digits[0]) if digits else 0
        name = name_of(page.path)
        created = page.value("created")
        return Signal(name, agent, text, kind, via, page.date, project, by_person, created, order)
    return Problem(page.path, 1, "invalid_signal", f"the signal is not folded: {fault}", "warning")
