"""What an import did."""

from __future__ import annotations

from dataclasses import dataclass, field

from gitmem.model.problems import Problem

UNREADABLE = "unreadable"
"""The code of a problem with a file that was recognised, but could not be read to its end."""


@dataclass(frozen=True)
class Imported:
    commit: str | None
    """The last one, if there were several."""
    changed: bool
    paths: list[str]
    """The files that were written or deleted, or in a dry run would be."""
    skipped: list[Problem]
    """The files that were left out, each with the reason."""
    formats: dict[str, int] = field(default_factory=dict)
    """How many pages or conversations were read in each format."""
    unchanged: int = 0
    """How many of those the base had already."""
    passed_over: dict[str, int] = field(default_factory=dict)
    """What is never imported, such as a line of an unknown type, counted by its kind."""
    notices: list[str] = field(default_factory=list)
    dry_run: bool = False
