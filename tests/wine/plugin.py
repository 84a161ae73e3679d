"""What the tests need under Wine: it makes up for what they assume of Linux."""

import builtins
import fnmatch
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from gitmem import system
from gitmem.integrations import _supervisor
from gitmem.lock import Lock
from gitmem.worktree.watcher import Watcher
from tests import programs, remotes
from tests.guarantees import faults
from tests.wine import linux_git, spawning
from tests.wine.left_out import TESTS

_run, _require, _import = subprocess.run, programs.require, builtins.__import__
_rename = Path.rename
_start, _observe, _rmtree = subprocess.Popen.__init__, Watcher._observe, shutil.rmtree


def _caller():
    return sys._getframe(2).f_globals.get("__name__", "")


def _run_with_linux_git(command, **options):
    if _caller().startswith("tests.") and command[0] == "git":
        return linux_git.run(command, **options)
    if _caller().startswith("tests.") and options.get("text"):
        options.setdefault("encoding", "utf-8")
    return _run(command, **options)


def _start_supervised(process, command, *args, **options):
    """Windows has no SIGTERM, so a test stops a daemon as the end of its scheduled task does."""
    if _caller().startswith("tests."):
        file = Path(tempfile.mkdtemp(), "lock")
        process.supervisor = Lock(file)
        process.supervisor.acquire(0)
        process.send_signal = process.terminate = lambda *_: process.supervisor.release()
        options["env"] = {**(options.get("env") or os.environ), _supervisor._VARIABLE: str(file)}
        if options.get("text"):
            options.setdefault("encoding", "utf-8")
    _start(process, command, *args, **options)


def _observe_all_folders(watcher):
    """Wine watches a folder below the top one only once something has opened it."""
    observer = _observe(watcher)
    time.sleep(0.2)
    list(os.walk(watcher._root))
    return observer


def _remove_as_on_linux(folder, **options):
    if not _caller().startswith("tests."):
        return _rmtree(folder, **options)
    try:
        return system.remove_folder(Path(folder), **options)
    except PermissionError:
        pytest.skip("it deletes a file that is open")


def _require_but_for_git(program):
    """A test that asks for git by name needs gitmem to find it, and so is skipped."""
    return program if _caller() == programs.__name__ else _require(program)


def _rename_as_on_linux(source, target):
    """In two steps, since Wine passes over a change of letter case alone."""
    if not _caller().startswith("tests."):
        return _rename(source, target)
    if source == Path(target):
        source = source.replace(f"{source}.aside")
    return source.replace(target)


def _as_on_linux(method, count, **defaults):
    """Tests save and read text as UTF-8 with LF. A call from gitmem gets Windows' own defaults.

    So does one with more than `count` positional arguments, which names its encoding.
    """

    def wrapper(*args, **options):
        if _caller().startswith("tests.") and len(args) <= count:
            options = defaults | options
        return method(*args, **options)

    return wrapper


def _no_link(*args, **options):
    if _caller().startswith("tests."):
        pytest.skip("Wine makes no symbolic links")
    raise OSError("Wine makes no symbolic links")


class _PosixModule:
    """A test file may import it, and the test that uses it is skipped."""

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        pytest.skip("it needs a part of POSIX that Windows lacks")


def _import_for_tests(name, *args, **options):
    if name in ("fcntl", "pty", "resource", "termios") and _caller().startswith("tests."):
        return _PosixModule()
    return _import(name, *args, **options)


def _skip(reason):
    return lambda *args, **options: pytest.skip(reason)


builtins.__import__ = _import_for_tests
subprocess.run = _run_with_linux_git
subprocess.Popen.__init__ = _start_supervised
Watcher._observe = _observe_all_folders
programs.require = _require_but_for_git
faults.start_child = spawning.start_child
remotes.add_hook = _skip("a hub's hooks need git and sh for Windows")
shutil.rmtree = _remove_as_on_linux
Path.rename = _rename_as_on_linux
Path.write_text = _as_on_linux(Path.write_text, 2, encoding="utf-8", newline="")
Path.read_text = _as_on_linux(Path.read_text, 1, encoding="utf-8")
Path.symlink_to = _no_link
os.mkfifo = _skip("Windows has no named pipes in folders")


def pytest_collection_modifyitems(items):
    for item in items:
        for reason, patterns in TESTS.items():
            if any(fnmatch.fnmatchcase(item.name, f"{pattern}*") for pattern in patterns):
                item.add_marker(pytest.mark.skip(reason=reason))
