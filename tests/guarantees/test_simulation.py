from collections import Counter

from hypothesis import Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.guarantees.simulation import Simulation, make_world
from tests.programs import LONG


def test_three_replicas_lose_no_token_and_end_on_one_commit(tmp_path, no_flushes):
    world, tally = tmp_path / "world", Counter()
    world.mkdir()
    make_world(world)
    limits = settings(
        max_examples=130 if LONG else 6, stateful_step_count=100, phases=[Phase.generate]
    )
    run_state_machine_as_test(lambda: Simulation(world, tally), settings=limits)
    print(dict(tally))
    assert tally["operations"] >= (10_000 if LONG else 400)
