"""Chromium, driven as a person would."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.programs import require

PATIENCE_MS = 60_000
_LEAVE = """() => {
  document.getElementById("toasts")?.replaceChildren();
  document.activeElement.blur();
  location.hash = "#/nowhere";
}"""
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium():
    program = require("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_OFFLINE)
        try:
            yield browser
        finally:
            browser.close()


class Tab:
    def __init__(self, context, url, token):
        context.set_default_timeout(PATIENCE_MS)
        self.page = page = context.new_page()
        self.main = page.locator("main")
        self.dialog = page.get_by_role("dialog")
        self.requests = []
        self._url, self._query = url, f"?token={token}" if token else ""
        self._errors, self._expected = [], []
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self._errors.append(str(error)))
        page.on("console", self._logged)

    def _logged(self, message):
        if message.type == "error":
            self._errors.append(f"{message.text} {message.location['url']}")

    def provoke(self, pattern):
        """Chromium logs each refused request, also one that the page then deals with."""
        self._expected.append(pattern)

    def open(self, address=""):
        query, self._query = self._query, ""
        self.page.goto(f"{self._url}/{query}#/{address}")

    def go(self, address):
        """Shows a view, and waits until all of it has loaded."""
        if self.page.url != f"{self._url}/#/{address}":
            self.page.evaluate("document.querySelector('main')?.setAttribute('aria-busy', 'true')")
            self.open(address)
        self.page.wait_for_selector("main[aria-busy=false]")
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0)

    def press(self, name, within=None):
        place = within or self.main
        roles = [place.get_by_role(role, name=name, exact=True) for role in ("button", "link")]
        roles[0].or_(roles[1]).click()

    def choose(self, name):
        self.press("More actions")
        self.page.get_by_role("menuitem", name=name).click()

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def sees(self, text):
        expect(self.page.locator("body")).to_contain_text(text)

    def is_at(self, address):
        expect(self.page).to_have_url(f"{self._url}/#/{address}")

    def leave(self):
        """Makes the tab ready for another test, and gives the errors that were not provoked."""
        self.page.unroute_all()
        self.page.evaluate(_LEAVE)
        errors = [e for e in self._errors if not any(re.search(p, e) for p in self._expected)]
        self.requests, self._errors, self._expected = [], [], []
        return errors
