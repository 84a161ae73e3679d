"""What the rows share: the folders to work in, and the programs to run."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from tests.benchmarks.speed.figures import running_daemons
from tests.benchmarks.speed.pages import Prose, read_pages, write_pages

GITMEM = Path(sys.executable).with_name("gitmem")
# A child's peak memory starts from its parent's, so a small process stands between.
_WITH_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
_GIT_SETTINGS = ["user.name=Bench", "user.email=bench@example.com", "gc.auto=0"]


def run(*command, text="", **options):
    """What a program prints. It must succeed."""
    words = list(map(str, command))
    done = subprocess.run(words, input=text, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{words}: {done.stdout}{done.stderr}"
    return done.stdout


def git(folder, *arguments, text=""):
    settings = (word for setting in _GIT_SETTINGS for word in ("-c", setting))
    plain = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return run("git", "-C", folder, *settings, *arguments, text=text, env=plain)


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.005)


class Bench:
    """A folder is made once, and found again by a later run with the same `work`."""

    def __init__(self, vault, work, watch, scale=1.0, rival=None):
        self.work = work
        self.watch = watch
        self.rival = rival
        self.pages = read_pages(vault)
        self.prose = Prose(self.pages)
        self._scale = scale

    def count(self, full):
        """A number of pages, writes, rounds or seconds, at this run's scale."""
        return max(round(full * self._scale), 2)

    def race(self, rounds, prepare, *sides, warm_up=3):
        warm_up = min(warm_up, self.count(warm_up) - 1)
        return self.watch.race(self.count(rounds), prepare, *sides, warm_up=warm_up)

    def empty(self, name):
        shutil.rmtree(self.work / name, ignore_errors=True)
        (self.work / name).mkdir(parents=True)
        return self.work / name

    def once(self, name, make):
        """The folder that `make` has filled, and the figures that it gave."""
        kept = self.work / f"{name}.json"
        if not kept.exists():
            kept.write_text(json.dumps(make(self.empty(name))))
            os.sync()
        return self.work / name, json.loads(kept.read_text())

    def base(self, name, pages):
        """A base of these pages, with the seconds and megabytes that `init` took."""

        def make(folder):
            write_pages(folder, pages)
            os.sync()
            peaks, command = [], [sys.executable, "-S", "-c", _WITH_PEAK, GITMEM, "init", folder]
            seconds = self.watch.time(lambda: peaks.append(int(run(*command))))
            return seconds, peaks[0] / 1024

        return self.once(name, make)

    def vault(self):
        return self.base("vault", self.pages.items())[0]

    def generated(self, size):
        return self.base(f"generated-{size}", self.prose.pages(self.count(size)))

    def twin(self, base):
        """The same pages in a repository that only git uses."""

        def make(folder):
            git(self.work, "clone", "-q", base, folder)
            # Git reads a file again and again while it is as new as the index.
            time.sleep(1)
            git(folder, "status")

        return self.once(f"{base.name}-git", make)[0]

    @contextmanager
    def daemon(self, base):
        """`gitmem watch`, once it has scanned the folder and committed a first edit."""
        command = [GITMEM, "-C", base, "watch"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            running_daemons.append(process.pid)
            try:
                branch = base / ".git" / "refs" / "heads" / "main"
                before = branch.read_text()
                write_pages(base, [("bench/started.md", self.prose.name())])
                wait_until(lambda: branch.read_text() != before)
                yield process
            finally:
                running_daemons.remove(process.pid)
                process.terminate()
