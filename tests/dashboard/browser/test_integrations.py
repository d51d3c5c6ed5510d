from playwright.sync_api import expect

from tests.dashboard.browsing import assert_usable, go


def test_a_snippet_is_found_and_copied(dashboard, site):
    go(dashboard, "Integrations")
    assert_usable(dashboard)
    dashboard.get_by_role("tab", name="Cursor").click()
    expect(dashboard.locator("#snippet-mcp-cursor")).to_be_visible()
    dashboard.locator("#mcp").get_by_role("button", name="Copy").click()
    copied = dashboard.evaluate("navigator.clipboard.readText()")
    assert copied == f"quoth login {site.url} && quoth setup cursor"
