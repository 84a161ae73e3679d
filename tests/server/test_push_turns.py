"""When a pusher is given a turn. The clock stands still unless a test moves it."""

import threading
from types import SimpleNamespace

import pytest

from gitmem.server import push_turns
from gitmem.server.push_turns import PushTurns
from tests.bases import eventually


@pytest.fixture
def time(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(push_turns, "time", clock)
    return clock


def write(turns, count=1):
    for _ in range(count):
        with turns.writing():
            pass


def lose_and_fetch(turns):
    write(turns, 3)
    turns.before_push()
    turns.before_fetch()


def held_write(turns):
    """A writer's thread if it has to wait, else `None`."""
    writer = threading.Thread(target=write, args=(turns,), daemon=True)
    writer.start()
    eventually(lambda: not writer.is_alive() or turns._changed._waiters)
    return writer if writer.is_alive() else None


def test_writes_wait_from_a_losers_fetch_until_its_push_lands(time):
    turns = PushTurns()
    lose_and_fetch(turns)
    writer = held_write(turns)
    turns.landed()
    writer.join(60)
    assert not writer.is_alive()


def test_no_write_waits_for_a_plain_fetch_or_on_a_quiet_server(time):
    turns = PushTurns()
    write(turns, 3)
    turns.before_fetch()
    assert not held_write(turns)
    time.now += 10
    turns.before_push()
    turns.before_fetch()
    assert not held_write(turns)


def test_an_unused_turn_ends_and_writes_then_get_as_long(time):
    turns = PushTurns()
    lose_and_fetch(turns)
    time.now += 9
    lose_and_fetch(turns)
    assert not held_write(turns)
    time.now += 1
    lose_and_fetch(turns)
    assert held_write(turns)
    turns.landed()
