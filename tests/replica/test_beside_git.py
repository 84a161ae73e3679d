"""A person uses real git in the folder that gitmem writes to."""

import shutil
import threading

import pytest

from gitmem import KnowledgeBase
from gitmem.replica.branch_updater import BranchUpdater
from tests.bases import hits, on_disk, refused, save
from tests.programs import LONG, assert_clean, git, run_git
from tests.replicas import assert_at_rest, commit_with_git, committed, held, pull, settle

PAGE = "One.\n\nTwo.\n\nThree.\n"


@pytest.fixture
def impatient(kb):
    kb.config("write.git_lock_timeout", "0.05", local=True)
    return kb


@pytest.fixture
def forked(kb):
    """`main` and `side` have changed one line in different ways."""
    kb.memoize("a.md", "A walrus.\n")
    git(kb.root, "switch", "-c", "side")
    commit_with_git(kb.root, {"a.md": "A heron.\n"})
    git(kb.root, "switch", "main")
    kb.edit("a.md", "An otter.\n")
    return kb


@pytest.mark.parametrize(
    ("begin", "cause", "way_out"),
    [
        ("merge side", "merge", "merge --abort"),
        ("rebase side", "rebase", "rebase --abort"),
        ("cherry-pick side", "cherry-pick", "cherry-pick --abort"),
        ("switch side", "side", "switch main"),
        ("switch --detach side", "detached", "switch main"),
    ],
)
def test_a_git_operation_pauses_writes_and_not_reads(forked, begin, cause, way_out):
    kb, head = forked, forked.head
    run_git(kb.root, *begin.split())
    for write in (lambda: kb.memoize("b.md", "Text."), kb.commit, kb.sync):
        error = refused("paused", write)
        assert error.retryable and cause in error.message and f"git {way_out}" in error.hint
    assert (kb.head, kb.get("a.md").text) == (head, "An otter.\n")
    assert (hits(kb, "otter"), hits(kb, "heron")) == (["a.md"], [])
    status = kb.status()
    assert status.state == "paused" and cause in status.last_error["message"]
    git(kb.root, *way_out.split())
    assert kb.memoize("b.md", "Text.").paths == ["b.md"]
    assert_at_rest(kb)


def test_a_clash_that_git_stash_left_pauses_writes(kb):
    kb.memoize("a.md", "One.\n")
    save(kb, "a.md", "Stashed.\n")
    git(kb.root, "stash")
    kb.edit("a.md", "Written.\n")
    run_git(kb.root, "stash", "pop")
    refused("paused", kb.commit)
    save(kb, "a.md", "Both.\n")
    git(kb.root, "reset")
    assert kb.commit().paths == ["a.md"]
    assert_at_rest(kb)


def test_a_finished_rebase_is_followed(kb):
    kb.memoize("a.md", PAGE)
    git(kb.root, "switch", "-c", "side")
    commit_with_git(kb.root, {"a.md": "Zero.\n" + PAGE})
    git(kb.root, "switch", "main")
    kb.append("a.md", "Four.")
    git(kb.root, "rebase", "side")
    assert_at_rest(kb)
    kb.append("a.md", "Five.")
    assert on_disk(kb, "a.md") == f"Zero.\n{PAGE}Four.\nFive.\n"


def test_staged_changes_are_left_alone_and_other_paths_go_on(kb):
    kb.memoize("a.md", PAGE)
    save(kb, "a.md", "Staged.\n")
    save(kb, "new.md", "Staged too.\n")
    git(kb.root, "add", "a.md", "new.md")
    save(kb, "edited.md", "By hand.\n")
    kb.memoize("b.md", "Text.\n")
    assert kb.commit().paths == ["edited.md"]
    assert git(kb.root, "status", "--porcelain") == "M  a.md\nA  new.md"
    assert held(kb) == {"a.md": "staged", "new.md": "staged"}
    assert "git restore --staged" in refused("held", kb.append, "a.md", "More.").hint
    git(kb.root, "restore", "--staged", "new.md")
    git(kb.root, "commit", "-m", "Mine")
    assert kb.commit().paths == ["new.md"]
    assert committed(kb).keys() >= {"a.md", "b.md", "edited.md", "new.md"}
    assert_at_rest(kb)


def test_committing_a_staged_file_keeps_the_lines_that_arrived_meanwhile(machines, monkeypatch):
    a, b = machines(2)
    a.memoize("a.md", PAGE)
    settle(a, b)
    save(b, "a.md", "Staged.\n" + PAGE)
    git(b.root, "add", "a.md")
    a.append("a.md", "Arrived.")
    settle(a, b)
    git(b.root, "commit", "-m", "Mine")
    with monkeypatch.context() as patch:
        # The first try at bringing them back fails, and must not be the last.
        patch.setattr(BranchUpdater, "move", lambda *args: open(b.root / "no/such/file").close())
        refused("io_error", b.commit)
    settle(b, a)
    assert on_disk(a, "a.md") == on_disk(b, "a.md") == f"Staged.\n{PAGE}Arrived.\n"


