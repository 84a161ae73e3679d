"""Daemons for tests: in this process, or as the real command."""

import io
import subprocess
import time
from contextlib import contextmanager
from unittest import mock

from gitmem.cli import relay
from gitmem.cli.relayed import Commands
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


def relayed(*arguments, stdin=b"", run_id=""):
    """The exit code, stdout and stderr that a daemon gives; `None` if none runs the command."""
    with (
        mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin))),
        mock.patch.multiple(relay, _FIRST_SECONDS=30, _HOOK_SECONDS=30),
        mock.patch.dict("os.environ", GITMEM_DEBUG=""),
    ):
        outcome = relay.relay(list(map(str, arguments)), run_id)
    if outcome is None:
        return None
    code, printed = outcome
    streams = (relay.STDOUT, relay.STDERR)
    return code, *("".join(text for to, text in printed if to == stream) for stream in streams)


def listening(kb):
    eventually(lambda: relayed("-C", kb.root, "get", "gitmem.yaml"))


@contextmanager
def watching(kb, **options):
    daemon = Daemon(kb, serve=Commands(kb), **options)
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
