"""`kb.lessons`."""

from __future__ import annotations

import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from gitmem.config.memory import JobSettings, LessonSettings
from gitmem.config.people import PersonSettings
from gitmem.core.agents import known_agent
from gitmem.core.readable import readable_trees
from gitmem.core.session import Feature, Session, Written
from gitmem.errors import Code, GitmemError
from gitmem.features.job_run import JobRunner, own_stores, with_full_paths
from gitmem.features.lessons.files import Lesson, read_lessons, stores
from gitmem.features.lessons.folding import Folded, plan_lesson
from gitmem.features.lessons.jobs import run_fold
from gitmem.features.lessons.rules import owners_in, rule_pages
from gitmem.features.lessons.signals import new_signal, plan_signal
from gitmem.model import layout, rules
from gitmem.model.changes import Tree
from gitmem.model.problems import Problem


@dataclass(frozen=True)
class LessonListing:
    lessons: list[Lesson]


@dataclass(frozen=True)
class LessonsFolded:
    commit: str | None
    changed: bool
    signals: int
    pruned: list[str]
    problems: list[Problem]
    replaced: list[str] = field(default_factory=list)
    """The lessons and rules that a later lesson contradicted."""


class Lessons(Feature):
    def signal(
        self,
        text: str,
        *,
        kind: str | None = None,
        via: str = "explicit",
        agent: str | None = None,
        everyone: bool = False,
        key: str | None = None,
    ) -> Written:
        """Record a piece of feedback, which the next fold counts into a lesson.

        A person's signal is for all agents unless it names one. An agent's is for itself; with
        `everyone` it proposes a lesson for all. A retry with the same `key` counts once.
        """
        session = self._session
        caller = session.caller
        session.refuse_guest("give feedback")
        settings = self._enabled()
        name = f"{caller.actor}\n{key}" if key else uuid.uuid4().hex
        owner = self._owner(agent, everyone)
        signal = new_signal(
            text, kind, via, owner, session.now(), key=name, project=session.project
        )
        if caller.is_agent and everyone:
            path = rules.lessons_path(None, signal.project)
            return session.write(
                lambda tree: plan_lesson(tree, signal, settings), caller.home, path=path
            )
        trust = "agent" if caller.is_agent else "human"
        return session.write(
            lambda tree: plan_signal(tree, signal, trust, ordered=not key),
            caller.home,
            path=signal.pending_path,
        )

    def fold(self) -> LessonsFolded:
        """Count the pending signals into lessons, and prune each store."""
        repositories = own_stores(self._session, "fold lessons")
        self._enabled()
        runs = {store: run_fold(JobRunner(self._session, store)) for store in repositories}
        commit = next((done.commit for done in runs.values() if done.commit), None)
        reports = [done.report for done in runs.values()]
        return LessonsFolded(
            commit=commit,
            changed=bool(commit),
            signals=sum(report.signals for report in reports),
            pruned=[text for report in reports for text in report.pruned],
            problems=[
                fault
                for store, done in runs.items()
                for fault in with_full_paths(store, done.report.problems)
            ],
            replaced=[text for report in reports for text in report.replaced],
        )

    def ls(self, agent: str | None = None) -> LessonListing:
        """Every lesson and rule that the caller may read, or only those that reach `agent`."""
        ids = self._ids_of(agent) if agent else ()
        lessons = [
            replace(lesson, path=tree.full(lesson.path))
            for tree in readable_trees(self._session)
            for lesson in _lessons_and_rules(tree)
            if not ids or lesson.agent in (None, *ids)
        ]
        return LessonListing(lessons)

    def _ids_of(self, agent: str) -> tuple[str, ...]:
        try:
            name = known_agent(self._session, agent)
        except GitmemError as error:
            if error.code is not Code.INVALID_ARGUMENT:
                raise
            name = agent  # No agent can have it, so only the lessons for all are listed.
        return self._session.settings.of(PersonSettings).ids_of(name)

    def _owner(self, agent: str | None, everyone: bool) -> str | None:
        """The one agent that a signal is for, or `None` for all."""
        own = self._session.caller.agent
        named = known_agent(self._session, agent) if agent else own
        if agent and everyone:
            message = "a signal is for one agent or for everyone; nothing was written"
            raise GitmemError(Code.INVALID_ARGUMENT, message, "leave one of the two out")
        if own and named != own:
            message = "an agent's signal goes to its own lessons; nothing was written"
            raise GitmemError(Code.FORBIDDEN, message, "leave the agent out")
        return None if everyone else named

    def _enabled(self) -> LessonSettings:
        settings = self._session.settings.of(LessonSettings)
        if not settings.enabled:
            hint = "turn them on with `gitmem config lessons.enabled true`"
            raise GitmemError(Code.DISABLED, "lessons are turned off; nothing was written", hint)
        return settings


def _lessons_and_rules(tree: Tree) -> Iterator[Lesson]:
    for store in stores(tree):
        yield from read_lessons(tree, store.agent, store.project)
    for owner in owners_in([*tree.paths(layout.POLICIES), *tree.paths(layout.AGENTS)]):
        for rule in rule_pages(tree, owner):
            day = rule.time[:10] or None
            yield Lesson(
                text=rule.text,
                evidence=1.0,
                kind="rule",
                provisional=False,
                src="explicit",
                conf="high",
                date=day,
                last=day,
                agent=owner,
                path=rule.path,
                project=rule.project,
                by_person=rule.by_person,
            )


def fold_early(session: Session) -> Folded | None:
    """Run the nightly fold now, where the caller's signals go. `None` if it has to wait."""
    if not session.settings.of(JobSettings).enabled:
        return None
    try:
        store = session.base.make_store(session.caller.home)
        return run_fold(JobRunner(session, store, scheduled=True)).report
    except GitmemError:
        # The signal is stored. The nightly run tries again, and reports what stops it.
        return None