def test_a_page_that_a_racing_commit_drops_is_put_back_by_the_next_step(kb):
    kb.memoize("a.md", PAGE)
    read_by_git = (kb.root / ".git/index").read_bytes()
    kb.memoize("ours.md", "A walrus.\n")
    kb.append("a.md", "Four.")
    (kb.root / ".git/index").write_bytes(read_by_git)
    commit_with_git(kb.root, {"theirs.md": "Theirs.\n"})
    assert "ours.md" not in committed(kb)
    kb.memoize("other.md", "Text.\n")
    assert committed(kb).keys() >= {"ours.md", "theirs.md"}
    assert committed(kb)["a.md"] == PAGE + "Four.\n"
    assert_at_rest(kb)


def test_real_commits_racing_writes_lose_no_page(kb):
    count, stop = 400 if LONG else 30, threading.Event()

    def commit_for_ever():
        while not stop.wait(0.01):
            run_git(kb.root, "commit", "--allow-empty", "-m", "Racing")

    person = threading.Thread(target=commit_for_ever)
    person.start()
    try:
        for number in range(count):
            kb.memoize(f"{number}.md", f"Page {number}.\n")
    finally:
        stop.set()
        person.join()
    git(kb.root, "commit", "--allow-empty", "-m", "Last")
    kb.status()
    assert committed(kb).keys() >= {f"{number}.md" for number in range(count)}
    assert_at_rest(kb)


@pytest.mark.parametrize("lock", ["index.lock", "refs/heads/main.lock"])
def test_a_lock_that_is_not_ours_is_waited_for_and_never_removed(impatient, lock):
    kb, head, file = impatient, impatient.head, impatient.root / ".git" / lock
    file.touch()
    save(kb, "edited.md", "By hand.\n")
    for write in (lambda: kb.memoize("a.md", "Text."), kb.commit):
        error = refused("busy", write)
        assert error.retryable and str(file) in error.message and "delete" in error.hint
    assert file.exists() and kb.head == head and not (kb.root / "a.md").exists()
    assert hits(kb, "hand") == ["edited.md"]
    kb.config("write.git_lock_timeout", "60", local=True)
    threading.Timer(0.1, file.unlink).start()
    assert kb.memoize("a.md", "Text.").changed
    assert kb.commit().paths == ["edited.md"]
    assert_at_rest(kb)


@pytest.mark.parametrize(("mode", "is_kept"), [("--hard", False), ("--mixed", True)])
def test_a_reset_means_what_it_means_to_git(kb, mode, is_kept):
    kb.memoize("a.md", "A walrus.\n")
    git(kb.root, "reset", mode, "HEAD~")
    assert bool(hits(kb, "walrus")) == is_kept
    assert "a.md" not in committed(kb)
    assert kb.commit().changed == is_kept
    assert_at_rest(kb)


def test_a_soft_reset_leaves_its_changes_staged(kb):
    kb.memoize("a.md", "A walrus.\n")
    git(kb.root, "reset", "--soft", "HEAD~")
    kb.memoize("b.md", "Text.\n")
    assert git(kb.root, "status", "--porcelain") == "A  a.md"
    assert on_disk(kb, "a.md") == "A walrus.\n"


def test_a_page_that_is_untracked_and_ignored_stays_out(kb):
    kb.memoize("a.md", "Text.\n")
    git(kb.root, "rm", "--cached", "a.md")
    commit_with_git(kb.root, {".gitignore": "a.md\n"})
    assert_at_rest(kb)
    assert "a.md" not in committed(kb) and on_disk(kb, "a.md") == "Text.\n"


def test_stashed_edits_wait_for_their_owner(kb):
    kb.memoize("a.md", PAGE)
    save(kb, "a.md", "Zero.\n" + PAGE)
    git(kb.root, "stash")
    kb.append("a.md", "Four.")
    git(kb.root, "stash", "pop")
    kb.commit()
    assert committed(kb)["a.md"] == f"Zero.\n{PAGE}Four.\n"
    assert_at_rest(kb)


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_plain_pull_and_push_use_the_same_remote(machines, how):
    a, b = machines(2)
    a.memoize("a.md", "A walrus.\n")
    b.memoize("b.md", "An otter.\n")
    a.sync()
    git(b.root, "pull", how, "--no-edit")
    assert hits(b, "walrus") == ["a.md"]
    git(b.root, "push")
    done = b.sync()
    assert (done.state, done.pulled, done.pushed) == ("synced", 0, 0)
    assert_at_rest(b)


