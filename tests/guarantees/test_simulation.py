import random
from collections import Counter

import pytest

from tests.guarantees.simulation import Simulation, make_world, operations, run
from tests.programs import LONG


@pytest.fixture
def world(tmp_path, no_flushes):
    (tmp_path / "world").mkdir()
    make_world(tmp_path / "world")
    return tmp_path / "world"


@pytest.mark.parametrize("number", range(10 if LONG else 1))
def test_three_replicas_lose_no_token_and_end_on_one_commit(world, number):
    tally, goal = Counter(), 1000 if LONG else 300
    while tally["operations"] < goal:
        run(world, tally, operations(number * 1000 + tally["runs"], replicas=3, count=100))
    print(dict(tally))
    assert tally["tokens"] > goal / 10


def test_a_signal_retried_on_another_machine_and_day_counts_once(world):
    simulation = Simulation(world, Counter())
    simulation.signal(0, "Quote prices in euros.")
    simulation.skew_the_clock(1, 30)
    simulation.retry_elsewhere(1, 0)
    simulation.sync([0, 1])
    assert simulation.bases[1].lessons.fold().signals == 1
    simulation.teardown()


@pytest.mark.parametrize("number", range(40 if LONG else 2))
def test_erasures_amid_other_work_lose_nothing_else(world, number):
    """Hypothesis seldom erases, as that takes a page that has been pushed."""
    chance, simulation = random.Random(number), Simulation(world, Counter())
    simulation.write(0, "c")
    simulation.supersede(1, 0)
    simulation.sync([0, 1, 2, 0])
    for step in range(45):
        at, which, flag = chance.randrange(3), chance.randrange(12), chance.random() < 0.5
        steps = [
            ("append", at, which),
            ("hand_edit", at, which, step, flag),
            ("rename", at, which, flag),
            ("supersede", at, which),
            ("add_entry", at, "MEMORY.md", flag),
            ("sync", [at]),
            ("sync", [at]),
            (chance.choice(["fetch", "merge", "push", "push_and_lose_the_reply"]), at),
            ("merge_with_a_peer", at),
        ]
        name, *args = ("erase", at, which) if step in (20, 26, 38) else chance.choice(steps)
        getattr(simulation, name)(*args)
        simulation.no_replica_loses_a_token()
    assert simulation.erased
    simulation.teardown()
