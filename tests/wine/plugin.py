"""What the tests need under Wine. It changes how tests work, and nothing in gitmem."""

import fnmatch
import os
import sys
from pathlib import Path

import pytest

from tests import programs
from tests.guarantees import faults
from tests.wine import linux_git, spawning
from tests.wine.left_out import FILES, TESTS

programs.run_git = linux_git.run_git
faults.start_child = spawning.start_child


def _as_on_linux(method, **defaults):
    """Tests save and read text as UTF-8 with LF. A call from gitmem gets Windows' own defaults."""

    def wrapper(*args, **options):
        if sys._getframe(1).f_globals.get("__name__", "").startswith("tests.") and len(args) < 3:
            options = defaults | options
        return method(*args, **options)

    return wrapper


def _skip(reason):
    return lambda *args, **options: pytest.skip(reason)


Path.write_text = _as_on_linux(Path.write_text, encoding="utf-8", newline="")
Path.read_text = _as_on_linux(Path.read_text, encoding="utf-8")
Path.symlink_to = _skip("Wine makes no symbolic links")
os.mkfifo = _skip("Windows has no named pipes in folders")


@pytest.fixture(autouse=True)
def temporary_application_data(temporary_home, monkeypatch):
    """platformdirs asks Windows for these folders, whatever the usual variables say."""
    for name in ("APPDATA", "LOCAL_APPDATA"):
        monkeypatch.setenv(f"WIN_PD_OVERRIDE_{name}", os.environ[name.replace("_", "")])


def pytest_ignore_collect(collection_path, config):
    return collection_path.relative_to(config.rootpath).as_posix() in FILES or None


def pytest_collection_modifyitems(items):
    for item in items:
        for reason, patterns in TESTS.items():
            if any(fnmatch.fnmatchcase(item.name, pattern) for pattern in patterns):
                item.add_marker(pytest.mark.skip(reason=reason))
