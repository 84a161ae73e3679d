"""Running one of gitmem's own jobs on one repository, for a command or for the schedule."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Generic, TypeVar

from gitmem.config.memory import ModelSettings
from gitmem.core.session import Session
from gitmem.core.store import Store
from gitmem.features.clock_check import doubt_about
from gitmem.features.llm.advice import Advice, RecordedAnswers, no_advice
from gitmem.features.llm.client import model_for
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.problems import Problem
from gitmem.replica.replica import ReportingPlan

T = TypeVar("T")


@dataclass(frozen=True)
class Done(Generic[T]):
    report: T
    commit: str | None
    """The commit that it made, if any."""
    model_error: str | None = None
    unmended: Sequence[str] = ()
    """The pages whose links to what it moved could not be updated."""


class JobRunner:
    """Gives a job its settings and its day, and commits what it plans."""

    def __init__(self, session: Session, store: Store, *, scheduled: bool = False) -> None:
        self.session = session
        self.store = store
        self.settings = session.settings
        self._scheduled = scheduled

    @cached_property
    def today(self) -> date:
        """The day from which ages are counted: while the clock is in doubt, the last sure one."""
        now = self.session.now()
        doubt = doubt_about(self.store, now)
        return doubt.time.date() if doubt else now.date()

    def commit(self, plan: ReportingPlan[T]) -> Done[T]:
        written, report = self.session.write_for_job(
            plan, self.store.prefix, scheduled=self._scheduled
        )
        return Done(report, written.commit if written.changed else None, unmended=written.unmended)

    def commit_advised(
        self, plan: Callable[[Tree, Advice], tuple[ChangeSet, T]], *, dry_run: bool = False
    ) -> Done[T]:
        """For a plan that can use the model, which is asked before the write lock is taken."""
        advice: Advice = no_advice
        failure = None
        if ask := model_for(self.settings):
            answers = RecordedAnswers(ask, self.settings.of(ModelSettings).timeout)
            plan(self.session.tree(self.store.prefix), answers.ask)
            advice = answers.replay
            failure = answers.failure
        if dry_run:
            _, report = plan(self.session.tree(self.store.prefix), advice)
            return Done(report, None, failure)
        done = self.commit(lambda tree: plan(tree, advice))
        return replace(done, model_error=failure)

    def was_restored(self, path: str) -> bool:
        """Whether someone has ever brought the page back."""
        revisions = self.store.working_copy.history.revisions(self.store.head(), path)
        return any(revision.action == "restore" for revision in revisions)

    def date_of(self, path: str) -> datetime:
        """When a file was last committed. One that never was is about to be."""
        revision = self.store.working_copy.history.last(self.store.head(), path)
        return revision.time if revision else self.session.now().astimezone(UTC)


def own_stores(session: Session, what: str) -> list[Store]:
    """The repositories that an operator's command works on: the shared one, and their own."""
    session.require_operator(what)
    return [store for store in session.stores() if not store.is_mount]


def with_full_paths(store: Store, problems: list[Problem]) -> list[Problem]:
    return [replace(problem, path=store.full(problem.path)) for problem in problems]
