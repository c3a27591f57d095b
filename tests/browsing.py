"""Helpers for tests that drive Chromium."""

from axe_playwright_python.base import AXE_SCRIPT

from evaluations.accounts import owner, sign_in_link

# Sorted out in the page, since it is slow to carry all that axe-core says to Python. A rule's impact is fixed.
SERIOUS = """async () => {
    const lesser = axe._audit.rules.filter(({ impact }) => ["minor", "moderate"].includes(impact));
    const rules = Object.fromEntries(lesser.map(({ id }) => [id, { enabled: false }]));
    const { violations } = await axe.run({ rules, resultTypes: ["violations"], selectors: false });
    return violations.map(({ id, nodes }) => [id, nodes.slice(0, 3).map(({ html }) => html.slice(0, 160))]);
}"""


def sign_in(page, person=None):
    page.goto(sign_in_link(person or owner()))
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url("**/")


def assert_accessible(page):
    """In light and dark and at 360 px: axe-core finds nothing serious, and the page does not scroll sideways."""
    size = page.viewport_size
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    for scheme, viewport in (("dark", {"width": 360, "height": 740}), ("light", size)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(viewport)
        serious = page.evaluate(SERIOUS)
        assert not serious, f"{page.url} ({scheme}): {serious}"
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"], (
            f"{page.url} overflows"
        )
