import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from gitmem.git import housekeeping
from gitmem.git.repository import Repository
from tests.programs import git, require
from tests.remotes import commit, new_repository, set_branch


@pytest.fixture
def repository(tmp_path):
    return new_repository(tmp_path / "kb")


@pytest.fixture(params=["with git", "without git"])
def tidy(request, repository, monkeypatch):
    require("git")
    if request.param == "without git":
        monkeypatch.setattr(shutil, "which", lambda name, **_: None)
    return lambda: housekeeping.tidy(repository.git_dir, wait=True)


def loose(repository):
    return list(repository.git_dir.glob("objects/??/*"))


def packs(repository):
    return list(repository.git_dir.glob("objects/pack/*.pack"))


def write(repository, head, count):
    for _ in range(count):
        head = commit(repository, head, {f"a/{os.urandom(4).hex()}.md": os.urandom(9).hex()})
    return head


def test_packs_stay_few_and_nothing_is_dropped(repository, tidy, monkeypatch):
    unreachable = commit(repository, None, {"x.md": "x"})
    head = None
    for _ in range(12):
        head = write(repository, head, 3)
        tidy()
        assert not loose(repository)
        assert len(packs(repository)) <= 3
    monkeypatch.undo()
    git(repository.root, "fsck", "--strict", head, unreachable)


def test_writers_and_readers_go_on_beside_it(repository, tidy):
    def work():
        own, head = Repository(repository.root), None
        for count in range(1, 60):
            head = write(own, head, 1)
            assert len([own.blob(entry.blob) for entry in own.files(head).values()]) == count

    with ThreadPoolExecutor() as pool:
        workers = [pool.submit(work) for _ in range(2)]
        while not all(worker.done() for worker in workers):
            tidy()
    for worker in workers:
        worker.result()


def test_a_damaged_object_and_a_live_writers_file_are_left(repository, tidy):
    write(repository, None, 2)
    damaged = loose(repository)[0]
    damaged.unlink()
    fresh, abandoned = damaged.with_name("tmp_obj_new"), damaged.with_name("tmp_obj_old")
    for path in (damaged, fresh, abandoned):
        path.touch()
    os.utime(abandoned, (0, 0))
    tidy()
    assert set(loose(repository)) == {damaged, fresh}


def test_gits_own_packs_and_their_index_can_be_merged(repository):
    set_branch(repository, head := write(repository, None, 2))
    git(repository.root, "repack", "-qadb", "--write-midx")
    set_branch(repository, write(repository, head, 2))
    housekeeping.tidy(repository.git_dir, wait=True)
    assert len(packs(repository)) == 1
    git(repository.root, "fsck", "--strict")


def test_it_falls_due_and_runs_in_the_background(repository):
    assert not housekeeping.is_due(repository.git_dir)
    for batch in range(24):
        commit(repository, None, {f"{n}.md": f"{batch} {n}" for n in range(100)})
    assert housekeeping.is_due(repository.git_dir)
    housekeeping.tidy(repository.git_dir, wait=False)
    assert not housekeeping.is_due(repository.git_dir)
    deadline = time.monotonic() + 120
    while len(packs(repository)) > 1:
        assert time.monotonic() < deadline
        time.sleep(0.05)
