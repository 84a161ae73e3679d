"""`init` and `clone` report each step that grows with the base."""

from gitmem import KnowledgeBase
from tests.bases import save


def test_every_long_step_of_init_and_clone_is_reported(tmp_path, hub):
    (tmp_path / "first").mkdir()
    for number in range(300):
        (tmp_path / "first" / f"{number}.md").write_text(f"Page {number}.\n")
    labels = []

    def progress(label, done, total):
        assert 0 <= done <= total and total > 0
        labels.append(label)

    with KnowledgeBase.init(tmp_path / "first", progress=progress) as first:
        assert {"Listing folders", "Reading files", "Storing", "Staging", "Indexing"} <= set(labels)
        labels.clear()
        save(first, "late.md", "Written after `init` has returned.\n")
        first.remote(hub)
        first.sync()
        assert labels == []
    KnowledgeBase.clone(hub, tmp_path / "second", progress=progress).close()
    assert {"Listing", "Copying", "Writing files", "Placing files", "Indexing"} <= set(labels)
