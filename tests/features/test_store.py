import pytest

from gitmem import KnowledgeBase
from gitmem.git.history_cache import HistoryCache
from gitmem.index.index import OVERLAY_PAGES, Index
from tests.bases import gitmem_json, hits, save
from tests.programs import git


def test_a_reader_stores_the_pages_that_plain_git_brought(kb):
    for number in range(OVERLAY_PAGES):
        save(kb, f"page-{number}.md", f"Walrus {number}\n")
    git(kb.root, "add", ".")
    git(kb.root, "commit", "-m", "Many pages")
    assert kb.status().index_lag == OVERLAY_PAGES
    with KnowledgeBase.open(kb.root) as reader:
        assert hits(reader, "walrus")
    assert kb.status().index_lag == 0


def test_init_names_the_files_that_it_did_not_copy_in(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "good.md").write_text("Good\n")
    (tmp_path / "old" / "bad.md").write_text(f"{'<' * 7} a\nx\n{'=' * 7}\ny\n{'>' * 7} b\n")
    made = gitmem_json(tmp_path, "init", "new", "--from", tmp_path / "old")
    assert (made["pages"], [held["path"] for held in made["held"]]) == (1, ["bad.md"])


@pytest.mark.parametrize("can_start_python", [True, False])
def test_upkeep_beside_writes_joins_segments_in_a_child_if_it_can(
    kb, monkeypatch, can_start_python
):
    store, joined_here, join = kb._session.base.shared, [], Index.join_segments
    monkeypatch.setattr(Index, "join_segments", lambda index: joined_here.append(join(index)))
    if not can_start_python:
        monkeypatch.setattr("sys.executable", str(kb.root / "no-python"))
    for batch in range(4):
        for number in range(OVERLAY_PAGES):
            save(kb, f"{batch}/{number}.md", f"Walrus {batch}x{number}\n")
        kb.commit()
        store.keep_up(in_background=True)
    assert len(list((kb.root / ".git/gitmem/index").glob("*.trm"))) == 1
    assert bool(joined_here) != can_start_python
    assert len(hits(kb, "walrus", limit=500)) == 4 * OVERLAY_PAGES


def test_writing_and_cloning_leave_no_commit_for_history_to_read(kb, tmp_path, monkeypatch):
    with KnowledgeBase.open(kb.root) as writer:
        writer.memoize("a.md", "One.")
        writer.append("a.md", "Two.")
    with KnowledgeBase.clone(kb.root, tmp_path / "clone") as clone:
        monkeypatch.delattr(HistoryCache, "_changes")
        assert len(kb.history("a.md").versions) == len(clone.history("a.md").versions) == 2
        monkeypatch.undo()
