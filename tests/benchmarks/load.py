"""Many clients on one server, while git pushes arrive.

    python -m tests.benchmarks.load [FOLDER] [--clients 16] [--seconds 60] [--peer PYTHON]

FOLDER's pages are copied into a new base; by default `sample-kb`. The clients first only search,
and then make the same searches with one request in five a write, beside a person who pushes with
git and a machine that runs `gitmem sync`. No client pauses between requests.

`--peer` names an interpreter in which another version of gitmem is installed. That version gets a
base of its own and the same load, and the ratios are printed last.
"""

import argparse
import http.client
import itertools
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlencode

from tests.programs import git, leave_home, run_git
from tests.serving import ok, served_by_python

WRITE_SHARE = 0.2
LOG_SECONDS = 60
"""The shared page is a new one this often, as one that only grew would slow a long run down."""
SAMPLE_SECONDS = 30


@dataclass
class Tally:
    seconds: dict = field(default_factory=lambda: defaultdict(list))
    statuses: list = field(default_factory=list)
    acknowledged: list = field(default_factory=list)
    """A path and a word that must be in it."""
    landed: list = field(default_factory=list)
    """For each push and sync: its kind, and whether it landed before the clients stopped."""
    memory: list = field(default_factory=list)
    """The server's resident bytes, twice a minute."""


