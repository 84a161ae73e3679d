"""A project's id, such as `acme/atlas`: which pages are that project's, and where new ones go.

The empty id stands for no project, and a page with no `project` belongs everywhere.
"""

from __future__ import annotations

import hashlib
import re

from gitmem.errors import Code, GitmemError
from gitmem.model.paths import cut_bytes, fold, join, nfc

FOLDER = "memory/projects"
LONGEST = 200
AUTO = "auto"
"""In place of an id on the command line: work it out from the folder."""

_NAME_BYTES = 100
_UNFIT = re.compile(
    r'[<>:"\\|?*]|^[. ]+|[. ]+$|^git~1|^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)', re.I
)


def checked(project: str | None) -> str:
    """An id as a caller gave it, tidied."""
    tidy = nfc(project or "").strip().strip("/")
    if len(tidy) > LONGEST or not tidy.isprintable():
        hint = f"give one line of at most {LONGEST} characters, such as acme/atlas"
        raise GitmemError(Code.INVALID_ARGUMENT, "the project's name cannot be used", hint)
    return tidy


def names_of(project: str) -> list[str]:
    """What a page may call the project: its whole id, or the last part of that."""
    if not project:
        return []
    return list(dict.fromkeys([project, project.rpartition("/")[2]]))


def is_of(claimed: str, project: str) -> bool:
    """Whether a page whose `project` key says `claimed` is one of this project's own."""
    return fold(claimed.strip()) in map(fold, names_of(project))


def applies(claimed: str, project: str) -> bool:
    """Whether such a page may be given in this project: it is its own, or belongs everywhere."""
    return not claimed.strip() or is_of(claimed, project)


def folder_for(project: str) -> str:
    """Where agents' pages about the project go."""
    return join(FOLDER, path_for(project))


def path_for(project: str) -> str:
    """The id as folders that every disk can hold. Different ids give different paths."""
    return "/".join(map(_folder_name, project.split("/")))


def scope_name(project: str) -> str:
    """How a reply says where something holds."""
    return f"in project {project}" if project else "everywhere"


def _folder_name(name: str) -> str:
    fit = cut_bytes(_UNFIT.sub("_", name), _NAME_BYTES)
    if fit and fit == name:
        return name
    return f"{fit}-{hashlib.sha256(fold(name).encode()).hexdigest()[:6]}"
