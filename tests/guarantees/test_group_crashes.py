"""A group commit is stopped at every one of its changes to the file system, and must recover."""

import itertools
import os
import shutil
import threading
from functools import partial

import pytest

from gitmem import GitmemError, KnowledgeBase
from gitmem.replica import group
from tests.bases import hits
from tests.guarantees.faults import KILLED, at_step, before_each_change, in_child
from tests.guarantees.test_crashes import FAULTS
from tests.programs import LONG
from tests.replicas import assert_at_rest, committed, saved, together

WRITES = {
    "walrus": lambda kb: kb.append("log.md", "A walrus."),
    "otter": lambda kb: kb.acting_as("agent:ada").memoize("otter.md", "An otter."),
    "heron": lambda kb: kb.append("log.md", "A heron."),
    "stoat": lambda kb: kb.edit("old/page.md", "A stoat.\n"),
    "tapir": lambda kb: kb.memoize("new/deep/down/a.md", "A tapir."),
    "ibex": lambda kb: kb.memoize("new/deep/down/b.md", "An ibex."),
}
"""Each by a word that it alone stores. Together they are enough for a pack."""
SIZES = {"loose objects": 3, "a pack": len(WRITES)}


@pytest.fixture
def start(tmp_path):
    with KnowledgeBase.init(tmp_path / "start") as kb:
        kb.memoize("log.md", "# Log\n")
        kb.memoize("old/page.md", "Old.\n")
        # The children then find all code loaded.
        kb.acting_as("agent:ada").memoize("first.md", "Text.")
    return tmp_path / "start"


def write_as_a_group(root, words, prepare, answered):
    """`prepare` runs once all writes wait. `answered(word, is_stored)` runs as each returns.

    It is for a child process.
    """
    group._OPEN_SECONDS = 600
    kb = KnowledgeBase.open(root)

    def write(word):
        try:
            WRITES[word](kb)
        except GitmemError as error:
            assert error.retryable, error
            answered(word, False)
        else:
            answered(word, True)

    return together(kb, [*(partial(write, word) for word in words), prepare])[-1]


def stop_at(start, words, step, fault):
    """Returns whether the group has so many steps."""
    root = start.with_name("run")
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(start, root)
    record = start.with_name("answers")

    def run():
        # A file's own `write` does not count as a step.
        with open(record, "wb", buffering=0) as file:
            turn = threading.Lock()

            def answered(word, is_stored):
                with turn:
                    file.write(f"{word} {is_stored}\n".encode())

            return write_as_a_group(root, words, partial(at_step, step, fault), answered)

    outcome = in_child(run)
    answers = dict(line.split() for line in record.read_text().splitlines())
    assert outcome == KILLED or len(answers) == len(words)
    with KnowledgeBase.open(root) as kb:
        check(kb, words, answers, outcome)
    return bool(outcome)


def check(kb, words, answers, outcome):
    tree = committed(kb)
    stored = [word for word in words if word in " ".join(tree.values())]
    assert {word: str(word in stored) for word in answers} == answers
    assert outcome != KILLED or stored in ([], words)
    for path, text in saved(kb).items():
        assert text in (tree[path], {"log.md": "# Log\n", "old/page.md": "Old.\n"}.get(path)) or (
            outcome != KILLED and tree[path].startswith(text)
        )
    assert kb.status().held == []
    assert committed(kb) == saved(kb) == tree
    for word in words:
        if word not in stored:
            WRITES[word](kb)
        assert " ".join(committed(kb).values()).count(f" {word}.") == 1
        assert hits(kb, word)
    assert not list(kb.root.rglob("*.lock"))
    assert_at_rest(kb)


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("size", SIZES)
def test_every_crash_point_of_a_group_recovers(start, no_flushes, size, fault):
    words, stride = list(WRITES)[: SIZES[size]], 1 if LONG else 23
    steps = itertools.count(FAULTS.index(fault) * stride // 3, stride)
    tried = list(itertools.takewhile(lambda step: stop_at(start, words, step, fault), steps))
    print(f"{size}, {fault}: {len(tried)} points")
    assert len(tried) * stride >= 40


def test_no_write_of_a_group_is_answered_before_all_is_flushed(start):
    def record():
        steps = []
        note = partial(before_each_change, lambda *step: steps.append(step))
        write_as_a_group(start, WRITES, note, lambda word, _: steps.append(("answer", word)))
        return steps

    steps, git_dir = in_child(record), start / ".git"
    placed = {path: at for at, (kind, path) in enumerate(steps) if kind == "rename"}
    objects = [path for path in placed if "/objects/" in path]
    branch = str(git_dir / "refs/heads/main")
    assert steps.count(("rename", branch)) == 1
    assert sorted(os.path.splitext(path)[1] for path in objects) == [".idx", ".pack"]
    first_answer = [kind for kind, _ in steps].index("answer")
    for path, end in [*((path, placed[branch]) for path in objects), (branch, first_answer)]:
        assert ("fsync", os.stat(path).st_ino) in steps[: placed[path]]
        assert ("fsync", os.stat(os.path.dirname(path)).st_ino) in steps[placed[path] : end]
