"""Pages from another machine that this disk cannot hold.

On Linux, Windows' rules for names are switched on, and the folder is made to ignore letter case.
"""

import os
import shutil

import pytest

from gitmem import KnowledgeBase, system
from gitmem.model.paths import encode_path
from gitmem.worktree.folder import Folder
from tests.bases import hits, refused, save
from tests.programs import assert_clean, git
from tests.replicas import committed, held, saved

BAD_NAMES = ["a:b.md", "CON.md", "aux/x.md", "why?.md", "back\\slash.md", "dot./x.md"]
TOO_LONG = "/".join(["long" * 25] * 3) + ".md"
ON_DISK = ["Twin.md", "Notes/a.md", "a"]
NO_ROOM = [*BAD_NAMES, TOO_LONG, "twin.md", "notes/b.md"]
PAGES = {path: f"A walrus, number {at}.\n" for at, path in enumerate(ON_DISK + NO_ROOM)}


@pytest.fixture(autouse=True)
def windows_disk(monkeypatch):
    def locate(folder, path):
        place = folder.root
        for name in encode_path(path).split(b"/"):
            there = os.listdir(place) if os.path.isdir(place) else []
            place = os.path.join(place, next((n for n in there if n.lower() == name.lower()), name))
        return place

    monkeypatch.setattr(system, "_has_long_paths", lambda: False)
    if not system.WINDOWS:
        monkeypatch.setattr(system, "HAS_WINDOWS_NAMES", True)
        monkeypatch.setattr(Folder, "locate", locate)


def commit_on_linux(repository, files):
    """Straight into the branch, as this disk may not hold them. `None` deletes a file."""
    script = "commit refs/heads/main\ncommitter T <t@example.invalid> 1780000000 +0000\ndata 0\n"
    script += "from refs/heads/main^0\n"
    for path, text in files.items():
        script += f"M 644 inline {path}\ndata {len(text)}\n{text}\n" if text else f"D {path}\n"
    git(repository, "fast-import", "--quiet", input=script)


def pages(files):
    return {path: text for path, text in files.items() if path in PAGES}


def assert_whole(kb):
    head = kb.head
    assert not kb.commit().changed and kb.head == head
    assert pages(committed(kb)) == PAGES
    assert pages(saved(kb)) == {path: PAGES[path] for path in ON_DISK}
    assert held(kb) == dict.fromkeys(NO_ROOM, "not_written")
    assert_clean(kb.root)


@pytest.fixture
def base(machines, hub):
    (kb,) = machines(1)
    commit_on_linux(hub, PAGES)
    kb.sync()
    return kb


def test_they_are_found_read_named_and_never_taken_for_deleted(base, hub, cli):
    assert_whole(base)
    assert set(hits(base, "walrus", limit=50)) == PAGES.keys() - {"a"}
    assert [base.get(path).text for path in NO_ROOM] == [PAGES[path] for path in NO_ROOM]
    shown = cli("-C", base.root, "status").out
    assert "a:b.md" in shown and "Windows allows no : in a name" in shown
    save(base, "mine.md", "Mine.\n")
    git(base.root, "add", "--all")
    git(base.root, "commit", "--all", "-m", "With git")
    base.sync()
    assert git(hub, "rev-parse", "main") == base.head
    assert_whole(base)


def test_a_clone_and_the_loss_of_all_local_state_change_nothing(base, hub, tmp_path):
    with KnowledgeBase.clone(hub, tmp_path / "clone") as kb:
        assert_whole(kb)
    for lost in (["gitmem"], ["gitmem", "gitmem-local"]):
        for name in lost:
            shutil.rmtree(kb.root / ".git" / name)
        (kb.root / ".git/index").unlink()
        with KnowledgeBase.open(kb.root) as kb:
            assert_whole(kb)


def test_they_can_be_changed_renamed_and_deleted_from_either_side(base, hub):
    commit_on_linux(hub, {"CON.md": "Changed there.\n", "why?.md": None, "Twin.md": None})
    base.append("a:b.md", "Added here.")
    base.append("notes/b.md", "Added here.")
    base.sync()
    base.mv("a:b.md", "a-b.md")
    base.rm("aux/x.md")
    base.commit()
    files = saved(base)
    assert base.get("CON.md").text == "Changed there.\n"
    assert base.get("notes/b.md").text.endswith("Added here.\n")
    assert files["a-b.md"].endswith("Added here.\n") and files["twin.md"] == PAGES["twin.md"]
    assert held(base).keys() == set(NO_ROOM) - {"why?.md", "a:b.md", "aux/x.md", "twin.md"}
    (base.root / "twin.md").unlink()
    assert base.commit().paths == ["twin.md"]
    assert_clean(base.root)


def test_what_gits_own_checkout_mixes_up_is_no_edit(base):
    """Git writes each file in turn, so the later twin's text ends up under the first one's name."""
    base.close()
    save(base, "Twin.md", PAGES["twin.md"])
    save(base, "Notes/b.md", PAGES["notes/b.md"])
    git(base.root, "update-index", "--no-skip-worktree", "twin.md", "notes/b.md")
    for name in ("gitmem", "gitmem-local"):
        shutil.rmtree(base.root / ".git" / name)
    with KnowledgeBase.open(base.root) as kb:
        assert_whole(kb)
        assert "Notes/b.md" not in saved(kb) | committed(kb)


def test_a_change_of_letter_case_alone_is_a_rename(machines):
    a, b = machines(2)
    a.memoize("zoo/walrus.md", "A walrus.\n")
    a.sync()
    b.sync()
    (a.root / "zoo").rename(a.root / "aside").rename(a.root / "Zoo")
    a.commit()
    a.mv("Zoo/walrus.md", "Zoo/Walrus.md")
    for kb in (a, b):
        kb.sync()
        assert [path for path in saved(kb) if "/" in path] == ["Zoo/Walrus.md"]
        assert saved(kb) == committed(kb) and held(kb) == {}


def test_no_new_page_gets_such_a_name(kb):
    kb.memoize("Notes/a.md", "Text.")
    for path in [*BAD_NAMES, TOO_LONG, "com1.txt.md", "NUL .md", "space /a.md", "notes/b.md"]:
        refused("invalid_path", kb.memoize, path, "Text.")
    for path in ("console.md", "com10.md", "my.con.md"):
        assert kb.memoize(path, "Text.").changed
