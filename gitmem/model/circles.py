"""Finding the circles in a graph, such as that of `supersedes`, in time that follows its size."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TypeVar

Node = TypeVar("Node")


def groups_in_order(edges: Mapping[Node, Sequence[Node]]) -> list[list[Node]]:
    """The strongly connected components (Kosaraju), each before those that it leads to."""
    order: list[Node] = []
    sources: dict[Node, list[Node]] = defaultdict(list)
    seen: set[Node] = set()
    stack = [(node, False) for node in edges]
    while stack:
        node, finished = stack.pop()
        if finished:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            for target in edges.get(node, ()):
                sources[target].append(node)
                stack.append((target, False))
    groups = []
    for node in reversed(order):
        if node in seen:
            seen.remove(node)
            group = [node]
            for member in group:
                fresh = [source for source in dict.fromkeys(sources[member]) if source in seen]
                seen.difference_update(fresh)
                group += fresh
            groups.append(group)
    return groups
