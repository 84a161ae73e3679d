import errno
import os
import tempfile

import pytest

from gitmem import KnowledgeBase
from gitmem.model.changes import EXECUTABLE, REGULAR
from gitmem.worktree.folder import UNKNOWN, Folder, lasting_signature, signature
from tests.bases import on_disk, save
from tests.programs import git
from tests.replicas import assert_at_rest, settle


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a.md").write_text("Old.\n")
    return Folder(tmp_path, tmp_path / "scratch")


def prepared(folder, mode=REGULAR):
    return folder.prepare(b"New.\n", mode, flush=False)


def test_a_file_that_changed_since_it_was_looked_at_is_not_replaced(folder, tmp_path):
    was = folder.status("a.md")
    (tmp_path / "a.md").write_text("Just saved.\n")
    for attempt in (
        lambda: folder.replace("a.md", prepared(folder), was),
        lambda: folder.replace("a.md", None, was),
        lambda: folder.create("a.md", prepared(folder)),
    ):
        with pytest.raises(FileExistsError):
            attempt()
    assert (tmp_path / "a.md").read_text() == "Just saved.\n"


@pytest.mark.parametrize(("mode", "rights"), [(REGULAR, 0o640), (EXECUTABLE, 0o750)])
def test_a_replaced_file_keeps_who_may_read_it(folder, tmp_path, mode, rights):
    (tmp_path / "a.md").chmod(0o640)
    folder.replace("a.md", prepared(folder, mode), folder.status("a.md"))
    assert folder.status("a.md").st_mode & 0o777 == rights


def test_a_signature_is_not_trusted_within_the_tick_of_a_write(folder):
    status = folder.status("a.md")
    assert lasting_signature(status, status.st_mtime_ns + 1000) == UNKNOWN
    assert lasting_signature(status, status.st_mtime_ns + 3 * 10**9) == signature(status)


def test_a_disk_without_hard_links_is_written_and_synced(machines, monkeypatch):
    def refuse(*args, **options):
        raise OSError(errno.EOPNOTSUPP, "Operation not supported")

    a, b = machines(2)
    monkeypatch.setattr(os, "link", refuse)
    a.memoize("a.md", "One.\n")
    a.append("a.md", "Two.")
    settle(a, b)
    assert on_disk(b, "a.md") == "One.\nTwo.\n"
    assert_at_rest(a)


def test_a_work_tree_on_another_disk_than_its_repository_is_written(tmp_path):
    other_disk = "/dev/shm" if os.path.isdir("/dev/shm") else None
    with tempfile.TemporaryDirectory(dir=other_disk) as elsewhere:
        git(tmp_path, "init", "--separate-git-dir", f"{elsewhere}/kb.git", "kb")
        with KnowledgeBase.init(tmp_path / "kb") as kb:
            kb.memoize("a.md", "One.\n")
            kb.append("a.md", "Two.")
            assert on_disk(kb, "a.md") == "One.\nTwo.\n"
            assert_at_rest(kb)


def test_an_executable_file_stays_so_on_every_machine(machines):
    a, b = machines(2)
    save(a, "tools/run.sh", "#!/bin/sh\n")
    (a.root / "tools/run.sh").chmod(0o755)
    settle(a, b)
    assert os.access(b.root / "tools/run.sh", os.X_OK)
    assert_at_rest(b)
