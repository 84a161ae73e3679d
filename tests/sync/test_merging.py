"""A merge commit is a function of its parents."""

from contextlib import closing

from gitmem.git.ancestry import diverge
from gitmem.git.remote.transport import Remote
from gitmem.sync.pulling import Pull
from tests.bases import FakeClock, on_disk
from tests.programs import git
from tests.replicas import assert_at_rest, saved, settle, store

PAGE = "One.\n\nTwo.\n\nThree.\n"


def fetch_from(kb, other):
    with closing(Remote(str(other.root), store(kb).repository.git_dir, 30)) as remote:
        return remote.fetch("main").head


def merge(kb, commit):
    store(kb).replica.transact(Pull(store(kb).replica, commit, None).run)


def test_two_machines_that_merge_one_pair_make_one_commit(machines):
    clock = FakeClock()
    a, b = machines(2, clock=clock)
    a.memoize("x.md", PAGE)
    settle(a, b)
    git(b.root, "config", "user.name", "Someone Else")
    for kb, word in ((a, "walrus"), (b, "otter")):
        kb.append("x.md", word)
        kb.memoize("clash.md", word)
        kb.memoize("MEMORY.md", f"- {word}\n")
    from_b, from_a = fetch_from(a, b), fetch_from(b, a)
    merge(a, from_b)
    clock.advance(days=400)
    merge(b, from_a)
    assert a.head == b.head and len(store(a).repository.commit(a.head).parents) == 2


def test_a_criss_cross_loses_no_page_and_repeats_no_line(machines):
    a, b = machines(2)
    a.memoize("x.md", PAGE)
    settle(a, b)
    for turn in range(4):
        heads = []
        for kb, other, name in ((a, b, "a"), (b, a, "b")):
            kb.append("x.md", f"{name}{turn}")
            kb.memoize(f"{name}{turn}.md", f"Page {name}{turn}.")
            heads.append(fetch_from(other, kb))
        for kb, head, name in ((b, heads[0], "b"), (a, heads[1], "a")):
            kb.memoize(f"late-{name}{turn}.md", f"Late {name}{turn}.")
            merge(kb, head)
    a.rm("b0.md")
    assert len(diverge(store(a).repository, a.head, fetch_from(a, b)).bases) == 2
    settle(a, b)
    assert len(saved(b)) == 2 + 16 - 1 and b.status().conflicts == []
    lines = on_disk(b, "x.md").split()[3:]
    assert sorted(lines) == [f"{name}{turn}" for name in "ab" for turn in range(4)]
    assert_at_rest(b)


def test_a_clock_that_runs_backwards_causes_no_needless_merge(machines):
    clock = FakeClock()
    a, b = machines(2, clock=clock)
    for turn, kb in enumerate((a, b) * 3):
        clock.advance(days=-1)
        kb.sync()
        head = kb.memoize(f"{turn}.md", "Text.").commit
        done = kb.sync()
        assert (done.head, done.pulled, done.pushed) == (head, 0, 1)
