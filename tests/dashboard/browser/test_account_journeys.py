"""Inviting and keys, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import assert_usable, go
from tests.support.cast import PASSWORD


@pytest.fixture
def fresh(dashboard):
    """The owner's tab on a project made from the switcher. It is deleted from Settings after."""
    page = dashboard
    page.locator(".switcher").click()
    page.get_by_role("link", name="New project").click()
    page.get_by_role("dialog").get_by_label("Name").fill("Journeys")
    submit(page, "Create project")
    page.wait_for_url("**/p/journeys/")
    yield page
    go(page, "Settings")
    page.get_by_role("link", name="Delete project").click()
    page.get_by_label("Reason").fill("Finished")
    submit(page, "Delete project")
    expect(page.get_by_text("Journeys has been deleted.")).to_be_visible()


def submit(page, label):
    page.get_by_role("dialog").get_by_role("button", name=label, exact=True).click()


def take_secret(page, id):
    secret = page.locator(f"#{id}").inner_text()
    page.keyboard.press("Escape")
    expect(page.locator(f"#{id}")).to_have_count(0)
    return secret


def choose(page, row, action):
    page.get_by_role("row").filter(has_text=row).get_by_role("button", name="Actions").click()
    page.locator(".menu").get_by_role("link", name=action).click()


def test_invite_and_accept(fresh, browser, console_errors):
    page = fresh
    go(page, "Team")
    page.get_by_role("link", name="Invite").click()
    page.get_by_label("Email", exact=True).fill("guest@example.com")
    page.get_by_role("radio", name="Editor").check()
    submit(page, "Invite")
    link = take_secret(page, "invitation")
    expect(page.get_by_role("region", name="Invitations")).to_contain_text("guest@example.com")
    assert_usable(page)

    with browser.new_page() as guest:
        guest.on("console", lambda line: line.type == "error" and console_errors.append(line.text))
        guest.goto(link)
        assert_usable(guest)
        guest.get_by_label("Password").fill(PASSWORD)
        guest.get_by_role("button", name="Create account and join").click()
        expect(guest.get_by_text("You have joined Journeys.")).to_be_visible()
        theirs = guest.url
        guest.goto("about:blank")  # Or the page would poll, and log each refusal.

        page.reload()
        expect(page.get_by_role("row").filter(has_text="guest@")).to_contain_text("Editor")
        choose(page, "guest@", "Remove")
        page.get_by_label("Reason").fill("Visit over")
        submit(page, "Remove member")
        expect(page.get_by_text("has been removed")).to_be_visible()
        assert guest.request.get(theirs).status == 404


def test_create_use_rotate_and_revoke_a_key(fresh, site):
    def answer(token):
        with site.client(token) as api:
            return api.get("status").status_code

    page = fresh
    go(page, "API keys")
    page.get_by_role("link", name="Create key").click()
    page.get_by_role("dialog").get_by_label("Name").fill("Agent")
    submit(page, "Create key")
    old = take_secret(page, "token")
    assert answer(old) == 200

    choose(page, old[:12], "Rotate")
    submit(page, "Rotate key")
    new = take_secret(page, "token")
    expect(page.get_by_role("row").filter(has_text=old[:12])).to_contain_text("Rotated")
    assert (answer(old), answer(new)) == (200, 200)
    assert_usable(page)

    choose(page, old[:12], "Revoke")
    page.get_by_label("Reason").fill("Replaced")
    submit(page, "Revoke key")
    expect(page.get_by_text("Agent is revoked.")).to_be_visible()
    assert (answer(old), answer(new)) == (401, 200)
