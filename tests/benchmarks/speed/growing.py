"""The rows on a base that has grown, in pages or in commits."""

import itertools
import random
import shutil
import statistics
from functools import partial

from gitmem import KnowledgeBase
from tests.benchmarks.speed.bench import GITMEM, git, run
from tests.benchmarks.speed.figures import Line
from tests.benchmarks.speed.pages import read_pages
from tests.benchmarks.speed.reading import finding, searcher, searching
from tests.benchmarks.speed.writing import memoizer, new_page

_REWRITTEN_PAGES = 500


def growth(bench):
    (small, before), (large, after) = map(bench.generated, (10_000, 100_000))
    at, beside = f"at {bench.count(100_000):,} pages", f"at {bench.count(10_000):,} pages"
    yield Line(f"`init` {at}", after[0], beside, before[0], 12)
    yield Line(f"Peak memory of `init` {at}", after[1], beside, before[1], 12, "MB")
    with KnowledgeBase.open(large) as more, KnowledgeBase.open(small) as fewer:
        sides = map(finding, map(searcher, (more, fewer)))
        ours, theirs = bench.race(300, bench.prose.question, *sides, warm_up=5)
    yield Line(f"Top 10 with snippets, warm, {at}", ours, beside, theirs, 5)
    ours, theirs = bench.race(7, bench.prose.question, *map(searching, (large, small)), warm_up=1)
    yield Line(f"`gitmem search`, whole process, {at}", ours, beside, theirs, 5)


def wear(bench):
    worn, times = _worn(bench)
    fresh, _ = bench.base("fresh", read_pages(worn).items())
    after, beside = f"after {len(times):,} writes", "a new base of the same pages"
    with KnowledgeBase.open(worn) as old, KnowledgeBase.open(fresh) as new:
        sides = map(finding, map(searcher, (old, new)))
        ours, theirs = bench.race(300, bench.prose.question, *sides, warm_up=5)
        yield Line(f"Top 10 with snippets, warm, {after}", ours, beside, theirs, 1.5)
        ours, theirs = bench.race(100, partial(new_page, bench), memoizer(old), memoizer(new))
        yield Line(f"Memoize, then find it, {after}", ours, beside, theirs, 1.5)
    median, among = statistics.median(times), f"of those {len(times):,} writes"
    yield Line(f"The 99th percentile {among}", sorted(times)[len(times) * 99 // 100], "p50", median)
    yield Line(f"The slowest {among}", max(times), "p50", median)


def history(bench):
    worn, times = _worn(bench)
    paths, under = itertools.cycle(_rewritten(bench)), f"under {len(times):,} commits"
    beside = "`git log -- PATH`"

    def log(path):
        assert git(worn, "log", "--", path)

    def command(path):
        assert run(GITMEM, "-C", worn, "history", path)

    for cache in (worn / ".git" / "gitmem").glob("history.sqlite*"):
        cache.unlink()
    first = bench.watch.time(command, next(paths))
    with KnowledgeBase.open(worn) as kb:
        warm = finding(lambda path: kb.history(path).versions)
        ours, whole, theirs = bench.race(15, paths.__next__, warm, command, log)
    yield Line(f"`history` of a page {under}, warm", ours, beside, theirs, 2)
    yield Line(f"`gitmem history` {under}, whole process", whole, beside, theirs)
    yield Line("The same, after its cache was deleted", first, beside, theirs)


def _worn(bench):
    """The real pages after many writes, and each write's time.

    Half make a page, in folders of 100, and half add to one. A search follows every tenth.
    """

    def make(folder):
        shutil.copytree(bench.vault(), folder, dirs_exist_ok=True)
        times, paths = [], itertools.cycle(_rewritten(bench))
        with KnowledgeBase.open(folder) as kb:
            kb.commit()
            for number, (path, text) in enumerate(bench.prose.pages(bench.count(5_000))):
                times.append(bench.watch.time(kb.memoize, f"new/{path}", text))
                times.append(bench.watch.time(kb.append, next(paths), bench.prose.sentence()))
                if number % 5 == 0:
                    kb.search(bench.prose.sentence())
        return times

    return bench.once("worn", make)


def _rewritten(bench):
    return random.Random(0).sample(sorted(bench.pages), bench.count(_REWRITTEN_PAGES))
