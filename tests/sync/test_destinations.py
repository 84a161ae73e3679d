"""Pushes go where `git push` would send them."""

import pytest

from gitmem import KnowledgeBase
from tests.bases import on_disk, refused
from tests.programs import git, run_git
from tests.remotes import bare_hub
from tests.replicas import commit_with_git, every_object, plain_clone


def head_of(hub):
    return run_git(hub, "rev-parse", "--verify", "--quiet", "main").stdout.strip()


@pytest.mark.parametrize("how", ["pushurl", "pushInsteadOf", "pushRemote"])
def test_a_fetch_only_remote_gets_nothing_and_pulls_go_on(machines, hub, how):
    a, b = machines(2)
    setting = {
        "pushurl": ("remote.origin.pushurl", "no_push"),
        "pushInsteadOf": ("url.no_push.pushInsteadOf", hub),
        "pushRemote": ("branch.main.pushRemote", "no_push"),
    }
    git(b.root, "config", *setting[how])
    a.memoize("news.md", "News.\n")
    a.sync()
    assert b.sync().pulled == 1
    b.memoize("own.md", "A walrus.\n")
    assert run_git(b.root, "push").returncode
    assert "no_push" in refused("push_rejected", b.sync).message
    assert "walrus" not in every_object(hub)
    assert b.remote().push_urls == ["no_push"]


@pytest.mark.parametrize("how", ["pushurl", "pushInsteadOf", "pushDefault"])
def test_pushes_go_to_a_fork_while_pulls_come_from_the_original(machines, hub, tmp_path, how):
    a, b = machines(2)
    fork = bare_hub(tmp_path / "fork.git")
    git(b.root, "remote", "add", "fork", fork)
    setting = {
        "pushurl": ("remote.origin.pushurl", fork),
        "pushInsteadOf": (f"url.{fork}.pushInsteadOf", hub),
        "pushDefault": ("remote.pushDefault", "fork"),
    }
    git(b.root, "config", *setting[how])
    for number in range(2):
        a.memoize(f"news-{number}.md", "News.\n")
        a.sync()
        b.memoize(f"own-{number}.md", "A walrus.\n")
        assert b.sync().pulled == 1
        assert (head_of(fork), head_of(hub)) == (b.head, a.head)
    assert b.sync().pushed == 0
    assert "Everything up-to-date" in run_git(b.root, "push").stderr


def test_another_way_to_the_same_repository_leaves_it_in_step(machines, hub):
    a, b = machines(2)
    git(b.root, "remote", "set-url", "--push", "origin", hub.as_uri())
    b.memoize("own.md", "Own.\n")
    done = b.sync()
    assert (done.pushed, done.state, a.sync().head) == (1, "synced", b.head)


def test_with_two_urls_the_first_is_fetched_and_both_get_pushes(machines, hub, tmp_path):
    a, b = machines(2)
    mirror = tmp_path / "mirror.git"
    git(b.root, "remote", "set-url", "--add", "origin", mirror)
    a.memoize("news.md", "News.\n")
    a.sync()
    b.memoize("own.md", "Own.\n")
    assert "mirror.git" in refused("push_rejected", b.sync).message
    assert on_disk(b, "news.md") == "News.\n" and head_of(hub) == b.head
    bare_hub(mirror)
    assert b.sync().state == "synced" and head_of(mirror) == b.head

    other = plain_clone(mirror)
    theirs = commit_with_git(other, {"stray.md": "Only in the mirror.\n"})
    git(other, "push")
    b.memoize("more.md", "More.\n")
    assert "commits that this base lacks" in refused("push_rejected", b.sync).message
    assert (head_of(mirror), head_of(hub)) == (theirs, b.head)

    b.remote(tmp_path / "new.git")
    assert git(b.root, "remote", "get-url", "--all", "origin") == str(tmp_path / "new.git")


def test_a_remote_for_every_repository_is_never_a_private_sources(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", "remote.origin.url")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", str(hub))
    with KnowledgeBase.init(tmp_path / "kb") as kb:
        ann = kb.acting_as("human:ann")
        ann.memoize("diary.md", "A private walrus.", source="user-ann")
        kb.sync(join=True)
        own = bare_hub(tmp_path / "ann.git")
        ann.source.remote("user-ann", own)
        kb.sync(join=True)
        assert head_of(hub) == kb.head
    assert "walrus" not in every_object(hub) and "walrus" in every_object(own)
