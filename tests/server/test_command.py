"""`gitmem serve` and `gitmem token`."""

import os
import re
import signal
import socket
import subprocess

import httpx
import pytest

from gitmem import Code
from gitmem.features.tokens import find_token
from gitmem.server import running
from tests.bases import command_line, eventually, refused, run_gitmem, save
from tests.programs import assert_clean, git
from tests.serving import ok, served, served_by_command


def start(kb):
    with served(kb):
        pass


def test_it_prints_a_link_commits_edits_logs_no_token_and_stops_cleanly(kb):
    line = command_line("-C", kb.root, "serve", "--port", "0")
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        try:
            printed = run.stdout.readline()
            url, token = re.search(r"(http://127\.0\.0\.1:\d+)/\?token=(\w+)", printed).groups()
            with httpx.Client(
                headers={"Authorization": f"Bearer {token}"}, trust_env=False
            ) as http:
                http.get(f"{url}/?token={token}")
                http.get(f"{url}/api/{token}?token={token}")
                http.delete(f"{url}/api/tokens/{token}")
                assert ok(http.get(f"{url}/api/status"))["daemon"]["pid"] == run.pid
            save(kb, "by-hand.md", "Saved.")
            eventually(lambda: "by-hand.md" in git(kb.root, "ls-tree", "HEAD"))
            assert str(run.pid) in refused(Code.ALREADY_RUNNING, start, kb).message
        finally:
            run.send_signal(signal.SIGINT)
        log = run.communicate(timeout=60)[1]
    assert run.returncode == 0
    assert "DELETE /api/tokens/{name} 404" in log
    assert token not in log and "Traceback" not in log
    assert kb.status().daemon is None
    assert_clean(kb.root)


def test_under_journald_there_is_no_link_and_lines_carry_priorities(kb, tmp_path):
    file = tmp_path / "journal"
    with file.open("w") as journal:
        stream = "{0.st_dev}:{0.st_ino}".format(file.stat())
        line, env = command_line("-C", kb.root, "serve", "--port", "0"), os.environ.copy()
        with subprocess.Popen(
            line, stdout=journal, stderr=journal, env=env | {"JOURNAL_STREAM": stream}
        ) as run:
            try:
                eventually(lambda: "Open" in file.read_text())
            finally:
                run.terminate()
    assert file.read_text().startswith("<6>serving")
    assert "gitmem_" not in file.read_text()


def test_a_write_under_way_is_answered_before_it_stops(kb):
    with served_by_command(kb) as server:
        port = int(server.url.rpartition(":")[2])

        def is_closed():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) != 0

        def body():
            yield b'{"text": '
            ok(server.bearing(None).get("/healthz"))
            server.process.terminate()
            eventually(is_closed)
            yield b'"Just in time."}'

        assert ok(server.http.put("/api/pages/late", content=body()))["changed"]
        assert server.process.wait(60) == 0
    assert kb.get("late").text == "Just in time."


def test_a_busy_port_is_a_clear_error(kb):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run_gitmem(kb.root, "serve", "--port", taken.getsockname()[1])
    assert done.returncode == 1
    assert "already in use" in done.stderr and "--port" in done.stderr
    assert kb.status().daemon is None


@pytest.mark.parametrize("host", ["0.0.0.0", "::"])
def test_no_auth_is_refused_beyond_loopback_before_anything_listens(kb, host, monkeypatch):
    monkeypatch.setattr(running, "_listening", lambda *_: pytest.fail("it went on to listen"))
    assert (
        "--no-auth"
        in refused(Code.INVALID_ARGUMENT, running.serving(kb, host, auth=False).__enter__).message
    )


def test_only_an_operator_serves(kb):
    refused(Code.FORBIDDEN, start, kb.acting_as("agent:ada"))


def test_token_commands(kb, cli):
    def token(*arguments):
        return cli("-C", kb.root, "token", *arguments)

    secret = token("create", "ada", "--role", "agent", "--user", "ann", "--user", "bo").out.strip()
    assert find_token(kb._session, secret).users == ["ann", "bo"]
    made = token("create", "laptop", "--role", "member", "--identity", "ann", "--json").json
    assert find_token(kb._session, made["token"]).actor == "human:ann"
    assert [each["name"] for each in token("ls", "--json").json["tokens"]] == ["ada", "laptop"]
    assert "agent:ada" in token("ls").out and secret not in token("ls").out
    assert token("revoke", "ada").code == 0
    assert find_token(kb._session, secret) is None
    assert (token("revoke", "ada").code, token("create", "x").code) == (1, 2)
