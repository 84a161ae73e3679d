"""`kb.jobs`: the schedule that the daemon keeps."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from gitmem.config.memory import (
    InboxSettings,
    JobSettings,
    LessonSettings,
    PersonalSettings,
    SweepSettings,
)
from gitmem.config.settings import Settings
from gitmem.errors import GitmemError, os_errors
from gitmem.kb.core.readable import readable_trees
from gitmem.kb.core.session import Part, Session
from gitmem.kb.core.store import Store
from gitmem.kb.keeping.upkeep import Done, Upkeep
from gitmem.memory.llm import model_for
from gitmem.memory.notes import read_inbox
from gitmem.memory.schedule import (
    Record,
    is_due,
    last_month,
    last_night,
    read_records,
    write_record,
)
from gitmem.memory.signals import pending_signals
from gitmem.model import layout
from gitmem.model.dates import iso
from gitmem.model.entries import short_hash
from gitmem.model.problems import Problem

ACTOR = "system"


@dataclass(frozen=True)
class JobRun:
    name: str
    source: str
    commit: str | None
    """The commit that it made, if it had anything to do."""
    error: str | None


@dataclass(frozen=True)
class JobState:
    name: str
    schedule: str
    enabled: bool
    last_run: str | None
    error: str | None
    warning: str | None


@dataclass(frozen=True)
class JobListing:
    enabled: bool
    """The setting `jobs.enabled`, without which the daemon runs none."""
    jobs: list[JobState]


@dataclass(frozen=True)
class _Job:
    name: str
    path: str
    """What it keeps, which `status` names when it fails."""
    run: Callable[[Upkeep], Done[Any]]
    schedule: str
    slot: datetime | None
    """When it last fell due. `None` if it goes by the inbox, and not by the clock."""
    enabled: bool = True


class Jobs(Part):
    def run_due(self) -> list[JobRun]:
        """Run what is due, in every repository. A job that fails stops no other."""
        self._session.require_operator("run the scheduled jobs")
        settings, now = self._session.settings, self._session.now()
        if not settings.of(JobSettings).enabled:
            return []
        jobs = [job for job in _jobs(settings, now) if job.enabled]
        retry = timedelta(minutes=settings.of(JobSettings).retry_minutes)
        runs = []
        with os_errors():
            for store in self._session.base.writable_stores():
                records = read_records(_file(store))
                for job in jobs:
                    record = records.get(job.name)
                    seen = "" if job.slot else _full_inbox(store, settings)
                    is_new = record is not None and seen != record.input
                    if (job.slot or seen) and (is_new or is_due(record, job.slot, now, retry)):
                        runs.append(self._run(job, store, seen))
        return runs

    def ls(self) -> JobListing:
        """Each job with its last run on this machine."""
        self._session.require_operator("see the scheduled jobs")
        settings, states = self._session.settings, []
        is_on = settings.of(JobSettings).enabled
        records = read_records(_file(self._session.base.shared))
        for job in _jobs(settings, self._session.now()):
            last = records.get(job.name, Record(""))
            outcome = (last.time or None, last.error or None, last.warning or None)
            states.append(JobState(job.name, job.schedule, is_on and job.enabled, *outcome))
        return JobListing(is_on, states)

    def _failures(self) -> list[Problem]:
        session, settings, found = self._session, self._session.settings, []
        for tree in readable_trees(session):
            faults = read_inbox(tree, settings)[1] + pending_signals(tree)[1]
            found += [replace(fault, path=tree.full(fault.path)) for fault in faults]
        if session.caller.is_operator and settings.of(JobSettings).enabled:
            jobs = [job for job in _jobs(settings, session.now()) if job.enabled]
            for store in session.base.writable_stores():
                records = read_records(_file(store))
                found += filter(None, (self._failure(job, store, records) for job in jobs))
        return found

    def _run(self, job: _Job, store: Store, seen: str) -> JobRun:
        commit, error, warning = None, "", ""
        try:
            done = job.run(Upkeep(self._session, store, ACTOR))
            commit, warning = done.commit, done.model_error or ""
        except GitmemError as failure:
            error = "; ".join(filter(None, [failure.message, failure.hint]))
        except Exception as failure:
            error = f"a fault in gitmem ({type(failure).__name__}); please report it"
        record = Record(iso(self._session.now()), error, warning, "" if commit else seen)
        write_record(_file(store), job.name, record)
        source = self._session.base.places().source_of(store.full(job.path))
        return JobRun(job.name, source, commit, self._shown(store, error) or None)

    def _failure(self, job: _Job, store: Store, records: dict[str, Record]) -> Problem | None:
        record, settings = records.get(job.name, Record("")), self._session.settings
        # An inbox that has been emptied by hand leaves nothing to retry.
        if record.error and (job.slot or _full_inbox(store, settings)):
            why = self._shown(store, record.error)
            message = f"the {job.name} job failed at {record.time}: {why}"
            return Problem(store.full(job.path), 1, "job_failed", message)
        if record.warning and model_for(settings):
            message = f"the {job.name} job did without the model: {record.warning}"
            return Problem(store.full(job.path), 1, "model_failed", message, "warning")
        return None

    def _shown(self, store: Store, error: str) -> str:
        """An error may name a page, and another person's private pages are not the operator's."""
        if not error or self._session.access.can_read(store.full(layout.DIGEST)):
            return error
        return "the source is private, so `status` gives the reason only with --user"


def job_problems(session: Session) -> list[Problem]:
    """For `status`: the notes and signals that no job can take, and the jobs that failed."""
    return Jobs(session)._failures()


def _jobs(settings: Settings, now: datetime) -> list[_Job]:
    hour, sweep = settings.of(JobSettings).hour, settings.of(SweepSettings)
    night, month = last_night(now, hour), last_month(now, hour)
    learns, has_model = settings.of(LessonSettings).enabled, model_for(settings) is not None
    summarises = has_model and settings.of(PersonalSettings).summarise
    at_threshold = f"at {settings.of(InboxSettings).threshold} notes"
    # A second late, so that a run exactly one period ago lies before the slot.
    period = now - timedelta(hours=min(sweep.hours, 1e6), seconds=-1)
    return [
        _Job("consolidate", layout.INBOX, Upkeep.consolidate, at_threshold, None),
        _Job("fold", layout.LESSONS, Upkeep.fold, "nightly", night, learns),
        _Job("retire-signals", layout.SIGNALS, Upkeep.retire_signals, "nightly", night),
        _Job("rollup", layout.JOURNAL, Upkeep.rollup, "nightly", night),
        _Job("summarise", layout.PERSONAL, Upkeep.summarise, "nightly", night, summarises),
        _Job(
            "generalise", layout.LESSONS, Upkeep.generalise, "monthly", month, learns and has_model
        ),
        _Job(
            "sweep",
            layout.KNOWLEDGE,
            Upkeep.sweep,
            f"every {sweep.hours:g} hours",
            period,
            sweep.enabled,
        ),
    ]


def _full_inbox(store: Store, settings: Settings) -> str:
    """A hash of the committed inbox if it may have reached the threshold, else `""`.

    Pinned and malformed notes count here, so the hash spares reading them again at every change.
    """
    files = store.repository.files(store.head(), layout.INBOX)
    threshold = settings.of(InboxSettings).threshold
    if len(files) < threshold:
        return ""
    return short_hash(str(threshold), *(path + files[path].blob for path in sorted(files)), size=16)


def _file(store: Store) -> Path:
    return store.site.cache / "jobs.json"
