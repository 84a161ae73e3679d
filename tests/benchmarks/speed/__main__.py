"""gitmem's speed beside its peers, in one run. `docs/performance.md` gives the method.

    python -m tests.benchmarks.speed MDN [ROW...] [--keep FOLDER] [--basic-memory PROGRAM]

MDN is a folder of Markdown pages, which is only read. Run this with the Python of an environment
where gitmem is installed by `pip install .`, since its `gitmem` command is the one that is timed.
"""

import argparse
import os
import platform
import sqlite3
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.speed import growing, million, reading, rival, watching, writing
from tests.benchmarks.speed.bench import Bench, run
from tests.benchmarks.speed.figures import HEADER, Stopwatch, cpu_clock

ROWS = {
    row.__name__.replace("_", "-"): row
    for row in (
        *(reading.reindex, reading.search, reading.phrase, reading.cold, reading.hook),
        *(reading.commands, writing.write),
        *(watching.save, writing.sync, growing.growth, writing.write_large, growing.wear),
        *(growing.history, growing.history_uncached, growing.check_chain),
        *(writing.large_page, writing.large_merge, rival.rival, watching.idle),
        million.million,
    )
}
_IS_COMPILED = "import gitmem, os; print(os.path.exists(gitmem.__cached__))"


def main(arguments=None):
    options = _options(arguments)
    if run(sys.executable, "-P", "-c", _IS_COMPILED).strip() != "True":
        print("gitmem has no bytecode here, so each process will start slowly", file=sys.stderr)
    print(
        f"{os.cpu_count()} cores, Python {platform.python_version()},",
        f"SQLite {sqlite3.sqlite_version}, {run('git', '--version')}\n{HEADER}",
    )
    watch = Stopwatch(cpu_clock if options.cpu else time.perf_counter)
    with tempfile.TemporaryDirectory() as scratch:
        work = (options.keep or Path(scratch)).resolve()
        bench = Bench(options.vault, work, watch, options.scale, options.basic_memory)
        for name in options.rows or [name for name in ROWS if name != "million"]:
            for line in ROWS[name](bench):
                print(line, flush=True)


def _options(arguments):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    add = parser.add_argument
    add("vault", type=Path, metavar="MDN")
    add("rows", nargs="*", metavar="ROW", help=f"by default all but million: {', '.join(ROWS)}")
    add("--keep", type=Path, help="keep the bases here, and reuse them with their build times")
    add("--basic-memory", type=os.path.abspath, metavar="PROGRAM", help="for the row `rival`")
    add("--scale", type=float, default=1.0, help="multiply all sizes and rounds by this")
    add("--cpu", action="store_true", help="count CPU time, for tuning on a busy machine")
    options = parser.parse_args(arguments)
    if unknown := set(options.rows) - ROWS.keys():
        parser.error(f"no row is named {min(unknown)}")
    if not any(options.vault.rglob("*.md")):
        parser.error(f"{options.vault} holds no Markdown pages")
    return options


if __name__ == "__main__":
    main()
