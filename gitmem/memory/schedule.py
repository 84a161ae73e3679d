"""When a scheduled job is due, and this machine's record of its runs."""

from __future__ import annotations

import dataclasses
import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from gitmem import disk
from gitmem.model.dates import try_date


@dataclass(frozen=True)
class Record:
    """A job's last attempt in one repository."""

    time: str
    error: str = ""
    warning: str = ""
    """Why the model was not used, where the plain path ran instead."""
    input: str = ""
    """What it saw, for a job that is due when that changes."""


def last_night(now: datetime, hour: int) -> datetime:
    slot = now.replace(hour=hour, minute=0, second=0, microsecond=0)
    return slot if slot <= now else slot - timedelta(days=1)


def last_month(now: datetime, hour: int) -> datetime:
    return last_night(now, hour).replace(day=1)


def is_due(record: Record | None, slot: datetime | None, now: datetime, retry: timedelta) -> bool:
    """Whether the job has yet to run since `slot`. However many slots were missed, it runs once."""
    last = try_date(record.time) if record else None
    # A run far in the future was made under a wrong clock, and must not silence the job.
    if not record or not last or last > now + timedelta(days=1):
        return True
    if record.error:
        return now - last >= retry
    return slot is not None and last < slot


def read_records(file: Path) -> dict[str, Record]:
    """A damaged file counts as none: each job is safe to run again."""
    try:
        written = json.loads(disk.read(file) or b"{}").items()
        return {name: Record(**{k: str(v) for k, v in keys.items()}) for name, keys in written}
    except (ValueError, TypeError, AttributeError):
        return {}


def write_record(file: Path, name: str, record: Record) -> None:
    records = read_records(file) | {name: record}
    written = {name: dataclasses.asdict(record) for name, record in records.items()}
    disk.replace(file, json.dumps(written, indent=1).encode(), flush=False)
