"""Tests of the tests: with a guard switched off, the test that covers it must fail."""

import ast
import re
from collections import Counter
from pathlib import Path

import pytest

from gitmem import disk
from gitmem.merge import entries
from gitmem.replica import lost_edits, recovery
from tests.guarantees import test_crashes as crashes
from tests.guarantees import test_erasure as erasure
from tests.guarantees.simulation import Simulation, make_world
from tests.replica import test_beside_git as beside_git
from tests.sync import test_syncer as syncing

ROOT = Path(__file__).parents[2]
FAILURE = (AssertionError, pytest.fail.Exception)


def test_the_simulation_notices_a_merge_that_takes_one_side(tmp_path, monkeypatch):
    monkeypatch.setattr(entries, "_weave", lambda left, right, _: list(left or right))
    (tmp_path / "world").mkdir()
    make_world(tmp_path / "world")
    simulation = Simulation(tmp_path / "world", Counter())
    for at in (0, 1):
        simulation.add_entry(at, "MEMORY.md", by_hand=False)
    with pytest.raises(AssertionError, match="zq"):
        simulation.teardown()


def test_the_crash_sweep_notices_a_write_that_is_never_finished(tmp_path, monkeypatch):
    sweep = crashes.Sweep(tmp_path, crashes.memoize)
    monkeypatch.setattr(recovery, "catch_up", lambda working_copy, intent: None)
    with pytest.raises(AssertionError):
        all(sweep.stop_at(step, "kill") for step in range(35, 60, 5))


def test_the_order_of_flushes_notices_a_folder_that_is_not_flushed(kb, monkeypatch):
    monkeypatch.setattr(disk, "flush_path", lambda path: None)
    with pytest.raises(AssertionError, match="the name of"):
        crashes.test_each_step_is_flushed_before_the_next_relies_on_it(kb)


def test_a_racing_commit_is_noticed_if_nothing_puts_the_page_back(kb, monkeypatch):
    monkeypatch.setattr(lost_edits, "due", lambda working_copy: [])
    with pytest.raises(AssertionError):
        beside_git.test_a_page_that_a_racing_commit_drops_is_put_back_by_the_next_step(kb)


def test_a_leak_is_noticed_if_nothing_checks_a_push(machines, hub, monkeypatch):
    monkeypatch.setattr("gitmem.sync.pushing.leaks", lambda *args: iter(()))
    with pytest.raises(FAILURE, match="DID NOT RAISE"):
        syncing.test_squashing_lets_no_secret_through_that_is_still_there(machines(2), hub)


def test_the_byte_search_notices_a_cache_that_is_left(machines, hub, tmp_path, monkeypatch):
    monkeypatch.setattr("gitmem.worktree.seen.Seen.scrub", lambda self, keeping: None)
    with pytest.raises(AssertionError, match=r"seen\.sqlite"):
        erasure.test_no_byte_is_left_under_a_bare_hub_and_three_replicas(machines, hub, tmp_path)


def test_every_guarantee_in_the_docs_names_tests_that_exist():
    text = (ROOT / "docs/guarantees.md").read_text()
    sections = re.findall(r"(?ms)^## (G\d+)\b(.*?)(?=^## |\Z)", text)
    assert [name for name, _ in sections] == [f"G{number}" for number in range(1, 16)]
    assert all("::test_" in body for _, body in sections)
    for path, name in re.findall(r"`(tests/[\w/]+\.py)::(\w+)`", text):
        defined = {getattr(node, "name", "") for node in ast.parse((ROOT / path).read_text()).body}
        assert name in defined, path
