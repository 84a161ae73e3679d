"""What a hub does about erasures: it takes a true one, and refuses what one has removed."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from gitmem.git import purging
from gitmem.git.ancestry import diverge
from gitmem.git.commits import Commit
from gitmem.git.remote.reachable import Graph, Incomplete
from gitmem.git.repository import Repository
from gitmem.replica.replica import Replica
from gitmem.sync.erasure import records
from gitmem.sync.erasure.following import replay
from gitmem.sync.erasure.past import Past
from gitmem.sync.erasure.switching import switch, tips
from gitmem.sync.erasure.twins import Twins, returning

ADVICE = "run `gitmem sync` with a gitmem that has `erase`, or clone again"
BRINGS_BACK = "it would bring back commits that an erasure has removed"
_UNTRUE = "it records an erasure, but is not this history less some removals"
_NOT_PERMITTED = "it holds an erasure, which only an operator may push"


@dataclass(frozen=True)
class Verdict:
    """How a push stands to the erasures on either side."""

    refusal: str = ""
    known: str | None = None
    """The old commit, or what an erasure has made of it: only what lies above is new."""
    record: Commit | None = None
    """Of the first erasure that the push brings."""
    twins: Twins | None = None


def judge(repository: Repository, old: str | None, new: str, *, may_erase: bool = True) -> Verdict:
    if old is None:
        return Verdict()
    added, dropped = records.unshared(diverge(repository, new, old))
    if added and not may_erase:
        return Verdict(_NOT_PERMITTED)
    twins = None
    known: str | None = old
    if added and not dropped:
        twins = Twins(Past(repository), new)
        if not twins.pair(old):
            return Verdict(_UNTRUE)
        known = twins.image(old)
    if dropped or returning(repository, known, new):
        return Verdict(BRINGS_BACK)
    return Verdict("", known, added[-1] if added else None, twins)


def take(replica: Replica, verdict: Verdict, old: str | None, new: str) -> bool:
    """Follow an erasure that was pushed to a base. False if the branch is no longer at `old`."""
    twins = verdict.twins

    def attempt() -> bool:
        # If there are hand edits, the pusher fetches them, erases from them too, and tries again.
        if not old or not twins or replica.commit_edits().head != old:
            return False
        stale = tips(twins.past, replica.working_copy.branch)
        switch(replica, replay(twins, new, stale, verdict.record), old, new, to_send=True)
        return True

    with replica.syncs_kept_waiting():
        return replica.transact(attempt)


@contextlib.contextmanager
def leaving_nothing_erased(replica: Replica, old: str | None, new: str) -> Iterator[None]:
    """Around a push to a base. Its objects are stored by now, even if it is then refused."""
    try:
        yield
    finally:
        repository = replica.repository
        if replica.working_copy.last_purge() and repository.has_commit(new):
            head = replica.working_copy.head()
            is_overtaken = old and not repository.has_commit(old)
            if is_overtaken or judge(repository, head, new).refusal == BRINGS_BACK:
                with replica.syncs_kept_waiting():
                    replica.transact(lambda: purging.drop_unreachable(repository))


def is_whole(replica: Replica, old: str | None, new: str) -> bool:
    """Within `transact`: whether a push still has its objects, which a purge may have taken."""
    if not replica.working_copy.last_purge():
        return True
    graph = Graph.of(replica.repository)
    try:
        needed = graph.objects(graph.between([new], [old] if old else []))
    except Incomplete:
        return False
    return all(map(replica.repository.objects.find, needed))
