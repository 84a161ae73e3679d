"""Local state that is lost or damaged, and disks that take no writes."""

import ctypes
import os
import resource
import shutil
import sys
import time

import pytest

from gitmem import KnowledgeBase
from gitmem.replica import recovery
from tests.bases import hits, on_disk, refused, save
from tests.guarantees.faults import in_child
from tests.programs import assert_clean, git
from tests.replicas import assert_at_rest, committed, held, saved


def delete_caches(kb):
    shutil.rmtree(kb.root / ".git/gitmem")


def damage_caches(kb):
    for file in (kb.root / ".git/gitmem").rglob("*"):
        if file.is_file():
            with open(file, "r+b") as opened:
                opened.write(b"\xa5" * file.stat().st_size)


def delete_all_local_state(kb):
    delete_caches(kb)
    shutil.rmtree(kb.root / ".git/gitmem-local")


@pytest.mark.parametrize("is_open", [False, True], ids=["closed", "open"])
@pytest.mark.parametrize("loss", [delete_caches, damage_caches])
def test_with_seen_lost_an_old_version_is_stale_and_all_else_an_edit(kb, loss, is_open):
    for name in ("stale", "edited", "missing", "removed"):
        kb.memoize(f"{name}.md", f"Old {name}.\n")
    kb.edit("stale.md", "A walrus.\n")
    kb.rm("removed.md")
    assert hits(kb, "walrus") == ["stale.md"]
    before = committed(kb)
    edits = {"edited.md": "An otter.\n", "new.md": "A heron.\n"}
    for path, text in (
        edits | {"stale.md": "Old stale.\n", "removed.md": "Old removed.\n"}
    ).items():
        save(kb, path, text)
    (kb.root / "missing.md").unlink()
    if not is_open:
        kb.close()
    loss(kb)
    with kb if is_open else KnowledgeBase.open(kb.root) as kb:
        assert kb.commit().paths == ["edited.md", "new.md"]
        assert committed(kb) == saved(kb) == before | edits
        assert sorted(hits(kb, "walrus otter")) == ["edited.md", "stale.md"]
        assert len(kb.history("stale.md").versions) == 2
        assert_at_rest(kb)


@pytest.mark.parametrize("loss", [delete_caches, damage_caches, delete_all_local_state])
def test_a_page_is_in_the_rebuilt_index_and_in_a_clone(kb, tmp_path, loss):
    kb.memoize("a.md", "A walrus.\n")
    kb.close()
    loss(kb)
    with (
        KnowledgeBase.open(kb.root) as again,
        KnowledgeBase.clone(kb.root, tmp_path / "c") as clone,
    ):
        assert hits(again, "walrus") == hits(clone, "walrus") == ["a.md"]
        assert_at_rest(again)


def test_seen_lost_in_mid_write_is_not_taken_for_whole(kb, monkeypatch):
    kb.memoize("a.md", "Text.\n")
    finish = recovery.finish
    with monkeypatch.context() as patch:
        patch.setattr(recovery, "finish", lambda *args: delete_caches(kb) or finish(*args))
        kb.memoize("b.md", "Text.\n")
    (kb.root / "a.md").unlink()
    assert_at_rest(kb)


def test_a_write_whose_file_cannot_follow_is_found_and_never_reverted(kb, monkeypatch):
    def fail(*args):
        raise OSError(28, "No space left on device")

    kb.memoize("a.md", "One.\n")
    save(kb, "a.md", "One.\nBy hand.\n")
    with monkeypatch.context() as patch:
        patch.setattr(recovery, "finish", fail)
        head = kb.append("a.md", "A walrus.").commit
        assert "walrus" not in on_disk(kb, "a.md")
        assert hits(kb, "walrus") == ["a.md"] and "walrus" in kb.get("a.md").text
        refused("disk_full", kb.commit)
    assert kb.commit().commit == head
    assert on_disk(kb, "a.md") == "One.\nBy hand.\nA walrus.\n"
    assert_at_rest(kb)


def test_no_write_begins_until_the_one_before_it_is_finished(kb, monkeypatch):
    def fail_once(*args):
        monkeypatch.undo()
        raise OSError(28, "No space left on device")

    kb.memoize("a.md", "One.\n")
    with open(kb.root / "a.md", "a") as file:
        kb.append("a.md", "By command.")
        file.write("By hand.\n")
    time.sleep(0.1)
    monkeypatch.setattr(recovery, "finish", fail_once)
    kb.memoize("b.md", "This write first brings back the line above.\n")
    assert "By hand." in on_disk(kb, "a.md")
    assert_clean(kb.root)


def test_files_follow_a_branch_that_was_moved_under_them(kb):
    kb.memoize("a.md", "One.\n")
    later = kb.edit("a.md", "Two.\n").commit
    git(kb.root, "reset", "--hard", "HEAD~")
    kb.status()
    git(kb.root, "update-ref", "refs/heads/main", later)
    assert_at_rest(kb)
    assert (kb.head, on_disk(kb, "a.md")) == (later, "Two.\n")


def obey_permissions():
    """Root passes every check of permissions, unless it gives up its capabilities."""
    if os.geteuid() == 0 and sys.platform == "linux":
        header = (ctypes.c_uint32 * 2)(0x20080522, 0)
        assert ctypes.CDLL(None).capset(header, (ctypes.c_uint32 * 6)()) == 0


def make_read_only(root):
    for path in (root, *root.rglob("*")):
        path.chmod(path.stat().st_mode & ~0o222)
    obey_permissions()


def fill_the_disk(root):
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


@pytest.mark.parametrize("has_caches", [True, False])
@pytest.mark.parametrize(
    ("limit", "code"), [(make_read_only, "io_error"), (fill_the_disk, "disk_full")]
)
def test_a_disk_that_takes_no_writes_is_still_read(kb, limit, code, has_caches):
    head = kb.memoize("a.md", "A walrus.\n").commit
    kb.close()
    if not has_caches:
        delete_caches(kb)

    def use():
        limit(kb.root)
        with KnowledgeBase.open(kb.root) as base:
            refused(code, base.memoize, "b.md", "Text.")
            history = base.history("a.md").versions
            return hits(base, "walrus"), base.get("a.md").text, len(history), base.status().pages

    assert in_child(use) == (["a.md"], "A walrus.\n", 1, 1)
    for path in (kb.root, *kb.root.rglob("*")):
        path.chmod(path.stat().st_mode | 0o200)
    assert kb.head == head
    assert_at_rest(kb)


def test_a_folder_that_cannot_be_listed_is_no_deletion(kb):
    kb.memoize("closed/a.md", "Text.\n")

    def commit():
        (kb.root / "closed").chmod(0)
        obey_permissions()
        base = KnowledgeBase.open(kb.root)
        return base.commit().changed, held(base)

    assert in_child(commit) == (False, {"closed": "unreadable", "closed/a.md": "unreadable"})
    (kb.root / "closed").chmod(0o755)
    assert_at_rest(kb)


def test_a_page_whose_folder_takes_no_file_is_named_and_written_later(kb):
    kb.memoize("fixed/a.md", "One.\n")

    def write():
        (kb.root / "fixed").chmod(0o555)
        obey_permissions()
        base = KnowledgeBase.open(kb.root)
        base.append("fixed/a.md", "Two.")
        return base.commit().changed, held(base), base.get("fixed/a.md").text

    assert in_child(write) == (False, {"fixed/a.md": "not_written"}, "One.\nTwo.\n")
    (kb.root / "fixed").chmod(0o755)
    assert_at_rest(kb)
    assert on_disk(kb, "fixed/a.md") == "One.\nTwo.\n"
