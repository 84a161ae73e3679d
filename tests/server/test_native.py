"""The native routes, each once. The rules behind them are tested with the library."""

import hashlib
import hmac
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from gitmem.config.catalogue import SPECS
from tests.bases import eventually, hits, on_disk, save
from tests.serving import failure, ok, served


def put(client, path, text, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return client.put(f"/api/pages/{path}", json={"text": text}, headers=headers)


def found(client, query, **params):
    return [h["path"] for h in ok(client.get("/api/search", params={"q": query, **params}))["hits"]]


def test_a_page_is_stored_exactly_found_at_once_and_deleted(shared):
    http, text = shared.http, "\ufeff---\r\ntags: [ops]\r\n---\r\nDrain the kiln"
    written = ok(put(http, "läsa/100%25 a%3Fb", text))
    assert written["path"] == "läsa/100% a?b.md"
    assert (shared.kb.root / written["path"]).read_bytes() == text.encode()
    reply = http.get("/api/pages/läsa/100%25 a%3Fb")
    assert ok(reply)["meta"] == {"tags": ["ops"]}
    assert reply.headers["etag"] == f'"{written["version"]}"'
    assert found(http, "kiln", tag="ops") == [written["path"]]
    assert not ok(put(http, "läsa/100%25 a%3Fb", text))["changed"]
    assert ok(http.delete("/api/pages/läsa", params={"recursive": True}))["changed"]
    assert found(http, "kiln") == []


def test_a_stale_tag_loses_no_update(shared):
    http = shared.http
    tag = put(http, "stale", "one").headers["etag"]
    failure(put(http, "stale", "again", If_None_Match="*"), 409, "already_exists")
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda n: put(http, "stale", f"by {n}", If_Match=tag), range(4)))
    assert sorted(reply.status_code for reply in replies) == [200, 409, 409, 409]
    winner = next(reply for reply in replies if reply.status_code == 200)
    assert http.get("/api/pages/stale").headers["etag"] == winner.headers["etag"]
    for stale in (tag, '""', "nonsense"):
        reply = http.delete("/api/pages/stale", headers={"If-Match": stale})
        failure(reply, 409, "version_mismatch")
    ok(http.delete("/api/pages/stale", headers={"If-Match": "W/" + winner.headers["etag"]}))
    for gone in (tag, "*"):
        failure(put(http, "stale", "back", If_Match=gone), 409, "version_mismatch")


def test_only_an_operator_who_confirms_rewrites_the_journal(shared):
    http, path = shared.http, "/api/pages/journal/agent"
    for _ in range(2):
        ok(http.post("/api/journal", json={"text": "Shipped.", "key": "k"}))
    assert len(ok(http.get("/api/journal"))["entries"]) == 1
    failure(put(http, "journal/agent", "# New\n"), 409, "append_only")
    failure(http.delete(path), 409, "append_only")
    for role in ("agent", "member"):
        reply = shared.client(role).put(path, json={"text": "# New\n", "confirm": True})
        failure(reply, 409, "append_only")
    ok(http.put(path, json={"text": "# New\n"}, params={"confirm": "true"}))
    assert on_disk(shared.kb, "journal/agent.md") == "# New\n"
    assert not ok(http.post("/api/journal/rollup"))["changed"]


def test_a_proposal_is_answered_as_not_yet_stored(shared):
    http, agent = shared.http, shared.client("agent", "ada")
    first, second = (ok(put(agent, f"public/{name}", "Fares."), 202) for name in ("a", "b"))
    assert (first["ok"], first["stored"], first["changed"]) == (False, False, False)
    assert "not yet stored" in first["message"]
    failure(http.get("/api/pages/public/a"), 404, "not_found")
    assert len(ok(http.get("/api/proposals"))["proposals"]) == 2
    ok(http.post(f"/api/proposals/{first['proposal']}/approve"))
    ok(agent.post(f"/api/proposals/{second['proposal']}/reject"))
    listed = ok(shared.client("guest").get("/api/pages"))["pages"]
    assert [(page["path"], page["trust"]) for page in listed] == [("public/a.md", "agent")]


def test_history_diff_revert_and_lifecycle(shared):
    http = shared.http
    first = ok(http.post("/api/pages", json={"title": "Port", "text": "Use 80.\n"}))
    ok(http.post("/api/append", json={"path": "port", "text": "Or 81.", "message": "Why"}))
    ok(put(http, "ports-index", "See [[port]]."))
    assert ok(http.get("/api/graph/port"))["backlinks"] == ["ports-index.md"]
    assert [v["message"] for v in ok(http.get("/api/history/port?limit=1"))["versions"]] == ["Why"]
    assert "+Or 81." in ok(http.get("/api/diff/port", params={"from": first["commit"]}))["diff"]
    assert "81" not in ok(http.get("/api/pages/port", params={"at": first["commit"]}))["text"]
    reverted = ok(http.post("/api/revert", json={"path": "port", "when": first["commit"]}))
    assert reverted["version"] == first["version"]
    ok(http.post("/api/mv", json={"path": "port", "to": "net/port"}))
    for action, status in (("retract", "retracted"), ("restore", "active"), ("pin", "active")):
        assert ok(http.post(f"/api/{action}", json={"path": "net/port"}))["changed"]
        assert ok(http.get("/api/pages/net/port"))["status"] == status
    assert ok(http.get("/api/history?limit=1"))["versions"][0]["action"] == "pin"
    assert ok(http.get("/api/activity"))["activity"][-1]["commits"] > 0


