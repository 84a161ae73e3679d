"""What Aitne's prompts and dashboard send, and the fields that they read."""

import re
from datetime import timedelta

import pytest

from gitmem.features.compatible.context_names import current_name
from gitmem.server.compatible import aitne_locks
from tests.bases import on_disk, save
from tests.server.shapes import with_original_shapes
from tests.serving import failure, ok

API = "/api/context"
TODAY = "# 2026-06-07 (Sunday)\n\n## User Tasks\n\n## Agent Log\n\n## Handoff\n"
HEAD = "---\ntype: {}\nowner: shared\nupdated: 2026-06-07\n{}---\n"


@pytest.fixture(scope="module")
def vault(shared):
    files = {
        "state/today.md": TODAY,
        "identity/people.md": HEAD.format("user", "") + "# People\n",
        "plans/roadmap.md": "# Roadmap\n\n## Long-term Plans\n",
        "plans/projects/boat.md": HEAD.format("project", "state: on-hold\n") + "# The boat\n",
        "plans/projects/_active.base": "views: []\n",
        "policies/routines/morning.md": "# Morning\n",
        "policies/routines/custom/tea.md": "# Tea\n",
        "knowledge/repos/atlas/overview.md": "# Atlas\n",
    }
    for path, text in files.items():
        save(shared.kb, path, text)
    shared.kb.commit()
    return shared


def listed(http, folder):
    return {file["name"]: file for file in ok(http.get(f"{API}/list/{folder}"))["files"]}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("today.md", "state/today"),
        ("today.md.bak", "today.md.bak"),
        ("agent/journal", "journal/agent"),
        ("agent/scratch/a", "state/scratch/a"),
        ("rules/policies/a", "policies/management-captures/a"),
        ("rules/management.md", "policies/management.md"),
        ("routines/custom/a", "policies/routines/custom/a"),
        ("weekly/2026-W23", "journal/weekly/2026-W23"),
        ("git/atlas/overview", "knowledge/repos/atlas/overview"),
        ("git/atlas/journal/2026-06-07", "journal/repos/atlas/2026-06-07"),
        ("work/meetings/kickoff", "knowledge/entities/work/meetings/kickoff"),
        ("work/_index", "knowledge/entities/work/_index"),
        ("work/notes", "work/notes"),
        ("users/ann", "users/ann"),
    ],
)
def test_old_names(old, new):
    assert current_name(old) == current_name(new) == new


def test_both_names_are_one_file(vault):
    http, kb = vault.http, vault.kb
    ok(http.put(f"{API}/today", json={"content": TODAY + "Later.\n"}))
    ok(http.put(f"{API}/daily/2026-06-06.md", json={"content": "# Saturday\n"}))
    ok(http.patch(f"{API}/agent/journal", json={"mode": "append_to_file", "content": "## Sun"}))
    assert on_disk(kb, "state/today.md").endswith("Later.\n")
    assert ok(http.get(f"{API}/journal/daily/2026-06-06"))["content"] == "# Saturday\n"
    assert not any((kb.root / name).exists() for name in ("today.md", "daily", "agent"))
    ok(http.put(f"{API}/user", json={"content": "A page, and no folder."}))
    assert on_disk(kb, "user.md") == "A page, and no folder."
    assert ok(http.get(f"{API}/agent/journal"))["editable"] is False
    failure(http.put(f"{API}/agent/journal", json={"content": "x"}), 409, "append_only")


def test_a_base_of_another_layout_keeps_its_names(server):
    http, kb = server.http, server.kb
    ok(http.put(f"{API}/projects/mine", json={"content": "No keys."}))
    assert on_disk(kb, "projects/mine.md") == "No keys."
    with with_original_shapes(kb):
        ok(http.put(f"{API}/user/goals", json={"content": "Read."}))
    assert on_disk(kb, "identity/goals.md") == "Read."
    kb.memoize("roadmap.md", "Written under this name before.")
    kb.memoize("plans/roadmap.md", "Another.")
    assert ok(http.get(f"{API}/roadmap"))["content"] == "Written under this name before."
    assert list(listed(http, "projects")) == ["mine.md"]


def test_listings(vault):
    http = vault.http
    index = HEAD.format("index", "") + "# Projects\n"
    ok(http.put(f"{API}/projects/_index", json={"content": index}))
    projects = listed(http, "projects")
    assert projects == listed(http, "plans/projects")
    assert {name: file.get("meta") for name, file in projects.items()} == {
        "_active.base": None,
        "_index.md": None,
        "boat.md": {"title": "The boat", "state": "on-hold"},
    }
    assert (
        projects["boat.md"]["lastModified"] == ok(http.get(f"{API}/projects/boat"))["lastModified"]
    )
    assert list(listed(http, "routines")) == ["custom/tea.md", "morning.md"]
    assert list(listed(http, "git")) == ["atlas/overview.md"]
    assert listed(http, "rules") == listed(http, "monthly") == {}
    assert listed(vault.client("guest"), "projects") == {}


def test_an_agent_lists_what_it_wrote(vault):
    agent = vault.client("agent", "ada")
    written = ok(agent.put(f"{API}/inbox/idea", json={"content": "Mine."}))
    assert listed(agent, "inbox")["idea.md"]["lastModified"] == written["lastModified"]
    assert listed(vault.client("agent", "bo"), "inbox") == {}
    assert ok(agent.put(f"{API}/today", json={"content": "Mine."}), 202)["path"] == "state/today.md"


