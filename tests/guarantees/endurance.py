"""The simulation at any size, outside pytest.

    python -m tests.guarantees.endurance [--replicas 5] [--operations 100000] [--seed 0]

Each run starts from a new world with the next seed, and the totals are printed after it. A run that
fails is reported, and the rest go on. To repeat it, give its seed and `--operations 1`. To use more
cores, start this several times with seeds that are far apart.
"""

import argparse
import os
import tempfile
import traceback
from collections import Counter
from pathlib import Path

from tests.guarantees.simulation import make_world, operations, run
from tests.programs import leave_home

RUN = 200
"""Operations in one world."""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicas", type=int, default=5)
    parser.add_argument("--operations", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    os.fsync = lambda descriptor: None  # Only a power cut would tell the difference.
    tally, number, failed = Counter(), options.seed, []
    with tempfile.TemporaryDirectory() as folder:
        leave_home(Path(folder, "home"))
        world = Path(folder, "world")
        world.mkdir()
        make_world(world, options.replicas)
        while tally["operations"] < options.operations:
            try:
                run(world, tally, operations(number, options.replicas, RUN))
            except Exception:
                traceback.print_exc()
                failed.append(number)
            print(f"seed {number}: {dict(tally)}, failed seeds: {failed}", flush=True)
            number += 1
    raise SystemExit(bool(failed))


if __name__ == "__main__":
    main()
