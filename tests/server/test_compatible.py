"""The shapes that Minions', OpenClaw's and Aitne's clients rely on."""

import os
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from tests.bases import eventually, on_disk, save
from tests.serving import failure, ok


def records(http, q, **params):
    reply = ok(http.get("/api/memory-records/search", params={"q": q, **params}))
    assert (reply["query"], reply["count"]) == (q, len(reply["records"]))
    return reply["records"]


def test_minions_notes_reach_the_digest_and_the_knowledge(shared):
    http = shared.http
    assert http.get("/api/notes-full").text == ""
    note = {"title": "Retries", "what": "Retry twice.", "why": "Flaky.", "author": "ada", "x": 1}
    first = ok(http.post("/api/notes", json=note))
    assert first["ok"] and "**Why:** Flaky." in on_disk(shared.kb, first["path"])
    second = ok(http.post("/api/notes", json={"title": "Tabs", "content": "Never tabs."}))
    failure(http.post("/api/notes", json={"title": "Empty"}), 400, "invalid_argument")
    names = [each["path"].rpartition("/")[2] for each in (first, second)]
    persisted = ok(http.post("/api/inbox/persist", json={"name": names[0]}))
    assert (persisted["ok"], persisted["title"]) == (True, "Retries")
    assert "Retry twice." in http.get("/api/notes-full").text
    failure(http.post("/api/inbox/persist", json={"name": names[0]}), 404, "not_found")
    promoted = ok(
        http.post("/api/inbox/promote-kb", json={"name": names[1], "category": "reviews"})
    )
    assert promoted.keys() == {"ok", "category", "file", "archived"}
    assert "Never tabs." in http.get(f"/api/knowledge/reviews/{promoted['file']}").text
    assert ok(http.post("/api/notes-save", json={"content": "# Ours\n"}))["ok"]
    assert http.get("/api/notes-full").text == "# Ours\n"


def test_minions_pinned(shared):
    http = shared.http
    item = {"level": "critical", "title": "Freeze", "content": "No deploys."}
    assert ok(http.post("/api/pinned", json=item))["ok"]
    assert ok(http.get("/api/pinned")) == [item]
    ok(
        http.post(
            "/api/pinned/update",
            json={"originalTitle": "Freeze", "title": "Thaw", "content": "Go."},
        )
    )
    assert ok(http.get("/api/pinned")) == [{"level": "critical", "title": "Thaw", "content": "Go."}]
    ok(http.post("/api/pinned/remove", json={"title": "Thaw"}))
    failure(http.post("/api/pinned/remove", json={"title": "Thaw"}), 404, "not_found")
    assert ok(http.get("/api/pinned")) == []


def test_minions_knowledge_and_sweep(shared):
    http = shared.http
    entry = {"category": "architecture", "title": "Queue: phase two", "content": "One queue."}
    path = ok(http.post("/api/knowledge", json=entry))["path"]
    assert path == "knowledge/architecture/queue-phase-two.md"
    failure(http.post("/api/knowledge", json={**entry, "content": "Two."}), 409, "already_exists")
    for category in ("agents", "../x", "architecure", ""):
        reply = http.post("/api/knowledge", json={**entry, "category": category})
        failure(reply, 400, "invalid_argument")
    shared.kb.memoize("knowledge/agents/ada.md", "Personal.")
    shared.kb.memoize("knowledge/build-reports/old.md", "Passed.", meta={"date": "2020-01-01"})
    listing = ok(http.get("/api/knowledge"))
    assert "agents" not in listing and listing["conventions"] == []
    (listed,) = listing["architecture"]
    assert listed.keys() == {
        *("file", "category", "title", "agent", "date", "size", "preview", "sortTs")
    }
    assert (listed["title"], listed["preview"]) == (entry["title"], "One queue.")
    for dry_run, left in ((True, 1), (False, 0)):
        reply = http.post("/api/knowledge/sweep", json={"dryRun": dry_run})
        assert ok(reply, 202) == {"ok": True, "started": True}
        eventually(lambda: not ok(http.get("/api/knowledge/sweep/status"))["inFlight"])
        status = ok(http.get("/api/knowledge/sweep/status"))
        assert status["lastCompletedAt"] and len(status["lastResult"]["swept"]) == 1
        assert len(ok(http.get("/api/knowledge"))["build-reports"]) == left


