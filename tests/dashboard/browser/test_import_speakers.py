from playwright.sync_api import expect

from tests.dashboard.browser.test_imports import drop


def test_in_a_large_group_the_user_can_be_named(tab):
    drop(tab, "sender,text\n" + "".join(f"P{n},Hello {n}\n" for n in range(60)))
    tab.fill("The user, if not listed", "P57")
    tab.press("Update preview")
    expect(tab.page.get_by_label("P57", exact=True)).to_have_value("user")
