"""The `gitmem.yaml` that counts at a commit.

Plain git can commit and push a file that is empty or does not parse. Falling back to the defaults
would drop every approval and retention rule at once, so the last usable version counts instead.
"""

from __future__ import annotations

from gitmem.config.settings import is_usable
from gitmem.git.repository import Repository
from gitmem.model import layout


def last_usable_settings(repository: Repository, commit: str | None) -> bytes | None:
    """The file at `commit`, or as it was before it broke. `None` if it never was usable."""
    while commit:
        data = repository.read(commit, layout.CONFIG)
        if data is None or is_usable(data):
            return data
        commit = _origin(repository, commit)
    return None


def _origin(repository: Repository, commit: str) -> str | None:
    """The parent that a commit took its file from, or else the first that has one."""
    own = repository.entry(commit, layout.CONFIG)
    parents = repository.commit(commit).parents
    entries = {parent: repository.entry(parent, layout.CONFIG) for parent in parents}
    same = [parent for parent in parents if entries[parent] == own]
    others = [parent for parent in parents if entries[parent]]
    return next(iter(same + others), None)
