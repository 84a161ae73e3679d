"""The rows on a million pages, each beside the same work on a tenth as many."""

import json

from gitmem import KnowledgeBase
from tests.benchmarks.speed.bench import GITMEM, git, run
from tests.benchmarks.speed.figures import Line
from tests.benchmarks.speed.reading import finding, searcher
from tests.benchmarks.speed.watching import megabytes
from tests.benchmarks.speed.writing import beside_git

_SIZES = (1_000_000, 100_000)
_MOST_MEGABYTES = 4096


def million(bench):
    (small, before), (large, after) = map(bench.generated, reversed(_SIZES))
    at, beside = (f"at {bench.count(size):,} pages" for size in _SIZES)
    yield Line(f"`init` {at}", after[0], beside, before[0], 12)
    yield Line(f"Peak memory of `init` {at}", after[1], most=_MOST_MEGABYTES, unit="MB")
    with KnowledgeBase.open(large) as more, KnowledgeBase.open(small) as fewer:
        both = (more, fewer)
        searches = [finding(searcher(kb)) for kb in both]
        ours, theirs = bench.race(100, bench.prose.question, *searches, warm_up=5)
        yield Line(f"Top 10 with snippets, warm, {at}", ours, beside, theirs, 6)
        ours, theirs = bench.race(50, bench.prose.question, more.recall, fewer.recall)
        yield Line(f"`recall`, warm, {at}", ours, beside, theirs)
        ours, theirs = _idle_syncs(bench, both)
        yield Line(f"`sync`, nothing to do, warm, {at}", ours, beside, theirs)
    for base, where in ((small, beside), (large, at)):
        peak, now = _daemons_memory(bench, base)
        yield Line(f"The daemon's memory {where}", now, unit="MB")
        yield Line("The same, at its peak", peak, most=_MOST_MEGABYTES, unit="MB")
        yield beside_git(bench, base, f"Memoize, then find it, {where}", 0.5, rounds=10)


def _idle_syncs(bench, bases):
    try:
        for number, kb in enumerate(bases):
            hub = bench.empty(f"hub-{number}")
            git(kb.root, "clone", "-q", "--bare", ".", hub)
            kb.remote(hub)
        return bench.race(20, lambda: None, *(lambda _, kb=kb: kb.sync() for kb in bases))
    finally:
        for kb in bases:
            kb.remote(unset=True)


def _daemons_memory(bench, base):
    """After a whole scan, a hand edit, and some prompts, searches and writes."""
    with bench.daemon(base) as daemon:
        for _ in range(5):
            question = bench.prose.question()
            run(GITMEM, "-C", base, "search", question)
            event = json.dumps({"prompt": question})
            run(GITMEM, "-C", base, "hook", "UserPromptSubmit", text=event)
            run(GITMEM, "-C", base, "remember", f"{bench.prose.name()} is {bench.prose.name()}.")
        return megabytes(daemon.pid, "VmHWM"), megabytes(daemon.pid)
