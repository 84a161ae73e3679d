"""Bringing back a page's earlier version, or undoing one change to it."""

from __future__ import annotations

import shlex

from gitmem.core.arguments import PagePath, When
from gitmem.core.session import Session, Written, in_one_view
from gitmem.core.source_map import split
from gitmem.errors import Code, GitmemError
from gitmem.features.history import DiffSide, Past
from gitmem.features.pages.plans import require_version
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.links import Resolver, links_of
from gitmem.model.page import parse_page
from gitmem.model.paths import is_page
from gitmem.model.relinking import Move, changed, relinked
from gitmem.model.text import decode


@in_one_view
def revert(
    session: Session,
    path: PagePath,
    when: When,
    *,
    change_only: bool = False,
    if_version: str | None = None,
    source: str | None = None,
    message: str = "",
) -> Written:
    past = Past(session)
    found = past.locate(path, source)
    if change_only:
        return _undo(session, past.moved_to(found) or found, when, if_version, message)
    then = past.side(found, when)
    data = as_of_now(session, then, found)
    if data is None:
        hint = f"`gitmem history {shlex.quote(found)}` lists its versions"
        raise GitmemError(Code.NOT_FOUND, f"{found} did not exist at that time", hint)
    prefix, inner = split(found)
    message = message or f"Revert {inner} to {(then.commit or '')[:8]}"

    def plan(tree: Tree) -> ChangeSet:
        require_version(found, tree.read(inner), if_version)
        return ChangeSet("revert", message, {inner: data})

    return session.write(plan, prefix, path=inner)


def as_of_now(session: Session, then: DiffSide, path: str) -> bytes | None:
    """An earlier version for `path`, with its links following the files that have moved since.

    Otherwise its `supersedes` would name nothing, and the page that it replaced would count again.
    """
    if then.version is None or then.commit is None:
        return None
    data = Past(session).data(then.path, then.version)
    page = parse_page(then.path, data) if is_page(path) else None
    if page is None or not links_of(page):
        return data
    commits = session.moment(then.commit).commits
    can_read = session.access.can_read
    moves = {}
    for store in session.stores():
        history = store.working_copy.history
        for old, new in history.moves_since(store.head(), commits[store.prefix]).items():
            if can_read(store.full(old)) and can_read(store.full(new)):
                moves[store.full(old)] = store.full(new)
    if moves.get(then.path) != path:
        moves.pop(then.path, None)
    if not moves:
        return data
    files = (
        store.full(name)
        for store in session.stores()
        for name in store.repository.files(commits[store.prefix])
    )
    before = Resolver.of(filter(can_read, files))
    return relinked(page, Move(moves, before, changed(before, moves, (), ()))) or data


def _undo(session: Session, path: str, when: When, if_version: str | None, message: str) -> Written:
    past = Past(session)
    prefix, inner = split(path)
    commit = session.moment(when).commits.get(prefix)
    sides = past.change_in(path, commit)
    if sides is None or sides[0].version == sides[1].version:
        raise GitmemError(
            Code.INVALID_ARGUMENT,
            f"that is a merge, or did not change the text of {path}; nothing was changed",
            f"give a commit from `gitmem history {shlex.quote(path)}`",
        )
    before, after = (as_of_now(session, side, path) for side in sides)
    message = message or f"Undo {(commit or '')[:8]} in {inner}"

    def plan(tree: Tree) -> ChangeSet:
        current = tree.read(inner)
        require_version(path, current, if_version)
        return ChangeSet("revert", message, {inner: _undone(path, before, after, current)})

    return session.write(plan, prefix, path=inner)


def _undone(
    path: str, before: bytes | None, after: bytes | None, current: bytes | None
) -> bytes | None:
    """`current` without the change that turned `before` into `after`."""
    if current in (before, after):
        return before
    if before is not None and after is not None and current is not None:
        merged = _merged(split(path)[1], after, current, before)
        if merged is not None:
            return merged
    raise GitmemError(
        Code.NEEDS_CONFIRMATION,
        f"a later change to {path} touches the same text, so this one cannot be undone alone; "
        "nothing was changed",
        "edit the page, or revert it whole to an earlier version",
    )


def _merged(path: str, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    from gitmem.merge.both import saved_like
    from gitmem.merge.entries import is_entry_file
    from gitmem.merge.files import merge_versions
    from gitmem.merge.lines import ended, merge_lines

    if is_entry_file(path):
        # Sync settles every clash in such a file by keeping both, which would undo nothing.
        text = merge_lines(*(ended(decode(data).content) for data in (base, ours, theirs)))
        return None if text is None else saved_like(ours, text)
    merge = merge_versions(path, base, ours, theirs)
    return None if merge.is_doubtful else merge.merged
