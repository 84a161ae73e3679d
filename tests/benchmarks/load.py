"""Many clients on one server, while git pushes arrive.

    python -m tests.benchmarks.load [FOLDER] [--clients 16] [--seconds 60]

FOLDER's pages are copied into a new base; by default `sample-kb`. The clients first only search,
which is the peer for what follows: the same searches, one request in five a write, a person who
pushes with git, and a machine that runs `gitmem sync`. No client pauses between requests.
"""

import argparse
import http.client
import itertools
import json
import os
import random
import re
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlencode

from gitmem import KnowledgeBase
from tests.bases import run_gitmem
from tests.programs import git, run_git
from tests.serving import served_by_command

WRITE_SHARE = 0.2
LOG = "log.md"


@dataclass
class Tally:
    seconds: dict = field(default_factory=lambda: defaultdict(list))
    statuses: list = field(default_factory=list)
    acknowledged: list = field(default_factory=list)
    """A path and a word that must be in it."""
    landed: list = field(default_factory=list)
    """For each push and sync: its kind, and whether it landed before the clients stopped."""


class Load:
    def __init__(self, server, folder):
        self.server, self.folder, kb = server, folder, server.kb
        kb.memoize(LOG, "# Log\n")
        self.queries = [page.title for page in kb.ls().pages]
        self.numbers = itertools.count()
        git(folder, "clone", server.git_url(), "person")
        KnowledgeBase.clone(server.git_url(), folder / "machine").close()

    def run(self, clients, seconds, *, mixed):
        tally, end = Tally(), time.monotonic() + seconds
        with ThreadPoolExecutor(clients + 2) as pool:
            share = WRITE_SHARE if mixed else 0
            jobs = [pool.submit(self.client, tally, end, seed, share) for seed in range(clients)]
            for kind in ("person", "machine") if mixed else ():
                jobs.append(pool.submit(self.pusher, tally, end, kind))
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
                request, promise = self.write(chance) if is_write else (self.search(chance), None)
                started = time.monotonic()
                connection.request(*request, headers=headers)
                reply = connection.getresponse()
                reply.read()
                tally.seconds["write" if is_write else "search"].append(time.monotonic() - started)
                tally.statuses.append(reply.status)
                if promise and reply.status == 200:
                    tally.acknowledged.append(promise)

    def search(self, chance):
        return "GET", "/api/search?" + urlencode({"q": chance.choice(self.queries)})

    def write(self, chance):
        """A new page, or a line on the one page that all clients share."""
        number = next(self.numbers)
        text = f"- mark{number}x {chance.choice(self.queries)}\n"
        if number % 4 == 0:
            request = ("POST", "/api/append", json.dumps({"path": LOG, "text": text}))
            return request, (LOG, f"mark{number}x")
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
            while not (git_pushes(folder) if kind == "person" else gitmem_syncs(folder)):
                assert time.monotonic() < end + 300, f"the {kind} never got through"
            tally.seconds[kind].append(time.monotonic() - started)
            tally.landed.append((kind, time.monotonic() < end))
            tally.acknowledged.append((path, f"mark{number}x"))
            if time.monotonic() + 2 > end:
                return
            time.sleep(2)

    def lost(self, tally):
        """The acknowledged writes that the server's branch, or its search, does not have."""
        kb = self.server.kb
        kept = git(kb.root, "grep", "-oE", "mark[0-9]+x", "HEAD").splitlines()
        missing = {f"HEAD:{path}:{word}" for path, word in tally.acknowledged} - set(kept)
        for path, word in tally.acknowledged[:: max(len(tally.acknowledged) // 50, 1)]:
            hits = self.server.http.get("/api/search", params={"q": word}).json()["hits"]
            missing |= set() if path in [hit["path"] for hit in hits] else {f"search:{word}"}
        return sorted(missing)


def git_pushes(folder):
    git(folder, "pull", "--no-rebase", "--no-edit")
    return run_git(folder, "push").returncode == 0


def gitmem_syncs(folder):
    done = run_gitmem(folder, "sync", "--json")
    assert not done.returncode or json.loads(done.stdout)["error"]["retryable"], done.stdout
    return done.returncode == 0


def process_figures(server):
    """The server's CPU seconds and resident bytes, as it reports them itself."""
    text = server.http.get("/metrics").text
    names = ("process_cpu_seconds_total", "process_resident_memory_bytes")
    return [float(re.search(rf"(?m)^{name} (\S+)", text)[1]) for name in names]


def report(name, load, clients, seconds, *, mixed):
    cpu, _ = process_figures(load.server)
    tally = load.run(clients, seconds, mixed=mixed)
    cpu_after, memory = process_figures(load.server)
    count = len(tally.statuses)
    print(f"{name}: {count / seconds:.0f} requests/s, statuses {dict(Counter(tally.statuses))}")
    for kind, times in sorted(tally.seconds.items()):
        p50, p99 = (sorted(times)[int(len(times) * share)] * 1e3 for share in (0.5, 0.99))
        print(f"  {kind:8} {len(times):6}  p50 {p50:7.1f} ms  p99 {p99:7.1f} ms")
    print(
        f"  server: {(cpu_after - cpu) / count * 1e3:.1f} ms of CPU a request, "
        f"{(cpu_after - cpu) / seconds:.2f} cores, {memory / 2**20:.0f} MiB resident; "
        f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores"
    )
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", default=Path(__file__).parents[2] / "sample-kb")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    os.environ |= {"GIT_AUTHOR_NAME": "Load", "GIT_AUTHOR_EMAIL": "load@example.invalid"}
    os.environ |= {"GIT_COMMITTER_NAME": "Load", "GIT_COMMITTER_EMAIL": "load@example.invalid"}
    with (
        tempfile.TemporaryDirectory() as folder,
        KnowledgeBase.init(Path(folder, "kb"), from_=options.folder) as kb,
        served_by_command(kb) as server,
    ):
        load = Load(server, Path(folder))
        print(f"{len(load.queries)} pages, {options.clients} clients")
        load.run(options.clients, 2, mixed=False)
        report("searches alone", load, options.clients, options.seconds / 4, mixed=False)
        tally = report("mixed", load, options.clients, options.seconds, mixed=True)
        in_time = Counter(kind for kind, is_in_time in tally.landed if is_in_time)
        print(f"pushes that landed under load: {dict(in_time)}")
        lost = load.lost(tally)
        print(f"acknowledged {len(tally.acknowledged)}, lost {len(lost)}", *lost[:10])
    raise SystemExit(bool(lost) or max(tally.statuses) >= 500)


if __name__ == "__main__":
    main()