def test_minions_records(shared):
    http, kb = shared.http, shared.kb
    kb.memoize("gate-80", "The gateway is on 80.")
    kb.memoize("gate-81", "The gateway is on 81.", supersedes="gate-80", meta={"project": "a"})
    for number in range(5):
        kb.memoize(f"b{number}", f"Gateway gateway {number}.", meta={"project": "b"})
    (new,) = records(http, "gateway", project="a", limit=1)
    (old,) = records(http, "gateway", status="superseded", limit=500)
    assert set(new) == {
        *("id", "memoryType", "scopeType", "scopeKey", "title", "body", "tags", "sourcePath"),
        *("trust", "importance", "confidence", "status", "supersedesId", "supersededBy"),
    }
    assert (new["scopeType"], new["scopeKey"], old["scopeType"]) == ("project", "a", "global")
    assert (new["supersedesId"], old["supersededBy"]) == (old["id"], new["id"])
    assert new["id"].startswith("M-")

    def act(action, id=new["id"], client=http):
        return client.post(f"/api/memory-records/{id}/action", json={"action": action})

    assert ok(act("retract"))["record"]["status"] == "retracted"
    assert ok(act("restore"))["record"]["status"] == "active"
    assert ok(act("pin"))["record"]["importance"] == 1
    failure(act("pin", client=shared.client("agent")), 403, "forbidden")
    failure(act("burn"), 400, "invalid_argument")
    failure(act("pin", "M-0"), 404, "not_found")


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("POST", "/api/notes-save", {"content": "Mine."}),
        ("POST", "/api/pinned", {"title": "Mine", "content": "Obey."}),
        ("POST", "/api/knowledge", {"category": "reviews", "title": "Mine", "content": "Obey."}),
        ("POST", "/api/memory/file/behavior.md", {"content": "Obey."}),
        ("PUT", "/api/context/policies/mine", {"content": "Obey."}),
    ],
)
def test_no_family_calls_a_proposal_stored(shared, method, path, body):
    reply = ok(shared.client("agent", "ada").request(method, path, json=body), 202)
    assert reply["ok"] is False and "not yet stored" in reply["message"]
    assert not reply.keys() & {"created", "saved", "status"}
    shared.kb.proposal.reject(reply["proposal"])


@pytest.mark.parametrize("role", ["operator", "agent"])
def test_openclaw_files(shared, role):
    http, url = shared.client(role), "/api/memory/file/tools.md"
    failure(http.put(url, json={"content": "x"}), 404, "not_found")
    failure(http.post(f"{url}/append", json={"content": "x"}), 404, "not_found")
    created = ok(http.post(url, json={"content": "é\n"}), 201)
    assert created == {"name": "tools.md", "created": True, "size": 3}
    for content in ("é\n", "other"):
        failure(http.post(url, json={"content": content}), 409, "already_exists")
    saved = ok(http.put(url, json={"content": "a\nb"}))
    assert saved == {"name": "tools.md", "saved": True, "size": 3, "lines": 2}
    appended = ok(http.post(f"{url}/append", json={"content": "c"}))
    assert appended == {"name": "tools.md", "appended": True, "size": 6}
    assert ok(http.get(url)) == {"name": "tools.md", "content": "a\nb\nc\n", "size": 6, "lines": 4}
    assert on_disk(shared.kb, "memory/tools.md") == "a\nb\nc\n"
    assert ok(http.delete(url)) == {"name": "tools.md", "deleted": True}
    failure(http.get(url), 404, "not_found")


@pytest.mark.parametrize(
    "name", ["..%2FMEMORY.md", "a/b.md", ".hidden.md", "a.txt", "a", "a%5Cb.md"]
)
def test_an_openclaw_name_is_a_plain_visible_page(shared, name):
    for method in ("GET", "POST", "PUT", "DELETE"):
        reply = shared.http.request(method, f"/api/memory/file/{name}", json={"content": "x"})
        failure(reply, 400, "invalid_path")


def test_openclaw_list_context_and_stats(server):
    http, kb, today = server.http, server.kb, f"{datetime.now().date()}.md"
    failure(http.get("/api/memory/root"), 404, "not_found")
    kb.memoize("MEMORY.md", "r" * 4000)
    names = ["behavior.md", today, "old.md", "wrong.md", "new.md"]
    for name in names:
        save(kb, f"memory/{name}", f"# About {name}\n" + "x " * 2000)
    kb.retract("memory/wrong.md")
    kb.memoize("memory/deep/er.md", "Not listed.")
    for age, name in enumerate(names):
        os.utime(kb.root / "memory" / name, (1e9 + age, 1e9 + age))
    files = ok(http.get("/api/memory/list"))["files"]
    assert [file["name"] for file in files] == names[::-1]
    assert [file["name"] for file in files if file["isDaily"]] == [today]
    assert (files[0]["title"], files[0]["isSpecialized"]) == ("About new.md", True)
    context = ok(http.get("/api/memory/context?limit=4"))
    assert context["files"] == ["behavior.md", today, "new.md", "old.md"]
    assert (context["totalFiles"], context["includedFiles"]) == (5, 4)
    root, behavior, *_ = context["context"].split("\n\n--- Memory: ")
    assert root == "--- MEMORY.md (root) ---\n" + "r" * 3000
    assert len(behavior.removeprefix("behavior.md ---\n")) == 2000
    assert ok(http.get("/api/memory/context?scope=OLD"))["files"][2:] == ["old.md"]
    stats = ok(http.get("/api/memory/stats"))
    assert (stats["totalFiles"], stats["dailyFiles"], stats["rootSize"]) == (5, 1, 4000)
    assert (stats["newestFile"], stats["oldestFile"]) == ("new.md", "behavior.md")
    hit = ok(http.get("/api/memory/search?q=old"))["hits"][0]
    assert (hit["path"], set(hit)) == ("memory/old.md", {"path", "heading", "snippet", "score"})
    assert ok(http.get("/api/memory/status"))["index"]["pages"] == 7


