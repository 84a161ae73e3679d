"""Commands that a daemon runs for another process."""

import io
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

from gitmem import KnowledgeBase
from gitmem.cli import entry, relay
from gitmem.cli.relayed import Commands
from gitmem.config.default_base import set_default_base
from gitmem.daemon import channel
from gitmem.daemon.listener import Listener
from tests.bases import command_line, eventually
from tests.daemon.daemons import listening, relayed, watch_command, watching
from tests.programs import git


@pytest.fixture
def zoo(kb):
    kb.memoize("zebra.md", "# Zebra\r\n\r\nZebras eat grass, \x1b[31m café.\r\n")
    kb.memoize("old.md", "Zebras eat hay.")
    kb.memoize("new.md", "Zebras eat oats.", meta={"supersedes": "old.md"})
    kb.memoize("barn.md", "Zebras eat bark.", meta={"project": "acme/barn"})
    kb.acting_as("human:ann", user="ann").memoize("diary.md", "Zebras eat my roses.")
    return kb


@pytest.fixture
def barn(tmp_path):
    git(tmp_path, "init", "barn")
    git(tmp_path / "barn", "remote", "add", "origin", "git@example.invalid:acme/barn.git")
    (tmp_path / "barn" / "feed.py").write_text("RATION = 3\n")
    return tmp_path / "barn"


@contextmanager
def listener(kb, serve):
    loop = Listener(kb.root, serve).loop
    loop.start()
    try:
        eventually(lambda: os.path.exists(channel.address(kb.root)))
        yield
    finally:
        loop.stop()
        loop.join(10)


