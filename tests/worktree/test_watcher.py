"""In a large base a watcher narrows each scan, and must never make one miss an edit."""

import ctypes
import errno
import os
import shutil
import sys

import pytest

from gitmem import KnowledgeBase
from gitmem.daemon.daemon import Daemon
from gitmem.replica import edit_finder
from tests.bases import eventually, hits, save
from tests.programs import git
from tests.replicas import assert_at_rest, committed, saved, store


@pytest.fixture
def watched(kb, monkeypatch):
    monkeypatch.setattr(edit_finder, "SMALL", 0)
    kb.memoize("folder/a.md", "First.\n")
    kb.memoize("b.md", "Second.\n")
    watcher = store(kb).replica.edit_finder.watch()
    for _ in range(2):
        kb.commit()
    assert "" not in watcher.hints()[0]
    return kb


def save_as_vim_does(kb):
    (kb.root / "b.md").rename(kb.root / "b.md~")
    save(kb, "b.md", "Saved.\n")
    (kb.root / "b.md~").unlink()
    return ["b.md"]


def save_by_rename(kb):
    save(kb, ".b.md.tmp", "Saved.\n")
    (kb.root / ".b.md.tmp").rename(kb.root / "b.md")
    return ["b.md"]


def move_a_folder_out(kb):
    (kb.root / "folder").rename(kb.root.parent / "outside")
    return ["folder/a.md"]


def move_a_folder_in(kb):
    shutil.copytree(kb.root / "folder", kb.root.parent / "outside/deep")
    (kb.root.parent / "outside").rename(kb.root / "new")
    return ["new/deep/a.md"]


def move_a_folder_into_a_new_one_and_edit(kb):
    new, old, moved = (str(kb.root / name) for name in ("new", "folder", "new/folder"))
    # These calls keep the interpreter's lock, so the folder moves before the new one is watched.
    system = ctypes.PyDLL(None)
    assert system.mkdir(new.encode(), 0o777) == system.rename(old.encode(), moved.encode()) == 0
    assert kb.commit().changed and not kb.commit().changed
    save(kb, "new/folder/a.md", "Saved.\n")
    return ["new/folder/a.md"]


def fill_a_folder_quickly(kb):
    paths = sorted(f"new/{number % 7}/{number}.md" for number in range(50))
    for path in paths:
        save(kb, path, path)
    return paths


def stop_ignoring(kb):
    save(kb, ".gitignore", "target/\n")
    save(kb, "target/x.md", "Text.\n")
    assert kb.commit().paths == [".gitignore"]
    save(kb, ".gitignore", "# Nothing.\n")
    return [".gitignore", "target/x.md"]


def lose_the_caches(kb):
    shutil.rmtree(kb.root / ".git/gitmem")
    save(kb, "b.md", "Saved.\n")
    return ["b.md"]


def reset_and_let_another_process_notice(kb):
    git(kb.root, "reset", "HEAD~")
    with KnowledgeBase.open(kb.root) as other:
        other.status()
    return ["b.md"]


@pytest.mark.filterwarnings("ignore:Callback with id")
@pytest.mark.parametrize(
    "change",
    [
        *(save_as_vim_does, save_by_rename, move_a_folder_out, move_a_folder_in),
        *(fill_a_folder_quickly, stop_ignoring, lose_the_caches),
        *(move_a_folder_into_a_new_one_and_edit, reset_and_let_another_process_notice),
    ],
)
def test_the_very_next_commit_sees_the_change(watched, change):
    paths = change(watched)
    assert watched.commit().paths == paths
    assert_at_rest(watched)


def test_every_save_is_seen_at_once_also_after_a_quiet_spell(watched):
    for number in range(30):
        assert hits(watched, "first") == hits(watched, "first") == ["folder/a.md"]
        save(watched, f"folder/new-{number}.md", f"word{number}x\n")
        assert hits(watched, f'"word{number}x"') == [f"folder/new-{number}.md"]
        (watched.root / f"folder/new-{number}.md").unlink()


def test_an_edit_stays_visible_until_it_is_committed(watched):
    save(watched, "b.md", "A walrus.\n")
    assert hits(watched, "walrus") == hits(watched, "walrus") == watched.commit().paths == ["b.md"]
    assert committed(watched) == saved(watched)


@pytest.fixture
def watches(monkeypatch):
    """The folders that were asked for. One named `late` is refused, as when watches run out."""
    if sys.platform != "linux":
        pytest.skip("only inotify needs a watch for each folder")
    from watchdog.observers.inotify_c import InotifyFD

    asked, add = [], InotifyFD.add_callback

    def add_unless_late(self, path, *rest):
        if path.endswith(b"/late"):
            raise OSError(errno.ENOSPC, "inotify watch limit reached")
        asked.append(os.fsdecode(path))
        return add(self, path, *rest)

    monkeypatch.setattr(InotifyFD, "add_callback", add_unless_late)
    return asked


def test_gits_objects_take_no_watches(watches, watched):
    watched.memoize("c.md", "Third.\n")
    watched.commit()
    assert str(watched.root / "folder") in watches
    assert [path for path in watches if "/.git/objects" in path] == []


def test_a_folder_that_gets_no_watch_is_scanned(watches, kb, monkeypatch):
    monkeypatch.setattr(edit_finder, "SMALL", 0)
    monkeypatch.setattr("gitmem.daemon.edits._POLL_SECONDS", 0.05)
    with Daemon(kb).running():
        eventually(lambda: watches)
        for name in ("late/a.md", "late/b.md"):
            save(kb, name, "Text.\n")
            eventually(lambda name=name: name in committed(kb), seconds=20)
