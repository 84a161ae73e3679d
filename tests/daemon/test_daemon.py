import json
import os
import signal
import socket
import sys
import threading
from contextlib import ExitStack

import pytest

from gitmem import KnowledgeBase
from gitmem.daemon.daemon import Daemon
from gitmem.daemon.loop import Loop
from tests.bases import eventually, hits, on_disk, refused, save
from tests.daemon.daemons import caught_up, committed, watch_command, watching
from tests.programs import assert_clean


def at_work():
    return sum(thread.name == "gitmem-edits" for thread in threading.enumerate())


def test_two_machines_that_watch_keep_each_other_current(machines):
    one, two = machines(2)
    one.memoize("both.md", "First.\n\nSecond.\n\nThird.\n")
    one.sync()
    two.sync()
    save(one, "both.md", "First, by one.\n\nSecond.\n\nThird.\n")
    save(two, "both.md", "First.\n\nSecond.\n\nThird, by two.\n")
    with watch_command(one, "--interval", "0.3") as a, watch_command(two, "--interval", "0.3") as b:
        one.memoize("memoized.md", "Zebras.")
        save(two, "saved.md", "Okapis.")
        eventually(lambda: hits(one, "okapi") and hits(two, "zebra") and one.head == two.head)
        for child, number in ((a, signal.SIGTERM), (b, signal.SIGINT)):
            child.send_signal(number)
            assert child.wait(60) == 0
            assert "WARNING" not in (log := child.stderr.read()) and "Traceback" not in log
    for kb in (one, two):
        assert on_disk(kb, "both.md") == "First, by one.\n\nSecond.\n\nThird, by two.\n"
        assert_clean(kb.root)


def test_a_second_daemon_names_the_owner_and_a_killed_one_is_replaced(kb, cli):
    with watch_command(kb) as first:
        error = refused("already_running", Daemon(kb).running().__enter__)
        assert f"`gitmem watch` (pid {first.pid})" in error.message
    with watch_command(kb, "--json") as third:
        caught_up(kb)
        save(kb, "last.md", "Saved just before the stop.")
        third.terminate()
        assert json.load(third.stdout) == {"stopped": True, "head": kb.head}
        assert third.wait(60) == 0
    assert (
        committed(kb, "last.md") and cli("-C", kb.root, "status", "--json").json["daemon"] is None
    )
    assert_clean(kb.root)


def test_a_hung_remote_delays_neither_a_commit_nor_the_stop(kb):
    kb.config("sync.timeout", "3600", local=True)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        kb.remote(f"http://127.0.0.1:{silent.getsockname()[1]}/hub.git")
        with watch_command(kb) as child, silent.accept()[0]:
            caught_up(kb)
            child.terminate()
            assert child.wait(60) == 0 and "Traceback" not in child.stderr.read()


def test_one_standby_works_and_only_while_no_daemon_does(kb, monkeypatch):
    monkeypatch.setattr("gitmem.daemon.daemon._STANDBY_SECONDS", 0.05)
    with KnowledgeBase.open(kb.root) as other, ExitStack() as second:
        with watching(kb, standby=True):
            caught_up(kb)
            second.enter_context(watching(other, standby=True))
            caught_up(kb)
            assert at_work() == 1
        caught_up(kb)
        with watch_command(kb):
            eventually(lambda: at_work() == 0)
        caught_up(kb)
    assert at_work() == 0


def test_only_an_operator_runs_it(kb):
    refused("forbidden", Daemon, kb.acting_as("agent:ada"))


def test_a_fault_stops_no_loop_and_is_logged_once(caplog, monkeypatch):
    monkeypatch.setattr("gitmem.daemon.loop.RETRY_SECONDS", 0)
    caplog.set_level("INFO", "gitmem")
    divisors = iter([0, 0, 0, 1])
    loop = Loop("dividing", lambda: 1e300 / next(divisors))
    loop.start()
    eventually(lambda: "working again" in caplog.text)
    loop.stop()
    loop.join(60)
    assert caplog.messages == [
        "dividing: a fault in gitmem (ZeroDivisionError)",
        "dividing: working again",
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="it names a thread through /proc")
def test_a_signal_that_another_thread_receives_stops_it_too(kb):
    with watch_command(kb) as child:
        caught_up(kb)
        threads = sorted(map(int, os.listdir(f"/proc/{child.pid}/task")))
        os.kill(next(each for each in threads if each != child.pid), signal.SIGTERM)
        assert child.wait(60) == 0
