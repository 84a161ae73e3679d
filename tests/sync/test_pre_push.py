"""The user's `pre-push` hook, and real Git LFS."""

import os
import shutil

import pytest

from gitmem import KnowledgeBase
from tests.bases import refused, save
from tests.programs import git, require
from tests.remotes import add_hook
from tests.replicas import assert_at_rest, commit_with_git, held, plain_clone

PICTURE = b"\x89PNG" + bytes(range(256)) * 8


def test_the_hook_is_told_what_git_would_tell_it_and_may_refuse(machines, hub):
    (a,) = machines(1)
    told = a.root / ".git" / "told"
    add_hook(
        a.root / ".git", "pre-push", f'{{ pwd; echo "$@"; cat; }} >{told}; echo not today; false'
    )
    assert a.sync().pushed == 0 and not told.exists()
    a.memoize("a.md", "Text.\n")
    assert "not today" in refused("push_rejected", a.sync).message
    assert git(hub, "rev-parse", "main") != a.head
    by_gitmem = told.read_text()
    with pytest.raises(AssertionError):
        git(a.root, "push")
    assert by_gitmem == told.read_text()
    (a.root / ".git/hooks/pre-push").write_text("true # and no first line\n")
    assert a.sync().pushed == 1


def test_a_hook_that_hangs_is_ended(machines):
    (a,) = machines(1)
    a.config("sync.timeout", "0.1", local=True)
    add_hook(a.root / ".git", "pre-push", "sleep 600")
    a.memoize("a.md", "Text.\n")
    assert "silent" in refused("push_rejected", a.sync).message


def test_the_hooks_path_counts_but_a_hook_that_can_arrive_by_sync_is_not_run(machines, tmp_path):
    (a,) = machines(1)
    (a.root / ".own" / "hooks").mkdir(parents=True)
    add_hook(a.root / ".own", "pre-push", f"touch {tmp_path}/ran")
    git(a.root, "config", "core.hooksPath", ".own/hooks")
    a.memoize("a.md", "Text.\n")
    a.sync()
    (tmp_path / "ran").unlink()
    git(a.root, "add", "--force", ".own")
    git(a.root, "commit", "-m", "Share the hook")
    assert "committed file" in refused("push_rejected", a.sync).message
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def with_picture(machines, tmp_path, monkeypatch):
    """Two machines. The first has committed a picture under LFS, with git."""
    require("git-lfs")
    shutil.copy(os.environ["GIT_CONFIG_GLOBAL"], tmp_path / "gitconfig")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    git(tmp_path, "lfs", "install", "--skip-repo")
    a, b = machines(2)
    git(a.root, "lfs", "track", "*.png")
    save(a, "map.png", PICTURE)
    git(a.root, "add", ".")
    git(a.root, "commit", "-m", "Add the map")
    return a, b


@pytest.mark.parametrize("has_hook", [True, False])
def test_files_under_lfs_reach_every_clone(with_picture, hub, tmp_path, has_hook):
    a, b = with_picture
    if not has_hook:
        (a.root / ".git/hooks/pre-push").unlink()
    assert a.sync().held == []
    assert (plain_clone(hub) / "map.png").read_bytes() == PICTURE
    b.sync()
    with KnowledgeBase.clone(hub, tmp_path / "third") as third:
        for kb in (a, b, third):
            assert (kb.root / "map.png").read_bytes() == PICTURE
            assert_at_rest(kb)
    save(a, "map.png", PICTURE[::-1])
    assert held(a) == {"map.png": "unsupported_file"}
    git(a.root, "commit", "-am", "Turn the map")
    a.sync()
    b.sync()
    assert (b.root / "map.png").read_bytes() == PICTURE[::-1]
    assert_at_rest(b)


def test_no_pointer_is_pushed_without_its_file(with_picture, hub, monkeypatch):
    a, _ = with_picture
    before = git(hub, "rev-parse", "main")
    with monkeypatch.context() as without_git:
        without_git.setenv("PATH", "")
        assert "Git LFS" in refused("missing_dependency", a.sync).message
    commit_with_git(a.root, {"map.png": None})
    shutil.rmtree(a.root / ".git/lfs/objects")
    refused("push_rejected", a.sync)
    assert git(hub, "rev-parse", "main") == before
