"""Refusing an action whose target is no longer what its caller was shown."""

from __future__ import annotations

from collections.abc import Iterable

from gitmem.errors import Code, GitmemError
from gitmem.model.paths import printable
from gitmem.model.quoting import counted


def changed_since_shown(what: str) -> GitmemError:
    message = f"{what} has changed since it was shown; nothing was changed"
    return GitmemError(Code.VERSION_MISMATCH, message, "look at it again")


def require_listed(paths: Iterable[str], if_paths: Iterable[str] | None) -> None:
    """An action may take fewer files than were listed, but no other."""
    if if_paths is None:
        return
    unlisted = sorted(set(map(printable, paths)) - set(map(printable, if_paths)))
    if unlisted:
        raise GitmemError(
            Code.VERSION_MISMATCH,
            f"this would also take {counted(len(unlisted), 'file')} that the list did not have, "
            f"such as {unlisted[0]}; nothing was changed",
            "look at the list again",
        )
