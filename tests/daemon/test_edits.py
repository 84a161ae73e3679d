import os
import shutil
import time

import pytest

from gitmem import KnowledgeBase
from gitmem.replica.snapshot import Snapshot
from tests.bases import eventually, hits, on_disk, refused, save
from tests.daemon.daemons import caught_up, committed, watching
from tests.programs import assert_clean, git, run_git

TOKEN = "ghp_" + "x7Kq2LmP9vRt4WzN8bYc3JdF6hGs1AeU5oXi"


@pytest.fixture(params=["events", "polling"])
def either_way(request, kb, monkeypatch):
    monkeypatch.setattr("gitmem.daemon.edits._POLL_SECONDS", 0.05)
    kb.config("watch.poll", str(request.param == "polling"), local=True)
    return kb


def fill(kb, count):
    for number in range(count):
        save(kb, f"many/{number}.md", f"Page {number}.")
    kb.commit()


def test_a_save_by_rename_is_one_modification(either_way):
    kb = either_way
    kb.memoize("a.md", "Zebras.")
    with watching(kb):
        caught_up(kb)
        head = kb.head
        save(kb, ".a.md.swp", "swap")
        (kb.root / "a.md").rename(kb.root / "a.md~")
        time.sleep(0.2)
        save(kb, "a.md", "Okapis.")
        (kb.root / "a.md~").unlink()
        eventually(lambda: committed(kb, "a.md") == "Okapis.")
    assert git(kb.root, "log", "--format=", "--name-status", f"{head}..") == "M\ta.md"
    assert hits(kb, "okapi") == ["a.md"]
    assert_clean(kb.root)


def test_an_ignored_folder_is_neither_committed_nor_indexed(kb):
    with watching(kb):
        save(kb, ".gitignore", "target/\n")
        save(kb, "target/x.md", "Zebras.")
        caught_up(kb)
        assert committed(kb, "target/x.md") is None and hits(kb, "zebra") == []


def test_a_slow_deletion_is_held_whole(either_way):
    kb = either_way
    fill(kb, 14)
    with watching(kb):
        caught_up(kb)
        head = kb.head
        for file in list((kb.root / "many").iterdir()):
            file.unlink()
            time.sleep(0.12)
        caught_up(kb)
        assert git(kb.root, "diff", "--name-only", head).count("many/") == 14
        assert git(kb.root, "diff", "--name-only", head, "HEAD") == "mark.txt"
        assert len(kb.status().held) == 14
        kb.hold.restore()
        caught_up(kb)
    assert on_disk(kb, "many/3.md") == "Page 3."
    assert_clean(kb.root)


@pytest.mark.parametrize("loss", [os.remove, lambda file: os.truncate(file, 0)])
def test_a_loss_just_before_the_commit_waits_like_any_other(either_way, monkeypatch, loss):
    kb, losses = either_way, [loss]
    fill(kb, 1)
    include = Snapshot.include

    def lose_then_include(snapshot, scope, *rest):
        if "a.md" in scope and losses:
            losses.pop()(kb.root / "many/0.md")
            include(snapshot, [*scope, "many/0.md"], *rest)
            save(kb, "many/0.md", "Saved again.")
        return include(snapshot, scope, *rest)

    with watching(kb):
        caught_up(kb)
        head = kb.head
        monkeypatch.setattr(Snapshot, "include", lose_then_include)
        save(kb, "a.md", "Zebras.")
        eventually(lambda: committed(kb, "many/0.md") == "Saved again.")
    assert git(kb.root, "log", "--format=", "--name-status", f"{head}..", "many") == "M\tmany/0.md"


def test_a_page_that_becomes_a_folder_or_blank_is_committed(either_way):
    kb = either_way
    fill(kb, 2)
    with watching(kb):
        (kb.root / "many/0.md").unlink()
        save(kb, "many/0.md/inner.md", "Inside.")
        save(kb, "many/1.md", "\n")
        eventually(
            lambda: committed(kb, "many/0.md/inner.md") and committed(kb, "many/1.md") == "\n"
        )
    assert_clean(kb.root)


def test_a_stop_commits_a_save_but_not_the_start_of_a_deletion(kb):
    fill(kb, 14)
    with watching(kb):
        save(kb, "a.md", "Saved last.")
    assert committed(kb, "a.md") == "Saved last."
    with watching(kb):
        (kb.root / "many/0.md").unlink()
    assert committed(kb, "many/0.md") == "Page 0."
    with watching(kb):
        eventually(lambda: committed(kb, "many/0.md") is None)


