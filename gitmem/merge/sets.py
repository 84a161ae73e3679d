"""Three-way choices of one value, and of the members of an ordered set."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from typing import TypeVar

T = TypeVar("T")
H = TypeVar("H", bound=Hashable)


def pick(base: T, first: T, second: T) -> T:
    """The value of the side that changed it; of `first` if both did."""
    return second if first == base else first


def merge_sets(base: Sequence[H], first: Sequence[H], second: Sequence[H]) -> list[H]:
    """What either side added, and what neither removed."""
    removed = set(base) - (set(first) & set(second))
    return [item for item in merge_order(base, first, second) if item not in removed]


def merge_order(base: Sequence[H], first: Sequence[H], second: Sequence[H]) -> list[H]:
    """Every item of either side once, each after its neighbour on the side that it came from."""
    shared = set(base) & set(first) & set(second)
    if _only(first, shared) == _only(base, shared) != _only(second, shared):
        first, second = second, first
    in_first = set(first)
    before: dict[H, list[H]] = {}
    waiting: list[H] = []
    for item in second:
        if item in in_first:
            before.setdefault(item, []).extend(waiting)
            waiting = []
        else:
            waiting.append(item)
    ordered = [item for anchor in first for item in (*before.get(anchor, ()), anchor)]
    return list(dict.fromkeys([*ordered, *waiting]))


def _only(items: Sequence[H], wanted: Collection[H]) -> list[H]:
    return [item for item in items if item in wanted]
