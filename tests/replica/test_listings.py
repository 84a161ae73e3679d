import os
import shutil

import pytest

from gitmem import KnowledgeBase
from gitmem.replica import edit_finder


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A base that counts as large, whose folders a first reader has listed."""
    monkeypatch.setattr(edit_finder, "SMALL", 0)
    root = tmp_path / "kb"
    for path in ("a/b/one.md", "a/two.md", "hidden/three.md"):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(f"Page {path}\n")
    (root / "empty").mkdir()
    (root / ".gitignore").write_text("hidden/\n")
    KnowledgeBase.init(root).close()
    for folder, _, _ in os.walk(root):
        os.utime(folder, (1e9, 1e9))
    assert listed(root) == ["a/b/one.md", "a/two.md"]
    return root


def listed(root):
    with KnowledgeBase.open(root) as kb:
        return [page.path for page in kb.ls().pages]


def folders_opened(monkeypatch):
    opened, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda place: opened.append(place) or scandir(place))
    return opened


def test_a_reader_lists_only_the_folders_that_changed(root, monkeypatch):
    opened = folders_opened(monkeypatch)
    (root / "a/b/new.md").write_text("New\n")
    assert listed(root) == ["a/b/new.md", "a/b/one.md", "a/two.md"]
    assert [place for place in opened if b".git" not in os.fsencode(place)] == [
        bytes(root) + b"/a/b/"
    ]


def test_a_reader_sees_every_kind_of_edit_each_time(root):
    (root / "empty/deep").mkdir()
    (root / "empty/deep/new.md").write_text("New\n")
    shutil.rmtree(root / "a/b")
    (root / "a/two.md").write_text("Zebra\n")
    (root / ".gitignore").write_text("")
    for _ in range(2):
        assert listed(root) == ["a/two.md", "empty/deep/new.md", "hidden/three.md"]
        with KnowledgeBase.open(root) as kb:
            assert kb.search("zebra").hits[0].path == "a/two.md"


def test_a_folder_whose_time_was_put_back_is_listed_again(root):
    (root / "a/new.md").write_text("New\n")
    os.utime(root / "a", (1e9, 1e9))
    assert "a/new.md" in listed(root)


@pytest.mark.parametrize("who", ["writer", "reader that polls"])
def test_where_folders_never_change_their_status(root, monkeypatch, who):
    monkeypatch.setattr("gitmem.worktree.folder.signature", lambda status: status.st_ino)
    monkeypatch.setattr("gitmem.worktree.listings.signature", lambda status: status.st_ino)
    listed(root)
    (root / "a/new.md").write_text("New\n")
    if who == "writer":
        with KnowledgeBase.open(root) as kb:
            assert kb.commit().paths == ["a/new.md"]
    else:
        monkeypatch.setenv("GITMEM_WATCH_POLL", "true")
    assert "a/new.md" in listed(root)
