"""The files that a caller says a page cites."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Sequence

from gitmem.core.citing import files_of
from gitmem.core.session import Session
from gitmem.errors import Code, GitmemError
from gitmem.model.citations import MOST_FILES, is_inside
from gitmem.model.paths import printable

Files = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None


def checked_cites(session: Session, project: str, given: Files) -> list[str]:
    """Each as a path from the project's top. Where its folder is at hand, each must be there."""
    if not given:
        return []
    listed = [given] if isinstance(given, str | os.PathLike) else given
    named = [os.fspath(one) for one in listed]
    if not project:
        message = "only a project's page can cite a file; nothing was written"
        hint = "do this in the project's repository and not for everywhere, or cite nothing"
        raise GitmemError(Code.INVALID_ARGUMENT, message, hint)
    if len(named) > MOST_FILES:
        message = f"a page cites at most {MOST_FILES} files; nothing was written"
        raise GitmemError(Code.TOO_LARGE, message, "name those that it depends on most")
    files = files_of(session, project)
    found = []
    for name in named:
        path = files.named(name) if files else posixpath.normpath(name.replace("\\", "/"))
        if not path or not is_inside(path):
            message = f"{printable(name[:200])} is no file of {project}; nothing was written"
            hint = "give the path of a file from the project's top folder"
            raise GitmemError(Code.INVALID_ARGUMENT, message, hint)
        found.append(path)
    return list(dict.fromkeys(found))