def test_think_and_context(shared):
    http = shared.http
    ok(put(http, "backups", "Backups run nightly."))
    thought = ok(http.post("/api/think", json={"question": "when do backups run?"}))
    assert thought["citations"][0]["path"] == "backups.md"
    task = {"task": "check the backups"}
    assert ok(http.get("/api/context", params=task)) == ok(http.post("/api/context", json=task))
    assert ok(http.get("/api/context-runs"))["runs"][0]["paths"] == ["backups.md"]
    assert ok(http.post("/api/reindex"))["pages"] == ok(http.get("/api/status"))["pages"]


def test_memory_routes(shared):
    http = shared.http
    names = [ok(http.post("/api/inbox", json={"text": f"Note {n}."}))["path"] for n in "ab"]
    ok(http.post("/api/inbox/pin", json={"name": names[0]}))
    assert ok(http.get("/api/inbox"))["eligible"] == 1
    assert len(ok(http.post("/api/consolidate", json={"force": True}))["filed"]) == 1
    ok(http.post("/api/inbox/unpin", json={"name": names[0]}))
    promoted = ok(http.post("/api/inbox/promote", json={"name": names[0], "category": "Ideas"}))
    assert promoted["path"].startswith("knowledge/ideas/")
    assert ok(http.post("/api/sweep", json={"dry_run": True}))["dry_run"]
    ok(http.post("/api/lessons/signal", json={"text": "Quote prices in euros."}))
    ok(http.post("/api/lessons/fold"))
    assert ok(http.get("/api/lessons"))["lessons"][0]["text"] == "Quote prices in euros."
    name = {"namespace": "infra", "subject": "db", "predicate": "port"}
    ok(http.post("/api/facts", json={**name, "value": "5432"}))
    assert ok(http.get("/api/facts?q=port"))["facts"][0]["value"] == "5432"
    ok(http.delete("/api/facts", params=name))
    assert ok(http.get("/api/facts"))["facts"] == []
    episode = {"outcome": "success", "summary": "Done."}
    failure(http.post("/api/episodes", json=episode), 400, "disabled")
    ok(http.put("/api/settings/episodes.enabled", json={"value": True}))
    assert ok(http.post("/api/episodes", json=episode))["path"].startswith("episodes/")
    assert ok(http.get("/api/today?date=2026-03-04"))["date"] == "2026-03-04"


def test_an_attachment_is_never_served_as_something_to_run(shared):
    for name in ("a.html", "a.svg", "a.png"):
        save(shared.kb, f"media/{name}", b"<script>alert(1)</script>")
    ok(shared.http.post("/api/commit"))
    replies = [shared.http.get(f"/api/files/media/a.{end}") for end in ("html", "svg", "png")]
    kinds = [reply.headers["content-type"] for reply in replies]
    assert kinds == ["application/octet-stream", "image/svg+xml", "image/png"]
    for reply in replies:
        assert reply.content == b"<script>alert(1)</script>"
        assert "sandbox" in reply.headers["content-security-policy"]


def test_no_command_url_or_folder_can_be_set(shared):
    http, head = shared.http, shared.kb.head
    for key in [key for key, spec in SPECS.items() if spec.machine] + ["sources"]:
        for local in (True, False):
            reply = http.put(f"/api/settings/{key}", json={"value": "x", "local": local})
            failure(reply, 403, "forbidden")
        failure(http.delete(f"/api/settings/{key}"), 403, "forbidden")
    failure(http.post("/api/sources", json={"name": "w", "url": "x"}), 400, "invalid_argument")
    failure(http.post("/api/sources", json={"name": "kb-w"}), 400, "invalid_argument")
    failure(http.post("/api/sources", json={"name": "w", "path": "/tmp"}), 400, "invalid_path")
    assert shared.kb.head == head
    assert not (shared.kb.root / ".git/gitmem-local/settings.yaml").exists()


def test_a_mount_written_into_the_settings_file_is_not_read(server, tmp_path):
    (tmp_path / "wiki").mkdir()
    (tmp_path / "wiki/page.md").write_text("Outside the base.")
    text = f"format: 1\nsources:\n  kb-w: {{url: {tmp_path / 'wiki'}}}\n"
    ok(put(server.http, "gitmem.yaml", text, If_Match="*"))
    server.http.post("/api/sync")
    assert found(server.http, "outside") == []


