from gitmem import KnowledgeBase
from gitmem.index.index import FOLD_PAGES
from tests.bases import gitmem_json, hits, save
from tests.programs import git


def test_a_reader_stores_the_pages_that_plain_git_brought(kb):
    for number in range(FOLD_PAGES):
        save(kb, f"page-{number}.md", f"Walrus {number}\n")
    git(kb.root, "add", ".")
    git(kb.root, "commit", "-m", "Many pages")
    assert kb.status().index_lag == FOLD_PAGES
    with KnowledgeBase.open(kb.root) as reader:
        assert hits(reader, "walrus")
    assert kb.status().index_lag == 0


def test_init_names_the_files_that_it_did_not_copy_in(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "good.md").write_text("Good\n")
    (tmp_path / "old" / "bad.md").write_text(f"{'<' * 7} a\nx\n{'=' * 7}\ny\n{'>' * 7} b\n")
    made = gitmem_json(tmp_path, "init", "new", "--from", tmp_path / "old")
    assert (made["pages"], [held["path"] for held in made["held"]]) == (1, ["bad.md"])
