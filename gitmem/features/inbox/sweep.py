"""The sweep: it expires what is repeated, routine or old in `knowledge/`, and deletes nothing.

A swept page stays where it is, with `status: expired` and the reason under `swept`. A page that
someone has brought back, by `restore` or by removing just its status, is not swept again.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, TypeVar

from gitmem.config.memory import SweepSettings
from gitmem.errors import GitmemError
from gitmem.features.inbox.filing import FULL_NOTE, first_paragraph
from gitmem.features.inbox.notes import is_pinned
from gitmem.features.llm.advice import Advice, json_list, no_advice, numbered, positions, prompt_for
from gitmem.model import frontmatter, layout
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.draft import Draft, body_at, page_at, pages_in
from gitmem.model.entries import mark, marks, short_hash
from gitmem.model.page import Page
from gitmem.model.paths import conflict_original, fold, is_under, nfc, slugify
from gitmem.model.quoting import counted, inline, link
from gitmem.model.sections import ended

K = TypeVar("K", bound=Hashable)

_POINTER = re.compile(rf"^\[{FULL_NOTE}\]\(\S+\)$", re.MULTILINE)
_NUMBER = re.compile(r"\b(?:\d+[a-z]{0,2}|(?=[a-f]*\d)[0-9a-f]{7,40})\b")
_BOILERPLATE_CHARS = 1000
_COMPARED_PAGES = 40
_NEAR_DUPLICATES = (
    "Which of the numbered notes above say the same thing in other words? Answer with JSON only: "
    "a list of groups of their numbers, in the form [[N, M]], or [] if none do."
)


@dataclass(frozen=True)
class SweptPage:
    path: str
    reason: str
    """duplicate, near-duplicate, rolled-up or expired."""
    into: str | None
    """The page that stands for it now."""


def plan_sweep(
    tree: Tree,
    settings: SweepSettings,
    today: date,
    *,
    inactive: Collection[str] = (),
    kept: Collection[str] = (),
    advice: Advice = no_advice,
    was_restored: Callable[[str], bool] = lambda path: False,
) -> tuple[ChangeSet, list[SweptPage]]:
    """`inactive` are the pages that something else has superseded or expired.

    `kept` are the paths, in composed Unicode, that count as pinned in this sweep.
    """
    pages = [page for page in pages_in(tree, layout.KNOWLEDGE) if page.path not in inactive]
    sweep = _Sweep(tree, filter(_is_curated, pages), was_restored, kept)
    for group in _grouped(sweep.live(), _content).values():
        sweep.keep_one(group, "duplicate")
    for group in _grouped(sweep.sweepable(), lambda page: _routine(page, settings)).values():
        sweep.roll_up(group, settings.rollup)
    for page in sweep.sweepable():
        if _is_old(page, settings, today):
            sweep.expire(page, "expired", None)
    for group in _grouped(sweep.live(), lambda page: (_category(page), _project(page))).values():
        for alike in _near_duplicates(group, advice):
            sweep.keep_one(alike, "near-duplicate")
    message = f"Sweep {counted(len(sweep.swept), 'page')}"
    return sweep.draft.changes("sweep", message), sweep.swept


class _Sweep:
    def __init__(
        self,
        tree: Tree,
        pages: Iterable[Page],
        was_restored: Callable[[str], bool],
        kept: Collection[str],
    ) -> None:
        self._kept = kept
        self._was_restored = was_restored
        self.draft = Draft(tree)
        self.swept: list[SweptPage] = []
        self._live = {page.path: page for page in pages}

    def live(self) -> list[Page]:
        return list(self._live.values())

    def sweepable(self) -> list[Page]:
        return [page for page in self._live.values() if not self._is_exempt(page)]

    def keep_one(self, group: list[Page], reason: str) -> None:
        """The newest stays, as an older one might expire at once and leave none."""

        def standing(page: Page) -> tuple[int, bool, str, str]:
            trust = layout.trust_rank(layout.trust_of(page))
            return trust, self._is_pinned(page), _day(page), page.path

        ranked = sorted((page for page in group if page.path in self._live), key=standing)
        for page in ranked[:-1]:
            if not self._is_exempt(page) and not page.values("supersedes"):
                self.expire(page, reason, ranked[-1].path)

    def roll_up(self, group: list[Page], least: int) -> None:
        path, start = _table(group[0])
        group = [page for page in group if not self._was_restored(page.path)]
        old = page_at(self.draft, path)
        if (len(group) < least and not old) or (old and path not in self._live):
            return
        if not old:
            self.draft.write(path, start.encode())
        body = ended(body_at(self.draft, path))
        rows = [page for page in group if short_hash(page.path) not in marks(body, "key")]
        self.draft.set_body(path, body + "".join(_row(page, path) for page in rows))
        for page in group:
            self.expire(page, "rolled-up", path)
        if table := page_at(self.draft, path):
            self._live[path] = table

    def expire(self, page: Page, reason: str, into: str | None) -> None:
        if self._was_restored(page.path):
            return
        # A list, which merges as a set where two machines found different reasons.
        keys = {"status": "expired", "swept": [f"{reason}: {into}" if into else "age"]}
        try:
            self.draft.write(page.path, frontmatter.update(self.draft.read(page.path) or b"", keys))
        except GitmemError:
            return  # Its frontmatter cannot be edited safely, so it is left as it is.
        del self._live[page.path]
        self.swept.append(SweptPage(page.path, reason, into))

    def _is_pinned(self, page: Page) -> bool:
        return is_pinned(page) or nfc(page.path) in self._kept

    def _is_exempt(self, page: Page) -> bool:
        return self._is_pinned(page) or "swept" in page.meta


def _is_curated(page: Page) -> bool:
    return not (
        any(is_under(page.path, folder) for folder in (layout.PERSONAL, layout.SWEPT))
        or page.value("status") in ("retracted", "superseded", "expired")
        or page.error
        or conflict_original(page.path)
    )


def _grouped(pages: list[Page], key: Callable[[Page], K | None]) -> dict[K, list[Page]]:
    groups: dict[K, list[Page]] = {}
    for page in pages:
        if (name := key(page)) is not None:
            groups.setdefault(name, []).append(page)
    return groups


def _content(page: Page) -> tuple[str, ...] | None:
    """Two pointers may look alike and lead to different notes, so their `note` counts too."""
    words, pointers = _POINTER.subn("", page.body)
    if not words.strip():
        return None
    behind = (page.value("note") or page.body) if pointers else ""
    return " ".join(words.split()), page.value("title"), behind, _project(page)


def _routine(page: Page, settings: SweepSettings) -> str | None:
    """Boilerplate: short notes of a kind that expires, which differ only in their numbers."""
    is_short = len(page.body) <= _BOILERPLATE_CHARS and not page.flag("reusable")
    is_plain = not (page.values("supersedes") or page.value("type") == "rollup")
    if not (is_short and is_plain and page.date and _category(page) in _lifetimes(settings)):
        return None
    return _table(page)[0]


def _table(page: Page) -> tuple[str, str]:
    """The path and the empty page of the table for this note's week and kind."""
    day = date.fromisoformat(_day(page))
    monday = day - timedelta(days=day.weekday())
    week = f"{day:%G-W%V}"
    kind = _template(page.title)
    trust = layout.trust_of(page)
    digest = short_hash(kind, _template(_POINTER.sub("", page.body)), _project(page), trust)
    name = filter(None, [str(monday), "rollup", slugify(kind), digest])
    meta: dict[str, Any] = {"type": "rollup", "category": _category(page), "date": str(monday)}
    meta |= {"project": _project(page) or None, "trust": trust}
    head = f"# {week}: {inline(kind.replace('#', 'N'))}\n\n| Date | Agent | Note | Summary |\n"
    path = f"{layout.KNOWLEDGE}/{_category(page)}/{'-'.join(name)}.md"
    return path, frontmatter.compose(meta, head + "| --- | --- | --- | --- |\n")


