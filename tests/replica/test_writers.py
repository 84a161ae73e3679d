"""Many writers at once."""

import functools
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from gitmem import KnowledgeBase
from tests.bases import gitmem_json, hits, refused
from tests.guarantees.faults import in_child, start_child
from tests.programs import LONG, assert_clean, git
from tests.replicas import assert_at_rest, committed, store


def test_four_processes_memoizing_fifty_pages_each_lose_none(kb):
    def write(writer):
        base = KnowledgeBase.open(kb.root)
        return [base.memoize(f"{writer}/{n}.md", f"Walrus {writer} {n}.").commit for n in range(50)]

    assert hits(kb, "walrus") == []
    writers = [start_child(functools.partial(write, writer)) for writer in range(4)]
    commits = {commit for _, wait in writers for commit in wait()}
    assert len(commits) == 200 and commits < set(git(kb.root, "rev-list", "main").split())
    assert len(kb.ls().pages) == 200
    assert_at_rest(kb)


def test_threads_share_one_base_and_each_reads_its_writes(kb):
    def write(number):
        kb.append("log.md", f"line{number}")
        assert f"line{number}\n" in kb.get("log.md").text
        kb.memoize(f"{number}.md", f"word{number}x")
        assert hits(kb, f"word{number}x")[0] == f"{number}.md"

    kb.memoize("log.md", "start\n")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(30)))
    assert len(set(committed(kb)["log.md"].split())) == 31
    assert_at_rest(kb)


@pytest.mark.parametrize("path", ["MEMORY.md", "page.md"])
def test_a_program_that_keeps_appending_beside_commands_loses_no_line(kb, path):
    count = 300 if LONG else 40

    def append_by_hand():
        for number in range(count * 3):
            with open(kb.root / path, "a") as file:
                time.sleep(number % 3 / 1000)
                file.write(f"- hand{number}\n")
            time.sleep(0.003)

    kb.memoize(path, "# Lines\n\n")
    _, wait = start_child(append_by_hand)
    for number in range(count):
        kb.append(path, f"- command{number}")
    wait()
    time.sleep(0.1)
    kb.commit()
    lines = [f"hand{n}" for n in range(count * 3)] + [f"command{n}" for n in range(count)]
    assert committed(kb).keys() == {"gitmem.yaml", path}
    assert sorted(committed(kb)[path].split()[3::2]) == sorted(lines)
    assert_at_rest(kb)


def test_a_slow_writer_gets_others_a_clear_error_and_blocks_no_read(kb):
    def use():
        base = KnowledgeBase.open(kb.root)
        return refused("busy", base.memoize, "b.md", "Text.").retryable, hits(base, "walrus")

    kb.memoize("a.md", "A walrus.")
    kb.config("write.lock_timeout", "0.05", local=True)
    with store(kb).replica.locked(), ThreadPoolExecutor(1) as pool:
        assert pool.submit(use).result() == (True, ["a.md"])
        pool.submit(refused, "busy", kb.memoize, "b.md", "Text.").result()


def test_the_lock_dies_with_its_holder(kb):
    def die_holding_it():
        with store(KnowledgeBase.open(kb.root)).replica.locked():
            os.kill(os.getpid(), 9)

    in_child(die_holding_it)
    kb.config("write.lock_timeout", "0", local=True)
    assert kb.memoize("a.md", "Text.").changed


def test_the_main_job_needs_no_git_on_path(tmp_path, hub):
    def gitmem(*args):
        return gitmem_json(tmp_path, *args, env={**os.environ, "PATH": str(tmp_path / "empty")})

    gitmem("init", "a")
    commit = gitmem("-C", "a", "memoize", "page", "--text", "A walrus.")["commit"]
    gitmem("-C", "a", "remote", hub)
    assert gitmem("-C", "a", "sync")["pushed"] == 2
    assert gitmem("clone", hub, "b")["head"] == commit
    assert gitmem("-C", "b", "search", "walrus")["hits"][0]["path"] == "page.md"
    assert gitmem("-C", "b", "history", "page")["versions"][0]["commit"] == commit
    assert_clean(tmp_path / "b")
