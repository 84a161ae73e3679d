import pytest
from playwright.sync_api import expect

EVERY_VIEW = [
    *("pages", "page/runbooks/deploy.md", "edit/runbooks/deploy.md", "new", "file/gitmem.yaml"),
    *("search?q=deploy", "history", "diff/runbooks/deploy.md", "inbox", "proposals", "conflicts"),
    *("holds", "pinned", "notes", "lessons", "facts", "journal", "today", "sweep", "context"),
    *("status", "sources", "problems", "settings", "home", "told"),
    *("told?conversation=skiff-2", "context?task=deploy&agent=ada&as=block"),
]
PHONE = {"width": 375, "height": 700}


def test_a_typed_token_signs_in_until_signing_out(open_tab, site):
    tab = open_tab(token=None)
    tab.provoke("401.*/api/me")
    tab.open("page/runbooks/deploy.md")
    tab.field("Token").fill("wrong")
    tab.page.keyboard.press("Enter")
    expect(tab.page.get_by_role("alert")).to_contain_text("token")

    tab.field("Token").fill(f" {site.token} ")
    tab.page.keyboard.press("Enter")
    tab.sees("Deploying Skiff")
    tab.page.reload()
    tab.press("operator", tab.page)
    tab.page.get_by_role("menuitem", name="Sign out").click()
    tab.sees("Sign in to gitmem")
    assert site.token not in tab.page.evaluate("JSON.stringify(localStorage)")


def test_every_view_fits_a_phone_and_asks_only_its_server(open_tab, site):
    tab = open_tab(viewport=PHONE, color_scheme="dark")
    for address in EVERY_VIEW:
        tab.go(address)
        tab.is_at(address)  # The link's token has left the address.
        expect(tab.main.locator("h1").first).to_be_attached()
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], address
    assert all(url.startswith(site.url) for url in tab.requests)
    expect(tab.page.locator("body")).to_have_css("background-color", "rgb(15, 19, 23)")


@pytest.mark.parametrize(
    ("role", "sections", "closed"),
    [
        ("guest", ["Pages", "History"], "inbox"),
        ("member", ["Home", "Pages", "History", "Review", "Memory", "Status"], "settings"),
    ],
)
def test_a_role_is_offered_only_what_it_may_use(open_tab, site, role, sections, closed):
    """No view that it can reach makes a request that is refused: that would be a console error."""
    tab = open_tab(site.new_token(role))
    tab.go("page/public/refunds.md")
    expect(tab.page.locator(".tabs a")).to_contain_text(sections)
    expect(tab.page.locator(".tabs a")).to_have_count(len(sections))
    expect(tab.main.get_by_role("link", name="Edit")).to_have_count(int(role != "guest"))
    expect(tab.page.get_by_role("treeitem", name="agents")).to_have_count(0)
    for address in EVERY_VIEW:
        if "/" not in address and (role != "guest" or address.startswith(("search", "history"))):
            tab.go(address)
    tab.go(closed)
    tab.sees("Not for this token")


def test_a_view_that_fails_can_be_tried_again(tab):
    tab.go("pages")
    tab.provoke("ERR_FAILED")
    tab.page.route("**/api/proposals", lambda route: route.abort(), times=1)
    tab.go("proposals")
    tab.sees("The server cannot be reached")
    tab.press("Try again")
    tab.sees("Roll back sooner")


def test_files_are_public_under_a_strict_policy(site):
    stranger = site.bearing(None)
    shell = stranger.get("/")
    policy = shell.headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy and "http" not in policy
    assert stranger.get("/", headers={"If-None-Match": shell.headers["etag"]}).status_code == 304
    assert stranger.get("/static/%2e%2e/__init__.py").status_code == 404
