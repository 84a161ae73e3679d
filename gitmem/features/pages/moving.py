"""Moving files. `core.moves` mends the links to and from them."""

from __future__ import annotations

from collections.abc import Mapping

from gitmem.errors import Code, GitmemError
from gitmem.features.pages.plans import existing
from gitmem.model.changes import ChangeSet, Tree


def plan_move(tree: Tree, moves: Mapping[str, str], why: str) -> ChangeSet:
    for new in moves.values():
        if tree.read(new) is not None:
            message = f"{new} already exists; nothing was moved"
            raise GitmemError(Code.ALREADY_EXISTS, message, "choose another name, or `rm` it first")
    files: dict[str, bytes | None] = dict.fromkeys(moves)
    files |= {new: existing(tree, old) for old, new in moves.items()}
    old, new = next(iter(moves.items()))
    what = f"{old} to {new}" if len(moves) == 1 else f"{len(moves)} files"
    return ChangeSet("mv", why or f"Move {what}", files, moves)


def plan_no_change(tree: Tree, folder: str) -> ChangeSet:
    """Changes nothing, but the hand edits to whatever a plan looks at are committed before it."""
    tree.paths(folder)
    return ChangeSet("edit", "")
