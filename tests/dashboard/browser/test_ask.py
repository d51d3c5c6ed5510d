import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import assert_usable
from tests.support.providers import NAME, answer, error, search


@pytest.mark.submits("ask")
def test_the_lab_asks_the_model_and_the_run_shows_how(tab):
    def calls():
        return tab.get("compiler/ledger")["total"]["calls"]

    said = [{"text": "I moved to Porto last spring."}, {"text": "My sister breeds greyhounds."}]
    moved = tab.api.post("records", json={"records": said}).json()["records"][0]["id"]
    tab.api.post(f"records/{moved}/dispute", json={"reason": "It was Braga."}).raise_for_status()
    page, address = tab.page, "lab/?query=Where+have+I+moved"
    tab.open(address)
    expect(page.get_by_role("button", name="Ask the model")).to_have_count(0)
    tab.api.patch("settings", json={"mode": "intelligence", "compiler": NAME}).raise_for_status()
    tab.open(address)
    tab.site.model.will_answer(
        error(401),
        answer("Paris.", "moved to Paris"),
        search("<my sister breeds>"),
        answer("To <i>Porto</i>.", "moved to Porto"),
    )
    for words in ("The provider refused the key", "did not quote what it was given"):
        tab.press("Ask the model")
        expect(page.locator("#answer")).to_contain_text(words)
    with tab.stores(calls, 3):
        tab.press("Ask the model")
    expect(page.locator(".answer")).to_have_text("To <i>Porto</i>.")
    expect(page.get_by_role("list", name="Checked quotes")).to_contain_text("Disputed")
    assert_usable(page)
    tab.click("Open its run")
    for words in ("To <i>Porto</i>.", "<my sister breeds>", "breeds greyhounds"):
        expect(page.locator("main")).to_contain_text(words)
    assert_usable(page)
