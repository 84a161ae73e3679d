"""A person's run of git commands never meets the daemon's `index.lock`."""

import os

from gitmem.replica.locks import IndexLock
from tests.bases import eventually, save
from tests.daemon.daemons import caught_up, committed, watching
from tests.programs import assert_clean, git
from tests.replicas import commit_with_git


def branches(kb, count):
    for number in range(count):
        git(kb.root, "switch", "-c", f"side-{number}", "main")
        commit_with_git(kb.root, {f"{number}.md": "From the side.\n"})
    git(kb.root, "switch", "main")
    return [f"side-{number}" for number in range(count)]


def test_following_git_takes_no_lock_of_gits(kb, monkeypatch):
    kb.memoize("a.md", "One.\n")
    (side,) = branches(kb, 1)
    monkeypatch.setattr(IndexLock, "acquire", None)
    commit_with_git(kb.root, {"a.md": "Two.\n"})
    assert not kb.commit().changed
    git(kb.root, "merge", side)
    os.utime(kb.root / "a.md")
    assert not kb.commit().changed
    git(kb.root, "reset", "--hard", "HEAD~")
    assert kb.status().uncommitted == []


def test_merges_go_through_beside_the_daemon_and_edits_follow(kb):
    sides = branches(kb, 12)
    with watching(kb):
        caught_up(kb)
        eventually(lambda: not (kb.root / ".git/index.lock").exists())
        for side in sides:
            git(kb.root, "merge", side)
            save(kb, "edited.md", f"After {side}.\n")
        eventually(lambda: committed(kb, "edited.md") == f"After {sides[-1]}.\n")
    assert_clean(kb.root)