class Load:
    def __init__(self, server, folder, python=sys.executable):
        self.server, self.folder, self.python = server, folder, python
        self.queries = [page["title"] for page in ok(server.http.get("/api/pages"))["pages"]]
        self.numbers = itertools.count()
        self.logs = []
        git(folder, "clone", server.git_url(), "person")
        gitmem(python, folder, "clone", server.git_url(), "machine").check_returncode()

    def run(self, clients, seconds, *, mixed):
        self.logs = [f"log-{next(self.numbers)}.md" for _ in range(int(seconds / LOG_SECONDS) + 1)]
        for path in self.logs:
            ok(self.server.http.put(f"/api/pages/{path}", json={"text": "# Log\n"}))
        tally, end = Tally(), time.monotonic() + seconds
        with ThreadPoolExecutor(clients + 2) as pool:
            share = WRITE_SHARE if mixed else 0
            jobs = [pool.submit(self.client, tally, end, seed, share) for seed in range(clients)]
            for kind in ("person", "machine") if mixed else ():
                jobs.append(pool.submit(self.pusher, tally, end, kind))
            while wait(jobs, SAMPLE_SECONDS).not_done:
                tally.memory.append(process_figures(self.server)[1])
            for job in jobs:
                job.result()
        return tally

    def client(self, tally, end, seed, share):
        chance = random.Random(seed)
        headers = {"Authorization": f"Bearer {self.server.token}"}
        address = self.server.url.removeprefix("http://")
        with closing(http.client.HTTPConnection(address, timeout=300)) as connection:
            while time.monotonic() < end:
                is_write = chance.random() < share
                request, promise = self.write(chance, end) if is_write else self.search(chance)
                started = time.monotonic()
                connection.request(*request, headers=headers)
                reply = connection.getresponse()
                reply.read()
                tally.seconds["write" if is_write else "search"].append(time.monotonic() - started)
                tally.statuses.append(reply.status)
                if promise and reply.status == 200:
                    tally.acknowledged.append(promise)

    def search(self, chance):
        return ("GET", "/api/search?" + urlencode({"q": chance.choice(self.queries)})), None

    def write(self, chance, end):
        """A new page, or a line on the one page that all clients share."""
        number = next(self.numbers)
        text = f"- mark{number}x {chance.choice(self.queries)}\n"
        if number % 4 == 0:
            log = self.logs[int((end - time.monotonic()) / LOG_SECONDS)]
            request = ("POST", "/api/append", json.dumps({"path": log, "text": text}))
            return request, (log, f"mark{number}x")
        path = f"load/{number % 50}/{number}.md"
        return ("PUT", f"/api/pages/{path}", json.dumps({"text": text})), (path, f"mark{number}x")

    def pusher(self, tally, end, kind):
        """One page after another, each tried until the server has it."""
        folder = self.folder / kind
        while True:
            number, started = next(self.numbers), time.monotonic()
            path = f"pushed-{number}.md"
            (folder / path).write_text(f"mark{number}x\n")
            if kind == "person":
                git(folder, "add", path)
                git(folder, "commit", "-m", path)
            while not (git_pushes(folder) if kind == "person" else self.syncs(folder)):
                assert time.monotonic() < end + 300, f"the {kind} never got through"
            tally.seconds[kind].append(time.monotonic() - started)
            tally.landed.append((kind, time.monotonic() < end))
            tally.acknowledged.append((path, f"mark{number}x"))
            if time.monotonic() + 2 > end:
                return
            time.sleep(2)

    def syncs(self, folder):
        done = gitmem(self.python, folder, "sync", "--json")
        assert not done.returncode or json.loads(done.stdout)["error"]["retryable"], done.stdout
        return done.returncode == 0

    def lost(self, tally, root):
        """The acknowledged writes that the server's branch, or its search, does not have."""
        kept = git(root, "grep", "-oE", "mark[0-9]+x", "HEAD").splitlines()
        missing = {f"HEAD:{path}:{word}" for path, word in tally.acknowledged} - set(kept)
        for path, word in tally.acknowledged[:: max(len(tally.acknowledged) // 50, 1)]:
            hits = self.server.http.get("/api/search", params={"q": word}).json()["hits"]
            missing |= set() if path in [hit["path"] for hit in hits] else {f"search:{word}"}
        return sorted(missing)


def git_pushes(folder):
    git(folder, "pull", "--no-rebase", "--no-edit")
    return run_git(folder, "push").returncode == 0


def gitmem(python, folder, *args):
    """`-P` keeps the current folder, which may hold another version, off the module path."""
    line = [python, "-P", "-m", "gitmem", *map(str, args)]
    return subprocess.run(line, cwd=folder, input="", capture_output=True, text=True)


def process_figures(server):
    """The server's CPU seconds and resident bytes, as it reports them itself."""
    text = server.http.get("/metrics").text
    names = ("process_cpu_seconds_total", "process_resident_memory_bytes")
    return [float(re.search(rf"(?m)^{name} (\S+)", text)[1]) for name in names]


def report(name, load, clients, seconds, *, mixed):
    """Run the load and print what it did. Gives its tally, and the figures that are compared."""
    cpu_before, _ = process_figures(load.server)
    tally = load.run(clients, seconds, mixed=mixed)
    cpu_after, memory = process_figures(load.server)
    cpu = cpu_after - cpu_before
    count = len(tally.statuses)
    figures = {"requests a second": count / seconds, "CPU ms a request": cpu / count * 1e3}
    print(f"{name}: {count / seconds:.0f} requests/s, statuses {dict(Counter(tally.statuses))}")
    for kind, times in sorted(tally.seconds.items()):
        p50, p99 = (sorted(times)[int(len(times) * share)] * 1e3 for share in (0.5, 0.99))
        print(f"  {kind:8} {len(times):6}  p50 {p50:7.1f} ms  p99 {p99:7.1f} ms")
        if kind in ("search", "write"):
            figures |= {f"{kind} p50 ms": p50, f"{kind} p99 ms": p99}
    print(
        f"  server: {cpu / count * 1e3:.1f} ms of CPU a request, "
        f"{cpu / seconds:.2f} cores, {memory / 2**20:.0f} MiB resident; "
        f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores"
    )
    if tenth := len(tally.memory) // 10:
        spans = (tally.memory[at * tenth :][:tenth] for at in range(10))
        medians = (f"{statistics.median(span) / 2**20:.0f}" for span in spans)
        print("  MiB resident, the median of each tenth of the run:", *medians)
    return tally, figures


def measure(python, options):
    """One version under load. Gives its figures, and whether it kept every write with no fault."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "kb")
        made = gitmem(python, folder, "init", root, "--from", Path(options.folder).resolve())
        assert not made.returncode, made.stderr
        with served_by_python(python, root) as server:
            load = Load(server, Path(folder), python)
            print(f"{python}: {len(load.queries)} pages, {options.clients} clients")
            load.run(options.clients, 2, mixed=False)
            alone = min(options.seconds / 4, 15)
            report("searches alone", load, options.clients, alone, mixed=False)
            tally, figures = report("mixed", load, options.clients, options.seconds, mixed=True)
            in_time = Counter(kind for kind, is_in_time in tally.landed if is_in_time)
            print(f"pushes that landed under load: {dict(in_time)}")
            lost = load.lost(tally, root)
    print(f"acknowledged {len(tally.acknowledged)}, lost {len(lost)}", *lost[:10], end="\n\n")
    return figures, not lost and max(tally.statuses) < 500


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", default=Path(__file__).parents[2] / "sample-kb")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--peer", metavar="PYTHON")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        leave_home(Path(home))
        ours, is_sound = measure(sys.executable, options)
        if options.peer:
            os.environ.pop("PYTHONPATH", None)  # Or the peer might run this version's code.
            theirs, _ = measure(os.path.abspath(options.peer), options)
            print(f"{'mixed':18} {'this':>8} {'peer':>8} {'ratio':>7}")
            for name, figure in ours.items():
                print(f"{name:18} {figure:8.1f} {theirs[name]:8.1f} {figure / theirs[name]:6.2f}x")
    raise SystemExit(not is_sound)


if __name__ == "__main__":
    main()
