"""Which of the remote's branches a base syncs with."""

import pytest

from gitmem import KnowledgeBase
from tests.bases import on_disk, refused
from tests.programs import git
from tests.remotes import bare_hub
from tests.replicas import commit_with_git, every_object, plain_clone, saved, settle


def refs_of(repository):
    lines = git(repository, "for-each-ref", "--format=%(refname) %(objectname)").splitlines()
    return dict(line.split() for line in lines)


@pytest.mark.parametrize("tracks", ["--no-track", "--track"])
@pytest.mark.parametrize("how", ["worktree", "clone"])
def test_a_draft_never_becomes_the_main_branch(machines, hub, tmp_path, how, tracks):
    (a,) = machines(1)
    folder = tmp_path / "draft"
    if how == "worktree":
        git(a.root, "worktree", "add", tracks, "-b", "draft", folder, "origin/main")
    else:
        git(plain_clone(hub, "draft"), "switch", tracks, "-c", "draft", "origin/main")
    with KnowledgeBase.open(folder) as draft:
        draft.memoize("idea.md", "Half a walrus.\n")
        for options in ({}, {"join": True}, {"republish": True}):
            assert "--branch draft" in refused("held", draft.sync, **options).hint
        assert draft.status().state == "held" and "walrus" not in every_object(hub)
        draft.remote(branch="draft")
        assert draft.sync().state == "synced"
        assert refs_of(hub) == {"refs/heads/main": a.head, "refs/heads/draft": draft.head}
    a.memoize("more.md", "More.\n")
    assert a.sync().head == git(hub, "rev-parse", "main")
    assert git(a.root, "config", "remote.origin.fetch") == "+refs/heads/*:refs/remotes/origin/*"


def test_a_draft_that_git_has_published_syncs_with_its_namesake(machines, hub):
    (a,) = machines(1)
    folder = plain_clone(hub)
    git(folder, "switch", "-c", "draft")
    git(folder, "push", "origin", "draft")
    with KnowledgeBase.open(folder) as draft:
        draft.memoize("idea.md", "An idea.\n")
        draft.sync()
        assert refs_of(hub) == {"refs/heads/main": a.head, "refs/heads/draft": draft.head}


@pytest.mark.parametrize("name", ["master", "notes"])
def test_a_repositorys_only_branch_follows_the_remotes_main_one(machines, hub, tmp_path, name):
    (a,) = machines(1)
    git(tmp_path, "init", "-b", name, "old")
    commit_with_git(tmp_path / "old", {"old.md": "Old.\n"})
    with KnowledgeBase.init(tmp_path / "old") as old:
        old.remote(hub)
        refused("unrelated_history", old.sync)
        old.sync(join=True)
        settle(a, old)
    assert list(refs_of(hub)) == ["refs/heads/main"]


@pytest.fixture
def code(hub):
    """A checkout of `hub`, which holds source code and a tag that is named like the branch."""
    folder = plain_clone(hub, "code")
    commit_with_git(folder, {"app.py": "print('a heron')\n"})
    git(folder, "tag", "memory")
    git(folder, "push", "--tags", "origin", "main")
    return folder


@pytest.mark.parametrize("is_bare", [True, False])
def test_a_base_keeps_to_a_branch_of_its_own(kb, code, hub, tmp_path, cli, is_bare):
    url = hub if is_bare else code
    before = refs_of(url)
    kb.memoize("a.md", "From the first.\n")
    assert cli("-C", kb.root, "remote", url, "--branch", "memory", "--json").json["branch"]
    kb.sync()
    assert cli("clone", url, tmp_path / "second", "--branch", "memory").code == 0
    with KnowledgeBase.open(tmp_path / "second") as second:
        second.memoize("b.md", "From the second.\n")
        kb.append("a.md", "More.")
        settle(kb, second)
        assert saved(kb) == saved(second) and on_disk(kb, "b.md") == "From the second.\n"
        for base in (kb, second):
            git(base.root, "fetch")
            assert "heron" not in every_object(base.root)
    head = commit_with_git(kb.root, {"c.md": "With git.\n"})
    git(kb.root, "push")
    assert refs_of(url) == {**before, "refs/heads/memory": head}
    assert git(url, "symbolic-ref", "HEAD") == "refs/heads/main"
    assert git(code, "status", "--porcelain") == ""


def test_clones_may_begin_the_branch_and_it_never_becomes_the_default(hub, tmp_path, cli, clock):
    assert "no branch memory yet" in cli("clone", hub, tmp_path / "a", "--branch", "memory").err
    with (
        KnowledgeBase.open(tmp_path / "a") as a,
        KnowledgeBase.clone(hub, tmp_path / "b", branch="memory", clock=clock) as b,
    ):
        settle(a, b)
        moved = bare_hub(tmp_path / "moved.git")
        assert a.remote(moved).branch == "memory"
        a.sync()
        assert a.remote(unset=True).branch is None
    assert list(refs_of(hub)) == list(refs_of(moved)) == ["refs/heads/memory"]
    assert git(hub, "symbolic-ref", "HEAD") == "refs/heads/main"


def test_the_codes_own_branch_is_not_joined_unasked(kb, code, hub):
    kb.remote(hub, branch="main")
    refused("unrelated_history", kb.sync)


@pytest.mark.parametrize(
    "name", ["", "-x", "a b", "a..b", "HEAD", "refs/heads/x", "x.lock", "a\nb"]
)
def test_a_bad_branch_name_changes_nothing(kb, hub, tmp_path, name):
    refused("invalid_argument", kb.remote, hub, branch=name)
    refused("invalid_argument", KnowledgeBase.clone, hub, tmp_path / "new", branch=name)
    assert kb.remote().url is None and not (tmp_path / "new").exists()


def test_a_branch_needs_a_remote(kb):
    refused("no_remote", kb.remote, branch="memory")
