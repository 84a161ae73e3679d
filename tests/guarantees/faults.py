"""Running a function in a forked child that is killed, or finds the disk full, at a chosen step."""

import errno
import os
import pickle
import sqlite3
import sys
import traceback
import warnings

from gitmem import GitmemError

KILLED = "killed"
SIGKILL = 9
"""On Windows, `os.kill` ends a process at once with this as its exit code."""
_AUDITED = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.link", "os.chmod", "os.utime"}
_NEEDS_SPACE = {"create", "write", "fsync", "rename", "mkdir", "link", "database"}


def start_child(function):
    """Gives the child's id, and a function that waits for what it returns, or for `KILLED`."""
    reading, writing = os.pipe()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # Other tests' threads are not used.
        child = os.fork()
    if child == 0:
        try:
            with open(writing, "wb") as pipe:
                pickle.dump(outcome_of(function), pipe)
        finally:
            os._exit(0)
    os.close(writing)

    def wait():
        with open(reading, "rb") as pipe:
            data = pipe.read()
        if os.WIFSIGNALED(os.waitpid(child, 0)[1]):
            return KILLED
        result, fault = pickle.loads(data)
        assert not fault, fault
        return result

    return child, wait


def in_child(function):
    return start_child(function)[1]()


def outcome_of(function):
    try:
        return function(), None
    except GitmemError as error:
        return error, None
    except BaseException:
        return None, traceback.format_exc()


def before_each_change(listener):
    """Call `listener(kind, path)` before each change to the file system, for good."""

    def audit(event, args):
        if event == "open" and not isinstance(args[0], int) and args[2] & os.O_CREAT:
            listener("create", os.fsdecode(args[0]))
        elif event in _AUDITED and not (event == "os.mkdir" and os.path.isdir(args[0])):
            listener(event[3:], os.fsdecode(args[event in ("os.rename", "os.link")]))

    def announced(kind, call):
        def wrapper(descriptor, *args):
            listener(kind, os.fstat(descriptor).st_ino)
            return call(descriptor, *args)

        return wrapper

    class Connection(sqlite3.Connection):
        def __enter__(self):
            listener("database", "")
            return self

    connect = sqlite3.connect
    sqlite3.connect = lambda *args, **options: connect(*args, **options, factory=Connection)
    os.write, os.fsync = announced("write", os.write), announced("fsync", os.fsync)
    sys.addaudithook(audit)


def at_step(number, fault):
    """Make step `number` a `kill`, or find the disk `full` from then on, or for a `moment`.

    Gives a list that holds something once that has happened.
    """
    steps, happened = iter(range(10**9)), []

    def listener(kind, path):
        if fault != "kill" and kind not in _NEEDS_SPACE:
            return
        step = next(steps)
        if step == number or (step > number and fault == "full"):
            happened.append(kind)
            if fault == "kill":
                os.kill(os.getpid(), SIGKILL)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before_each_change(listener)
    return happened
