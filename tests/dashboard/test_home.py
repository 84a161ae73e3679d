"""The first screen, the preview and rendered pages, in the browser."""

from playwright.sync_api import expect

from tests.dashboard.scene import SKIFF, converse, working


def row(tab, text):
    return tab.main.locator(".row", has_text=text)


def test_what_was_learned_is_filtered_edited_replaced_and_forgotten(tab, site):
    kb = site.kb
    cy = working(kb, "cy", "ines", "gemini", "acme/pier")
    cy.remember("Lock the <b>gate</b> at nine.", rule=True)
    cy.remember("The winch takes two tonnes.")
    tab.go("")
    expect(tab.main.locator("h3.date + .row").first).to_contain_text("two tonnes")
    for label, value in (("Person", "ines"), ("Client", "gemini"), ("Project", "acme/pier")):
        tab.go("home")
        tab.field(label).select_option(value)
        expect(tab.main.get_by_role("button", name="Forget", exact=True)).to_have_count(2)
        expect(tab.field(label)).to_be_focused()

    tab.press("Edit", row(tab, "<b>gate</b>"))
    tab.dialog.get_by_role("textbox").fill("Lock the gate at ten.")
    tab.press("Save", tab.dialog)
    expect(row(tab, "gate at ten")).to_contain_text("Rule for cy")
    assert "- Lock the gate at ten." in cy.recall().context

    tab.press("Replace", row(tab, "two tonnes"))
    tab.dialog.get_by_role("textbox").fill("The winch takes three tonnes.")
    tab.press("Replace", tab.dialog)
    expect(row(tab, "two tonnes")).to_have_count(0)
    row(tab, "three tonnes").get_by_role("button", name="Forget").dblclick()
    expect(row(tab, "three tonnes")).to_have_count(0)
    tab.press("Undo", tab.page.locator(".toast", has_text="Forgotten"))
    expect(row(tab, "three tonnes")).to_be_visible()
    expect(row(tab, "gate at ten")).to_be_visible()


def test_an_edit_of_what_has_since_changed_is_refused_and_its_text_kept(tab, site):
    cy = working(site.kb, "cy", "ines", "gemini", "acme/slip")
    cy.fact.set("slip", "ramp", "width", "4 m")
    tab.go("home?project=acme%2Fslip")
    tab.press("Edit", row(tab, "4 m"))
    tab.dialog.get_by_role("textbox").fill("5 m")
    cy.fact.set("slip", "ramp", "width", "6 m")
    tab.provoke("409.*/api/learned/edit")
    tab.press("Save", tab.dialog)
    tab.sees("has changed since it was shown")
    assert cy.fact.ls("slip").facts[0].value == "6 m"
    tab.press("Edit", row(tab, "6 m"))
    expect(tab.dialog).to_contain_text("has become “6 m”")
    tab.press("Save", tab.dialog)
    expect(row(tab, "width: 5 m")).to_be_visible()


def test_a_review_item_is_settled_in_one_click_as_it_was_shown(tab, site):
    kb = site.kb
    cy = working(kb, "cy", "ines", "gemini", "acme/buoy")
    old, new = (cy.remember(f"The beacon listens on port {port}.").path for port in (71, 72))
    tab.go("home?review=50")
    choice = tab.main.locator(".choice", has_text="port 72")
    kb.append(old, "It is red.")
    tab.provoke("409.*/api/review")
    tab.press("This is right", choice)
    tab.sees("has changed since it was shown")
    assert kb.get(old).status == "active"
    tab.sees("That forgets all of the other page")
    tab.press("This is right", choice)
    expect(choice).to_have_count(0)
    assert [kb.get(path).status for path in (old, new)] == ["retracted", "active"]


def test_a_conversation_shows_turn_by_turn_and_equals_its_preview(tab, open_tab, site):
    site.kb.remember("The capstan is greased monthly.", project=SKIFF)
    site.kb.remember("The capstan is greased by the yard.", project="acme/kiosk")
    prompt = "when is the capstan greased, <i>please</i>?"
    given = converse(site.kb, "browser-1", prompt)
    tab.go("home")
    tab.press(prompt)
    turn = tab.main.locator("section.box", has_text=prompt)
    expect(turn.locator("li", has_text="greased monthly")).to_contain_text(" B")
    expect(turn.locator("li", has_text="by the yard")).to_contain_text("another project's")

    tab.go("context")
    for label, text in (("Task", prompt), ("Agent", "Ada"), ("Project", SKIFF)):
        tab.field(label).fill(text)
    tab.press("Preview")
    tab.sees("another project's (acme/kiosk)")
    assert tab.main.locator("pre").all_text_contents() == given

    other = open_tab(site.new_token("operator", "jon"))
    other.go("told?conversation=browser-1")
    other.sees("shows only to its own person")
    expect(other.main).not_to_contain_text("please")


def test_a_page_shows_as_its_author_sees_it(tab, site):
    kb = site.kb
    kb.memoize("shown/tides.md", "# Tides\n\n## Spring\n\nHigh. ^high\n\n## Neap\n\nLow.\n")
    text = "Fare[^a] $\\color{red}x^2$ %%aside%% [[tides#^high]]\n\n![[tides#Spring]]\n\n[^a]: Why"
    kb.memoize("shown/fares.md", text)
    tab.go("page/shown/fares.md")
    page = tab.main.locator(".markdown").first
    expect(page.locator("math msup")).to_have_css("color", "rgb(255, 0, 0)")
    expect(page.locator(".embedded .markdown")).to_have_text("SpringHigh.")
    expect(page).not_to_contain_text("aside")
    tab.press("[1]")
    expect(page.locator(".footnote-backref")).to_be_focused()
    tab.is_at("page/shown/fares.md")
    tab.press("tides › ^high")
    expect(tab.main.locator("[data-target]")).to_have_text("High.")
