"""Merge commits. Each is a function of its two parents alone, but for a signature."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from gitmem.checks.admission import refusals
from gitmem.config.core import AccessSettings, SecretSettings
from gitmem.config.settings import Settings, parse_settings
from gitmem.git.ancestry import diverge
from gitmem.git.commits import UNMENDED, Author, json_value
from gitmem.git.repository import Repository
from gitmem.merge.following import Side, follow_moves
from gitmem.merge.trees import merge_trees
from gitmem.replica import messages
from gitmem.replica.committed_settings import last_usable_settings

_MOVING_ACTIONS = ("mv", "approve", "restore", "consolidate", "inbox-persist", "inbox-promote")
"""What these commits name as moved was. In a commit of hand edits it is only a guess."""


def merge_commit(repository: Repository, ours: str, theirs: str, *, may_sign: bool = True) -> str:
    """Add the commit that merges two. Histories with nothing in common merge from an empty base."""
    # Sorted, and by no one at the later parent's time, so that two machines merging the same pair
    # make the same commit. Where they sign, only the tree is the same: the second to push then
    # merges the two merges, once, and the first fast-forwards to that.
    parents = sorted([ours, theirs])
    base = _one_base(repository, diverge(repository, *parents).bases)
    tree, notices = merged_tree(repository, base, *parents)
    seconds = max(repository.commit(parent).seconds for parent in parents)
    author = Author("gitmem", "merge@gitmem.invalid", datetime.fromtimestamp(seconds, UTC))
    trailers = messages.trailers(messages.Writer("gitmem"), "merge", {}) + notices
    return repository.add_commit(tree, parents, author, "Merge", trailers, may_sign=may_sign)


def merged_tree(
    repository: Repository, base: str | None, ours: str | None, theirs: str | None
) -> tuple[str, list[tuple[str, str]]]:
    """The tree with both sides' changes to `base`, and trailers for what a person should know."""
    sides = [settings_at(repository, side) for side in (ours, theirs)]
    allowed = sorted({mark for side in sides for mark in side.of(SecretSettings).allow})
    rules = [Settings({**side.shared, "secrets": {"allow": allowed}}) for side in sides]

    def accepts(path: str, data: bytes) -> bool:
        return not any(refusals(path, data, settings) for settings in rules)

    followed = follow_moves(
        _side(repository, base, ours),
        _side(repository, base, theirs),
        lambda: repository.files(base),
        repository.blob,
        accepts,
        {folder for side in sides for folder in _source_folders(side)},
    )
    for data in followed.blobs.values():
        repository.add_blob(data)
    merged = merge_trees(
        followed.ours,
        followed.theirs,
        repository.blob,
        accepts,
        lambda path: repository.entry(base, path),
    )
    for data in merged.blobs.values():
        repository.add_blob(data)
    notices = messages.revivals(merged.revived)
    notices += [(UNMENDED, json_value(path)) for path in sorted(followed.unmended)]
    return repository.edit(base, merged.files), notices


def settings_at(repository: Repository, commit: str | None) -> Settings:
    """The shared settings that a commit holds, untouched by this machine's."""
    return Settings(parse_settings(last_usable_settings(repository, commit)))


def _side(repository: Repository, base: str | None, tip: str | None) -> Side:
    def stated_moves() -> list[tuple[str, str]]:
        commits = diverge(repository, tip, base).ahead
        moving = (commit for commit in commits if commit.action in _MOVING_ACTIONS)
        return [pair for commit in moving for pair in commit.moves.items()]

    return Side(repository.diff(base, tip), stated_moves)


def _source_folders(settings: Settings) -> Iterator[str]:
    for name, written in settings.of(AccessSettings).sources.items():
        keys = written if isinstance(written, dict) else {"path": written}
        yield str(keys.get("path") or keys.get("folder") or name).strip().strip("/")


def _one_base(repository: Repository, bases: Sequence[str]) -> str | None:
    """Several best ancestors are merged into one, as git does."""
    base = bases[0] if bases else None
    for other in bases[1:]:
        base = merge_commit(repository, base or other, other, may_sign=False)
    return base
