from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.git.ancestry import diverge, is_ancestor
from gitmem.git.commits import Author
from gitmem.git.repository import Repository

steps = st.tuples(st.sets(st.integers(1, 4), max_size=2), st.integers(0, 9))
"""How far back each parent is, and the commit's time, which follows no order."""


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    return Repository.create(tmp_path_factory.mktemp("ancestry"))


def add(repository, parents, seconds, name):
    signature = Author("Test", "", datetime.fromtimestamp(seconds, UTC))
    return repository.add_commit(repository.edit(None, {}), parents, signature, str(name))


@given(st.lists(steps, min_size=6, max_size=16))
def test_answers_are_exact_whatever_the_clocks_said(repository, history):
    names, reach = [], {None: set()}
    for backs, seconds in history:
        parents = [names[-back] for back in sorted(backs) if back <= len(names)]
        names.append(add(repository, parents, seconds, len(names)))
        reach[names[-1]] = {names[-1]}.union(*(reach[parent] for parent in parents))
    for ours in names[-2:]:
        for theirs in (None, *names):
            apart, common = diverge(repository, ours, theirs), reach[ours] & reach[theirs]
            best = [one for one in common if all(one not in reach[o] for o in common - {one})]
            assert apart.bases == sorted(best)
            assert {commit.id for commit in apart.ahead} == reach[ours] - common
            assert {commit.id for commit in apart.behind} == reach[theirs] - common
            assert is_ancestor(repository, theirs, ours) == (reach[theirs] <= reach[ours])


@pytest.mark.parametrize("tick", [1, 0])
def test_the_walk_ends_soon_after_the_fork(repository, tick):
    base = None
    for number in range(500):
        base = add(repository, [base] if base else [], number * tick, number)
    ours, theirs = (add(repository, [base], 500 * tick, side) for side in ("ours", "theirs"))
    repository.commit.cache_clear()
    assert diverge(repository, ours, theirs).bases == [base]
    assert repository.commit.cache_info().misses < 10
