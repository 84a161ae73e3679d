"""Replicas of an earlier release and of this code on one hub, which must end on one commit.

    python -m tests.benchmarks.two_versions OLD_PYTHON [ROUNDS]

OLD_PYTHON is an interpreter in which the earlier release is installed. In each round all replicas
edit the same pages. Then the hub refuses pushes for a while, so that an old and a new replica merge
the very same pair of commits, each in its own way.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.merge.placement import TOKEN, Editor

PAGES = ("a.md", "b.md", "c.md", "MEMORY.md")
SYNC = """
import sys
from gitmem import GitmemError, KnowledgeBase
for folder in sys.stdin:
    try:
        with KnowledgeBase.open(folder.strip()) as kb:
            kb.sync()
        print("ok", flush=True)
    except GitmemError as error:
        print(error.code, flush=True)
"""


class World:
    """A hub, and two replicas of each version."""

    def __init__(self, folder, old_python):
        self.folder = folder
        self.hub = folder / "hub.git"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}
        self.pythons = {"old": old_python, "new": sys.executable}
        self.replicas = [folder / name for name in ("old-1", "new-1", "old-2", "new-2")]
        self.workers = {version: self._worker(python) for version, python in self.pythons.items()}

    def set_up(self, pages):
        first = self.replicas[0]
        self.run("git", "init", "--bare", "-b", "main", self.hub)
        self.run(self.pythons["old"], "-I", "-m", "gitmem", "init", first)
        self.run(self.pythons["old"], "-I", "-m", "gitmem", "-C", first, "remote", self.hub)
        for name, text in pages.items():
            (first / name).write_text(text)
        assert self.sync(first) == "ok"
        for replica in self.replicas[1:]:
            self.run(
                self.pythons[replica.name[:3]], "-I", "-m", "gitmem", "clone", self.hub, replica
            )

    def run(self, *command):
        options = {"env": self.env, "cwd": self.folder, "capture_output": True, "text": True}
        return subprocess.run(command, check=True, **options).stdout

    def sync(self, replica):
        worker = self.workers[replica.name[:3]]
        print(replica, file=worker.stdin, flush=True)
        return worker.stdout.readline().strip()

    def merge_one_pair_twice(self, source, twin):
        """Give `twin` the unpushed commit of `source`, and let both merge it with the hub's."""
        self.run(self.pythons[source.name[:3]], "-I", "-m", "gitmem", "-C", source, "commit")
        shutil.rmtree(twin)
        shutil.copytree(source, twin)
        hook = self.hub / "hooks/pre-receive"
        hook.write_text("#!/bin/sh\nexit 1\n")
        hook.chmod(0o755)
        assert "ok" not in (self.sync(source), self.sync(twin))
        hook.unlink()

    def heads(self):
        return [self.run("git", "-C", replica, "rev-parse", "HEAD") for replica in self.replicas]

    def close(self):
        for worker in self.workers.values():
            worker.communicate()

    def _worker(self, python):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        return subprocess.Popen([python, "-I", "-c", SYNC], env=self.env, cwd=self.folder, **pipes)


def tokens_in(replica):
    return {token for page in replica.glob("*.md") for token in TOKEN.findall(page.read_text())}


def play_round(world, editor, tally):
    first, second, source, twin = editor.random.sample(world.replicas, 4)
    if source.name[:3] == twin.name[:3]:
        first, twin = twin, first
    before = tokens_in(first)
    places = {name: editor.random.randrange(12) for name in PAGES}
    for replica in (first, second, source):
        for name, near in places.items():
            (replica / name).write_text(editor.edit((replica / name).read_text(), near)[0])
    written = [tokens_in(replica) for replica in (first, second, source)]
    assert world.sync(first) == "ok"
    world.merge_one_pair_twice(source, twin)
    heads = dict(zip(world.replicas, world.heads(), strict=True))
    tally["pairs merged differently"] += heads[source] != heads[twin]
    for replica in editor.random.sample(world.replicas, 4) * 2:
        assert world.sync(replica) == "ok"
    assert len(set(world.heads())) == 1, "the replicas are on different commits"
    wanted = (set.union(*written) - before) | set.intersection(*written)
    assert wanted <= tokens_in(first), f"lost: {wanted - tokens_in(first)}"
    tally["rounds that ended on one commit, with no line lost"] += 1
    copies = list(first.glob("*.conflict-*"))
    tally["conflict copies"] += len(copies)
    for copy in copies:
        copy.unlink()
    for replica in (first, second, source, twin):
        assert world.sync(replica) == "ok"


def main(old_python, rounds="20"):
    editor, tally = Editor(0), Counter()
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder), old_python)
        try:
            world.set_up({name: editor.new_page() + editor.new_page() for name in PAGES})
            for _ in range(int(rounds)):
                play_round(world, editor, tally)
        finally:
            world.close()
            for name, count in tally.items():
                print(f"{count:5} {name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
