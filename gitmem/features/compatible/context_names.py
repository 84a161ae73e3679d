"""How Aitne names its files. It moved them once, and its clients use both names."""

from __future__ import annotations

import re

from gitmem.model.paths import fold, is_under, slug_of

TODAY = "state/today"
YESTERDAY = "state/yesterday"
ROADMAP = "plans/roadmap"
OWN_FOLDERS = ("state", "identity")
"""Only Aitne makes these, so they tell its layout from any other."""

_FILES = {
    "today": TODAY,
    "yesterday": YESTERDAY,
    "roadmap": ROADMAP,
    "agent/journal": "journal/agent",
    "agent/profile-questions": "state/profile-questions",
}
# The first that fits counts.
_FOLDERS = {
    "agent/scratch": "state/scratch",
    "inbox": "state/inbox",
    "_activity": "state/activity",
    "user": "identity",
    "projects": "plans/projects",
    "daily": "journal/daily",
    "weekly": "journal/weekly",
    "monthly": "journal/monthly",
    "dossiers": "knowledge/dossiers",
    "git-repos": "knowledge/repos/legacy-registry",
    "git": "knowledge/repos",
    "routines": "policies/routines",
    "rules/policies": "policies/management-captures",
    "rules": "policies",
}
_REPOSITORY_JOURNAL = re.compile(r"git/([^/]+)/journal/([^/]+)")
_ENTITY = re.compile(r"(finance|health|learning|personal|travel|work)/(_index(\.md)?|[^/]+/[^/]+)")
_LAYOUT = (*OWN_FOLDERS, "plans", "journal", "knowledge", "policies")
_DISPOSABLE = ("state/inbox", "state/scratch", "policies/routines/custom", "policies/agents")
_LISTED_WITH = {
    "policies": "management-captures/[^/]+",
    "policies/routines": "custom/[^/]+",
    "knowledge/repos": "[^/]+/[^/]+",
    "knowledge/sources": "[^/]+/[^/]+",
}


def current_name(path: str) -> str:
    """Where Aitne keeps this file or folder now. A name that it never moved stays as it is."""
    if moved := _FILES.get(slug_of(path)):
        return moved
    if found := _REPOSITORY_JOURNAL.fullmatch(path):
        return f"journal/repos/{found[1]}/{found[2]}"
    if _ENTITY.fullmatch(path):
        return f"knowledge/entities/{path}"
    for old, new in _FOLDERS.items():
        if is_under(path, old):
            return new + path.removeprefix(old)
    return path


def is_single_file(path: str) -> bool:
    """Whether it is the old name of one particular file, and not of a file in a folder."""
    return slug_of(path) in _FILES


def is_old_folder(path: str) -> bool:
    return path in _FOLDERS


def is_lasting(path: str) -> bool:
    """Whether Aitne's agents count on not being able to delete the file."""
    path = fold(current_name(path))
    is_in_layout = any(is_under(path, folder) for folder in _LAYOUT)
    return is_in_layout and not any(is_under(path, folder) for folder in _DISPOSABLE)


def is_listed(folder: str, name: str) -> bool:
    """Whether a folder's listing has the file at `name` below it. A few reach one level down."""
    deeper = _LISTED_WITH.get(current_name(folder))
    return "/" not in name or bool(deeper and re.fullmatch(deeper, name))
