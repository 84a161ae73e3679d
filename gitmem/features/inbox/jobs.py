"""The jobs that file the inbox and tidy what was filed."""

from __future__ import annotations

import functools
from collections.abc import Collection

from gitmem.config.memory import PersonalSettings, SweepSettings
from gitmem.core.shown import require_listed
from gitmem.features.inbox.consolidation import Batch, plan_consolidation
from gitmem.features.inbox.personal import plan_summaries
from gitmem.features.inbox.sweep import SweptPage, plan_sweep
from gitmem.features.job_run import Done, JobRunner
from gitmem.features.llm.advice import Advice
from gitmem.model import layout
from gitmem.model.changes import ChangeSet, Tree
from gitmem.recall.filters import ANY, Filters


def run_consolidation(
    job: JobRunner, *, force: bool = False, if_paths: Collection[str] | None = None
) -> Done[Batch]:
    dating = functools.cache(job.date_of)

    def plan(tree: Tree, advice: Advice) -> tuple[ChangeSet, Batch]:
        change, batch = plan_consolidation(
            tree, job.settings, force=force, advice=advice, dating=dating
        )
        require_listed((job.store.full(filed.note) for filed in batch.filed), if_paths)
        return change, batch

    return job.commit_advised(plan)


def run_sweep(
    job: JobRunner,
    *,
    dry_run: bool = False,
    kept: Collection[str] = (),
    if_paths: Collection[str] | None = None,
) -> Done[list[SweptPage]]:
    settings = job.settings.of(SweepSettings)
    was_restored = functools.cache(job.was_restored)
    inactive = _inactive_knowledge(job)

    def plan(tree: Tree, advice: Advice) -> tuple[ChangeSet, list[SweptPage]]:
        change, swept = plan_sweep(
            tree,
            settings,
            job.today,
            inactive=inactive,
            kept=kept,
            advice=advice,
            was_restored=was_restored,
        )
        require_listed((job.store.full(page.path) for page in swept), if_paths)
        return change, swept

    return job.commit_advised(plan, dry_run=dry_run)


def run_summaries(job: JobRunner) -> Done[None]:
    settings = job.settings.of(PersonalSettings)
    return job.commit_advised(
        lambda tree, advice: (plan_summaries(tree, settings, job.today, advice), None)
    )


def _inactive_knowledge(job: JobRunner) -> set[str]:
    """The paths, within the job's repository, of the entries that no longer count."""
    folder = job.store.full(layout.KNOWLEDGE)
    cards = job.session.corpus().cards(folder, Filters(status=ANY))
    start = len(folder) - len(layout.KNOWLEDGE)
    return {card.path[start:] for card in cards if card.status != "active"}
