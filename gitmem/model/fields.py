"""The frontmatter keys that gitmem knows, and how their values are typed."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from gitmem.model.dates import AmbiguousDateError, has_time, parse_date

TRUST_LEVELS = ("external", "agent", "system", "human")
"""Lowest first."""
STATUSES = ("active", "superseded", "retracted", "expired")
CHOICES = {
    "trust": TRUST_LEVELS,
    "memory_type": ("semantic", "episodic", "procedural"),
    "origin": ("memoized", "ingested", "explored", "seeded"),
}
LISTS = ("aliases", "tags", "keywords", "ask_examples", "supersedes", "related")
NUMBERS = ("confidence", "importance")
DATES = ("date", "created", "updated", "valid_from", "valid_to")
TEXTS = ("title", "id", "summary", "description", "type", "project", "agent", "status")
KNOWN = frozenset((*CHOICES, *LISTS, *NUMBERS, *DATES, *TEXTS))
_SINGULARS = {"tag": "tags", "alias": "aliases"}
_NULLS = (None, "", "~", "null")


def typed(raw: Mapping[str, Any]) -> dict[str, Any]:
    """Known keys in lower case with typed values; the rest, and bad values, as written."""
    meta: dict[str, Any] = {}
    for key, value in raw.items():
        name = key.strip().lower()
        if name not in KNOWN:
            meta[key] = value
        elif name == key or name not in raw:
            meta[name] = _typed(name, value)
    for key, value in raw.items():
        if plural := _SINGULARS.get(key.strip().lower()):
            meta[plural] = list(dict.fromkeys(meta.get(plural, []) + as_list(plural, value)))
    return meta


def complaints(meta: Mapping[str, Any]) -> Iterator[tuple[str, str, str]]:
    """The key, code and message for each known field whose value cannot be used."""
    for key, value in meta.items():
        if key not in KNOWN or value in _NULLS:
            continue
        if key in DATES:
            yield from _date_complaints(key, str(value))
        elif key in NUMBERS and not (isinstance(value, float) and 0 <= value <= 1):
            yield key, "invalid_value", f"`{key}` is ignored; give a number from 0 to 1"
        elif key in CHOICES and value not in CHOICES[key]:
            yield key, "invalid_value", f"`{key}` is unknown; use {', '.join(CHOICES[key])}"
        elif key == "status" and (meant := _mistyped_status(value)):
            message = f"this `status` counts as active; if that is not meant, write just `{meant}`"
            yield key, "invalid_value", message


def as_list(key: str, value: Any) -> list[str]:
    """The items of a list field, however it was written."""
    if isinstance(value, str) and value.startswith('["'):
        value = _json_list(value)
    if isinstance(value, list):
        items = [item for entry in value for item in _items(key, entry, whole=key != "tags")]
    else:
        items = _items(key, value, whole=key == "ask_examples")
    return list(dict.fromkeys(item for item in items if item))


def _items(key: str, value: Any, *, whole: bool) -> list[str]:
    if isinstance(value, list):
        return as_list(key, value)
    if value is None or isinstance(value, dict) or value in ("~", "null"):
        return []
    text = str(value).strip()
    if key == "tags":
        text = text if text.startswith("[[") else text.removeprefix("[").removesuffix("]")
        return [tag.strip().lstrip("#") for tag in re.split(r",|\s(?=#)", text)]
    if whole or (key == "supersedes" and "[[" not in text and ".md," not in text):
        return [text]
    return re.findall(r"\[\[[^\[\]]*\]\]", text) or [item.strip() for item in text.split(",")]


def _json_list(text: str) -> Any:
    try:
        return json.loads(text) if text.count("[") < 100 else text
    except ValueError:
        return text


def _typed(key: str, value: Any) -> Any:
    if key in LISTS:
        return as_list(key, value)
    if not isinstance(value, str):
        return value
    if key in NUMBERS:
        return float(value) if re.fullmatch(r"-?(\d{1,9}\.?\d*|\.\d+)", value) else value
    if key in CHOICES or (key == "status" and value.strip().lower() in STATUSES):
        return value.strip().lower()
    if key in DATES and not has_time(value) and not value.startswith("[["):
        try:
            return parse_date(value).date().isoformat()
        except ValueError:
            return value
    return value


def _mistyped_status(value: Any) -> str | None:
    """The status that would take a page out of recall, where the value only resembles it."""
    if value in STATUSES:
        return None
    import difflib  # Most pages have no status of their own making.

    word = next(iter(re.findall(r"[a-z]+", str(value)[:200].lower())), "")
    for status in STATUSES[1:]:
        if word[:3] == status[:3] and difflib.SequenceMatcher(None, word, status).ratio() >= 0.8:
            return str(status)
    return None


def _date_complaints(key: str, value: str) -> Iterator[tuple[str, str, str]]:
    try:
        parse_date(value)
    except AmbiguousDateError:
        yield key, "ambiguous_date", f"`{key}: {value}` is ambiguous; write it as YYYY-MM-DD"
    except ValueError:
        yield key, "invalid_date", f"`{key}` is not a date; write it as YYYY-MM-DD"
