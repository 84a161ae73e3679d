"""Each command is stopped at every one of its changes to the file system, and must recover."""

import functools
import itertools
import os
import random
import shutil
import time

import pytest

from gitmem import GitmemError, KnowledgeBase, system
from tests.bases import FakeClock, eventually, hits, save
from tests.erased import traces
from tests.guarantees.faults import (
    KILLED,
    SIGKILL,
    at_step,
    before_each_change,
    in_child,
    start_child,
)
from tests.programs import LONG, assert_clean, git
from tests.replicas import assert_at_rest, committed, saved

PAGE = "One.\n\nTwo.\n\nThree.\n"


def memoize(kb, other):
    save(kb, "a.md", PAGE + "By hand.\n")
    return lambda kb: kb.memoize("new/b.md", "A walrus.\n")


def append_to_a_hand_edit(kb, other):
    save(kb, "a.md", PAGE + "By hand.\n")
    return lambda kb: kb.append("a.md", "A walrus.", key="once")


def commit_hand_edits(kb, other):
    save(kb, "a.md", PAGE + "A walrus.\n")
    save(kb, "new/b.md", "New.\n")
    (kb.root / "old/c.md").unlink()
    return lambda kb: kb.commit()


def sync(kb, other):
    other.edit("a.md", "A walrus.\n" + PAGE)
    other.mv("old/c.md", "new/c.md")
    other.sync()
    kb.append("a.md", "Ours.")
    return lambda kb: kb.sync()


def consolidate(kb, other):
    kb.note("Always feed the walrus.", author="ada")
    kb.note("Never wake the otter.", author="ada")
    return lambda kb: kb.consolidate(force=True)


def erase(kb, other):
    kb.memoize("a.md", PAGE + "Ours. A walrus.\n", replace=True)
    kb.memoize("old/zorblax.md", "A numbat.\n")
    kb.sync()
    kb.append("old/zorblax.md", "Unpushed.")

    def command(kb):
        if "old/zorblax.md" in committed(kb):
            kb.erase("old/zorblax.md", yes=True)

    return command


def follow_an_erasure(kb, other):
    other.memoize("old/c.md", "A walrus met Zorblax.\n", replace=True)
    other.sync()
    kb.sync()
    kb.append("a.md", "Ours. Zorblax too.")
    other.erase(text="zorblax", yes=True)
    other.sync()
    return lambda kb: kb.sync()


FAULTS = ("kill", "full", "moment")
STRIDES = {memoize: 7, append_to_a_hand_edit: 17, commit_hand_edits: 17, sync: 37, consolidate: 37}
STRIDES |= {erase: 37, follow_an_erasure: 67}
"""The quick mode tries one step in so many."""