def test_gc_under_an_open_base(kb):
    for number in range(3):
        kb.memoize(f"{number}.md", f"Page {number}.\n")
        git(kb.root, "gc", "--quiet", "--prune=now")
        assert kb.get("0.md").text == "Page 0.\n"
    assert not (kb.root / ".git/refs/heads/main").exists()
    assert len(kb.history().versions) == 4
    assert_at_rest(kb)


@pytest.mark.parametrize("layout", ["--index-version=4", "--split-index"])
def test_other_layouts_of_the_staging_area_keep_what_is_staged(impatient, layout):
    kb = impatient
    kb.memoize("folder/a.md", "Text.\n")
    save(kb, "folder/staged.md", "Staged.\n")
    git(kb.root, "add", "folder/staged.md")
    git(kb.root, "update-index", layout)
    (kb.root / ".git/index.lock").touch()
    refused("busy", kb.memoize, "folder/b.md", "Text.\n")
    (kb.root / ".git/index.lock").unlink()
    kb.memoize("folder/b.md", "Text.\n")
    assert git(kb.root, "status", "--porcelain") == "A  folder/staged.md"


@pytest.mark.parametrize("content", [None, b"", b"DIRC" + bytes(range(99))])
def test_a_missing_or_damaged_staging_area_is_rebuilt(kb, content):
    kb.memoize("a.md", "Text.\n")
    index = kb.root / ".git/index"
    index.unlink() if content is None else index.write_bytes(content)
    assert kb.append("a.md", "More.").changed
    assert_at_rest(kb)


def test_autocrlf_makes_no_edit_of_line_ends(kb):
    kb.memoize("a.md", PAGE)
    git(kb.root, "config", "core.autocrlf", "true")
    (kb.root / "a.md").unlink()
    git(kb.root, "restore", "a.md")
    assert b"\r\n" in (kb.root / "a.md").read_bytes()
    assert_at_rest(kb)
    save(kb, "a.md", "One.\r\nTwo.\r\n")
    kb.commit()
    assert committed(kb)["a.md"] == "One.\nTwo.\n"
    assert_at_rest(kb)


def test_a_path_under_a_git_filter_is_never_committed_unfiltered(kb):
    git(kb.root, "config", "filter.crypt.clean", "tr a-z n-za-m")
    commit_with_git(kb.root, {".gitattributes": "vault/* filter=crypt\n"})
    assert "crypt" in refused("invalid_path", kb.memoize, "vault/a.md", "Plain.").message
    save(kb, "vault/b.md", "Plain.\n")
    assert [problem.path for problem in kb.commit().held] == ["vault/b.md"]


def test_a_sparse_checkout_deletes_nothing(kb):
    kb.memoize("in/a.md", "Text.\n")
    kb.memoize("out/b.md", "Text.\n")
    git(kb.root, "sparse-checkout", "set", "in")
    assert not (kb.root / "out").exists()
    assert_at_rest(kb)
    kb.memoize("in/c.md", "Text.\n")
    assert "out/b.md" in committed(kb)


def test_a_linked_work_tree_is_a_base_of_its_own_branch(machines, tmp_path):
    (kb,) = machines(1)
    git(kb.root, "worktree", "add", "-b", "side", tmp_path / "linked")
    git(tmp_path / "linked", "push", "--set-upstream", "origin", "side")
    with KnowledgeBase.open(tmp_path / "linked") as linked:
        for number, base in enumerate((linked, kb, linked, kb)):
            base.memoize(f"{number}.md", "Text.\n")
            assert base.sync().pushed == 1
        assert committed(linked).keys() == {"gitmem.yaml", "0.md", "2.md"}
        assert committed(kb).keys() == {"gitmem.yaml", "1.md", "3.md"}
        assert_at_rest(linked)
    assert_at_rest(kb)


def test_a_renamed_branch_is_followed(machines):
    a, b = machines(2)
    git(a.root, "branch", "-m", "trunk")
    a.memoize("a.md", "Text.\n")
    settle(a, b)
    assert (a.status().branch, on_disk(b, "a.md")) == ("trunk", "Text.\n")


def test_a_copy_of_the_folder_is_a_replica(machines, tmp_path):
    (kb,) = machines(1)
    shutil.copytree(kb.root, tmp_path / "copy")
    kb.memoize("a.md", "Text.\n")
    kb.sync()
    with KnowledgeBase.open(tmp_path / "copy") as copy:
        pull(copy)
        assert on_disk(copy, "a.md") == "Text.\n"
        assert_clean(copy.root)