def test_a_large_base_follows_moved_folders_and_a_deleted_cache(either_way, tmp_path):
    kb = either_way
    fill(kb, 420)
    (tmp_path / "new").mkdir()
    (tmp_path / "new/a.md").write_text("Zebras.")
    with watching(kb):
        caught_up(kb)
        (tmp_path / "new").rename(kb.root / "new")
        eventually(lambda: committed(kb, "new/a.md"))
        shutil.rmtree(kb.root / ".git/gitmem", ignore_errors=True)
        save(kb, "new/a.md", "Okapis.")
        eventually(lambda: committed(kb, "new/a.md") == "Okapis.")
        assert hits(kb, "okapi") == ["new/a.md"]
    assert_clean(kb.root)


def test_without_watches_it_polls_and_says_so(kb, monkeypatch, caplog):
    def exhausted(*_):
        raise OSError("inotify watch limit reached")

    monkeypatch.setattr("gitmem.worktree.watcher.Watcher", exhausted)
    monkeypatch.setattr("gitmem.daemon.edits._POLL_SECONDS", 0.05)
    with watching(kb):
        caught_up(kb)
        caught_up(kb)
    assert caplog.text.count("scanned on a timer") == 1


def test_a_held_file_is_logged_once_and_goes_in_when_mended(kb, caplog):
    with watching(kb):
        save(kb, "a.md", f"The key is {TOKEN}")
        caught_up(kb)
        caught_up(kb)
        assert committed(kb, "a.md") is None
        save(kb, "a.md", "The key is in the vault.")
        eventually(lambda: committed(kb, "a.md"))
    assert caplog.text.count("held a.md") == 1 and TOKEN not in caplog.text


def test_a_staged_file_is_left_alone_until_it_is_unstaged(kb):
    kb.memoize("a.md", "One.")
    save(kb, "a.md", "Two.")
    git(kb.root, "add", "a.md")
    with watching(kb):
        caught_up(kb)
        assert committed(kb, "a.md") == "One."
        eventually(lambda: not run_git(kb.root, "restore", "--staged", "a.md").returncode)
        eventually(lambda: committed(kb, "a.md") == "Two.")


def test_a_conflicted_merge_pauses_that_repository_alone(kb, caplog):
    private = kb.acting_as("agent:ada", user="uma")
    private.memoize("own.md", "Private.")
    kb.memoize("a.md", "Port 80.\n")
    for branch, text in ((["-c", "side"], "Port 81.\n"), (["main"], "Port 82.\n")):
        git(kb.root, "switch", *branch)
        save(kb, "a.md", text)
        git(kb.root, "commit", "-am", "Change the port")
    head = kb.head
    with watching(kb):
        # A merge that meets the daemon's `index.lock` is left half begun, and cannot be retried.
        with kb._session.base.shared.replica.locked():
            assert "CONFLICT" in run_git(kb.root, "merge", "side").stdout
        eventually(lambda: "merge is under way" in caplog.text)
        save(kb, "@user-uma/secret-plan.md", "By hand.")
        eventually(lambda: "secret-plan.md" in git(kb.root / "@user-uma", "ls-tree", "HEAD"))
        assert kb.head == head and kb.status().state == "paused"
        assert "merge" in refused("paused", kb.memoize, "b.md", "x").message
        save(kb, "a.md", "Port 83.\n")
        git(kb.root, "commit", "-am", "Settle the port")
        caught_up(kb)
    assert committed(kb, "a.md") == "Port 83.\n"
    assert "<<<<" not in git(kb.root, "log", "-p", "-m")
    assert caplog.text.count("edits (shared): a git merge") == 1
    assert_clean(kb.root)


def test_the_log_names_no_private_page(kb, caplog):
    caplog.set_level("INFO", "gitmem")
    kb.acting_as("agent:ada", user="uma").memoize("own.md", "Private.")
    with watching(kb):
        save(kb, "@user-uma/secret-plan.md", "By hand.")
        save(kb, "@user-uma/secret-key.md", TOKEN)
    assert "committed edits in @user-uma" in caplog.text and "secret-" not in caplog.text


def test_a_full_inbox_is_filed_whoever_filled_it(kb):
    with watching(kb), KnowledgeBase.open(kb.root, actor="agent:ada") as other:
        for number in range(5):
            other.note(f"Finding {number}.")
        eventually(lambda: committed(kb, "notes.md"))
