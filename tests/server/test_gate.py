"""Host, Origin, sizes, and the shape of every error."""

import http.client
import json
import socket

import pytest

from gitmem import Code, GitmemError, KnowledgeBase
from gitmem.model.limits import KIB, MIB
from gitmem.server.hosts import Hosts
from tests.serving import failure, ok


def is_ours(host, origin=None, *, listed=(), is_local=True):
    try:
        Hosts("127.0.0.1", is_local=is_local).require_ours(host, origin, listed)
    except GitmemError:
        return False
    return True


@pytest.mark.parametrize("path", ["/", "/healthz", "/api/me", "/mcp", "/git/info/refs"])
def test_a_foreign_host_or_origin_is_refused_even_with_a_token(shared, path):
    for headers in ({"Host": "elsewhere.example"}, {"Origin": "https://elsewhere.example"}):
        assert (
            "server.hosts"
            in failure(shared.http.get(path, headers=headers), 403, "forbidden")["hint"]
        )


def test_which_hosts_and_origins_are_ours():
    for host in ("localhost:7331", "LOCALHOST", "127.0.0.1:7331", "[::1]:7331"):
        assert is_ours(host) and is_ours(host, f"http://{host}")
    for host in ("", "localhost.example", "127.0.0.1.example", "a@localhost", "[::1", "192.0.2.7"):
        assert not is_ours(host, listed=[""])
    for origin in ("null", "", "http://localhost:3000", "http://localhost:7331.example", "file://"):
        assert not is_ours("localhost:7331", origin, listed=[""])
    assert is_ours("127.0.0.1:7331", "http://localhost:7331")
    assert is_ours("192.0.2.7:7331", is_local=False)
    assert not is_ours("192.0.2.7:7331", "http://192.0.2.8:7331", is_local=False)
    assert not is_ours("elsewhere.example", is_local=False)


def test_a_proxy_is_named_in_this_machines_settings_alone(server):
    proxied = {"Host": "kb.example", "Origin": "https://kb.example"}
    (server.kb.root / "gitmem.yaml").write_text("format: 1\nserver: {hosts: [kb.example]}\n")
    failure(server.http.get("/api/me", headers=proxied), 403, "forbidden")
    server.kb.config("server.hosts", "kb.example")
    ok(server.http.get("/api/me", headers=proxied))
    ok(server.http.get("/api/me", headers={"Origin": "https://kb.example"}))
    other_port = {**proxied, "Origin": "https://kb.example:8443"}
    failure(server.http.get("/api/me", headers=other_port), 403, "forbidden")


def unfinished(server, path, header, body):
    """The reply to a request whose end is never sent."""
    port = int(server.url.rpartition(":")[2])
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
        lines = [f"POST {path} HTTP/1.1", "Host: localhost", header]
        lines += [f"Authorization: Bearer {server.token}", "", ""]
        connection.sendall("\r\n".join(lines).encode() + body)
        with http.client.HTTPResponse(connection) as reply:
            reply.begin()
            return reply.status, json.load(reply)


@pytest.mark.parametrize("path", ["/api/pages", "/api/sync", "/mcp", "/git/git-upload-pack"])
def test_an_oversized_body_is_refused_before_it_has_been_sent(shared, path):
    chunks = (b"100000\r\n" + b"x" * MIB + b"\r\n") * 17
    for header, body in (
        (f"Content-Length: {16 * MIB + 1}", b""),
        ("Transfer-Encoding: chunked", chunks),
    ):
        status, error = unfinished(shared, path, header, body)
        assert (status, error["code"]) == (413, "too_large")
        assert "16 MiB" in error["error"]


def test_a_client_that_sends_it_all_still_reads_the_refusal(shared):
    failure(shared.http.put("/api/pages/big", content=b"x" * (20 * MIB)), 413, "too_large")
    reply = shared.http.put("/api/pages/big", json={"text": "x" * (10 * MIB + 1)})
    assert "10 MiB" in failure(reply, 413, "too_large")["error"]


def test_a_long_query_is_told_the_limit(shared):
    connection = http.client.HTTPConnection(shared.url.removeprefix("http://"))
    headers = {"Authorization": f"Bearer {shared.token}"}
    for letters, status in ((16 * KIB, 200), (33 * KIB, 413)):
        connection.request("GET", "/api/search?q=" + "%C3%A9" * letters, headers=headers)
        reply = connection.getresponse()
        assert reply.status == status
        assert status == 200 or b"64 KiB" in reply.peek()
        reply.read()
    connection.close()


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (b"", "JSON object"),
        (b"{", "not valid JSON"),
        (b"[]", "JSON object"),
        (b'{"text": "\xff"}', "cannot be read"),
        (b"[" * 100_000, "cannot be read"),
        (b"{}", "text in the body"),
        (b'{"text": 5}', "text in the body"),
        (b'{"text": "a", "if_verson": "b"}', "if_verson"),
    ],
    ids=range(8),
)
def test_a_bad_body_is_400_and_says_what_is_wrong(shared, body, said):
    reply = shared.http.put("/api/pages/bad", content=body)
    assert said in failure(reply, 400, "invalid_argument")["error"]


def test_other_errors_have_the_same_shape(shared):
    http = shared.http
    failure(http.get("/api/search"), 400, "invalid_argument")
    failure(http.get("/api/search?q=a&limit=many"), 400, "invalid_argument")
    failure(http.post("/api/sync", content=b"{"), 400, "invalid_argument")
    failure(http.put("/api/pages/odd", content=rb'{"text": "\ud800"}'), 400, "invalid_encoding")
    failure(http.post("/api/context", content=rb'{"at": "\ud800"}'), 400, "invalid_encoding")
    failure(http.get(f"/api/context-runs?limit={10**30}"), 400, "invalid_argument")
    for reply in (http.get("/api/absent"), http.get("/absent"), http.delete("/api/status")):
        failure(reply, 404, "not_found")
    for path in ("%2e%2e/x", "a/%2e%2e/%2e%2e/x", ".git/config", "%2Fetc/x", "a%00b"):
        failure(http.get(f"/api/files/{path}"), 400, "invalid_path")
        failure(http.put(f"/api/pages/{path}", json={"text": "x"}), 400, "invalid_path")


def test_json_is_read_whatever_curl_calls_it(shared):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert ok(shared.http.put("/api/pages/curl", content=b'{"text": "x"}', headers=form))["changed"]


def test_a_busy_base_is_503_and_worth_a_retry(server):
    server.kb.config("write.git_lock_timeout", 0, local=True)
    lock = server.kb.root / ".git/index.lock"
    lock.touch()
    reply = server.http.put("/api/pages/a", json={"text": "x"})
    lock.unlink()
    assert failure(reply, 503, Code.BUSY)["retryable"]
    assert reply.headers["retry-after"]


def test_a_fault_of_our_own_is_logged_and_not_shown(shared, monkeypatch, caplog):
    monkeypatch.setattr(KnowledgeBase, "today", lambda *_: {}["inner detail"])
    reply = shared.http.get("/api/today")
    failure(reply, 500, "internal")
    assert "inner detail" in caplog.text
    assert "inner detail" not in reply.text
    ok(shared.http.get("/healthz"))
