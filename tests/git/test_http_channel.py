"""Smart HTTP against a real Gitea, and against servers that misbehave."""

import socket
import threading
import traceback
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import quote

import pytest

from gitmem.errors import Code, GitmemError
from gitmem.git.remote.packets import FLUSH, packet
from gitmem.git.remote.transport import Fetched, Remote
from tests.programs import git
from tests.remotes import commit, free_port, new_repository, running_gitea
from tests.web_hosts import tls_context


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    with running_gitea(tmp_path_factory.mktemp("gitea")) as server:
        yield server


@pytest.fixture
def ours(tmp_path):
    return new_repository(tmp_path / "ours")


def with_password(url, password):
    return url.replace("://", f"://ada:{quote(password, safe='')}@")


def store_password(repository, url, password):
    file = repository.git_dir / "passwords"
    file.write_text(with_password(url.partition("/ada/")[0], password) + "\n")
    git(repository.root, "config", "credential.helper", f"store --file={file}")
    return file


def failure(url, repository, timeout=30):
    with pytest.raises(GitmemError) as caught:
        Remote(url, repository.git_dir, timeout).fetch("main")
    assert "hunter2" not in "".join(traceback.format_exception(caught.value, limit=0))
    return caught.value


def test_a_helpers_password_and_one_in_the_url(gitea, ours, tmp_path, monkeypatch):
    url = gitea.create("both")
    store_password(ours, url, gitea.password)
    remote = Remote(url, ours.git_dir, 60)
    assert remote.fetch(None) == Fetched(None, "main")
    first = commit(ours, None, {f"{number}.md": f"Page {number}\n" * 50 for number in range(120)})
    assert remote.push("main", None, first)

    theirs = new_repository(tmp_path / "theirs")
    with monkeypatch.context() as without_git:
        without_git.setenv("PATH", "")
        other = Remote(with_password(url, gitea.password), theirs.git_dir, 60)
        assert other.fetch(None) == Fetched(first, "main")
        second = commit(theirs, first, {"b.md": "b"})
        assert other.push("main", first, second)
    assert not remote.push("main", first, commit(ours, first, {"c.md": "c"}))
    assert remote.fetch("main").head == second
    git(ours.root, "fsck", "--strict", second)

    gitea.call("/repos/ada/both/branch_protections", {"rule_name": "main", "enable_push": False})
    with pytest.raises(GitmemError, match="protected branch") as caught:
        remote.push("main", second, commit(ours, second, {"c.md": "c"}))
    assert caught.value.code is Code.PUSH_REJECTED
    remote.close()


def test_a_wrong_or_missing_password_never_prompts_or_shows(gitea, ours, tmp_path, monkeypatch):
    url = gitea.create("wrong")
    (tmp_path / "ask").write_text(f"#!/bin/sh\ntouch {tmp_path}/asked\n")
    (tmp_path / "ask").chmod(0o755)
    monkeypatch.setenv("SSH_ASKPASS", str(tmp_path / "ask"))
    assert failure(url, ours).code is Code.REMOTE_AUTH
    assert not (tmp_path / "asked").exists()
    assert failure(with_password(url, "hunter2"), ours).code is Code.REMOTE_AUTH
    passwords = store_password(ours, url, "hunter2")
    assert failure(url, ours).code is Code.REMOTE_AUTH
    assert passwords.read_text() == ""
    absent = with_password(url.replace("wrong", "absent"), gitea.password)
    assert "no git repository" in failure(absent, ours).message


@contextmanager
def answering(reply, context=None):
    """A server whose `reply(request)` gives a status, headers and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers["Content-Length"] or 0))
            status, headers, body = reply(self)
            self.send_response_only(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http{'s' if context else ''}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def empty_repository(request):
    service = request.path.rpartition("=")[2].rpartition("/")[2]
    if request.command == "POST":
        return 200, {"Content-Type": f"application/x-{service}-result"}, FLUSH
    refs = packet(f"{'0' * 40} capabilities^{{}}\0report-status") + FLUSH
    body = packet(f"# service={service}\n") + FLUSH + refs
    return 200, {"Content-Type": f"application/x-{service}-advertisement"}, body


def test_a_push_with_no_report_is_not_a_success(ours):
    with answering(empty_repository) as url, pytest.raises(GitmemError, match="did not say"):
        Remote(url, ours.git_dir, 30).push("main", None, commit(ours, None, {"a.md": "a"}))


def test_credentials_do_not_follow_a_redirect_to_another_server(ours):
    seen = []

    def note(request):
        seen.append((request.headers["Authorization"], request.headers["X-Token"]))
        return empty_repository(request)

    with (
        answering(note) as new,
        answering(lambda request: (301, {"Location": new + request.path}, b"")) as old,
    ):
        git(ours.root, "config", f"http.{old}.extraHeader", "X-Token: hunter2")
        assert Remote(with_password(old, "hunter2"), ours.git_dir, 30).fetch("main").head is None
    assert seen == [(None, None)]


@pytest.mark.parametrize(
    ("status", "kind", "words"),
    [(200, "text/html", "no git repository"), (502, "text/plain", "HTTP 502: Bad ***")],
)
def test_other_servers_are_unreachable(ours, status, kind, words):
    with answering(lambda _: (status, {"Content-Type": kind}, b"Bad hunter2")) as url:
        assert words in failure(with_password(url, "hunter2"), ours).message


def test_a_silent_or_absent_server_is_unreachable(ours):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://ada:hunter2@127.0.0.1:{silent.getsockname()[1]}/kb.git"
        assert "timed out" in failure(url, ours, 0.2).message
    assert "refused" in failure(f"http://ada:hunter2@127.0.0.1:{free_port()}", ours).message


def test_a_hung_credential_helper_is_given_up(ours):
    git(ours.root, "config", "credential.helper", "!sleep 600; true")
    with answering(lambda _: (401, {}, b"")) as url:
        assert failure(url, ours, 1).code is Code.REMOTE_AUTH


def test_https_checks_the_certificate(ours, tmp_path):
    context = tls_context(tmp_path)
    with answering(empty_repository, context) as url:
        assert "sslCAInfo" in failure(url, ours).hint
        git(ours.root, "config", "http.sslCAInfo", tmp_path / "certificate")
        assert Remote(url, ours.git_dir, 30).fetch("main").head is None
