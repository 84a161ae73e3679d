"""`kb.jobs`: the schedule that the daemon keeps."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from gitmem import disk
from gitmem.config.memory import (
    InboxSettings,
    JobSettings,
    LessonSettings,
    PersonalSettings,
    SweepSettings,
)
from gitmem.config.settings import Settings
from gitmem.core.readable import readable_trees
from gitmem.core.session import Feature, Session
from gitmem.core.source_map import split
from gitmem.core.store import Store
from gitmem.errors import GitmemError, os_errors
from gitmem.features.inbox.jobs import run_consolidation, run_summaries, run_sweep
from gitmem.features.inbox.notes import read_inbox
from gitmem.features.job_run import Done, JobRunner
from gitmem.features.journal import run_rollup
from gitmem.features.lessons.jobs import run_fold, run_generalise, run_retention
from gitmem.features.lessons.signals import pending_signals
from gitmem.features.llm.client import model_for
from gitmem.features.retention import waiting_retention
from gitmem.model import layout
from gitmem.model.dates import iso, try_date
from gitmem.model.entries import short_hash
from gitmem.model.problems import Problem
from gitmem.sync import stale_links


@dataclass(frozen=True)
class JobRecord:
    """A job's last attempt in one repository."""

    time: str
    error: str = ""
    warning: str = ""
    """Why the model was not used, where the plain path ran instead."""
    input: str = ""
    """What it saw, for a job that is due when that changes."""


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
    run: Callable[[JobRunner], Done[Any]]
    schedule: str
    slot: datetime | None
    """When it last fell due. `None` if it goes by the inbox, and not by the clock."""
    enabled: bool = True


class Jobs(Feature):
    def run_due(self) -> list[JobRun]:
        """Run what is due, in every repository. A job that fails stops no other."""
        self._session.require_operator("run the scheduled jobs")
        settings = self._session.settings
        now = self._session.now()
        if not settings.of(JobSettings).enabled:
            return []
        jobs = [job for job in _jobs(settings, now) if job.enabled]
        retry = timedelta(minutes=settings.of(JobSettings).retry_minutes)
        runs = []
        with os_errors():
            for store in self._session.base.writable_stores():
                if store.working_copy.member:
                    continue  # The hub runs them, or every member would propose the same.
                records = read_records(_file(store))
                for job in jobs:
                    inbox = "" if job.slot else _full_inbox(store, settings)
                    if not job.slot and not inbox:
                        continue
                    record = records.get(job.name)
                    has_new_input = record is not None and inbox != record.input
                    if has_new_input or is_due(record, job.slot, now, retry):
                        runs.append(self._run(job, store, inbox))
        return runs

    def ls(self) -> JobListing:
        """Each job with its last run on this machine."""
        self._session.require_operator("see the scheduled jobs")
        settings = self._session.settings
        states = []
        is_on = settings.of(JobSettings).enabled
        records = read_records(_file(self._session.base.shared))
        for job in _jobs(settings, self._session.now()):
            last = records.get(job.name, JobRecord(""))
            outcome = (last.time or None, last.error or None, last.warning or None)
            states.append(JobState(job.name, job.schedule, is_on and job.enabled, *outcome))
        return JobListing(is_on, states)

    def _failures(self) -> list[Problem]:
        session = self._session
        settings = self._session.settings
        found = []
        for tree in readable_trees(session):
            faults = read_inbox(tree, settings)[1] + pending_signals(tree)[1]
            found += [replace(fault, path=tree.full(fault.path)) for fault in faults]
        if session.caller.is_operator:
            stores = (store for store in session.stores() if not store.is_mount)
            found += filter(None, (waiting_retention(session, store) for store in stores))
        if session.caller.is_operator and settings.of(JobSettings).enabled:
            jobs = [job for job in _jobs(settings, session.now()) if job.enabled]
            for store in session.base.writable_stores():
                records = read_records(_file(store))
                found += filter(None, (self._failure(job, store, records) for job in jobs))
        return found

    def _run(self, job: _Job, store: Store, seen: str) -> JobRun:
        commit = None
        error = ""
        warning = ""
        try:
            done = job.run(JobRunner(self._session, store, scheduled=True))
            commit = done.commit
            warning = done.model_error or ""
            self._notice_stale_links(done)
        except GitmemError as failure:
            error = "; ".join(filter(None, [failure.message, failure.hint]))
        except Exception as failure:
            error = f"a fault in gitmem ({type(failure).__name__}); please report it"
        record = JobRecord(iso(self._session.now()), error, warning, "" if commit else seen)
        write_record(_file(store), job.name, record)
        source = self._session.base.source_map().source_of(store.full(job.path))
        return JobRun(job.name, source, commit, self._shown(store, error) or None)

    def _notice_stale_links(self, done: Done[Any]) -> None:
        for prefix, path in map(split, done.unmended):
            store = self._session.base.store(prefix)
            if done.commit and store and not store.is_mount:
                stale_links.record(store.working_copy, done.commit, [path])

    def _failure(self, job: _Job, store: Store, records: dict[str, JobRecord]) -> Problem | None:
        record = records.get(job.name, JobRecord(""))
        settings = self._session.settings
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
    """For `status`: the notes and signals that no job can take, and jobs that fail or wait."""
    return Jobs(session)._failures()


