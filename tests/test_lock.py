import fcntl
import os
import subprocess
import sys

import pytest

from gitmem.lock import Lock, locked


def test_a_second_taker_gets_the_lock_only_once_the_first_lets_go(tmp_path):
    first, second = Lock(tmp_path / "lock"), Lock(tmp_path / "lock")
    assert first.acquire(0)
    assert not second.acquire(0.01)
    second.release()
    assert not second.acquire(0)
    first.release()
    assert second.acquire(0)
    second.release()


def test_it_excludes_and_is_excluded_by_the_flock_of_earlier_releases(tmp_path):
    with open(tmp_path / "lock", "w") as older:
        with locked(tmp_path / "lock", 0), pytest.raises(BlockingIOError):
            fcntl.flock(older, fcntl.LOCK_EX | fcntl.LOCK_NB)
        fcntl.flock(older, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with locked(tmp_path / "lock", 0) as is_held:
            assert not is_held


def test_a_file_that_another_user_made_can_be_locked(tmp_path, monkeypatch):
    real_open = os.open

    def read_only(path, flags, *mode):
        if flags & os.O_RDWR:
            raise PermissionError
        return real_open(path, flags, *mode)

    monkeypatch.setattr(os, "open", read_only)
    with locked(tmp_path / "lock", 0) as first, locked(tmp_path / "lock", 0) as second:
        assert (first, second) == (True, False)


def test_a_folder_that_has_gone_is_not_made_again(tmp_path):
    with pytest.raises(FileNotFoundError):
        Lock(tmp_path / "unmounted" / "lock").acquire(0)


def test_a_reader_does_not_import_filelock(kb):
    kb.memoize("a.md", "A walrus.")
    kb.search("walrus")
    program = (
        "import sys, gitmem\n"
        "with gitmem.KnowledgeBase.open(sys.argv[1]) as kb:\n"
        "    print(len(kb.search('walrus').hits), 'filelock' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program, kb.root]).split() == [
        b"1",
        b"False",
    ]
