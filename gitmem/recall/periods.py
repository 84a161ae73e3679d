"""The dates that a query names, scored against each page's date as if they were terms."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from gitmem.index.segment import Array
from gitmem.model.dates import MONTHS
from gitmem.recall.corpus import Corpus
from gitmem.recall.scoring import rarity

_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS) + "|sept"
_DAY, _YEAR = r"(\d\d?)(?:st|nd|rd|th)?", r"((?:19|20)\d\d)"
_NUMERIC = re.compile(rf"\b{_YEAR}(?:[-/](\d\d?)(?:[-/](\d\d?))?)?(?![\d-])")
_WORDED = re.compile(rf"\b(?:{_DAY} (?:of )?)?({_MONTH})\b\.?(?: {_DAY}\b)?(?:,? ?{_YEAR}\b)?")
_RELATIVE = re.compile(r"\b(?:today|yesterday|(?:this|last) (?:week|month))\b")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAY = re.compile(rf"\b({'|'.join(_WEEKDAYS)})\b")
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_DAYS_AGO = re.compile(rf"\b([0-9]{{1,3}}|{'|'.join(_COUNTS)}) days? ago\b")
_AGES = {"this morning": 0, "this afternoon": 0, "last night": 1, "day before yesterday": 2}
_LEADS_TO_MONTH = ("in ", "of ", "during ", "last ", "since ", "early ", "late ", "mid-")
_MOST = 8
_EPOCH = date(1970, 1, 1)
# What happened on a day is often written down in the days after it.
_LAG = timedelta(days=7)


class Period(NamedTuple):
    """From `first` to `last`, both included."""

    first: date
    last: date


def score_dates(corpus: Corpus, text: str, matched: Array) -> Array | None:
    """By row. A date that is named in full finds pages alone; else it adds to those `matched`."""
    text = _plain(text)
    scores = _score_periods(corpus, text, matched)
    # A page that says "Tuesday" seldom means the last one, but a conversation was held on it.
    if corpus.records.any() and (periods := list(_days_back(text, corpus.now.date()))):
        within = _within(corpus, periods) & corpus.records
        scores = np.zeros(len(within)) if scores is None else scores
        scores[within] += rarity(corpus, int(within.sum()))
    return scores


def past_days(corpus: Corpus, text: str) -> Array | None:
    """The rows dated in the past times that a text names; `None` if it names none."""
    text = _plain(text)
    today = corpus.now.date()
    periods = [*_days_back(text, today), *_relative(text, today)]
    for year, month, day in [*_worded(text), *_numeric(text)][:_MOST]:
        is_ahead = (month, day) > (today.month, today.day)
        periods += _periods(year or today.year - is_ahead, month, day)[:1] if month else []
    return _within(corpus, periods) if periods else None


def _plain(text: str) -> str:
    return " ".join(text[:2000].lower().split())


def _days(corpus: Corpus) -> Array:
    return np.asarray(np.floor(corpus.view.column("date") / 86400))


def _within(corpus: Corpus, periods: Iterable[Period]) -> Array:
    days = _days(corpus)
    mask = np.zeros(len(days), bool)
    for first, last in periods:
        mask |= (days >= (first - _EPOCH).days) & (days <= (last - _EPOCH).days)
    return np.asarray(mask & corpus.recalled)


def _days_back(text: str, today: date) -> Iterator[Period]:
    """A weekday is the last one before today."""
    ages = [age for phrase, age in _AGES.items() if phrase in text]
    for name in _WEEKDAY.findall(text):
        ages.append((today.weekday() - _WEEKDAYS.index(name)) % 7 or 7)
    for count in _DAYS_AGO.findall(text):
        ages.append(int(count) if count.isdigit() else _COUNTS.index(count) + 1)
    for age in ages[:_MOST]:
        day = today - timedelta(days=age)
        yield Period(day, day)


def _score_periods(corpus: Corpus, text: str, matched: Array) -> Array | None:
    named = list(dict.fromkeys([*_worded(text), *_numeric(text)]))[:_MOST]
    periods = dict.fromkeys(_relative(text, corpus.now.date()), True)
    if not named and not periods:
        return None
    days = _days(corpus)
    for year, month, day in named:
        for each in [year] if year else _years(days[corpus.recalled]):
            for number, period in enumerate(_periods(each, month, day)):
                periods.setdefault(period, bool(year and month) and number == 0)
    scores = np.zeros(len(days))
    for period, alone in periods.items():
        within = _within(corpus, [period])
        scores[within if alone else within & matched] += rarity(corpus, int(within.sum()))
    return scores


def _worded(text: str) -> Iterator[tuple[int, int, int]]:
    for match in _WORDED.finditer(text):
        before, name, after, year = match.groups()
        # Alone, "may" and "march" are more often verbs.
        if before or after or year or text.endswith(_LEADS_TO_MONTH, 0, match.start()):
            month = next(n for n, full in enumerate(MONTHS, 1) if full.startswith(name))
            yield int(year or 0), month, int(before or after or 0)


def _numeric(text: str) -> Iterator[tuple[int, int, int]]:
    for year, month, day in _NUMERIC.findall(text):
        yield int(year), int(month or 0), int(day or 0)


def _relative(text: str, today: date) -> Iterator[Period]:
    for phrase in dict.fromkeys(_RELATIVE.findall(text)):
        if phrase in ("today", "yesterday"):
            day = today - timedelta(days=phrase == "yesterday")
            yield Period(day, day)
        elif phrase.endswith("week"):
            monday = today - timedelta(days=today.weekday() + 7 * phrase.startswith("last"))
            yield Period(monday, monday + timedelta(days=6))
        else:
            day = today - timedelta(days=today.day * phrase.startswith("last"))
            yield _month(day.year, day.month)


def _periods(year: int, month: int, day: int) -> list[Period]:
    """From the narrowest outwards. None for a date that does not exist."""
    try:
        if day:
            named = date(year, month, day)
            return [Period(named, named), Period(named, named + _LAG), _month(year, month)]
        if month:
            first, last = _month(year, month)
            return [Period(first, last), Period(first, last + _LAG)]
        return [Period(date(year, 1, 1), date(year, 12, 31))]
    except (ValueError, OverflowError):
        return []


def _month(year: int, month: int) -> Period:
    first = date(year, month, 1)
    return Period(first, (first + timedelta(days=31)).replace(day=1) - timedelta(days=1))


def _years(days: Array) -> list[int]:
    """The latest years in which pages are dated."""
    dated = days[~np.isnan(days)].astype("i8").astype("M8[D]").astype("M8[Y]").astype(int)
    return [1970 + year for year in sorted(set(dated.tolist()))[-_MOST:]]
