"""G13: each line that survives a merge keeps its heading, parent and order, or that is reported."""

import random
from collections import Counter

import pytest

from gitmem.merge import placement as checking
from tests.merge.placement import PATHS, bodies, trial


@pytest.mark.parametrize("path", PATHS)
def test_lines_of_generated_pages_keep_their_place_or_that_is_reported(path):
    outcomes = Counter(trial(seed, path) for seed in range(250))
    assert outcomes["merged"] > outcomes["reported"] > 0


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("folder", ["sample-kb", "tests/merge/handbook"])
def test_lines_of_real_pages_keep_their_place_or_that_is_reported(pytestconfig, folder, path):
    pages = bodies(pytestconfig.rootpath / folder)
    outcomes = Counter(trial(seed, path, random.Random(seed).choice(pages)) for seed in range(60))
    assert outcomes["merged"] > outcomes["reported"]


def test_the_trials_notice_a_merge_that_does_not_check_its_result(monkeypatch):
    monkeypatch.setattr(checking._Draft, "faults", lambda self, strict: [])
    with pytest.raises(AssertionError, match="misplaced"):
        for seed in range(250):
            trial(seed, PATHS[0])