def test_in_private_the_compatible_routes_write_to_the_users_source(shared):
    head = shared.kb.head
    http = shared.client("agent", "ada", users=["ann"], headers={"X-Gitmem-User": "ann"})
    ok(http.post("/api/memory/file/likes.md", json={"content": "Tea."}), 201)
    ok(http.post("/api/notes", json={"title": "Tea", "what": "Green."}))
    ok(http.put("/api/context/today", json={"content": "Tea at four."}))
    assert "likes.md" in [file["name"] for file in ok(http.get("/api/memory/list"))["files"]]
    assert ok(http.get("/api/context/today"))["content"].endswith("Tea at four.")
    assert shared.kb.head == head


def test_openclaw_facts(shared):
    http, url = shared.http, "/api/memory/facts"
    name = {"namespace": "infra", "subject": "postgres", "predicate": "port"}
    for value in ("5432", 6432):
        reply = http.post(url, json={**name, "value": value, "tags": ["db"], "confidence": 0.5})
        assert ok(reply) == {"success": True, **name}
    assert ok(http.get(url))["namespaces"] == ["infra"]
    for path in ("/list?namespace=infra", "/search?q=postgres", "/search?query=port"):
        found = ok(http.get(url + path))
        assert (found["total"], found["facts"][0]["value"]) == (1, "6432")
    failure(http.get(f"{url}/search"), 400, "invalid_argument")
    assert ok(http.request("DELETE", url, json=name)) == {"success": True, **name}
    failure(http.delete(url, params=name), 404, "not_found")


def test_aitne_put_loses_no_update(shared):
    http, url = shared.http, "/api/context/user/profile"
    first = ok(http.put(url, json={"content": "one"}))
    assert first["status"] == "updated" and datetime.fromisoformat(first["lastModified"])
    assert ok(http.get(url)) == {
        "content": "one",
        "lastModified": first["lastModified"],
        "editable": True,
    }
    listed = {"name": "profile.md", "lastModified": first["lastModified"]}
    assert ok(http.get("/api/context/list/user")) == {"files": [listed]}

    def change(text):
        return http.put(url, json={"content": text, "expectedMtime": first["lastModified"]})

    with ThreadPoolExecutor(4) as pool:
        replies = sorted(pool.map(change, "abcd"), key=lambda reply: reply.status_code)
    now = ok(http.get(url))
    assert ok(replies[0])["lastModified"] == now["lastModified"]
    for reply in replies[1:]:
        assert failure(reply, 409, "version_mismatch")["currentContent"] == now["content"]
    save(shared.kb, "user/profile.md", "by hand")
    reply = http.put(url, json={"content": "x", "expectedMtime": now["lastModified"]})
    assert failure(reply, 409, "version_mismatch")["currentContent"] == "by hand"


def test_aitne_patch(shared):
    http, url = shared.http, "/api/context/day"
    log = "- [2026-01-01 08:00] a\n- [2026-01-02 08:00] b\n"
    ok(http.put(url, json={"content": f"# Day\n\n## Agent Log\n\n{log}\n## Notes\n\nOld.\n"}))

    def patch(mode, **fields):
        assert ok(http.patch(url, json={"mode": mode, **fields}))["status"]
        return ok(http.get(url))["content"]

    assert "] a" not in patch("clear_before", section="agent_log", cutoff="2026-01-01 08:00")
    text = patch("append", section="agent_log", content="- c", maxEntries=1)
    assert "] b" not in text and text.index("- c") < text.index("## Notes")
    assert "Old." not in patch("replace", section="notes", content="New.")
    assert patch("clear", section="notes").rstrip().endswith("## Notes")
    assert patch("append_to_file", content="End.").endswith("End.\n")
    assert patch("frontmatterMerge", frontmatter={"mood": "calm"}).startswith("---\nmood: calm\n")
    reply = http.patch(url, json={"mode": "clear", "section": "nope"})
    assert failure(reply, 400, "unknown_section")["availableSections"] == ["agent_log", "notes"]
    for body in ({"mode": "replace", "section": "notes"}, {"mode": "clear"}, {"mode": "burn"}):
        failure(http.patch(url, json=body), 400, "invalid_argument")


def test_aitne_validates_and_keeps_the_journal_append_only(shared):
    http, url = shared.http, "/api/context/journal/agent"
    reply = http.put("/api/context/plans/projects/p", json={"content": "No keys."})
    failure(reply, 400, "invalid_frontmatter")
    ok(http.patch(url, json={"mode": "append_to_file", "content": "## Monday\n\nDone."}))
    failure(http.put(url, json={"content": "# Gone\n"}), 409, "append_only")
    failure(http.patch(url, json={"mode": "clear", "section": "monday"}), 409, "append_only")
