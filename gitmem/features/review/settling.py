"""Settling one item. It needs no new review, as the caller gives back the versions it was shown."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from gitmem.core.retractions import FORGET
from gitmem.core.session import Session, Written, in_one_view
from gitmem.core.source_map import split
from gitmem.errors import Code, GitmemError
from gitmem.features import conflicts
from gitmem.features.cited.staleness import Staleness
from gitmem.features.lessons.rules import REPLACED_BY
from gitmem.features.pages.plans import existing
from gitmem.features.proposals import Proposals
from gitmem.features.review.items import Action
from gitmem.model import frontmatter, layout
from gitmem.model.changes import ChangeSet, Tree, blob_id
from gitmem.model.page import parse_page
from gitmem.model.paths import clean_path, conflict_original, is_page, name_of, printable, slug_of

ACCEPTED = f"{layout.SIGNALS}/reviewed"
"""One file for each item that a person found in order. Signals sync, and are never recalled."""
_ID = re.compile(r"[0-9a-f]{16}")
_SHORTEST_VERSION = 7
_RENAME_SECONDS = 5.0
_KEEPS = {Action.CURRENT: "current", Action.COPY: "copy", Action.JOIN: "both"}
_AGAIN = "run `gitmem review` again, and use a command that it gives"


def require_person(session: Session) -> None:
    session.refuse_guest("review")
    if session.caller.is_agent:
        raise GitmemError(Code.FORBIDDEN, "only a person may review", "ask an operator")


def accepted_ids(session: Session) -> set[str]:
    trees = (session.tree(store.prefix) for store in session.stores() if not store.is_mount)
    return {slug_of(name_of(path)) for tree in trees for path in tree.paths(ACCEPTED)}


@in_one_view
def settle(session: Session, id: str, action: str, versions: Mapping[str, str]) -> Written:
    require_person(session)
    if action == Action.APPROVE:
        return Proposals(session).approve(id)
    if action == Action.REJECT:
        return Proposals(session).reject(id)
    if action not in _SETTLERS:
        message = f"{action[:40]!r} is no way to settle an item; nothing was changed"
        raise GitmemError(Code.INVALID_ARGUMENT, message, f"give one of {', '.join(Action)}")
    settler, fewest = _SETTLERS[action]
    shown = {clean_path(session.path(path)): version for path, version in versions.items()}
    if len(shown) < fewest or not _ID.fullmatch(id):
        message = f"`{action}` needs the item's id and the versions of its pages"
        raise GitmemError(Code.INVALID_ARGUMENT, f"{message}; nothing was changed", _AGAIN)
    return settler(_Settling(session, id, Action(action), shown))


@dataclass(frozen=True)
class _Settling:
    session: Session
    id: str
    action: Action
    versions: dict[str, str]

    @property
    def paths(self) -> list[str]:
        return list(self.versions)

    def require_unchanged(self, prefix: str, tree: Tree) -> None:
        """`tree` is that of the repository at `prefix`, which is being written."""
        for path, shown in self.versions.items():
            home, inner = split(path)
            data = None
            if self.session.access.can_read(path):
                data = (tree if home == prefix else self.session.tree(home)).read(inner)
            if data is None:
                is_same = not shown
            else:
                is_same = len(shown) >= _SHORTEST_VERSION and blob_id(data).startswith(shown)
            if not is_same:
                message = f"{printable(path)} has changed since it was shown; nothing was changed"
                raise GitmemError(Code.VERSION_MISMATCH, message, _AGAIN)

    def rewrite(
        self, paths: list[str], action: str, message: str, edit: Callable[[str, bytes], bytes]
    ) -> Written:
        """One commit in each repository that holds any of these pages."""
        if not all(map(is_page, paths)):
            raise GitmemError(Code.INVALID_ARGUMENT, "only a page can be settled so", _AGAIN)
        homes = sorted({split(path)[0] for path in paths})
        inners = [inner for home, inner in map(split, paths) if home == homes[0]]

        def plan(tree: Tree) -> ChangeSet:
            self.require_unchanged(homes[0], tree)
            files = {inner: edit(inner, existing(tree, inner)) for inner in inners}
            return ChangeSet(action, message, files)

        written = self.session.write(plan, homes[0], path=inners[0])
        if rest := [path for path in paths if split(path)[0] != homes[0]]:
            left = {p: v for p, v in self.versions.items() if p in rest or p not in paths}
            _Settling(self.session, self.id, self.action, left).rewrite(rest, action, message, edit)
        return written


def _retire_others(settling: _Settling) -> Written:
    """The others are marked, so they stay out even if the page that is kept is forgotten."""
    kept, *others = settling.paths
    is_shared = not layout.root_of(kept)
    name = kept if is_shared else "another page"

    def edit(path: str, data: bytes) -> bytes:
        # What is wrong is retracted, so that no agent writes it again. But that would bring back
        # whatever the page had superseded.
        if settling.action is Action.PREFER and not parse_page(path, data).values("supersedes"):
            return frontmatter.update(data, {"status": "retracted"})
        keys = {"status": "superseded", REPLACED_BY: [kept] if is_shared else None}
        return frontmatter.update(data, keys)

    if settling.action is Action.PREFER:
        return settling.rewrite(others, FORGET, f"Contradicted by {name}", edit)
    return settling.rewrite(others, "review", f"Retire the copies of {name}", edit)


def _forget(settling: _Settling) -> Written:
    def edit(path: str, data: bytes) -> bytes:
        return frontmatter.update(data, {"status": "retracted"})

    return settling.rewrite(settling.paths, FORGET, "The code that it cites has moved on", edit)


def _confirm(settling: _Settling) -> Written:
    staleness = Staleness(settling.session, _RENAME_SECONDS)

    def edit(path: str, data: bytes) -> bytes:
        files = staleness.files_for(parse_page(path, data))
        if files is None:
            message = "the project's files are not at hand; nothing was changed"
            raise GitmemError(Code.NOT_FOUND, message, "run this in the project's repository")
        return staleness.confirmed(path, data, files)

    return settling.rewrite(settling.paths, "review", "Confirm against the present code", edit)


def _accept(settling: _Settling) -> Written:
    """The file is the same wherever it is written, so two machines never clash over it."""
    prefix = max(split(path)[0] for path in settling.paths)
    file = f"{ACCEPTED}/{settling.id}.md"

    def plan(tree: Tree) -> ChangeSet:
        settling.require_unchanged(prefix, tree)
        text = (
            b"A person found this item of `gitmem review` in order. Delete this to see it again.\n"
        )
        return ChangeSet("review", f"Accept {settling.id}: both are right", {file: text})

    return settling.session.write(plan, prefix, path=file)


def _resolve(settling: _Settling) -> Written:
    path, copy = settling.paths[:2]
    if conflict_original(copy) != path:
        message = f"{printable(copy)} is no conflict copy of {printable(path)}"
        raise GitmemError(Code.INVALID_ARGUMENT, message, _AGAIN)
    prefix = split(path)[0]

    def require(tree: Tree) -> None:
        settling.require_unchanged(prefix, tree)

    # Someone else may have resolved it, which is a change too.
    require(settling.session.tree(prefix))
    return conflicts.resolve(settling.session, copy, _KEEPS[settling.action], None, None, require)


_SETTLERS: dict[str, tuple[Callable[[_Settling], Written], int]] = {
    Action.KEEP: (_retire_others, 2),
    Action.PREFER: (_retire_others, 2),
    Action.BOTH: (_accept, 2),
    Action.CONFIRM: (_confirm, 1),
    Action.FORGET: (_forget, 1),
    **dict.fromkeys(_KEEPS, (_resolve, 2)),
}
"""For each action, its function and the fewest pages that it needs."""
