"""The `watch` command."""

from __future__ import annotations

import logging
import os
import signal
import sys
import threading

import click

from gitmem import system
from gitmem.cli.frame import Run, command
from gitmem.integrations import _supervisor

interval_option = click.option(
    "--interval",
    type=click.FloatRange(min=0.1),
    metavar="SECONDS",
    help="Between syncs; by default the setting sync.interval.",
)


@command("watch", "gitmem watch --interval 10")
@interval_option
def watch(run: Run, interval: float | None) -> None:
    """Commit hand edits, index, sync and run jobs, until stopped."""
    from gitmem.cli.relayed import Commands
    from gitmem.daemon.daemon import Daemon

    stop, log = stop_on_signals(), log_to_stderr()
    with Daemon(run.kb, interval=interval, serve=Commands(run.kb)).running():
        log.info("watching %s (pid %d)", run.kb.root, os.getpid())
        stop.wait()
    run.show({"stopped": True, "head": run.kb.head}, lambda _: log.info("stopped"))


class _Stop(threading.Event):
    """An event that a signal's handler sets, and that the main thread waits for.

    The system may give a signal to any thread, but Python runs its handler only on the main one,
    and does not wake that for it. So the wait is made of short ones.
    """

    def wait(self, timeout: float | None = None) -> bool:
        if timeout is not None:
            return super().wait(timeout)
        while not super().wait(0.5):
            if _supervisor.has_ended():
                self.set()
        return True


def stop_on_signals() -> threading.Event:
    stop = _Stop()
    for number in system.stop_signals():
        # From a thread: a handler can interrupt the main one while it holds the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    return stop


def log_to_stderr() -> logging.Logger:
    """One line for each event. Under journald, which adds its own times, with its priorities."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Journald() if "JOURNAL_STREAM" in os.environ else _Timed())
    log = logging.getLogger("gitmem")
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    return log


class _Timed(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)-7s %(message)s", "%Y-%m-%d %H:%M:%S")


class _Journald(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        priority = {logging.INFO: 6, logging.WARNING: 4}.get(record.levelno, 3)
        return f"<{priority}>{super().format(record)}"
