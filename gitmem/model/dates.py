"""Dates as people write them. A time with no zone is UTC, so that all machines agree."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_WEEKDAY = re.compile(
    r"[, ]*\(?\b(?:mon|tue?s?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b\.?\)?,?"
)
_EPOCH = re.compile(r"([1-9]\d{9})(\d{3})?|([1-9]\d{8})(\d{3})")
_TIME = re.compile(
    r"(?:t|,? (?:at |- )?)(?P<hour>\d\d?)(?=:| ?[ap]\.?m)(?P<rest>(?::\d\d){0,2}(?:[.,]\d+)?)"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?:z|utc|gmt)? ?(?P<zone>[+-]\d\d(?::?\d\d){0,2})?(?: \(.*\))?$"
)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})")
_DAY_MONTH = re.compile(r"(?P<d>\d\d?)(?:st|nd|rd|th)? (?P<m>[a-z]{3,9})\.?,? (?P<y>\d{4})")
_MONTH_DAY = re.compile(r"(?P<m>[a-z]{3,9})\.? (?P<d>\d\d?)(?:st|nd|rd|th)?,? (?P<y>\d{4})")
_LONGEST = 120
_AGO = re.compile(r"(\d{1,6}|an?|one)[ .]*(second|minute|hour|day|week|month|year)s?[ .]ago")
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 7 * 86400}
_SECONDS |= {"month": 30 * 86400, "year": 365 * 86400}


class AmbiguousDateError(ValueError):
    """Day and month could be either way round."""


def parse_date(text: str) -> datetime:
    """The moment that `text` names; midnight for a day. Raises `ValueError`."""
    text = _tidied(text)
    if match := _EPOCH.fullmatch(text):
        milliseconds = int(text) if match[2] or match[4] else int(text) * 1000
        return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=milliseconds)
    time = _TIME.search(text)
    day = _day(text[: time.start()] if time else text)
    moment = datetime.fromisoformat(f"{day}T{_clock(time)}" if time else day)
    if not 1 < moment.year < 9999:
        raise ValueError(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def has_time(text: str) -> bool:
    """Whether a date names a moment, and not a whole day."""
    text = _tidied(text)
    return bool(_EPOCH.fullmatch(text) or _TIME.search(text))


def _tidied(text: str) -> str:
    """In lower case, and without the weekday, which adds nothing."""
    text = " ".join(text.lower().split())[:_LONGEST].removeprefix("[[").removesuffix("]]")
    return _WEEKDAY.sub("", text).strip()


def _day(text: str) -> str:
    """As YYYY-MM-DD."""
    if match := _YEAR_FIRST.fullmatch(text):
        return f"{match[1]}-{match[2]:0>2}-{match[3]:0>2}"
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups())
        if first != second and max(first, second) <= 12:
            raise AmbiguousDateError(text)
        return f"{year:04}-{min(first, second):02}-{max(first, second):02}"
    if match := _DAY_MONTH.fullmatch(text) or _MONTH_DAY.fullmatch(text):
        for number, name in enumerate(MONTHS, 1):
            if name.startswith(match["m"]):
                return f"{match['y']}-{number:02}-{match['d']:0>2}"
    raise ValueError(text)


def _clock(time: re.Match[str]) -> str:
    """As ISO 8601 writes it, on the 24-hour clock."""
    hour = int(time["hour"])
    if time["half"] and hour <= 12:
        hour = hour % 12 + (12 if time["half"] == "p" else 0)
    return f"{hour:02}{time['rest'] or ':00'}{time['zone'] or ''}"


def try_date(text: str) -> datetime | None:
    try:
        return parse_date(text)
    except ValueError:
        return None


def try_end(text: str) -> datetime | None:
    """Like `try_date`, but a day means its last moment, as in `valid_to` and `--at`."""
    moment = try_date(text)
    if moment and not has_time(text):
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


def parse_until(text: str, now: datetime) -> datetime | None:
    """A date, or a span from now such as `90 days` or `12h`. `None` for anything else."""
    if match := re.fullmatch(r"(\d{1,3}) ?([a-z]+?)s?", text.strip().lower()):
        units = [seconds for unit, seconds in _SECONDS.items() if unit.startswith(match[2])]
        return now + timedelta(seconds=int(match[1]) * units[0]) if len(units) == 1 else None
    return try_end(text)


def iso(moment: datetime) -> str:
    """The form in which gitmem writes a time: `2026-03-04T10:00:00Z`."""
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
