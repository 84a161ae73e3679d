"""What the memory view of openclaw-project-webos sends, and the fields that it reads."""

from datetime import datetime

from tests.server.shapes import with_original_shapes
from tests.serving import failure, ok

FACTS = "/api/memory/facts"


def test_the_scope_all_leaves_no_file_out(shared):
    http, names = shared.http, {"tea.md", "ports.md", "calls.md"}
    shared.kb.memoize("MEMORY.md", "Root.")
    for name in names:
        shared.kb.memoize(f"memory/{name}", f"About {name}.")
    for scope in ("all", "ALL", ""):
        context = ok(http.get(f"/api/memory/context?scope={scope}&limit=5"))
        assert (set(context["files"]), context["includedFiles"]) == (names, 3)
    with with_original_shapes(shared.kb):
        assert ok(http.get("/api/memory/context?scope=all&limit=5"))["includedFiles"] == 4
        scores = [hit["score"] for hit in ok(http.get("/api/memory/search?q=tea+ports"))["hits"]]
    assert len(scores) == 2 and all(0 < score <= 1 for score in scores)


def test_the_status_tab(server):
    server.kb.memoize("memory/long.md", "\n\n".join(["Some words here. " * 60] * 5))
    server.kb.memoize("agents/bo/own.md", "Bo's own.")
    reply = ok(server.http.get("/api/memory/status"))
    status = reply["status"]
    assert (status["backend"], status["files"], status["scan"]["totalFiles"]) == ("gitmem", 2, 2)
    assert status["chunks"] > 2 and status["fts"]["available"] and not status["dirty"]
    assert status["workspaceDir"] == str(server.kb.root) and status["dbPath"]
    assert status["vector"] == {"available": False, "dims": None}
    assert (reply["embeddingProbe"], status["scan"]["issues"]) == ({"ok": False}, [])
    status = ok(server.client("agent", "ada").get("/api/memory/status"))["status"]
    assert (status["agentId"], status["files"]) == ("agent:ada", 1)
    assert status["dbPath"] is status["workspaceDir"] is None


def test_the_facts_tab(shared):
    http, subject = shared.http, {"namespace": "openclaw", "subject": "gateway"}
    blank_form = {"value": "", "source": "", "note": "", "tags": []}
    for predicate in ("port", "host", "owner"):
        ok(http.post(FACTS, json={**blank_form, **subject, "predicate": predicate}))
    ok(http.post(FACTS, json={**subject, "subject": "queue", "predicate": "port", "value": "1"}))
    failure(http.post(FACTS, json=subject), 400, "invalid_argument")
    for path in ("/list", "/search?query=gateway"):
        assert datetime.fromisoformat(ok(http.get(FACTS + path))["facts"][0]["updated_at"])
    with with_original_shapes(shared.kb):
        assert ok(http.get(FACTS))["namespaces"] == [{"namespace": "openclaw", "count": 4}]

    def left():
        return [(fact.subject, fact.predicate) for fact in shared.kb.fact.ls().facts]

    ok(http.request("DELETE", FACTS, json=subject, params={"predicate": "owner"}))
    assert len(left()) == 3
    failure(http.request("DELETE", FACTS, json={"namespace": "openclaw"}), 400, "invalid_argument")
    failure(http.delete(FACTS, params={"namespace": "openclaw"}), 400, "invalid_argument")
    before = len(shared.kb.history().versions)
    assert ok(http.request("DELETE", FACTS, json=subject))["success"]
    assert left() == [("queue", "port")] and len(shared.kb.history().versions) == before + 1
    failure(http.request("DELETE", FACTS, json=subject), 404, "not_found")
