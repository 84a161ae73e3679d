"""What the dashboard does when the base changes under a view that is open."""

import shutil
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from gitmem import KnowledgeBase
from gitmem.features.pages.writing import NewPage
from tests.bases import FakeClock, eventually, on_disk, save
from tests.dashboard.scene import clash
from tests.dashboard.tabs import Tab
from tests.serving import served

TEXT = "# Ports\n\nThe API is on 80.\n\nA line between.\n\nThe cache is on 6379.\n"
SECRET = f"ghp_{'x7Kq9Zr2Lm4Vb8Nc1Td6Wy3Hs5Jf0Ga'}uEpRo"


@pytest.fixture
def path(site, request):
    return site.kb.memoize(f"stale/{request.node.originalname[5:25]}.md", TEXT).path


def row(tab, text):
    return tab.main.locator(".row", has_text=text)


def undo(tab, message):
    tab.press("Undo", tab.page.locator(".toast", has_text=message))


def test_notices_and_facts_change_as_they_were_shown(tab, site):
    kb = site.kb
    tab.provoke("409")
    before = kb.get("pinned.md").text
    notices = "".join(f"### Tide\n\n{each} water.\n\n" for each in ("High", "Low", "Slack"))
    kb.edit("pinned.md", f"Mind the <gap>.\n\n{notices}")
    tab.go("pinned")
    tab.sees("Mind the <gap>.")
    # The second click falls on the button that has moved up into its place.
    place = row(tab, "Low water").get_by_label("Remove Tide").bounding_box()
    tab.page.mouse.click(place["x"] + 9, place["y"] + 9)
    expect(row(tab, "Low water")).to_have_count(0)
    tab.page.mouse.down(click_count=2)
    tab.page.mouse.up(click_count=2)
    undo(tab, "Notice removed")
    expect(row(tab, "water")).to_contain_text(["High", "Low", "Slack"])

    tab.press("Edit Tide", row(tab, "Low water"))
    tab.dialog.get_by_label("Level").select_option("critical")
    kb.pinned.update("Tide", text="Ebb.", if_version=kb.pinned.ls().pinned[1].version)
    tab.press("Save", tab.dialog)
    tab.sees("has changed since it was shown")
    tab.press("Edit Tide", row(tab, "Ebb."))
    tab.press("Save", tab.dialog)
    expect(row(tab, "Ebb.")).to_contain_text("critical")
    assert [each.text for each in kb.pinned.ls().pinned] == ["High water.", "Ebb.", "Slack water."]
    kb.edit("pinned.md", before)

    kb.fact.set("quay", "ramp", "angle", "10", note="By eye")
    tab.go("facts?q=angle")
    tab.press("Edit angle")
    tab.dialog.get_by_label("Note").fill("")
    kb.fact.set("quay", "ramp", "angle", "12", note="By eye")
    tab.press("Set", tab.dialog)
    expect(row(tab, "angle: 12")).to_be_visible()
    tab.press("Edit angle")
    tab.dialog.get_by_label("Value").fill(" ")
    tab.press("Set", tab.dialog)
    expect(tab.dialog).to_contain_text("Give a value")
    tab.dialog.get_by_label("Value").fill("12")
    tab.press("Set", tab.dialog)
    expect(row(tab, "angle: 12")).not_to_contain_text("By eye")
    tab.press("Delete angle")
    undo(tab, "Fact deleted")
    expect(row(tab, "angle: 12")).to_be_visible()


def test_a_revert_and_its_undo_keep_what_came_later(tab, site, path):
    kb = site.kb
    tab.provoke("409")
    bad = kb.edit(path, TEXT.replace("80", "81")).commit
    tab.go(f"history/{path}")
    kb.append(path, "Appended.")
    tab.press("Revert to this")
    tab.sees("has changed since it was read")
    assert "Appended." in on_disk(kb, path)

    tab.go(f"diff/{path}?to={bad}")
    tab.press("Undo this change")
    tab.sees("Undid")
    assert on_disk(kb, path) == TEXT + "Appended.\n"
    kb.append(path, "Again.")
    undo(tab, "Undid")
    tab.sees("Undone.")
    assert on_disk(kb, path) == TEXT.replace("80", "81") + "Appended.\nAgain.\n"


