import shutil

import pytest

from tests.bases import on_disk, refused, save
from tests.programs import assert_clean


@pytest.fixture
def clippings(kb):
    for path in ("Web clips/a.md", "Web clips/deep/b.md", "Web clips/c.png", "Web clips/old.md"):
        save(kb, path, f"Was {path}.")
    kb.commit()
    kb.rm("Web clips/old")
    return kb.root / "Web clips"


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_deleted_folder_comes_back_as_it_last_stood(kb, clippings, is_committed):
    shutil.rmtree(clippings)
    if is_committed:
        kb.commit()
        kb.memoize("later", "Unrelated.")
    assert kb.restore("Web clips/").changed
    files = sorted(path.name for path in clippings.rglob("*.*"))
    assert files == ["a.md", "b.md", "c.png"]
    assert on_disk(kb, "Web clips/deep/b.md") == "Was Web clips/deep/b.md."
    assert_clean(kb.root)


def test_a_folder_that_stands_or_never_did_is_not_restored(kb, clippings):
    refused("not_found", kb.restore, "Web clips")
    refused("not_found", kb.restore, "Web")
    assert not (clippings / "old.md").exists()


def test_restoring_a_folder_takes_the_same_rights_as_any_write(kb, clippings):
    kb.acting_as("agent:bo").memoize("tips/a", "Bo's own.")
    kb.rm("agents/bo/tips", recursive=True)
    kb.rm("Web clips", recursive=True)
    ada = kb.acting_as("agent:ada")
    refused("not_found", ada.restore, "agents/bo/tips")
    refused("not_found", ada.restore, "agents")
    assert ada.restore("Web clips").proposal and not clippings.exists()
    assert kb.acting_as("agent:bo").restore("tips").paths == ["agents/bo/tips/a.md"]


def test_a_deletion_that_is_held_is_left_to_the_hold(kb):
    for number in range(30):
        save(kb, f"Clips/{number}.md", f"Clip {number}.")
    kb.commit()
    shutil.rmtree(kb.root / "Clips")
    assert "`gitmem hold restore`" in refused("held", kb.restore, "Clips").hint