def test_a_table_view_is_edited_as_it_is(vault):
    http, url = vault.http, f"{API}/projects/_active"
    read = ok(http.get(url))
    assert read["content"] == "views: []\n"
    ok(http.put(url, json={"content": "views: [a]\n", "expectedMtime": read["lastModified"]}))
    ok(http.put(f"{API}/identity/all.base", json={"content": "views: [b]\n"}))
    assert on_disk(vault.kb, "plans/projects/_active.base") == "views: [a]\n"
    assert on_disk(vault.kb, "identity/all.base") == "views: [b]\n"


def test_a_first_write_to_a_section_and_the_counts(vault):
    def patch(**body):
        return vault.http.patch(f"{API}/user/people", json=body)

    error = failure(patch(section="signals", content="- a"), 400, "unknown_section")
    assert (error["error"], error["availableSections"]) == ("section_not_found", [])
    assert "no section" in error["message"]
    ok(patch(mode="append_to_file", content="\n## Signals\n- [2026-06-01 08:00:00] a"))
    assert ok(patch(section="signals", content="- [2026-06-02 08:00:00] b")) == {
        "status": "appended"
    }
    reply = patch(section="signals", content="- [2026-06-03 08:00:00] c\n  - more", maxEntries=2)
    assert ok(reply) == {"status": "appended", "trimmedCount": 1}
    reply = patch(section="signals", mode="clear_before", cutoff="2026-06-02 08:00:00")
    assert ok(reply) == {"status": "cleared", "removedCount": 1}
    assert re.findall(r"\] (\w)", on_disk(vault.kb, "identity/people.md")) == ["c"]


def test_the_editor_is_told_of_a_conflict(vault):
    http, url = vault.http, f"{API}/policies/routines/morning"
    read = ok(http.get(url))
    assert read["editable"] is True
    now = ok(http.put(url, json={"content": "By the agent."}))["lastModified"]
    error = ok(http.put(url, json={"content": "x", "expectedMtime": read["lastModified"]}), 409)
    assert (error["error"], error["currentMtime"]) == ("conflict", now)
    ok(http.put(url, json={"content": "Mine anyway.", "expectedMtime": error["currentMtime"]}))


def test_other_errors_are_named_on_request(vault):
    def refusal():
        reply = vault.http.put(f"{API}/projects/bare", json={"content": "No keys."})
        return failure(reply, 400, "invalid_frontmatter")

    sentence = refusal()["error"]
    with with_original_shapes(vault.kb):
        assert (refusal()["error"], refusal()["message"]) == ("validation_error", sentence)


def test_only_what_aitne_lets_go_is_deleted(vault):
    http = vault.http
    for path in ("agent/scratch/a", "routines/custom/a", "policies/agents/a/agent", "elsewhere"):
        ok(http.put(f"{API}/{path}", json={"content": "Text."}))
        assert ok(http.delete(f"{API}/{path}")) == {"status": "deleted"}
        failure(http.delete(f"{API}/{path}"), 404, "not_found")
    for path in ("today", "state/today.md", "plans/roadmap", "user/people", "journal/agent"):
        failure(http.delete(f"{API}/{path}"), 403, "forbidden")
    failure(http.delete(f"{API}/gitmem.yaml"), 403, "forbidden")


@pytest.mark.parametrize(
    ("name", "paths", "section", "taken", "refused"),
    [
        (
            "morning-routine",
            ["today", "state/today.md"],
            "agent_log",
            "lock",
            "morning_routine_lock",
        ),
        (
            "roadmap",
            ["roadmap.md", "plans//roadmap"],
            "long-term_plans",
            *["roadmap_write_lock"] * 2,
        ),
    ],
)
def test_a_lock_keeps_other_clients_out(vault, name, paths, section, taken, refused):
    http, url, line = vault.http, f"{API}/lock/{name}", {"section": section, "content": "- a"}
    held = ok(http.post(url))
    assert held["status"] == "acquired"
    assert ok(http.post(url), 409)["error"] == f"{taken}_held"
    for path, headers in zip(paths, ({}, {"X-Lock-Id": "other"}), strict=True):
        for method in ("PUT", "PATCH"):
            reply = http.request(method, f"{API}/{path}", json=line, headers=headers)
            assert ok(reply, 409)["error"] == f"{refused}_held" and held["lockId"] not in reply.text
        ok(http.patch(f"{API}/{path}", json=line, headers={"X-Lock-Id": held["lockId"]}))
    for body in (None, {"lockId": "other"}):
        assert ok(http.request("DELETE", url, json=body), 400)["error"] == "lock_not_held"
    assert ok(http.request("DELETE", url, json=held)) == {"status": "released"}
    ok(http.patch(f"{API}/{paths[0]}", json=line))


def test_a_lock_lapses(vault, monkeypatch):
    monkeypatch.setattr(aitne_locks, "_LIFETIME", timedelta(0))
    first, second = (ok(vault.http.post(f"{API}/lock/roadmap"))["lockId"] for _ in range(2))
    assert first != second


def test_the_day_is_rotated(vault):
    http = vault.http
    today = ok(http.get(f"{API}/state/today"))["content"]
    assert ok(http.post(f"{API}/archive-today")) == {
        "status": "archived",
        "archivePath": "state/yesterday.md",
        "rotatedFrom": "2026-06-07",
    }
    assert (
        ok(http.get(f"{API}/yesterday"))["content"] == today == on_disk(vault.kb, "state/today.md")
    )


def test_roadmap_ids(vault):
    def made(day):
        return vault.http.post(f"{API}/plans/roadmap/id", json={"creationDate": day})

    assert re.fullmatch(r"rm-20260607-[0-9a-f]{6}", ok(made("2026-06-07"))["id"])
    failure(made("2026-02-30"), 400, "invalid_argument")
