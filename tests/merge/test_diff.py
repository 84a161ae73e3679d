import random

from hypothesis import given
from hypothesis import strategies as st

from gitmem.merge import diff
from gitmem.merge.diff import hunks, shared_lines

lines = st.lists(st.sampled_from("aaabbcdefgh"), max_size=30)


def applied(old, changes):
    result = list(old)
    for start, end, new in reversed(changes):
        result[start:end] = new
    return result


def longest_common(old, new):
    row = [0] * (len(new) + 1)
    for line in old:
        above, row = row, [0]
        for j, other in enumerate(new):
            row.append(above[j] + 1 if line == other else max(above[j + 1], row[j]))
    return row[-1]


@given(lines, lines)
def test_the_hunks_turn_the_old_lines_into_the_new(old, new):
    assert applied(old, hunks(old, new)) == new


@given(lines, lines)
def test_without_anchors_as_many_lines_stay_as_can(old, new):
    assert len(shared_lines(old, new, rounds=0)) == longest_common(old, new)


def test_a_page_longer_than_the_window_is_still_aligned(monkeypatch):
    monkeypatch.setattr(diff, "_WINDOW", 64)
    rng = random.Random(1)
    old = rng.choices("abcd", k=1000)
    new = [line for line in old if rng.random() > 0.02]
    changes = hunks(old, new)
    assert applied(old, changes) == new
    assert sum(end - start for start, end, _ in changes) == len(old) - len(new)
