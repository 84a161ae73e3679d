"""The commands of the memory features."""

from gitmem.cli.facts import fact, today
from gitmem.cli.inbox import consolidate, inbox, jobs, note, sweep
from gitmem.cli.journal import episode, journal
from gitmem.cli.lessons import lessons
from gitmem.cli.pinned import pinned

__all__ = [
    "consolidate",
    "episode",
    "fact",
    "inbox",
    "jobs",
    "journal",
    "lessons",
    "note",
    "pinned",
    "sweep",
    "today",
]
