from urllib.parse import quote

from playwright.sync_api import expect

from gitmem.features.pages.writing import NewPage
from tests.bases import save

PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"/>'


def test_search_follows_typing_and_the_keyboard(tab):
    tab.go("status")
    tab.page.keyboard.press("/")
    tab.page.keyboard.type("drain skiffctl migra")
    tab.is_at("search?q=drain+skiffctl+migra")
    first = tab.main.locator(".hit").first
    expect(first).to_contain_text("runbooks/deploy.md")
    expect(first).to_contain_text("human trust")
    expect(first.locator("mark", has_text="migrations").first).to_be_visible()

    tab.page.keyboard.press("ArrowDown")
    tab.page.keyboard.press("Escape")
    expect(tab.field("Search memory")).to_be_focused()
    tab.page.keyboard.press("ArrowDown")
    tab.page.keyboard.press("Enter")
    tab.is_at("page/runbooks/deploy.md")
    tab.page.go_back()
    expect(tab.field("Search memory")).to_have_value("drain skiffctl migra")


def test_filters_narrow_the_search_and_are_in_the_address(tab, site):
    site.kb.memoize("browsing/emoji.md", "🚢🚢 A zeppelin left.\n")
    tab.go("search?q=zeppelin")
    expect(tab.main.locator("mark")).to_have_text("zeppelin")
    tab.field("As of").fill("2020-01-01")
    tab.sees("Nothing found")

    tab.go("search?q=redis&tag=queue")
    tab.main.get_by_label("Status").select_option("superseded")
    tab.is_at("search?q=redis&tag=queue&status=superseded")
    expect(tab.main.locator(".hit")).to_contain_text(["ADR-0001"])
    expect(tab.main.locator(".hit")).to_have_count(1)


def test_links_backlinks_the_chain_and_the_tree_lead_to_pages(tab):
    tab.go("page/runbooks/deploy.md")
    tab.press("rollback", tab.main.locator(".markdown"))
    tab.is_at("page/runbooks/rollback.md")
    expect(tab.field("Backlinks")).to_contain_text("Deploying Skiff")

    tab.page.get_by_role("treeitem", name="decisions").press("ArrowRight")
    expect(tab.page.get_by_role("treeitem", name="0001-redis-queue.md")).to_be_visible()
    tab.page.keyboard.press("ArrowDown")
    tab.page.keyboard.press("Enter")
    tab.sees("Superseded by decisions/0002-postgres-queue.md")
    tab.press("History")
    links = tab.field("Supersession chain").get_by_role("link")
    expect(links).to_contain_text(["ADR-0001", "ADR-0002"])


def test_long_lists_come_a_part_at_a_time(tab, site):
    site.kb.memoize_all([NewPage(f"many/{n:03}.md", f"Berth {n}\n") for n in range(130)])
    tab.go("pages/many")
    rows = tab.main.locator("a.row")
    expect(rows).to_have_count(100)
    tab.press("Show more")
    expect(rows).to_have_count(130)
    tab.go("sources")
    tab.page.go_back()
    expect(rows).to_have_count(130)
    site.kb.rm("many", recursive=True)

    tab.go("history")
    expect(tab.main.locator(".row")).to_have_count(40)
    tab.press("Older")
    expect(tab.main.locator(".row").nth(40)).to_be_visible()
    listings = [url for url in tab.requests if "/api/pages?" in url or "/api/history" in url]
    assert all("limit=" in url for url in listings)


def test_a_remote_image_waits_to_be_asked_for(tab, site):
    remote = "https://images.example.invalid/map.svg"
    tab.page.route(remote, lambda route: route.fulfill(body=PICTURE, content_type="image/svg+xml"))
    save(site.kb, "browsing/files/quay cafe\u0301.svg", PICTURE)
    site.kb.commit()
    site.kb.memoize("browsing/images.md", f"![[quay café.svg]]\n\n![A map]({remote})\n")
    tab.go("page/browsing/images.md")
    expect(tab.main.get_by_role("img", name="quay café.svg")).to_have_js_property(
        "naturalWidth", 40
    )
    assert remote not in tab.requests

    tab.press("Load image from images.example.invalid")
    expect(tab.main.locator("iframe")).to_have_css("width", "40px")
    assert remote in tab.requests


def test_a_hostile_page_runs_nothing(open_tab, site):
    """With the content security policy off, so that the escaping alone is what is tested."""
    markup = "<img src=x onerror=window.ran=1><script>window.ran=1</script>"
    path = "hostile/'><img src=x onerror=window.ran=1> javascript:ran=1 #?%41.md"
    body = (
        f"{markup}\n\n# Xylophone {markup}\n\n[one](javascript:window.ran=1) "
        '<a href=" jav&#x61;script:window.ran=1" onclick="window.ran=1">two</a> '
        "[[javascript:window.ran=1|three]] <svg onload=window.ran=1></svg>\n"
    )
    meta = {"link": "javascript:window.ran=1", "related": "javascript:window.ran=1", "x": markup}
    site.kb.memoize(
        path, body, title=markup, tags=["<script>ran=1</script>"], meta=meta, message=markup
    )
    site.kb.acting_as("agent:bo").memoize("knowledge/hostile.md", body, message=markup)
    site.kb.note(body, title=markup)
    tab = open_tab(bypass_csp=True)
    own = [f"{view}/{quote(path)}" for view in ("page", "edit", "history", "diff")]
    others = ["pages/hostile", "search?q=xylophone", "proposals", "inbox", "context?task=xylophone"]
    for address in own + others:
        tab.go(address)
        expect(tab.main).to_contain_text("onerror=window.ran=1")
        expect(tab.page.locator("body script, [onerror], [onclick], [onload]")).to_have_count(0)
        links = tab.page.locator("a[href]").evaluate_all("all => all.map(a => a.protocol)")
        assert set(links) == {"http:"}
    tab.go(own[0])
    for text in ("two", "three"):
        tab.main.locator(".markdown").get_by_text(text, exact=True).click()
    assert tab.page.evaluate("window.ran") is None