def test_a_draft_outlives_another_tabs_save_and_a_move(tab, site, path):
    kb = site.kb
    tab.provoke("404|409")
    other = Tab(tab.page.context, site.url, None)
    for each, port in ((tab, "81"), (other, "82")):
        each.go(f"edit/{path}")
        each.field("Page text").fill(TEXT.replace("80", port).replace("A line", f"Line {port}"))
    other.field("Page text").fill(TEXT.replace("80", "82").replace("6379", "6380"))
    other.press("Save")
    other.is_at(f"page/{path}")
    other.page.close()
    tab.page.reload()
    tab.press("Merge both")
    clashing = "<<<<<<< current\nThe API is on 82.\n=======\nThe API is on 81.\n>>>>>>> copy\n"
    merged = TEXT.replace("A line", "Line 81").replace("6379", "6380")
    expect(tab.field("Page text")).to_have_value(merged.replace("The API is on 80.\n", clashing))

    tab.field("Page text").fill(merged)
    kb.mv(path, "stale/elsewhere.md")
    tab.press("Save")
    tab.is_at("edit/stale/elsewhere.md")
    tab.sees("These are your unsaved changes")
    tab.press("Save")
    tab.is_at("page/stale/elsewhere.md")
    assert on_disk(kb, "stale/elsewhere.md") == merged
    tab.go("pages/stale")
    expect(tab.main).not_to_contain_text("Unsaved")
    tab.open(f"page/{path}")
    tab.is_at("page/stale/elsewhere.md")


def test_a_hand_merge_outlives_a_resolution_elsewhere(tab, site, path):
    kb = site.kb
    tab.provoke("404")
    with KnowledgeBase.open(kb.root.parent / "laptop") as laptop:
        clash(kb, laptop, path, "80", "81", "82")
        tab.go(f"conflicts/{kb.conflicts(path).conflicts[0].copy.path}")
        tab.field("Page text").fill(TEXT.replace("80", "83"))
        laptop.sync()
        laptop.resolve(path, "copy")
        laptop.sync()
    kb.sync()
    tab.press("Resolve")
    tab.sees("resolved elsewhere")
    tab.press("Overwrite theirs")
    tab.is_at(f"page/{path}")
    assert on_disk(kb, path) == TEXT.replace("80", "83")


def test_settings_the_sweep_and_lists_show_what_is_stored(tab, site):
    kb = site.kb
    tab.provoke("400|409|ERR_FAILED")
    kb.memoize("knowledge/build-reports/2020-01-01-a.md", "An old build.\n")
    kb.memoize("knowledge/project-notes/2020-01-01-b.md", "An old note.\n")
    kb.config("sweep.project_notes_days", 0)
    tab.go("sweep")
    tab.press("Dry run")
    tab.sees("would expire")
    days = tab.field("sweep.project_notes_days")
    days.fill("many")
    days.press("Enter")
    expect(days).to_have_value("0")
    tab.page.route("**/api/settings/*", lambda route: route.abort(), times=1)
    days.fill("7")
    days.press("Enter")
    expect(days).to_have_value("0")
    tab.press("Reset sweep.project_notes_days")
    expect(days).to_have_value(str(kb.config("sweep.project_notes_days").default))
    tab.press("Sweep now")
    tab.sees("Nothing was swept")
    expect(row(tab, "2020-01-01-b.md")).to_be_visible()
    assert kb.get("knowledge/build-reports/2020-01-01-a.md").status == "active"

    tab.go("history")
    kb.journal.add("Use List<String> here.\n<!-- and this too", title="Types")
    tab.press("Older")
    expect(tab.main.locator(".row").nth(40)).to_be_visible()
    commits = tab.main.locator(".row code").all_inner_texts()
    assert len(commits) == len(set(commits))
    tab.go("journal")
    expect(row(tab, "Types")).to_contain_text("Use List<String> here. <!-- and this too")
    tab.page.go_back()
    expect(tab.main.locator(".row").nth(40)).to_be_attached()


