"""The rows on the daemon. They read /proc, so they need Linux."""

import os
import re
import statistics
import time
from contextlib import ExitStack
from pathlib import Path

from gitmem import KnowledgeBase
from gitmem.config.core import WatchSettings
from tests.benchmarks.speed.bench import GITMEM, run, wait_until
from tests.benchmarks.speed.figures import Line
from tests.benchmarks.speed.pages import write_pages
from tests.benchmarks.speed.writing import new_page

_REST_SECONDS = 0.4


def save(bench):
    """From a save by rename until a search in another process finds the commit."""
    base, times = bench.vault(), []
    with bench.daemon(base), KnowledgeBase.open(base) as kb:
        for _ in range(bench.count(25)):
            name, text = new_page(bench)
            head, started = kb.head, time.perf_counter()
            write_pages(base, [("bench/saved.md~", text)])
            os.replace(base / "bench/saved.md~", base / "bench/saved.md")
            wait_until(lambda head=head: kb.head != head)
            assert kb.search(name).hits[0].path == "bench/saved.md"
            times.append(time.perf_counter() - started)
            time.sleep(_REST_SECONDS)
    yield Line("From an editor's save to committed and found", statistics.median(times), most=0.3)


def idle(bench):
    """Over one whole period of the full scan, with the index loaded by a first prompt."""
    large = bench.generated(100_000)[0]
    bases = {"": (bench.vault(), 300), f" at {bench.count(100_000):,} pages": (large, 1000)}
    with ExitStack() as stack:
        daemons = [stack.enter_context(bench.daemon(base)).pid for base, _ in bases.values()]
        for base, _ in bases.values():
            prompt = f'{{"prompt": "{bench.prose.question()}"}}'
            run(GITMEM, "-C", base, "hook", "UserPromptSubmit", text=prompt)
        time.sleep(bench.count(20))
        before, seconds = list(map(_cpu_seconds, daemons)), bench.count(WatchSettings().rescan)
        time.sleep(seconds)
        for (where, (_, most)), pid, start in zip(bases.items(), daemons, before, strict=True):
            share = 100 * (_cpu_seconds(pid) - start) / seconds
            yield Line(f"The idle daemon's CPU{where}", share, most=1, unit="% of a core")
            yield Line(f"The idle daemon's memory{where}", megabytes(pid), most=most, unit="MB")


def _cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def megabytes(pid, field="VmRSS"):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024
