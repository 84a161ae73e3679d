"""The files and folders that have a meaning in a base.

Paths here are relative to one repository. A private source repeats the layout below its folder.
"""

from __future__ import annotations

import re

from gitmem.model.fields import TRUST_LEVELS
from gitmem.model.page import Page
from gitmem.model.paths import (
    conflict_original,
    fold,
    folder_of,
    is_page,
    is_under,
    name_of,
    slug_of,
)

CONFIG = "gitmem.yaml"
ROOT_MEMORY = "MEMORY.md"
MEMORY = "memory"
REMEMBERED = "remembered"
"""Where findings of no project go, within the caller's default source."""
BEHAVIOR = "memory/behavior.md"
PINNED = "pinned.md"
INBOX = "notes/inbox"
ARCHIVE = "notes/archive"
DIGEST = "notes.md"
DIGEST_OVERFLOW = "notes/archive/notes-overflow.md"
KNOWLEDGE = "knowledge"
PERSONAL = "knowledge/agents"
SWEPT = "knowledge/_swept"
JOURNAL = "journal/agent.md"
POLICIES = "policies"
LESSONS = "policies/agent-lessons.md"
PLANS = "plans"
PROJECTS = "plans/projects"
ROADMAP = "plans/roadmap.md"
FACTS = "facts"
EPISODES = "episodes"
SIGNALS = "signals"
PROPOSALS = "proposals"
PUBLIC = "public"
AGENTS = "agents"
RECORDS = "conversation-records"
"""Only in a private source."""
USER_PREFIX = "@user-"
MOUNT_PREFIX = "@kb-"

AGENT_WRITABLE = (AGENTS, INBOX, SIGNALS, EPISODES, FACTS, JOURNAL, MEMORY, PLANS)
"""Where some agent writes with no approval, `BEHAVIOR` excepted."""
UNRECALLED = (PROPOSALS, SIGNALS)
"""Stored and synced, but never a search hit or a part of a context."""

_DAILY_NOTE = re.compile(r"memory/\d{4}-\d\d-\d\d\.md")
_OWNED = re.compile(
    r"(?:agents|policies/agents|signals/agents)/([^/]+)/.+|knowledge/agents/([^/]+)"
)


def personal_file(agent: str) -> str:
    return f"{PERSONAL}/{agent}.md"


def agent_lessons(agent: str) -> str:
    return f"{POLICIES}/agents/{agent}/lessons.md"


def daily_note(day: str) -> str:
    return f"{MEMORY}/{day}.md"


def is_daily_note(path: str) -> bool:
    return _DAILY_NOTE.fullmatch(path) is not None


def has_meaning(path: str) -> bool:
    """Whether some feature reads the file by exactly this name."""
    is_lessons = path == agent_lessons(name_of(folder_of(path)))
    return is_lessons or path in (ROOT_MEMORY, BEHAVIOR, PINNED, DIGEST, JOURNAL, LESSONS, ROADMAP)


def is_nested_source(path: str) -> bool:
    """Whether the path is in a private source or a mount, which no shared commit may hold."""
    return path.startswith("@") and fold(path).startswith((USER_PREFIX, MOUNT_PREFIX))


def root_of(path: str) -> str:
    """The folder of the private source or mount that holds the path, else `""`."""
    return path.partition("/")[0] if is_nested_source(path) else ""


def is_record(full_path: str) -> bool:
    """Whether it is among the records of a person's conversations."""
    prefix, _, inner = full_path.partition("/")
    return prefix.startswith(USER_PREFIX) and is_under(inner, RECORDS)


def is_in(path: str, *places: str) -> bool:
    """Under any spelling that some disk, or a conflict copy, would take for one of these places."""
    folded = fold(conflict_original(path) or path)
    return any(
        is_under(folded, place) or (is_page(place) and slug_of(folded) == slug_of(place))
        for place in map(fold, places)
    )


def is_recalled(path: str) -> bool:
    return not any(is_under(path, folder) for folder in UNRECALLED)


def owning_agent(path: str) -> str | None:
    """The agent, in folded form, whose source, personal file, lessons or signal this is."""
    match = _OWNED.fullmatch(fold(path))
    if not match:
        return None
    return match[1] or re.sub(r"(\.conflict-[0-9a-f]+)*\.(md|markdown)$", "", match[2])


def trust_of(page: Page) -> str:
    """The page's own `trust`, else what its author or its place implies."""
    claimed = page.value("trust")
    if claimed in TRUST_LEVELS:
        return claimed
    path = page.path
    from_notes = path == DIGEST or is_under(path, PERSONAL) or is_under(path, ARCHIVE)
    open_to_agents = path != BEHAVIOR and any(is_under(path, place) for place in AGENT_WRITABLE)
    return "agent" if page.value("agent") or from_notes or open_to_agents else "human"


def trust_rank(trust: str) -> int:
    return TRUST_LEVELS.index(trust)
