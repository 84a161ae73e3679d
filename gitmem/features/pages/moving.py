"""Moving pages, with the links that lead to and from them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from gitmem.errors import Code, GitmemError
from gitmem.features.pages.plans import existing
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.links import Resolver
from gitmem.model.page import parse_page
from gitmem.model.paths import is_page, join
from gitmem.model.relinking import Move, changed, relinked


def plan_move(
    tree: Tree,
    moves: Mapping[str, str],
    linking: Iterable[str],
    find: Callable[[str], list[str]],
    prefix: str,
    why: str,
) -> ChangeSet:
    """Move files, and mend the links in them and in the `linking` pages.

    `find` is a `Resolver`'s, and deals in full paths: those here, after `prefix`.
    """
    for new in moves.values():
        if tree.read(new) is not None:
            message = f"{new} already exists; nothing was moved"
            raise GitmemError(Code.ALREADY_EXISTS, message, "choose another name, or `rm` it first")
    full = {join(prefix, old): join(prefix, new) for old, new in moves.items()}
    move = Move(full, Resolver(find), changed(Resolver(find), full, (), ()))
    files: dict[str, bytes | None] = dict.fromkeys(moves)
    for path in dict.fromkeys([*moves, *linking]):
        data = existing(tree, path) if path in moves else tree.read(path)
        mended = None
        if data is not None and is_page(path):
            mended = relinked(parse_page(join(prefix, path), data), move)
        if mended or path in moves:
            files[moves.get(path, path)] = mended or data
    old, new = next(iter(moves.items()))
    what = f"{old} to {new}" if len(moves) == 1 else f"{len(moves)} files"
    return ChangeSet("mv", why or f"Move {what}", files, moves)
