import sys

from gitmem.integrations import _supervisor
from gitmem.lock import locked

FAILS_ONCE = """
import os, sys
from gitmem.integrations._supervisor import has_ended
print("ended" if has_ended() else "supervised", file=sys.stderr)
if not os.path.exists(sys.argv[1]):
    os.mkdir(sys.argv[1])
    sys.exit(1)
"""


def test_a_daemon_that_fails_is_started_again_and_logged(tmp_path, monkeypatch):
    monkeypatch.setattr(_supervisor, "_RESTART_SECONDS", 0)
    log = tmp_path / "logs" / "daemon.log"
    _supervisor.supervise(log, [sys.executable, "-c", FAILS_ONCE, str(tmp_path / "ran")])
    assert log.read_text().split() == ["supervised", "supervised"]
    assert list(log.parent.iterdir()) == [log]


def test_the_daemon_learns_that_its_supervisor_has_gone(tmp_path, monkeypatch):
    assert not _supervisor.has_ended()
    monkeypatch.setenv(_supervisor._VARIABLE, str(tmp_path / "lock"))
    with locked(tmp_path / "lock", 0):
        assert not _supervisor.has_ended()
    assert _supervisor.has_ended() and not (tmp_path / "lock").exists()
