"""Time zones, in a real browser."""

from playwright.sync_api import expect

from tests.dashboard.browsing import OWNER, assert_usable, go
from tests.support.cast import PASSWORD
from tests.support.server import Server

ZONE = "America/Los_Angeles"


def test_projects_start_in_the_browsers_zone_and_a_user_can_have_another(browser, tmp_path):
    with Server(tmp_path) as server, browser.new_page(timezone_id=ZONE) as page:
        zone = page.get_by_role("combobox", name="Time zone")
        page.goto(server.setup_link)
        page.get_by_label("Email").fill(OWNER)
        page.get_by_label("Password").fill(PASSWORD)
        expect(zone).to_have_value(ZONE)
        page.get_by_role("button", name="Create account").click()
        go(page, "Settings")
        expect(zone).to_have_value(ZONE)
        zone.select_option("Europe/Lisbon")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("Project saved.")).to_be_visible()

        page.goto(f"{server.url}/p/my-assistant/entities/user/?id=ana")
        expect(page.get_by_role("main")).to_contain_text("Europe/Lisbon (the project’s)")
        page.get_by_role("link", name="Change").click()
        zone.select_option("Asia/Tokyo")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("Time zone saved.")).to_be_visible()
        expect(page.get_by_role("main")).to_contain_text("Asia/Tokyo")
        assert_usable(page)

        page.locator(".switcher").click()
        page.get_by_role("link", name="New project").click()
        page.get_by_role("dialog").get_by_label("Name").fill("Second")
        page.get_by_role("button", name="Create project").click()
        page.wait_for_url("**/p/second/")
        go(page, "Settings")
        expect(zone).to_have_value(ZONE)
