"""Moving pages, with the links that lead to and from them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from gitmem.errors import Code, GitmemError
from gitmem.features.pages.plans import existing
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.links import Resolver, keys_of, retarget
from gitmem.model.page import parse_page
from gitmem.model.paths import is_page, join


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
    before, after = Resolver(find), Resolver(_after(find, full))
    files: dict[str, bytes | None] = dict.fromkeys(moves)
    for path in dict.fromkeys([*moves, *linking]):
        data = existing(tree, path) if path in moves else tree.read(path)
        mended = None
        if data is not None and is_page(path):
            mended = retarget(parse_page(join(prefix, path), data), full, before, after)
        if mended or path in moves:
            files[moves.get(path, path)] = mended or data
    old, new = next(iter(moves.items()))
    what = f"{old} to {new}" if len(moves) == 1 else f"{len(moves)} files"
    return ChangeSet("mv", why or f"Move {what}", files, moves)


def _after(
    find: Callable[[str], list[str]], moves: Mapping[str, str]
) -> Callable[[str], list[str]]:
    arrived: dict[str, list[str]] = {}
    for new in moves.values():
        for key in keys_of(new):
            arrived.setdefault(key, []).append(new)

    def found(key: str) -> list[str]:
        if key.startswith("alias="):
            # An alias that is just the file's old name, as a default title is, does not move.
            kept = (p for p in find(key) if p not in moves or f"name={key[6:]}" not in keys_of(p))
            return [moves.get(path, path) for path in kept]
        return [path for path in find(key) if path not in moves] + arrived.get(key, [])

    return found
