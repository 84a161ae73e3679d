"""The rows on a base that has grown, in pages or in commits."""

import itertools
import random
import shutil
import statistics
from contextlib import ExitStack
from functools import partial

from gitmem import KnowledgeBase
from tests.benchmarks.speed.bench import GITMEM, git, run
from tests.benchmarks.speed.figures import Line
from tests.benchmarks.speed.pages import read_pages, write_pages
from tests.benchmarks.speed.reading import finding, searcher, searching
from tests.benchmarks.speed.writing import memoizer, new_page

_REWRITTEN_PAGES = 500
_LOG = "`git log -- PATH`"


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
    command, log = partial(_history, worn), partial(_log, worn)
    with KnowledgeBase.open(worn) as kb:
        kb.activity()  # It fills the cache, which `history-uncached` deletes.
        warm = finding(lambda path: kb.history(path).versions)
        ours, whole, theirs = bench.race(15, paths.__next__, warm, command, log)
    yield Line(f"`history` of a page {under}, warm", ours, _LOG, theirs, 2)
    yield Line(f"`gitmem history` {under}, whole process", whole, _LOG, theirs)


def history_uncached(bench):
    worn, times = _worn(bench)
    paths = itertools.cycle(_rewritten(bench))

    def forget():
        for cache in (worn / ".git" / "gitmem").glob("history.sqlite*"):
            cache.unlink()
        return next(paths)

    ours, theirs = bench.race(15, forget, partial(_history, worn), partial(_log, worn), warm_up=1)
    work = f"`gitmem history` under {len(times):,} commits, with no cache"
    yield Line(work, ours, _LOG, theirs, 3)


def check_chain(bench):
    """Each page supersedes the one before it."""

    def checking(length):
        folder = bench.empty(f"chain-{length}")
        KnowledgeBase.init(folder).close()
        claims = ["", *(f"---\nsupersedes: v{n}.md\n---\n" for n in range(length - 1))]
        pages = ((f"v{n}.md", claim + bench.prose.sentence()) for n, claim in enumerate(claims))
        write_pages(folder, pages)
        kb = stack.enter_context(KnowledgeBase.open(folder))

        def check(_):
            checked = kb.check()
            assert checked.files > length and not checked.problems

        return check

    long, short = bench.count(1_000), bench.count(100)
    with ExitStack() as stack:
        ours, theirs = bench.race(15, lambda: None, checking(long), checking(short))
    work = f"`check` on a `supersedes` chain of {long:,}"
    yield Line(work, ours, f"a chain of {short:,}", theirs, 12)


def _history(base, path):
    assert run(GITMEM, "-C", base, "history", path)


def _log(base, path):
    assert git(base, "log", "--", path)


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
