"""Erasures that meet other erasures, unpushed work and holds."""

from contextlib import closing

import pytest

from gitmem.errors import Code
from tests.bases import FakeClock, hits, refused
from tests.erased import traces
from tests.programs import git
from tests.replicas import assert_at_rest, committed, fetch, pull, settle, store


@pytest.fixture
def pair(machines):
    """Their clocks stand still, so no commit can be told from another by its date."""
    one, other = machines(2, clock=FakeClock())
    one.memoize("plan.md", "Zorblax met Quuxwell.\n\nMiddle.\n\nEnd.\n")
    one.memoize("gone.md", "A wombat.\n")
    settle(one, other)
    return one, other


def test_a_machine_that_missed_two_erasures_follows_both(pair, tmp_path):
    one, other = pair
    other.memoize("new.md", "Quuxwell and zorblax.\n")
    other.append("gone.md", "Another wombat.")
    first = one.erase(text="Zorblax", yes=True).mark
    one.sync()
    second = one.erase("gone.md", text="Quuxwell", yes=True).mark
    settle(one, other)
    assert committed(one)["new.md"] == f"{second} and {first}.\n"
    assert traces(tmp_path, "zorblax", "quuxwell", "wombat") == []


def test_two_erasures_go_out_in_one_push(pair, tmp_path):
    one, other = pair
    one.erase(text="Zorblax", yes=True)
    one.erase("gone.md", yes=True)
    other.memoize("new.md", "Zorblax has an otter.\n")
    other.sync()
    settle(one, other)
    assert hits(one, "otter") == ["new.md"]
    assert traces(tmp_path, "zorblax", "wombat") == []


@pytest.mark.parametrize("second", ["Quuxwell", "zorblax"])
def test_two_machines_that_erase_at_once_both_succeed(pair, tmp_path, second):
    one, other = pair
    one.memoize("raced.md", f"{second} has an otter.\n")
    one.erase(text="Zorblax", yes=True)
    other.erase("gone.md", text=second, yes=True)
    settle(one, other)
    assert traces(tmp_path, "zorblax", second, "wombat") == []
    assert hits(other, "otter") == ["raced.md"]
    assert git(one.root, "log", "--format=%s").count("Erase ") == 2
    assert not one.conflicts().conflicts


def test_a_text_that_was_only_in_an_erased_page_leaves_unpushed_work_too(pair, tmp_path):
    one, other = pair
    other.memoize("new.md", "The Wombat has an otter.\n")
    mark = one.erase("gone.md", text="wombat", yes=True).mark
    settle(one, other)
    assert committed(one)["new.md"] == f"The {mark} has an otter.\n"


def test_unpushed_merges_and_moves_are_replayed_with_their_authors(pair, tmp_path):
    one, other = pair
    other.acting_as("human:ann").append("plan.md", "Ann on Zorblax.")
    other.mv("gone.md", "moved.md")
    one.memoize("b.md", "Zorblax here.\n")
    one.sync()
    pull(other)
    before = git(other.root, "log", "--format=%an %ad %p").split("\n")
    mark = one.erase("gone.md", text="Zorblax", yes=True).mark
    settle(one, other)
    assert traces(tmp_path, "zorblax", "wombat", "moved.md") == []
    assert committed(one)["plan.md"].endswith(f"End.\nAnn on {mark}.\n")
    assert one.history("plan.md").versions[0].actor == "human:ann"
    assert len(git(one.root, "log", "--format=%h").split()) == len(before) + 2


@pytest.mark.parametrize("pushes_first", [False, True])
def test_a_commit_of_the_same_second_is_not_taken_for_an_erased_one(pair, pushes_first):
    one, other = pair
    one.memoize("secret.md", "A numbat.\n")
    other.memoize("innocent.md", "An otter.\n")
    one.sync()
    one.erase("secret.md", yes=True)
    if pushes_first:
        other.sync()
    settle(one, other)
    assert hits(one, "otter numbat") == ["innocent.md"]


def test_a_push_whose_reply_was_lost_is_erased_too(pair, tmp_path, monkeypatch):
    one, other = pair
    other.memoize("secret.md", "A numbat.\n")
    with monkeypatch.context() as patch, closing(store(other).syncer.remote()) as remote:
        patch.setattr("gitmem.sync.pushing.Pusher._note_source", lambda *args: None)
        store(other).syncer.push(remote, fetch(other))
    one.sync()
    one.erase("secret.md", yes=True)
    settle(one, other)
    assert traces(tmp_path, "numbat") == []


@pytest.mark.parametrize("answer", ["confirm", "restore"])
def test_an_erasure_of_most_pages_is_held_and_answered_once(machines, answer):
    one, other, third = machines(3)
    for number in range(12):
        (one.root / "many").mkdir(exist_ok=True)
        (one.root / f"many/{number}.md").write_text(f"Numbat {number}.\n")
    settle(one, other, third)
    one.erase("many", yes=True)
    one.sync()
    refused(Code.HELD, other.sync)
    assert len(hits(other, "numbat", limit=20)) == 12
    assert len(getattr(other.hold, answer)().paths) == 12
    settle(other, third, one)
    assert len(hits(third, "numbat", limit=20)) == (12 if answer == "restore" else 0)
    assert_at_rest(other)


def test_a_remote_that_is_put_back_stops_sync_and_a_join_brings_nothing_back(pair, hub):
    one, other = pair
    one.erase(text="Zorblax", yes=True)
    one.sync()
    git(other.root, "push", "--force")
    refused(Code.REMOTE_REWRITTEN, one.sync)
    one.sync(join=True)
    assert traces(one.root, "zorblax") + traces(hub, "zorblax") == []


def test_what_a_fetch_brings_back_before_the_push_goes_again(pair):
    one, _ = pair
    one.erase(text="Zorblax", yes=True)
    git(one.root, "fetch")
    assert [each for each in one.doctor().checks if "an erasure has yet" in each.message]
    one.sync()
    assert traces(one.root, "zorblax") == []
