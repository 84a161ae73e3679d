"""What Minions' dashboard and command centre send, and the fields that they read."""

import threading
import time

import pytest

from gitmem.features.compatible.records import Records
from tests.bases import eventually, on_disk, save
from tests.server.shapes import with_original_shapes
from tests.serving import failure, ok

OLD = {"date": "2020-01-01"}


def swept(http, **body):
    assert ok(http.post("/api/knowledge/sweep", json=body), 202)["ok"]
    return finished(http)


def finished(http):
    eventually(lambda: not ok(http.get("/api/knowledge/sweep/status"))["inFlight"])
    return ok(http.get("/api/knowledge/sweep/status"))


def test_a_sweep_spares_the_keys_that_come_with_it(shared):
    http, kb = shared.http, shared.kb
    kept = ["knowledge/reviews/café.md", "knowledge/conventions/a.md"]
    kept.append("knowledge/build-reports/run-0.md")
    kb.memoize(kept[0], "An old review.", meta=OLD)
    kb.memoize("knowledge/reviews/gone.md", "Another one.", meta=OLD)
    for name in "ab":
        kb.memoize(f"knowledge/conventions/{name}.md", "Said twice.", title="Twice")
    for number in range(6):
        path = f"knowledge/build-reports/run-{number}.md"
        kb.memoize(path, f"Run {number} passed.", title=f"Run {number}", meta=OLD)
    keys = ["knowledge/reviews/cafe\u0301.md", *kept[1:], "knowledge/reviews/absent.md"]
    result = swept(http, pinnedKeys=keys)["lastResult"]
    assert result["ok"] is True and result["summary"] == f"{len(result['swept'])} pages expired"
    assert {page["reason"] for page in result["swept"]} == {"expired", "duplicate", "rolled-up"}
    assert {page.path for page in kb.ls("knowledge", status="active").pages} == set(kept)


def test_pins_are_kept_in_the_pages_and_outlast_both_jobs(server):
    http, kb = server.http, server.kb
    entry, other = "knowledge/reviews/login.md", "knowledge/reviews/2020-01-01-plain.md"
    kb.memoize(entry, "An old review.", meta=OLD)
    save(kb, other, "# Plain\r\n\r\nNo frontmatter.\r\n")
    note = kb.note("Keep me here.").path
    assert ok(http.get("/api/kb-pins")) == {"pins": []}
    unusable = ["knowledge/reviews/absent.md", "gitmem.yaml"]
    reply = ok(http.post("/api/kb-pins", json={"pins": [note, other, entry, *unusable]}))
    assert reply == {"ok": True, "ignored": unusable}
    assert ok(http.get("/api/kb-pins"))["pins"] == [other, entry, note]
    assert not kb.sweep().swept and not kb.consolidate(force=True).filed
    ok(http.post("/api/kb-pins", json={"pins": [entry]}))
    assert on_disk(kb, other).replace("\r", "") == "# Plain\n\nNo frontmatter.\n"
    for pinned in (False, True):
        reply = http.post("/api/kb-pins/toggle", json={"key": entry})
        assert ok(reply) == {"ok": True, "pinned": pinned}
    failure(http.post("/api/kb-pins/toggle", json={"key": unusable[0]}), 404, "not_found")

    agent = server.client("agent", "ada")
    assert ok(agent.post("/api/kb-pins/toggle", json={"key": entry}), 202)["ok"] is False
    failure(agent.post("/api/kb-pins/toggle", json={"key": note}), 403, "forbidden")
    kb.memoize("knowledge/agents/bo.md", "Bo's own.", meta={"pinned": True})
    assert ok(agent.get("/api/kb-pins"))["pins"] == [entry]
    assert ok(agent.post("/api/kb-pins", json={"pins": [entry]}))["ok"]
    assert kb.get("knowledge/agents/bo.md").meta["pinned"]


def test_an_empty_level_is_info(shared):
    http, notice = shared.http, {"title": "Freeze", "content": "No deploys."}
    ok(http.post("/api/pinned", json={**notice, "level": ""}))
    assert ok(http.get("/api/pinned")) == [{**notice, "level": "info"}]
    for level, stored in (("critical", "critical"), ("", "info")):
        update = {**notice, "originalTitle": "Freeze", "level": level}
        ok(http.post("/api/pinned/update", json=update))
        assert ok(http.get("/api/pinned"))[0]["level"] == stored
    with with_original_shapes(shared.kb):
        assert ok(http.get("/api/pinned")) == {
            "content": on_disk(shared.kb, "pinned.md"),
            "entries": [{**notice, "level": "info"}],
        }


def test_only_the_team_notes_are_saved(shared):
    http = shared.http
    ok(http.post("/api/notes-save", json={"file": "notes.md", "content": "Ours.\n"}))
    head = shared.kb.head
    for file in ("plans/launch.md", "pinned.md", "notes/notes.md"):
        reply = http.post("/api/notes-save", json={"file": file, "content": "A plan."})
        assert file in failure(reply, 400, "invalid_argument")["error"]
    assert (shared.kb.head, http.get("/api/notes-full").text) == (head, "Ours.\n")


def test_a_note_is_deleted_by_its_whole_name_alone(shared):
    http = shared.http
    note = {"title": "Quick note", "what": "Retry.", "author": "command-center"}
    path = ok(http.post("/api/notes", json=note))["path"]

    def delete(name):
        return http.post("/api/inbox/delete", json={"name": name})

    failure(delete("quick"), 404, "not_found")
    for name in ("", "..", "../../notes.md", path):
        failure(delete(name), 400, "invalid_path")
    assert ok(delete(path.rpartition("/")[2]))["ok"]
    assert not shared.kb.inbox.ls().notes


@pytest.mark.parametrize("fails", [False, True])
def test_a_sweep_under_way_and_how_it_ended(shared, monkeypatch, fails):
    http, go_on, sweep = shared.http, threading.Event(), Records.sweep

    def slow(self, **options):
        go_on.wait(60)
        if fails:
            shared.kb.get("absent")
        return sweep(self, **options)

    monkeypatch.setattr(Records, "sweep", slow)
    before = time.time() * 1000 - 1000
    ok(http.post("/api/knowledge/sweep", json={}), 202)
    again = ok(http.post("/api/knowledge/sweep", json={"pinnedKeys": []}), 202)
    assert again["ok"] and again["alreadyRunning"] and again["startedAt"] > before
    assert all(isinstance(value, list) for value in ok(http.get("/api/knowledge")).values())
    with with_original_shapes(shared.kb):
        listing = ok(http.get("/api/knowledge"))
        assert listing["sweepInFlight"] and listing["sweepStartedAt"] == again["startedAt"]
        go_on.set()
        status = finished(http)
        assert status["lastCompletedAt"] >= again["startedAt"]
        assert status["lastResult"]["ok"] is not fails
        assert ("absent" in status["lastResult"].get("error", "")) is fails
        assert ("lastSwept" in ok(http.get("/api/knowledge"))) is not fails
    status = finished(http)
    assert isinstance(status["lastCompletedAt"], str) and (status["lastResult"] is None) is fails