@pytest.fixture
def run(capsys, monkeypatch):
    """As the `gitmem` command, which tries the daemon first."""

    def run(*words, stdin=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        capsys.readouterr()
        return entry.run(list(map(str, words)), may_relay=True), *capsys.readouterr()

    return run


def commits(kb):
    return int(git(kb.root, "rev-list", "--count", "HEAD"))


@pytest.mark.parametrize("terminal", ["none", "colour", "NO_COLOR"])
def test_the_output_and_the_exit_code_are_the_same(zoo, run, monkeypatch, terminal):
    lines = ["search zebras eat", "search zebras --json -n 2", "search -- -grass zebras"]
    lines += ["--as human:ann search roses", "search roses --as=human:bob", "search x --at never"]
    lines += ["get zebra", "get old", "get nothing", "--json get nothing", "get ../x"]
    lines += ["get @user-ann/diary --as guest", "recall what do zebras eat --explain", "recall pi"]
    lines += ["--as guest remember Lions roar", "--as nobody search x", "remember Zebras eat oats."]
    monkeypatch.setattr(relay, "_has_plain_streams", lambda: True)
    for stream in (sys.stdout, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: terminal != "none")
    serve = Commands(zoo)
    if terminal == "NO_COLOR":
        monkeypatch.setenv("NO_COLOR", "1")
    alone = [run("-C", zoo.root, *line.split()) for line in lines]
    with listener(zoo, serve):
        assert [relayed("-C", zoo.root, *line.split()) for line in lines] == alone
    assert ("\x1b[1m" in alone[0][1]) == (terminal == "colour")
    assert {code for code, _, _ in alone} == {0, 1}
    assert "roses" in alone[3][1] and "diary" not in alone[4][1]


def test_a_daemon_elsewhere_works_in_the_senders_folder(zoo, barn, monkeypatch):
    set_default_base(zoo.root)
    with watch_command(zoo) as daemon:
        listening(zoo)
        monkeypatch.chdir(barn)
        assert "bark" in relayed("recall", "what do zebras eat?")[1]
        assert relayed("-C", "../kb", "get", "old")[1] == "Zebras eat hay."
        words = ["remember", "--json", "--cites", "feed.py", "--as", "agent:ada"]
        stored = json.loads(relayed(*words, stdin=b"The ration is three scoops")[1])
        asked = json.dumps({"prompt": "what do zebras eat?"}).encode()
        assert "bark" in relayed("hook", "UserPromptSubmit", stdin=asked)[1]
        monkeypatch.chdir(barn.parent)
        assert "bark" not in relayed("hook", "UserPromptSubmit", stdin=asked)[1]
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", "barn")
        monkeypatch.setenv("GITMEM_DIR", "kb")
        assert "bark" in relayed("hook", "UserPromptSubmit", stdin=asked)[1]
        assert relayed("search", "--help") is None
        daemon.terminate()
        assert daemon.communicate()[0] == ""
    assert stored["project"] == "acme/barn"
    assert zoo.get(stored["path"]).meta["cited"][0]["file"] == "feed.py"
    version = zoo.history(stored["path"]).versions[0]
    assert (version.actor, version.person) == ("agent:ada", "Test")


@pytest.mark.parametrize(
    ("name", "value", "is_run"),
    [
        ("GITMEM_PERSON", "bob", False),
        ("GIT_CONFIG_GLOBAL", os.devnull, False),
        ("GIT_CONFIG_COUNT", "0", False),
        ("HOME", "/", False),
        ("XDG_CONFIG_HOME", "/", False),
        ("LOGNAME", "bob", False),
        ("TZ", "Asia/Tokyo", False),
        ("PATH", "", False),
        ("GIT_EDITOR", "true", True),
        ("TERM", "vt100", True),
    ],
)
def test_a_variable_that_could_matter_must_be_the_same(kb, monkeypatch, name, value, is_run):
    with listener(kb, Commands(kb)):
        monkeypatch.setenv(name, value)
        assert bool(relayed("-C", kb.root, "search", "x")) == is_run


def test_a_setting_that_only_the_daemon_has_counts_for_hooks_alone(kb, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("GITMEM_PERSON", "bob")
        serve = Commands(kb)
    with listener(kb, serve):
        assert relayed("-C", kb.root, "remember", "Lions roar") is None
        assert relayed("-C", kb.root, "hook", "SessionStart", stdin=b"{}")


def test_what_the_daemon_cannot_do_alike_is_left_undone(kb, tmp_path, monkeypatch):
    before = commits(kb)
    remember = ("-C", kb.root, "remember", "Lions roar")
    with KnowledgeBase.init(tmp_path / "other") as other, listener(kb, Commands(kb)):
        for line in ("search -h", "search", "get a b", "--version", "rm a", "forget a"):
            assert relayed("-C", kb.root, *line.split()) is None
        assert relayed(*remember, f"-C{other.root}") is None
        if sys.platform != "win32":
            mask = os.umask(0o177)
            assert relayed(*remember) is None
            os.umask(mask)
        git(kb.root, "config", "commit.gpgSign", "true")
        assert relayed(*remember) is None
        assert commits(kb) == before == commits(other)


def test_input_is_read_only_if_it_is_wanted(kb, run):
    with listener(kb, Commands(kb)):
        assert run("-C", kb.root, "remember", "Lions roar", stdin=b"next line")[0] == 0
        assert sys.stdin.read() == "next line"


def test_a_terminal_as_input_is_left_to_the_sender(kb, monkeypatch):
    request = relay._request
    monkeypatch.setattr(relay, "_request", lambda *a: request(*a) | {"has_piped_input": False})
    with listener(kb, Commands(kb)):
        assert relayed("-C", kb.root, "remember") is None
        assert relayed("-C", kb.root, "remember", "Lions roar")[0] == 0


@pytest.mark.parametrize("lost", [relay.READ, relay.ONCE, relay.DONE])
def test_a_remember_is_done_once_whichever_message_is_lost(kb, run, monkeypatch, lost):
    send = relay.send

    def failing(connection, message, before=b""):
        if isinstance(message, tuple) and message[0] == lost:
            connection.shutdown(socket.SHUT_RDWR)
        send(connection, message, before)

    monkeypatch.setattr(relay, "send", failing)
    monkeypatch.setattr(relay, "_FIRST_SECONDS", 30)
    before = commits(kb)
    with listener(kb, Commands(kb)):
        code, out, err = run("-C", kb.root, "remember", stdin=b"Lions roar")
        assert commits(kb) == before + 1
        if lost == relay.DONE:
            assert (code, out) == (1, "") and "may have taken effect" in err
            assert "Lions roar" in run("-C", kb.root, "search", "lions")[1]
            assert run("-C", kb.root, "recall", "lions", "--conversation", "c")[0] == 1
        else:
            assert code == 0 and out.startswith("Remembered")


def test_a_daemon_that_wakes_too_late_writes_nothing(kb, monkeypatch):
    woken, finished, serve = threading.Event(), threading.Event(), Commands(kb)

    def late(connection):
        woken.wait()
        try:
            serve(connection)
        finally:
            finished.set()

    monkeypatch.setattr(relay, "_FIRST_SECONDS", 0.05)
    before = commits(kb)
    with listener(kb, late):
        assert relay.relay(["-C", str(kb.root), "remember", "Lions roar"], "") is None
        woken.set()
        assert finished.wait(30)
    assert commits(kb) == before


def test_a_hook_that_both_answer_loses_no_page(zoo, run, monkeypatch):
    ask = relay.relay
    monkeypatch.setattr(relay, "_FIRST_SECONDS", 30)
    monkeypatch.setattr(relay, "_HOOK_SECONDS", 30)
    dropped = []
    monkeypatch.setattr(relay, "relay", lambda *given: dropped.append(ask(*given)))
    asked = json.dumps({"session_id": "c", "prompt": "what do zebras eat?"}).encode()
    with listener(zoo, Commands(zoo)):
        out = run("-C", zoo.root, "hook", "UserPromptSubmit", stdin=asked)[1]
    assert "grass" in out and dropped == [(0, [(relay.STDOUT, out)])]


def test_a_stopping_daemon_finishes_the_write_that_it_began(kb, monkeypatch):
    begun, remember = threading.Event(), KnowledgeBase.remember
    outcomes = []

    def slow(*arguments, **options):
        begun.set()
        eventually(lambda: relay.relay(["-C", str(kb.root), "search", "x"], "") is None)
        return remember(*arguments, **options)

    monkeypatch.setattr(KnowledgeBase, "remember", slow)
    sender = threading.Thread(
        target=lambda: outcomes.append(relayed("-C", kb.root, "remember", "Lions roar"))
    )
    with watching(kb):
        listening(kb)
        sender.start()
        assert begun.wait(30)
    assert kb.search("lions").hits
    sender.join()
    assert outcomes[0][0] == 0


def test_version_1_0_and_this_one_turn_each_other_away(zoo, run):
    def reads_json(connection):
        json.loads(connection.makefile("rb").readline())

    with listener(zoo, reads_json):
        assert relayed("-C", zoo.root, "remember", "Lions roar") is None
        assert run("-C", zoo.root, "remember", "Lions roar")[1].startswith("Remembered")
    question = {"event": "UserPromptSubmit", "prompt": "zebras", "actor": "agent:default"}
    line = json.dumps({"start": str(zoo.root), "settings": {}, "question": question}) + "\n"
    with listener(zoo, Commands(zoo)):
        connection = channel.connect(zoo.root, 30)
        connection.sendall(line.encode())
        with pytest.raises(ConnectionError):
            relay.receive(connection)
        connection.close()


def test_a_daemon_runs_nothing_for_another_installation(zoo, tmp_path):
    package = os.path.dirname(os.path.dirname(relay.__file__))
    shutil.copytree(package, tmp_path / "gitmem", ignore=shutil.ignore_patterns("server"))
    script = "import sys; from gitmem.cli.relay import relay; print(relay(sys.argv[1:], ''))"
    line = [sys.executable, "-c", script, "-C", zoo.root, "get", "old"]

    def asked_from(folder):
        return subprocess.run(line, cwd=folder, capture_output=True, text=True).stdout

    with listener(zoo, Commands(zoo)):
        eventually(lambda: "hay" in asked_from(zoo.root))
        assert asked_from(tmp_path) == "None\n"


def test_a_reader_that_has_gone_gets_no_traceback(zoo):
    reading, writing = os.pipe()
    os.close(reading)
    with listener(zoo, Commands(zoo)):
        line = command_line("-C", zoo.root, "search", "zebras")
        done = subprocess.run(line, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")
