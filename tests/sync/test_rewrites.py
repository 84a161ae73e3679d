"""A history that a person has rewritten on their own machine."""

import os

import pytest

from tests.bases import refused
from tests.programs import git
from tests.replicas import assert_at_rest, saved, settle

REMOVE = ("filter-branch", "--index-filter", "git rm -q --cached --ignore-unmatch gone.md")
REWRITES = {
    "filter": [REMOVE],
    "filter all refs": [(*REMOVE, "--", "--all")],
    "rebase": [("rebase", "--onto", "HEAD~2", "HEAD~")],
    "reset": [("reset", "--hard", "HEAD~2")],
    "new root": [
        ("switch", "--orphan", "new"),
        ("checkout", "main", "--", "gitmem.yaml"),
        ("commit", "-m", "Start again"),
        ("branch", "-M", "main"),
    ],
}


@pytest.fixture
def pair(machines):
    a, b = machines(2)
    a.memoize("gone.md", "A walrus.\n")
    a.memoize("kept.md", "An otter.\n")
    settle(a, b)
    return a, b


def rewrite(kb, how):
    for command in REWRITES[how]:
        git(kb.root, *command, env={**os.environ, "FILTER_BRANCH_SQUELCH_WARNING": "1"})


@pytest.mark.parametrize("how", REWRITES)
@pytest.mark.parametrize("sets_remote_again", [False, True])
def test_republishing_replaces_the_remotes_history(pair, hub, how, sets_remote_again):
    a, b = pair
    rewrite(a, how)
    if sets_remote_again:
        a.remote(unset=True)
        a.remote(hub)
    head = a.head
    assert a.sync(republish=True).state == "synced"
    assert a.head == head == git(hub, "rev-parse", "main")
    assert "gone.md" not in git(hub, "log", "--format=", "--name-only", "main")
    refused("remote_rewritten", b.sync)
    b.sync(adopt=True)
    assert saved(a) == saved(b) and "gone.md" not in saved(a)
    assert_at_rest(a)


def test_a_plain_sync_does_not_undo_a_rewrite_unasked(pair):
    a, _ = pair
    rewrite(a, "rebase")
    assert "--republish" in refused("held", a.sync).hint
    assert "gone.md" not in saved(a) and a.status().state == "held"
    assert a.sync(join=True).state == "synced" and "gone.md" in saved(a)


@pytest.mark.parametrize("is_cloned_by_git", [False, True])
def test_republishing_never_drops_what_others_pushed_meanwhile(pair, hub, is_cloned_by_git):
    a, b = pair
    if is_cloned_by_git:
        git(a.root, "update-ref", "-d", "refs/gitmem/merged/main")
    b.memoize("new.md", "A heron.\n")
    b.sync()
    rewrite(a, "rebase")
    error = refused("held", a.sync, republish=True)
    assert git(hub, "rev-parse", "main") == b.head and "gone.md" not in saved(a)
    git(a.root, "cherry-pick", error.hint.split()[2].rstrip("`"))
    git(a.root, "push", "--force-with-lease")
    assert a.sync().state == "synced" and sorted(saved(a)) == ["gitmem.yaml", "kept.md", "new.md"]


def test_with_no_rewrite_republishing_is_a_plain_sync(pair):
    a, b = pair
    b.memoize("new.md", "A heron.\n")
    b.sync()
    a.memoize("own.md", "Own.\n")
    assert a.sync(republish=True).pulled == 1 and "new.md" in saved(a)
