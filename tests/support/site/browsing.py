"""Helpers for tests that drive a real browser: signing in, and checks of accessibility and page width."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


def sign_in(page, site, name, password):
    page.goto(f"{site.url}/accounts/login/")
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def assert_accessible(page):
    """Assert that axe finds no serious or critical accessibility violation on the page."""
    violations = Axe().run(page).response["violations"]
    serious = [
        (violation["id"], violation["nodes"][0]["html"])
        for violation in violations
        if violation["impact"] in ("serious", "critical")
    ]
    assert serious == [], page.url


# Lists the ordinary words that the browser has split across two lines. Code may wrap anywhere.
_BROKEN_WORDS = """() => {
  const broken = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (node.parentElement.closest("pre, code, script, svg, textarea, select")) continue;
    for (const word of node.data.matchAll(/(?<!\\S)[A-Za-z]{2,14}(?=[.,:;]?(\\s|$))/g)) {
      const range = new Range();
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      const lines = new Set([...range.getClientRects()].filter((box) => box.width).map((box) => box.top));
      if (lines.size > 1 && !node.parentElement.closest(".unseen")) broken.push(word[0]);
    }
  }
  return broken;
}"""


def assert_accessible_and_responsive(page, views=(("dark", 375),)):
    """Assert that in each colour scheme and width, the page is accessible, fits, and breaks no word."""
    for scheme, width in views:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        expect(page.locator("html"), page.url).to_have_js_property("scrollWidth", width, timeout=20_000)
        assert page.evaluate(_BROKEN_WORDS) == [], page.url
        assert_accessible(page)