def _template(text: str) -> str:
    return " ".join(_NUMBER.sub("#", fold(text)).split())


def _row(page: Page, table: str) -> str:
    agent, summary = (
        inline(text).replace("|", "\\|") for text in (page.value("agent"), _lead(page))
    )
    cells = [_day(page), agent, link(page.title, table, page.path), summary]
    return f"| {' | '.join(cells)} {mark('key', short_hash(page.path))} |\n"


def _is_old(page: Page, settings: SweepSettings, today: date) -> bool:
    days = _lifetimes(settings).get(_category(page))
    rest_of_week = 6 if page.value("type") == "rollup" else 0
    return bool(days and page.date and (today - page.date.date()).days > days + rest_of_week)


def _near_duplicates(pages: list[Page], advice: Advice) -> list[list[Page]]:
    notes = [page for page in pages if page.value("type") != "rollup"]
    newest = sorted(notes, key=lambda page: (_day(page), page.path))[-_COMPARED_PAGES:]
    if len(newest) < 2:
        return []
    inputs = numbered("note", [f"{page.title}\n{_lead(page)}" for page in newest])
    groups = json_list(advice(prompt_for(_NEAR_DUPLICATES, *inputs)))
    return [[newest[i] for i in positions(group, len(newest))] for group in groups]


def _lifetimes(settings: SweepSettings) -> dict[str, int]:
    return {
        "project-notes": settings.project_notes_days,
        "build-reports": settings.build_reports_days,
        "reviews": settings.reviews_days,
    }


def _lead(page: Page) -> str:
    return first_paragraph(_POINTER.sub("", page.body))


def _category(page: Page) -> str:
    return page.path.split("/")[1] if page.path.count("/") > 1 else ""


def _project(page: Page) -> str:
    return page.value("project")


def _day(page: Page) -> str:
    return page.date.date().isoformat() if page.date else ""
