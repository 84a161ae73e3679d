"""The jobs that file the inbox and tidy what was filed."""

from __future__ import annotations

import functools
from collections.abc import Collection

from gitmem.config.memory import PersonalSettings, SweepSettings
from gitmem.features.inbox.consolidation import Batch, plan_consolidation
from gitmem.features.inbox.personal import plan_summaries
from gitmem.features.inbox.sweep import SweptPage, plan_sweep
from gitmem.features.job_run import Done, JobRunner
from gitmem.model import layout
from gitmem.recall.filters import ANY, Filters


def run_consolidation(job: JobRunner, *, force: bool = False) -> Done[Batch]:
    dating = functools.cache(job.date_of)
    return job.commit_advised(
        lambda tree, advice: plan_consolidation(
            tree, job.settings, force=force, advice=advice, dating=dating
        )
    )


def run_sweep(
    job: JobRunner, *, dry_run: bool = False, kept: Collection[str] = ()
) -> Done[list[SweptPage]]:
    settings = job.settings.of(SweepSettings)
    was_restored = functools.cache(job.was_restored)
    inactive = _inactive_knowledge(job)
    return job.commit_advised(
        lambda tree, advice: plan_sweep(
            tree,
            settings,
            job.today,
            inactive=inactive,
            kept=kept,
            advice=advice,
            was_restored=was_restored,
        ),
        dry_run=dry_run,
    )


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