def test_holds_status_time_and_sign_in_on_a_base_of_its_own(open_tab, machines, hub, tmp_path):
    clock = FakeClock("2026-06-01T03:00:00")
    [kb] = machines(1, clock=clock)
    kb.memoize_all([NewPage(f"{quay}/{n}.md", f"{quay} {n}\n") for quay in "ab" for n in range(12)])
    kb.memoize("zeppelin.md", "A zeppelin left.\n")
    wiki = tmp_path / "wiki"
    wiki.mkdir()
    (wiki / "home.md").write_text("Mounted.\n")
    kb.source.mount("kb-wiki", wiki)
    clock.time = datetime.now(UTC)
    shutil.rmtree(kb.root / "a")
    save(kb, "keys.md", f"The token is {SECRET}.\n")
    save(kb, "keys.json", f'"{SECRET}"')
    with served(kb) as server:
        tab = open_tab(server.token, server, timezone_id="America/Los_Angeles")
        tab.provoke("401|409|503|ERR_")
        tab.page.clock.install(time="2026-06-02T03:00:00Z")
        tab.go("holds")
        tab.press("Confirm the deletion")
        (kb.root / "b/0.md").unlink()
        tab.press("Confirm the deletion", tab.dialog)
        tab.sees("13 files vanished")
        tab.press("Restore them")
        tab.sees("13 files restored")
        expect(tab.main).not_to_contain_text("vanished")
        tab.press("Delete", row(tab, "keys.json"))
        tab.press("Delete", tab.dialog)
        expect(row(tab, "keys.json")).to_have_count(0)
        tab.press("Edit")
        tab.field("Page text").fill("The token is in the vault.\n")
        tab.press("Save")
        tab.is_at("page/keys.md")
        assert (kb.status().held, on_disk(kb, "keys.md")) == ([], "The token is in the vault.\n")

        # It was written at 20:00 on 31 May, by the reader's clock.
        tab.go("search?q=zeppelin&at=2026-05-31")
        expect(tab.main.locator(".hit")).to_have_count(1)
        tab.field("Time").fill("19:58")
        tab.sees("Nothing found")
        tab.go("today")
        tab.sees("Due by Jun 1, 2026")
        tab.go("edit/@kb-wiki/home.md")
        tab.sees("A mount is read-only")
        tab.go("new/why")
        tab.field("Page text").fill("New.\n")
        tab.field("Reason").fill("It was missing")
        tab.press("Create page")
        expect(tab.main.locator(".last-change")).to_contain_text("It was missing")

        def settles_on(words):
            def shows():
                tab.page.clock.fast_forward(5000)
                return words in tab.page.locator("header.top").inner_text()

            eventually(shows)

        tab.go("status")
        kb.remote(tmp_path / "away.git")
        tab.press("Sync now")
        settles_on("Remote offline")
        expect(tab.main.locator(".columns")).to_contain_text("Remote offline")
        kb.remote(hub)
        kb.sync()
        settles_on("Synced")
        expect(tab.main).not_to_contain_text("offline")
        kb.remote(unset=True)
        settles_on("No remote")
        shutil.rmtree(wiki)
        tab.press("Sync now")
        settles_on(": kb-wiki")

        tab.page.goto(f"{server.url}/?token=dead#/status")
        tab.sees("That link no longer works.")
        tab.field("Token").fill("wrong")
        tab.press("Sign in", tab.page)
        expect(tab.page.get_by_role("alert")).to_contain_text("copied whole")
        tab.press("Go on as operator", tab.page)
        tab.sees("Index and daemon")
    settles_on("Server unreachable")
    expect(tab.main).not_to_contain_text("to push")
