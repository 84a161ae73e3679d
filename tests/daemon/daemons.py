"""Daemons for tests: in this process, or as the real command."""

import subprocess
import time
from contextlib import contextmanager

from gitmem.daemon.daemon import Daemon
from tests.bases import command_line, eventually, save


def committed(kb, path):
    """The file's text in the last commit. A search would see uncommitted edits too."""
    store = kb._session.base.shared
    data = store.repository.read(store.head(), path)
    return None if data is None else data.decode()


def caught_up(kb):
    """Wait until a daemon has dealt with everything saved so far."""
    mark = str(time.monotonic())
    save(kb, "mark.txt", mark)
    eventually(lambda: committed(kb, "mark.txt") == mark)


@contextmanager
def watching(kb, **options):
    daemon = Daemon(kb, **options)
    with daemon.running():
        yield daemon


@contextmanager
def watch_command(kb, *options):
    line = command_line("-C", kb.root, "watch", *options)
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as child:
        try:
            assert any("watching" in line for line in child.stderr)
            yield child
        finally:
            child.kill()
