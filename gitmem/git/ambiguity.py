"""Objects that git would read one way and gitmem another. Git's own commands never make them."""

from __future__ import annotations

import re
from itertools import pairwise

from gitmem.git.objects import COMMIT, TREE
from gitmem.git.remote.reachable import Graph, records_of
from gitmem.git.repository import Repository
from gitmem.git.trees import order_of

_IDENTITY = rb"([^<>\n\0]*?) ?<[^<>\n\0]*> \d+ [+-]\d{4}\n"
_HEADERS = re.compile(
    rb"tree \w{40}\n(?:parent \w{40}\n)*author %scommitter %s" % (_IDENTITY, _IDENTITY)
    + rb"(?:(?!(?:tree|parent|author|committer) )[^\n\0]+\n)*\n"
)


def committer(repository: Repository, commit: str) -> str | None:
    """The name; `None` if a header is repeated, out of place or ill-formed."""
    found = _HEADERS.match(Graph.of(repository).read(commit, COMMIT))
    return found and found[2].decode(errors="replace")


def is_unambiguous(repository: Repository, commit: str) -> bool:
    """Whether its headers are in order, and each folder that it changes lists each name once."""
    graph = Graph.of(repository)
    trees = (name for name, kind in graph.objects([commit]).items() if kind == TREE)
    is_sound = all(_is_in_order(records_of(graph.read(tree, TREE))) for tree in trees)
    return is_sound and committer(repository, commit) is not None


def _is_in_order(records: list[bytes]) -> bool:
    keys = list(map(order_of, records))
    names = {record[:-21].partition(b" ")[2] for record in records}
    is_sorted = all(one < other for one, other in pairwise(keys))
    return is_sorted and len(names) == len(records) and not any(b"/" in name for name in names)
