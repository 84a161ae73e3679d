"""Dates as people write them. A time with no zone is UTC, so that all machines agree."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ]+(\d\d?:\d\d.*))?", re.IGNORECASE)
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})")
_DAY_MONTH = re.compile(r"(?P<d>\d\d?)(?:st|nd|rd|th)? (?P<m>[a-z]{3,9})\.?,? (?P<y>\d{4})")
_MONTH_DAY = re.compile(r"(?P<m>[a-z]{3,9})\.? (?P<d>\d\d?)(?:st|nd|rd|th)?,? (?P<y>\d{4})")
_AGO = re.compile(r"(\d{1,6}|an?|one)[ .]*(second|minute|hour|day|week|month|year)s?[ .]ago")
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 7 * 86400}
_SECONDS |= {"month": 30 * 86400, "year": 365 * 86400}


class AmbiguousDateError(ValueError):
    """Day and month could be either way round."""


def parse_date(text: str) -> datetime:
    """The moment that `text` names; midnight for a day. Raises `ValueError`."""
    text = " ".join(text.split()).removeprefix("[[").removesuffix("]]")
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day, time = match.groups()
        time = re.sub(r"^\d:", r"0\g<0>", (time or "00:00").upper().replace("UTC", "Z"))
        moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}T{time.replace(' ', '')}")
        if not 1 < moment.year < 9999:
            raise ValueError(text)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    if match := _YEAR_LAST.fullmatch(text):
        first, second, last = map(int, match.groups())
        if first != second and max(first, second) <= 12:
            raise AmbiguousDateError(text)
        return parse_date(f"{last:04}-{min(first, second)}-{max(first, second)}")
    if match := _DAY_MONTH.fullmatch(text.lower()) or _MONTH_DAY.fullmatch(text.lower()):
        for number, name in enumerate(MONTHS, 1):
            if name.startswith(match["m"]):
                return parse_date(f"{match['y']}-{number}-{match['d']}")
    raise ValueError(text)


def try_date(text: str) -> datetime | None:
    try:
        return parse_date(text)
    except ValueError:
        return None


def try_end(text: str) -> datetime | None:
    """Like `try_date`, but a day means its last moment, as in `valid_to` and `--at`."""
    moment = try_date(text)
    if moment and ":" not in text:
        return moment + timedelta(days=1, microseconds=-1)
    return moment


def parse_when(text: str, now: datetime) -> datetime | None:
    """A date, `3 days ago`, `yesterday` or `now`. `None` for anything else."""
    phrase = " ".join(text.lower().split())
    if phrase in ("now", "today", "yesterday"):
        return now - timedelta(days=phrase == "yesterday")
    if match := _AGO.fullmatch(phrase):
        seconds = (int(match[1]) if match[1].isdigit() else 1) * _SECONDS[match[2]]
        return now - timedelta(seconds=min(seconds, now.timestamp()))
    return try_end(text)


def iso(moment: datetime) -> str:
    """The form in which gitmem writes a time: `2026-03-04T10:00:00Z`."""
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
