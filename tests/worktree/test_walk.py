import os

import pytest

from gitmem.worktree.walk import walk_files


def paths(*args, **options):
    return sorted(path for path, _ in walk_files(*args, **options))


def test_only_plain_visible_files_are_listed(tmp_path):
    for name in ("a.md", "sub/b.png", "sub/.c.md", ".git/d.md", "@user-ada/e.md", "build/f.md"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "link.md").symlink_to("a.md")
    (tmp_path / "loop").symlink_to(".")
    os.mkfifo(tmp_path / "pipe.md")
    assert paths(tmp_path) == ["a.md", "build/f.md", "sub/b.png"]
    assert paths(tmp_path, "sub") == ["sub/b.png"]
    assert paths(tmp_path, skip=lambda path, is_folder: is_folder) == ["a.md"]


def test_a_folder_that_cannot_be_listed_is_an_error_unless_the_caller_takes_it(tmp_path):
    with pytest.raises(FileNotFoundError):
        paths(tmp_path, "gone")
    failed = []
    assert paths(tmp_path, "gone", on_error=lambda folder, error: failed.append(folder)) == []
    assert failed == ["gone"]
