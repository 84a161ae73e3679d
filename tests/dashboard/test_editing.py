import pytest
from playwright.sync_api import expect

from tests.bases import eventually, on_disk, save

TEXT = "# Ports\n\nThe API is on 80.\n\nA line between.\n\nThe cache is on 6379.\n"


@pytest.fixture
def path(site, request):
    """A page of the test's own."""
    return site.kb.memoize(f"editing/{request.node.originalname}.md", TEXT, replace=True).path


def type_in(tab, path, text):
    tab.go(f"edit/{path}")
    tab.field("Page text").fill(text)


def test_a_page_is_validated_as_it_is_typed_and_created(tab, site):
    tab.go("pages/team")
    tab.press("New page")
    tab.field("Path").fill("team/harbour")
    tab.field("Page text").fill("---\ntitle: Plan: two\n---\nSee [[nowhere]].\n")
    expect(tab.field("Validation").get_by_role("button")).to_contain_text(["Line 2", "Line 4"])
    tab.field("Page text").fill("# Harbour\n\nSee [[deploy]].\n")
    expect(tab.field("Validation")).to_have_text("No problems")
    expect(tab.field("Preview").get_by_role("heading")).to_have_text("Harbour")
    tab.page.keyboard.press("Control+s")
    tab.is_at("page/team/harbour.md")
    assert on_disk(site.kb, "team/harbour.md") == "# Harbour\n\nSee [[deploy]].\n"


def test_saving_twice_keeps_the_files_encoding_and_line_ends(tab, site):
    save(site.kb, "editing/notepad.md", "Één\r\ntwo\r\n".encode("utf-16"))
    site.kb.commit()
    type_in(tab, "editing/notepad.md", "Één\ntwo\nthree\n")
    tab.page.keyboard.press("Control+s")
    tab.sees("Saved.")
    tab.field("Page text").fill("Één\nthree\n")
    tab.field("Reason").fill("Two was wrong")
    tab.press("Save")
    expect(tab.main.locator(".last-change")).to_contain_text("Two was wrong")
    assert site.kb.get_bytes("editing/notepad.md") == "Één\r\nthree\r\n".encode("utf-16")


def test_a_stale_edit_loses_neither_side(tab, site, path):
    tab.provoke("409")
    type_in(tab, path, TEXT.replace("80", "81"))
    site.kb.edit(path, TEXT.replace("6379", "6380"))
    tab.page.keyboard.press("Control+s")
    expect(tab.main.get_by_role("alert")).to_contain_text("changed while you were editing")
    expect(tab.main.locator("ins")).to_have_text("6380")
    assert "81" not in on_disk(site.kb, path)

    both = TEXT.replace("80", "81").replace("6379", "6380")
    tab.press("Merge both")
    expect(tab.field("Page text")).to_have_value(both)
    tab.press("Save")
    tab.is_at(f"page/{path}")
    assert on_disk(site.kb, path) == both


def test_a_draft_outlives_navigation_a_reload_and_the_page(tab, site, path):
    type_in(tab, path, "Not saved.\n")
    tab.go("pages/editing")
    tab.page.reload()
    site.kb.rm(path)
    tab.provoke("404")
    tab.press(path, tab.main.get_by_role("note"))
    expect(tab.field("Page text")).to_have_value("Not saved.\n")
    tab.press("Save it again")
    tab.is_at(f"page/{path}")
    assert on_disk(site.kb, path) == "Not saved.\n"
    tab.go("pages/editing")
    expect(tab.main).not_to_contain_text("Unsaved")


def test_a_save_waits_for_a_new_token(open_tab, site, path):
    first = site.kb.token.create("short-lived", "member", identity="mara").token
    tab = open_tab(first)
    tab.provoke("401")
    type_in(tab, path, "Typed before the token went.\n")
    site.kb.token.revoke("short-lived")
    tab.main.get_by_role("button", name="Save").dispatch_event("click")
    tab.field("Token").fill(site.new_token("member", "mara"))
    tab.press("Sign in", tab.dialog)
    tab.is_at(f"page/{path}")
    assert on_disk(site.kb, path) == "Typed before the token went.\n"


def test_a_diff_marks_words_and_a_revert_can_be_undone(tab, site, path):
    changed = TEXT.replace("on 80", "on port 8080")
    site.kb.edit(path, changed, message="Leave the low ports")
    tab.go(f"history/{path}")
    tab.press("Leave the low ports")
    expect(tab.main.locator("del")).to_have_text("80")
    expect(tab.main.locator("ins")).to_have_text("port 8080")

    tab.press("History")
    tab.press("Revert to this")
    tab.sees("Reverted to")
    assert on_disk(site.kb, path) == TEXT
    tab.press("Undo", tab.page)
    tab.sees("Undone.")
    assert on_disk(site.kb, path) == changed


def test_a_page_is_retracted_restored_pinned_moved_and_deleted(tab, site, path):
    tab.go(f"page/{path}")
    tab.choose("Retract")
    tab.press("Restore")
    expect(tab.main).not_to_contain_text("Retracted")
    tab.choose("Pin")
    expect(tab.main.locator(".frontmatter")).to_contain_text("importance")
    site.kb.append("journal/agent.md", f"See [the ports](../{path}).")
    tab.choose("Move or rename")
    tab.dialog.get_by_label("New path").fill("editing/moved")
    tab.page.keyboard.press("Enter")
    tab.sees("could not be updated: journal/agent.md")
    expect(tab.main.locator(".crumbs")).to_contain_text("moved.md")
    tab.choose("Delete")
    tab.press("Delete", tab.dialog)
    tab.is_at("pages/editing")

    tab.provoke("404")
    tab.go("page/editing/moved.md")
    tab.press("Restore")
    tab.sees("The API is on 80.")
    assert site.kb.get("editing/moved.md").meta["importance"] == 1


def test_the_journal_warns_before_an_edit(tab, site):
    tab.go("edit/journal/agent.md")
    tab.sees("The journal is append-only")
    tab.press("Edit it anyway")
    tab.field("Page text").fill("# Journal\n")
    tab.page.keyboard.press("Control+s")
    eventually(lambda: on_disk(site.kb, "journal/agent.md") == "# Journal\n")