def test_settings_sources_and_tokens(shared):
    http = shared.http
    assert ok(http.put("/api/settings/context.top_k", json={"value": 3}))["origin"] == "shared"
    failure(http.put("/api/settings/context.top_k", json={"value": 99}), 400, "invalid_setting")
    assert ok(http.delete("/api/settings/context.top_k"))["origin"] == "default"
    assert ok(http.post("/api/sources", json={"name": "ops", "owner": "ann"}))["folder"] == "ops"
    assert "ops" not in [each["name"] for each in ok(http.delete("/api/sources/ops"))["sources"]]
    made = ok(http.post("/api/tokens", json={"name": "bo", "role": "agent"}))
    assert made["token"] not in http.get("/api/tokens").text
    assert ok(shared.bearing(made["token"]).get("/api/me"))["actor"] == "agent:bo"
    ok(http.delete("/api/tokens/bo"))
    failure(shared.bearing(made["token"]).get("/api/me"), 401, "unauthorized")
    assert ok(http.post("/api/doctor", json={"offline": True}))["healthy"]
    assert ok(http.get("/api/check"))["errors"] == 0


def gauges(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_sync_conflicts_and_metrics(machines, hub):
    here, there = machines(2)
    here.memoize("x", "one\n")
    there.memoize("x", "two\n")
    there.sync()
    with served(here, interval=3600) as server:
        http = server.http
        assert [each["path"] for each in ok(http.post("/api/sync"))["conflicts"]] == ["x.md"]
        (conflict,) = ok(http.get("/api/conflicts"))["conflicts"]
        assert {conflict["current"]["text"], conflict["copy"]["text"]} == {"one\n", "two\n"}
        assert gauges(http)["gitmem_conflicts",] == 1
        hub.rename(hub.with_name("away"))
        ok(http.post("/api/resolve", json={"path": "x", "keep": "both"}))
        failure(http.post("/api/sync"), 503, "remote_unreachable")
        now = gauges(http)
        assert (now["gitmem_conflicts",], now["gitmem_unpushed_commits",]) == (0, 1)
        assert now["gitmem_sync_state", "offline"] == 1
        assert now["gitmem_sync_lag_seconds",] > 0
        assert now["gitmem_http_requests_total", "POST", "/api/sync", "503"] == 1
        assert now["gitmem_http_request_duration_seconds_count", "POST", "/api/sync"] == 2


def test_a_signed_webhook_starts_a_sync_and_can_do_nothing_else(machines):
    here, there = machines(2)

    def signed(secret, body=b'{"ref": "refs/heads/main", "republish": true}', path="/api/sync"):
        digest = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
        return host.post(path, content=body, headers={"X-Hub-Signature-256": f"sha256={digest}"})

    there.memoize("first", "Before the server.")
    there.sync()
    with served(here, interval=3600) as server:
        host = server.bearing(None)
        eventually(lambda: hits(here, "before"))
        there.memoize("news", "Fresh walrus.")
        there.sync()
        failure(signed(""), 401, "unauthorized")
        here.config("server.webhook_secret", "open sesame")
        failure(signed("wrong"), 401, "unauthorized")
        failure(signed("open sesame", path="/api/commit"), 401, "unauthorized")
        assert hits(here, "walrus") == []
        assert ok(signed("open sesame"), 202) == {"ok": True}
        eventually(lambda: hits(here, "walrus"))
        assert "sesame" not in server.http.get("/api/settings").text


@pytest.mark.parametrize("path", ["/api/inbox", "/api/sync"])
def test_searches_go_on_while_more_writers_wait_than_there_are_threads(shared, path):
    http, sent = shared.http, threading.Semaphore(0)
    ok(put(http, "steady", "A steady heron."))

    def write(number):
        def trace(event, _):
            if event == "http11.send_request_body.complete":
                sent.release()

        body = {"text": f"Queued {number}."} if path == "/api/inbox" else {}
        return http.post(path, json=body, extensions={"trace": trace})

    with ThreadPoolExecutor(48) as pool, shared.kb._session.base.shared.replica.locked():
        writes = [pool.submit(write, number) for number in range(48)]
        assert all(sent.acquire(timeout=20) for _ in writes)
        for _ in range(5):
            assert found(http, "heron") == ["steady.md"]
        assert not any(each.done() for each in writes)
    assert {each.result().status_code for each in writes} == {200}


def test_mcp_acts_as_the_tokens_caller(shared):
    headers = {"Accept": "application/json, text/event-stream", "X-Gitmem-User": "ann"}
    pages = [{"slug": "over-mcp", "content": "Tea."}]
    call = {"name": "kb_memoize", "arguments": {"pages": pages}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    reply = shared.client("agent", "ada", users=["ann"]).post("/mcp", json=request, headers=headers)
    assert not ok(reply)["result"]["isError"]
    assert "agent: ada" in on_disk(shared.kb, "@user-ann/over-mcp.md")
    del headers["X-Gitmem-User"]
    assert ok(shared.client("guest").post("/mcp", json=request, headers=headers))["result"][
        "isError"
    ]