def _jobs(settings: Settings, now: datetime) -> list[_Job]:
    hour = settings.of(JobSettings).hour
    sweep = settings.of(SweepSettings)
    night = last_night(now, hour)
    month = last_month(now, hour)
    learns = settings.of(LessonSettings).enabled
    has_model = model_for(settings) is not None
    summarises = has_model and settings.of(PersonalSettings).summarise
    at_threshold = f"at {settings.of(InboxSettings).threshold} notes"
    # A second late, so that a run exactly one period ago lies before the slot.
    period = now - timedelta(hours=min(sweep.hours, 1e6), seconds=-1)
    return [
        _Job("consolidate", layout.INBOX, run_consolidation, at_threshold, None),
        _Job("fold", layout.LESSONS, run_fold, "nightly", night, learns),
        _Job("retire-signals", layout.SIGNALS, run_retention, "nightly", night),
        _Job("rollup", layout.JOURNAL, run_rollup, "nightly", night),
        _Job("summarise", layout.PERSONAL, run_summaries, "nightly", night, summarises),
        _Job("generalise", layout.LESSONS, run_generalise, "monthly", month, learns and has_model),
        _Job(
            "sweep",
            layout.KNOWLEDGE,
            run_sweep,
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
    return store.working_copy.cache / "jobs.json"


def last_night(now: datetime, hour: int) -> datetime:
    slot = now.replace(hour=hour, minute=0, second=0, microsecond=0)
    return slot if slot <= now else slot - timedelta(days=1)


def last_month(now: datetime, hour: int) -> datetime:
    return last_night(now, hour).replace(day=1)


def is_due(
    record: JobRecord | None, slot: datetime | None, now: datetime, retry: timedelta
) -> bool:
    """Whether the job has yet to run since `slot`. However many slots were missed, it runs once."""
    last = try_date(record.time) if record else None
    # A run far in the future was made under a wrong clock, and must not silence the job.
    if not record or not last or last > now + timedelta(days=1):
        return True
    if record.error:
        return now - last >= retry
    return slot is not None and last < slot


def read_records(file: Path) -> dict[str, JobRecord]:
    """A damaged file counts as none: each job is safe to run again."""
    try:
        written = json.loads(disk.read(file) or b"{}").items()
        return {name: JobRecord(**{k: str(v) for k, v in keys.items()}) for name, keys in written}
    except (ValueError, TypeError, AttributeError):
        return {}


def write_record(file: Path, name: str, record: JobRecord) -> None:
    records = read_records(file) | {name: record}
    written = {name: dataclasses.asdict(record) for name, record in records.items()}
    disk.replace(file, json.dumps(written, indent=1).encode(), flush=False)
