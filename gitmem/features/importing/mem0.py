"""mem0's memories: what `get_all` returns, or the `memories.json` of an OpenMemory backup."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from gitmem.features.importing.files import File, Record, as_list, as_record, as_text
from gitmem.features.importing.reading import EMPTY, Found, Pages, Reading, time_of
from gitmem.features.verbs.naming import title_of
from gitmem.model import frontmatter
from gitmem.model.dates import iso
from gitmem.model.entries import short_hash
from gitmem.model.paths import join
from gitmem.model.text import unix_lines

INACTIVE = "memories that mem0 had paused, archived or deleted"

_OWNERS = ("user_id", "agent_id", "app_id", "run_id")
_MARKS = {"id", "hash", "created_at", *_OWNERS}


def recognises(file: File) -> bool:
    return any(map(_is_memory, file.opening))


def read(file: File, reading: Reading) -> Iterator[Found]:
    project = reading.project or ""
    folder = reading.memory_folder(project, "mem0")
    users = set[str]()
    for item in reading.records(file):
        text = unix_lines(as_text(item.get("memory") or item.get("content"))).strip()
        if not text:
            reading.passed_over[EMPTY] += 1
        elif item.get("state") not in (None, "active"):
            reading.passed_over[INACTIVE] += 1
        else:
            users.add(as_text(item.get("user_id")))
            # Named by its id alone, so that a memory which mem0 has reworded replaces its page.
            name = short_hash(str(item.get("id") or text), size=16)
            yield Pages({join(folder, f"{name}.md"): _page(item, text, project)})
    if len(users - {""}) > 1:
        reading.tell("These memories are of several mem0 users; each page names its own.")


def _is_memory(item: Record) -> bool:
    is_backup = item.keys() >= {"id", "content", "state", "metadata"}
    return is_backup or (isinstance(item.get("memory"), str) and not _MARKS.isdisjoint(item))


def _page(item: Record, text: str, project: str) -> bytes:
    about = {key: as_text(item.get(key)) for key in ("id", *_OWNERS)}
    meta = {
        "title": title_of(text),
        "project": project or None,
        "tags": list(filter(None, map(as_text, as_list(item.get("categories"))))) or None,
        "created": _time(item.get("created_at")),
        "updated": _time(item.get("updated_at")),
        "valid_to": as_text(item.get("expiration_date")) or None,
        "trust": "agent",
        "origin": "ingested",
        "mem0": {key: value for key, value in about.items() if value} or None,
        "metadata": _plain(item.get("metadata")) or None,
    }
    return frontmatter.compose(meta, text + "\n").encode()


def _time(value: Any) -> str | None:
    time = time_of(value)
    return iso(time) if time else None


def _plain(metadata: Any) -> dict[str, str]:
    """The user's own keys, as text."""
    return {
        as_text(key): as_text(value) or json.dumps(value, default=float)
        for key, value in as_record(metadata).items()
    }
