"""Running the plans that keep one repository's memory, for a command or for the schedule.

These write with no approval and at the trust of their inputs, so callers check for an operator.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Generic, TypeVar

from gitmem.config.memory import (
    JournalSettings,
    LessonSettings,
    ModelSettings,
    PersonalSettings,
    SweepSettings,
)
from gitmem.core.session import Session
from gitmem.core.store import Store
from gitmem.features.inbox import consolidation, personal, sweep
from gitmem.features.lessons import folding
from gitmem.features.llm.advice import Advice, RecordedAnswers, no_advice
from gitmem.features.llm.client import model_for
from gitmem.model import layout
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.problems import Problem

T = TypeVar("T")


@dataclass(frozen=True)
class Done(Generic[T]):
    report: T
    commit: str | None
    """The commit that it made, if any."""
    model_error: str | None = None


class Upkeep:
    def __init__(self, session: Session, store: Store, actor: str | None = None) -> None:
        self._session, self._store, self._actor = session, store, actor
        self._settings, self._today = session.settings, session.now().date()

    def consolidate(self, *, force: bool = False) -> Done[consolidation.Batch]:
        dating = functools.cache(self.date_of)
        return self._advised(
            lambda tree, advice: consolidation.plan_consolidation(
                tree, self._settings, force=force, advice=advice, dating=dating
            )
        )

    def sweep(self, *, dry_run: bool = False) -> Done[list[sweep.SweptPage]]:
        settings, inactive = self._settings.of(SweepSettings), self._inactive()
        return self._advised(
            lambda tree, advice: sweep.plan_sweep(
                tree, settings, self._today, inactive=inactive, advice=advice
            ),
            dry_run=dry_run,
        )

    def fold(self) -> Done[folding.Folded]:
        settings = self._settings.of(LessonSettings)
        return self.commit(lambda tree: folding.plan_fold(tree, settings, self._today))

    def retire_signals(self) -> Done[None]:
        settings = self._settings.of(LessonSettings)
        return self.commit(lambda tree: (folding.plan_retention(tree, settings, self._today), None))

    def generalise(self) -> Done[None]:
        return self._advised(lambda tree, advice: (folding.plan_generalise(tree, advice), None))

    def rollup(self) -> Done[list[str]]:
        from gitmem.features import journal

        keep = self._settings.of(JournalSettings)
        return self.commit(lambda tree: journal.plan_rollup(tree, keep))

    def summarise(self) -> Done[None]:
        settings = self._settings.of(PersonalSettings)
        return self._advised(
            lambda tree, ask: (personal.plan_summaries(tree, settings, self._today, ask), None)
        )

    def commit(self, plan: Callable[[Tree], tuple[ChangeSet, T]]) -> Done[T]:
        reports: list[T] = []

        def planned(tree: Tree) -> ChangeSet:
            change, report = plan(tree)
            reports.append(report)
            return change

        written = self._session.write_trusted(planned, self._store.prefix, actor=self._actor)
        return Done(reports[-1], written.commit if written.changed else None)

    def date_of(self, path: str) -> datetime:
        """When a file was last committed. One that never was is about to be."""
        revision = self._store.working_copy.history.last(self._store.head(), path)
        return revision.time if revision else self._session.now().astimezone(UTC)

    def _advised(
        self, plan: Callable[[Tree, Advice], tuple[ChangeSet, T]], *, dry_run: bool = False
    ) -> Done[T]:
        advice: Advice = no_advice
        failure = None
        if ask := model_for(self._settings):
            answers = RecordedAnswers(ask, self._settings.of(ModelSettings).timeout)
            plan(self._session.tree(self._store.prefix), answers.ask)
            advice, failure = answers.replay, answers.failure
        if dry_run:
            return Done(plan(self._session.tree(self._store.prefix), advice)[1], None, failure)
        return replace(self.commit(lambda tree: plan(tree, advice)), model_error=failure)

    def _inactive(self) -> set[str]:
        from gitmem.recall.filters import Filters

        folder = self._store.full(layout.KNOWLEDGE)
        cards = self._session.corpus().cards(folder, Filters(status="any"))
        start = len(folder) - len(layout.KNOWLEDGE)
        return {card.path[start:] for card in cards if card.status != "active"}


def own_stores(session: Session, what: str) -> list[Store]:
    """The repositories that an operator's command keeps: the shared one, and their private one."""
    session.require_operator(what)
    return [store for store in session.stores() if not store.is_mount]


def placed(store: Store, problems: list[Problem]) -> list[Problem]:
    return [replace(problem, path=store.full(problem.path)) for problem in problems]
