import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import assert_usable
from tests.support.scenes.tuning import TOPICS, cases, records


@pytest.mark.submits("start_tuning", "apply_tuning", "undo_tuning")
def test_weights_are_tuned_applied_and_undone(tab):
    def first():
        return tab.api.post("recall", json={"query": TOPICS[0]}).json()["hits"][0]["role"]

    page = tab.page
    tab.api.post("records", json={"records": records()}).raise_for_status()
    tab.open("evaluations/")
    tab.click("Tuning")
    tab.click("Tune to my data")
    tab.press("Start")
    expect(page.get_by_text("the project has 0")).to_be_visible()
    tab.api.post("cases", json={"cases": cases(TOPICS[1:])}).raise_for_status()
    with tab.stores(
        lambda: [each["status"] for each in tab.get("tunings")["results"]], ["offered"]
    ):
        tab.press("Start")
    expect(page.get_by_text("The gain is real.")).to_be_visible()
    assert_usable(page)

    tab.click("Apply")
    with tab.stores(first, "assistant"):
        tab.press("Apply version")
    tab.open("automation/")
    expect(page.locator("dd", has_text="Version 1 was offered")).to_be_visible()
    run = tab.api.post("recall", json={"query": TOPICS[0]}).json()["id"]
    tab.open(f"runs/{run}/")
    tab.click("Tuned, version 1")
    tab.click("Undo")
    with tab.stores(first, "user"):
        tab.press("Undo version")
    expect(page.get_by_text("Recalls go by the default weights.")).to_be_visible()
    assert_usable(page)
