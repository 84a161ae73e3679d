import re
import shutil

from playwright.sync_api import expect

from gitmem import KnowledgeBase
from gitmem.features.pages.writing import NewPage
from tests.bases import eventually, on_disk, refused
from tests.dashboard.scene import clash
from tests.serving import served


def card(tab, text):
    return tab.main.locator("section.box", has_text=text)


def row(tab, text):
    return tab.main.locator(".row", has_text=text)


def test_a_proposal_is_approved_or_rejected_from_its_diff(tab, site):
    kb, bo = site.kb, site.kb.acting_as("agent:bo")
    bo.memoize("knowledge/tides.md", "-- Spring tides close the slip.\n")
    bo.memoize("knowledge/rumour.md", "The ferry can fly.\n")
    tab.go("proposals")
    review = tab.page.locator("nav.tabs a", has_text="Review")
    expect(review).to_have_attribute("href", re.compile("proposals"))
    expect(card(tab, "tides.md").locator("td.added").last).to_contain_text("-- Spring tides")
    tab.press("Approve", card(tab, "tides.md"))
    expect(card(tab, "tides.md")).to_have_count(0)
    assert "Spring tides" in on_disk(kb, "knowledge/tides.md")

    tab.press("Reject", card(tab, "rumour.md"))
    tab.press("Reject", tab.dialog)
    expect(card(tab, "rumour.md")).to_have_count(0)
    assert not (kb.root / "knowledge/rumour.md").exists()


def test_a_conflict_is_resolved_by_choosing_or_by_hand(tab, site):
    kb = site.kb
    with KnowledgeBase.open(kb.root.parent / "laptop") as laptop:
        for name in ("chosen", "merged"):
            path = kb.memoize(f"review/{name}.md", "The gate opens at six.\n").path
            clash(kb, laptop, path, "six", "seven", "eight")
    copy = kb.conflicts("review/chosen.md").conflicts[0].copy.text
    tab.go("conflicts")
    assert set(card(tab, "chosen.md").locator("ins, del").all_inner_texts()) == {"seven", "eight"}
    tab.press("Keep copy", card(tab, "chosen.md"))
    expect(card(tab, "chosen.md")).to_have_count(0)
    assert on_disk(kb, "review/chosen.md") == copy

    tab.press("Merge by hand", card(tab, "merged.md"))
    expect(tab.field("Validation")).to_contain_text("marker")
    tab.field("Page text").fill("The gate opens at half past seven.\n")
    tab.press("Resolve")
    tab.is_at("conflicts")
    assert on_disk(kb, "review/merged.md") == "The gate opens at half past seven.\n"
    assert [each.path for each in kb.conflicts().conflicts if "review/" in each.path] == []


def test_a_mass_deletion_is_restored(tab, site):
    kb = site.kb
    kb.memoize_all([NewPage(f"berths/{n}.md", f"Berth {n}\n") for n in range(40)])
    shutil.rmtree(kb.root / "berths")
    eventually(lambda: kb.status().state == "held")
    tab.go("holds")
    tab.press("Restore them", card(tab, "40 files vanished"))
    tab.sees("40 files restored.")
    assert on_disk(kb, "berths/39.md") == "Berth 39\n"


def test_a_new_base_under_no_auth_has_empty_views_and_joins_a_remote(
    open_tab, kb, machines, hub, clock
):
    [other] = machines(1, clock=clock)
    other.memoize("theirs.md", "From the other machine.\n")
    other.sync()
    kb.memoize("ours.md", "From this one.\n")
    kb.remote(hub)
    refused("unrelated_history", kb.sync)
    with served(kb, auth=False) as server:
        tab = open_tab(token=None, server=server)
        for address in ("inbox", "proposals", "conflicts", "pinned", "notes", "facts", "today"):
            tab.go(address)
            expect(tab.main.locator(".blank").first).to_be_visible()
        tab.go("holds")
        tab.press("Join", card(tab, "Sync has stopped"))
        tab.press("Join", tab.dialog)
        tab.sees("Nothing is on hold")
        tab.page.goto("about:blank")
    assert on_disk(kb, "theirs.md") == "From the other machine.\n"


def test_notes_are_added_persisted_promoted_and_consolidated(tab, site):
    kb = site.kb
    kb.note("Ropes are checked weekly.", title="Ropes")
    kb.note("Flares expire in May.", title="Flares")
    tab.go("inbox")
    tab.field("Quick note").fill("The ramp ices over first.")
    tab.go("pages")
    tab.go("inbox")
    tab.field("Quick note").press("Control+Enter")
    expect(row(tab, "The ramp ices over first")).to_be_visible()
    expect(tab.field("Quick note")).to_have_value("")

    tab.press("Persist", row(tab, "Ropes"))
    expect(row(tab, "Ropes")).to_have_count(0)
    tab.press("Promote", row(tab, "Flares"))
    tab.dialog.get_by_label("Category").fill("safety")
    tab.press("Promote", tab.dialog)
    expect(row(tab, "Flares")).to_have_count(0)
    tab.press("Consolidate")
    expect(row(tab, "The ramp")).to_have_count(0)
    assert "Ropes are checked weekly." in on_disk(kb, "notes.md")
    assert [page.title for page in kb.ls("knowledge/safety").pages] == ["Flares"]


def test_what_is_pinned_and_taught_shows_in_an_agents_context(tab, site):
    tab.go("pinned")
    tab.press("Pin a notice")
    tab.dialog.get_by_label("Title").fill("Freeze")
    tab.dialog.get_by_label("Text").fill("No release on **Friday**.")
    tab.press("Save", tab.dialog)
    expect(row(tab, "Freeze").locator("strong")).to_have_text("Friday")

    tab.go("lessons")
    tab.press("Give feedback")
    tab.dialog.get_by_label("What should agents do?").fill("Name the sailing in each log line.")
    tab.dialog.get_by_label("Agent", exact=True).fill("ada")
    tab.press("Record", tab.dialog)
    tab.sees("Recorded.")
    tab.press("Fold signals")
    tab.sees("Folded ")
    expect(card(tab, "Name the sailing")).to_contain_text("For ada")
    expect(card(tab, "Name the sailing")).to_contain_text("Evidence 1")

    tab.go("context")
    tab.field("Task").fill("checked sailing")
    tab.field("Agent").fill("ada")
    tab.main.get_by_label("Given as").select_option("block")
    tab.press("Preview")
    tab.sees("For the agent ada, outside any project. The pages that bear")
    given = site.kb.acting_as("agent:ada").context("checked sailing").context
    assert "No release on" in given and "Name the sailing" in given
    assert tab.main.locator("pre").text_content() == given


def test_facts_settings_and_the_sweep(tab, site):
    kb = site.kb
    tab.go("facts")
    tab.press("Edit port")
    tab.dialog.get_by_label("Value").fill("6543")
    tab.press("Set", tab.dialog)
    expect(row(tab, "port: 6543")).to_contain_text("PgBouncer")

    tab.go("settings?q=sweep.rollup")
    tab.field("sweep.rollup").fill("9")
    tab.page.keyboard.press("Enter")
    tab.sees("sweep.rollup saved.")
    assert kb.config("sweep.rollup").value == 9

    old = kb.memoize(
        "knowledge/reviews/2020-01-01-old.md", "Long ago.\n", meta={"agent": "bo"}
    ).path
    tab.go("sweep")
    tab.press("Dry run")
    expect(card(tab, "would expire")).to_contain_text(old)
    assert kb.get(old).status == "active"
    tab.press("Sweep now")
    expect(row(tab, old).get_by_role("button", name="Restore")).to_be_visible()
    assert kb.get(old).status == "expired"
