"""The jobs that keep lessons."""

from __future__ import annotations

from gitmem.config.memory import LessonSettings
from gitmem.features.job_run import Done, JobRunner
from gitmem.features.lessons.folding import Folded, plan_fold, plan_generalise, plan_retention


def run_fold(job: JobRunner) -> Done[Folded]:
    settings = job.settings.of(LessonSettings)
    return job.commit(lambda tree: plan_fold(tree, settings, job.today))


def run_retention(job: JobRunner) -> Done[None]:
    settings = job.settings.of(LessonSettings)
    return job.commit(lambda tree: (plan_retention(tree, settings, job.today), None))


def run_generalise(job: JobRunner) -> Done[None]:
    return job.commit_advised(lambda tree, advice: (plan_generalise(tree, advice), None))
