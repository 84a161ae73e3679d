"""Narrowing a search or a listing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from gitmem.errors import Code, GitmemError
from gitmem.model.fields import STATUSES

ANY = "any"


@dataclass(frozen=True)
class Filters:
    """A page must pass them all. Letter case is ignored."""

    status: str = "active"
    """One of the four statuses, or `any`."""
    tags: Sequence[str] = ()
    """It has every one of these."""
    sources: Sequence[str] = ()
    """It is in one of these."""
    where: Sequence[tuple[str, str]] = ()
    """Each frontmatter key has, or lists, the value. `a.b` reaches into a mapping."""
    folder: str = ""
    project: str = ""
    """It is this project's, or no project's."""

    def __post_init__(self) -> None:
        if self.status.lower() not in (*STATUSES, ANY):
            raise GitmemError(
                Code.INVALID_ARGUMENT,
                f"there is no status {self.status[:40]!r}",
                f"give {', '.join(STATUSES)} or {ANY}; for a value of your own, such as draft, "
                "filter with `--where status=draft`",
            )


ACTIVE_PAGES = Filters()
ALL_PAGES = Filters(status=ANY)
