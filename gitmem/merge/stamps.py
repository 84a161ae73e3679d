"""The times at which an editor or a plugin says that a page was made or last changed."""

from __future__ import annotations

import re

from gitmem.merge.structure import Kind, Reader
from gitmem.merge.versions import Versions
from gitmem.model.dates import MONTHS, try_date

_AROUND = "(?:date|time|timestamp|datetime|file|page|note|at|on|utc)*"
_CHANGED = re.compile(
    f"{_AROUND}(?:(?:last)?(?:mod|modified|modification|updated?|edit|edited|changed?|revised"
    f"|saved|touched|synced)|last(?:opened|viewed|accessed|reviewed)|mtime){_AROUND}"
)
_CREATED = re.compile(f"{_AROUND}(?:created?|creation|ctime){_AROUND}")
_LINE = re.compile(r"[\W_]*+([^\W\d_][^\d:\n]{2,30}?)[*_]*+(?::++| (?=\d))[*_ ]*+(.{4,60}?)[\W_]*+")
_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))?(?:\.\d+)? ?([ap](?=\.?m))?")
_TIME_WORDS = re.compile(
    r"\d+(?:st|nd|rd|th)?|[\W_]|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|[ap]\.?m|at|of|utc|gmt"
    rf"|(?:{'|'.join(month[:3] for month in MONTHS)})[a-z]*|[a-z]{{1,3}}t|[tz]"
)


def is_change_stamp(key: str) -> bool:
    return _CHANGED.fullmatch(_letters(key)) is not None


def is_creation_stamp(key: str) -> bool:
    return _CREATED.fullmatch(_letters(key)) is not None


def in_order(one: str, other: str) -> list[str] | None:
    """Two times, the earlier first. `None` unless both look like times.

    Spellings that cannot be read for sure, such as `03/04/2026`, still get an order, since a stamp
    that is a little off is better than a conflict.
    """
    if try_date(one) and try_date(other):
        return sorted((one, other), key=lambda text: (try_date(text), text))
    if all(len(re.findall(r"\d", text)) >= 3 for text in (one, other)):
        return sorted((one, other), key=_rough_time)
    return None


def carry_stamps(versions: Versions, read: Reader) -> Versions:
    """Of two times in a line of the body such as `Last updated: ...`, take the later."""
    stamps = [_stamp_lines(text, read) for text in versions]
    lines = [list(read(text).lines) for text in versions]
    for label in stamps[0].keys() & stamps[1].keys() & stamps[2].keys():
        found = [version[label] for version in stamps]
        if any(len(places) > 1 for places in found):
            continue
        times = [places[0][1] for places in found]
        if len(set(times)) == 3 and (ordered := in_order(times[1], times[2])):
            for version, [(number, time)] in zip(lines, found, strict=True):
                version[number] = version[number].replace(time, ordered[1])
    return Versions(*map("".join, lines))


def _stamp_lines(body: str, read: Reader) -> dict[str, list[tuple[int, str]]]:
    """For each label, the lines that hold it and a time and nothing else."""
    structure = read(body)
    found: dict[str, list[tuple[int, str]]] = {}
    for number, line in enumerate(structure.lines):
        stamp = len(line) < 120 and _LINE.fullmatch(line)
        if not stamp or structure.kinds[number] is Kind.CODE or not is_change_stamp(stamp[1]):
            continue
        if not _TIME_WORDS.sub("", stamp[2].lower()):
            found.setdefault(_letters(stamp[1]), []).append((number, stamp[2]))
    return found


def _letters(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())


def _rough_time(text: str) -> tuple[list[int], list[int], str]:
    """The day's numbers from the year down, if the year is last as in Europe; then the clock's."""
    lower = text.lower()
    clock = []
    if found := _CLOCK.search(lower):
        hour = int(found[1]) % 12 + 12 * (found[4] == "p") if found[4] else int(found[1])
        clock = [hour, int(found[2]), int(found[3] or 0)]
        lower = lower[: found.start()] + " " + lower[found.end() :]
    day = [int(number) for number in re.findall(r"\d{1,18}", lower)]
    months = [number for number, name in enumerate(MONTHS, 1) if name[:3] in lower]
    if months and len(day) >= 2:
        day = [max(day[:2]), months[0], min(day[:2])]
    elif len(day) >= 3 and day[0] < 100:
        is_month_first = day[1] > 12 or ("/" in lower and day[0] <= 12)
        day = [day[2], day[0], day[1]] if is_month_first else day[2::-1]
    return day, clock, text