class Sweep:
    """A base and its hub, copied afresh for each run of one command."""

    def __init__(self, folder, scenario):
        self.start, self.run = folder / "start", folder / "run"
        git(folder, "init", "--bare", "--template=", "start/hub.git")
        with KnowledgeBase.init(self.start / "kb", clock=FakeClock()) as kb:
            kb.memoize("a.md", PAGE)
            kb.memoize("old/c.md", "Some page.\n")
            git(kb.root, "remote", "add", "origin", "../hub.git")
            kb.sync()
            with KnowledgeBase.clone(self.start / "hub.git", folder / "other") as other:
                self.command = scenario(kb, other)
            self.before = committed(kb), saved(kb)
        self.reset()
        with self.open() as kb:
            self.command(kb)
            self.after = committed(kb), saved(kb)

    def reset(self):
        system.remove_folder(self.run, ignore_errors=True)
        shutil.copytree(self.start, self.run)

    def open(self):
        return KnowledgeBase.open(self.run / "kb", clock=FakeClock())

    def stop_at(self, step, fault):
        """Returns whether the command has so many steps."""

        def run():
            happened = at_step(step, fault)
            try:
                self.command(self.open())
            except GitmemError as error:
                return error
            return "done" if happened else "untouched"

        self.reset()
        outcome = in_child(run)
        with self.open() as kb:
            self.check(kb, outcome)
        return outcome != "untouched"

    def check(self, kb, outcome):
        tree, files = committed(kb), saved(kb)
        assert tree in (self.before[0], self.after[0])
        for path in files.keys() | self.before[1].keys():
            assert files.get(path) in (self.before[1].get(path), self.after[1].get(path)), path
        if isinstance(outcome, GitmemError):
            assert outcome.retryable, outcome
            # A sync is several writes, and says which of them failed.
            assert tree == self.before[0] or "Ours." in tree["a.md"]
        elif outcome != KILLED:
            assert tree == self.after[0]
        is_done = tree == self.after[0]
        assert kb.status().held == []
        assert (committed(kb), saved(kb)) == (self.after if is_done else self.before)
        if is_done:
            assert traces(kb.root, "zorblax", "numbat") == []
        self.command(kb)
        assert (committed(kb), saved(kb)) == self.after
        assert hits(kb, "walrus")
        kb.sync()
        assert git(self.run / "hub.git", "rev-parse", "main") == kb.head
        assert traces(self.run, "zorblax", "numbat") == []
        assert not list(self.run.rglob("*.lock"))
        assert_clean(kb.root)


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("scenario", STRIDES)
def test_every_crash_point_recovers(tmp_path, no_flushes, scenario, fault):
    sweep = Sweep(tmp_path, scenario)
    stride = 1 if LONG else STRIDES[scenario]
    steps = itertools.count(FAULTS.index(fault) * stride // 3, stride)
    tried = list(itertools.takewhile(lambda step: sweep.stop_at(step, fault), steps))
    print(f"{scenario.__name__}, {fault}: {len(tried)} points")
    assert len(tried) * stride >= 20


def test_an_init_that_was_killed_can_be_run_again(tmp_path, no_flushes):
    def init(step):
        at_step(step, "kill")
        KnowledgeBase.init(tmp_path / str(step)).close()

    for step in itertools.count(0, 1 if LONG else 9):
        outcome = in_child(functools.partial(init, step))
        with KnowledgeBase.init(tmp_path / str(step)) as kb:
            assert kb.config("jobs.enabled").value is True
            assert_at_rest(kb)
        if outcome != KILLED:
            break
    assert step > 40


def test_each_step_is_flushed_before_the_next_relies_on_it(kb):
    def record():
        steps = []
        before_each_change(lambda kind, path: steps.append((kind, path)))
        KnowledgeBase.open(kb.root).memoize("folder/page.md", "Text.\n")
        return steps

    steps, git_dir = in_child(record), kb.root / ".git"
    placed = {path: at for at, (kind, path) in enumerate(steps) if kind in ("rename", "link")}
    journal, branch = git_dir / "gitmem-local/journal.json", git_dir / "refs/heads/main"
    page, index = kb.root / "folder/page.md", git_dir / "index"
    objects = [path for path in placed if "/objects/" in path]
    cleared = steps.index(("remove", str(journal)))

    def is_flushed(path, start, end):
        return ("fsync", os.stat(path).st_ino) in steps[start:end]

    assert len(objects) == 4
    stages = [objects, [journal], [branch], [page], [index]]
    ends = [min(placed[str(path)] for path in stage) for stage in stages[1:]] + [cleared]
    for stage, end in zip(stages, ends, strict=True):
        for path in map(str, stage):
            if path == str(journal):
                assert steps[placed[path] - 1][0] == "fsync"
            else:
                assert is_flushed(path, 0, placed[path]), f"the content of {path}"
            assert is_flushed(os.path.dirname(path), placed[path], end), f"the name of {path}"
    assert is_flushed(kb.root, placed[str(page)], cleared)
    assert placed[str(git_dir / "index.lock")] < placed[str(branch)]


def test_random_kills_lose_and_revert_no_acknowledged_write(tmp_path):
    root, chance, acknowledged = tmp_path / "kb", random.Random(1), []
    with KnowledgeBase.init(root) as kb:
        kb.memoize("log.md", "# Log\n")
        assert hits(kb, "log")

    def write_for_ever(turn, file):
        kb = KnowledgeBase.open(root)
        replies = os.open(file, os.O_WRONLY)
        for number in itertools.count():
            kb.append("log.md", f"line-{turn}-{number}.")
            os.write(replies, f"line-{turn}-{number}.\n".encode())

    for turn in range(200 if LONG else 20):
        replies = tmp_path / f"replies-{turn}"
        replies.touch()
        child, wait = start_child(functools.partial(write_for_ever, turn, replies))
        # Some are killed while they recover from the kill before.
        if turn % 3:
            eventually(replies.read_bytes)
        time.sleep(chance.uniform(0, 0.05))
        os.kill(child, SIGKILL)
        assert wait() == KILLED
        acknowledged += replies.read_text().split()
        if turn % 4 == 3:
            with KnowledgeBase.open(root) as kb:
                assert not kb.commit().changed
                lines = committed(kb)["log.md"].split()
                assert [line for line in lines if line in acknowledged] == acknowledged
                assert_clean(root)
    print(f"{len(acknowledged)} acknowledged writes")
