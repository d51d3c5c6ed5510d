import pytest
from playwright.sync_api import expect

from tests.dashboard.browser.test_debugging import recall, remember
from tests.dashboard.browsing import assert_usable, go
from tests.support.examiner import examiner
from tests.support.providers import NAME


@pytest.mark.submits("resume_evaluation")
def test_an_answer_is_expected_and_graded_once_there_is_a_model(tab, monkeypatch):
    def latest():
        return [(e["status"], e["accuracy"]) for e in tab.get("evaluations")["results"]]

    monkeypatch.setattr(tab.site.model, "default", examiner({"cat": ("<b>Tom</b>", "Tom")}))
    remember(tab, {"text": "My cat is Tom."})
    tab.open(f"runs/{recall(tab, 'cat')}/case/")
    tab.fill("Expected answer", "Tom")
    tab.press("Save case")
    expect(tab.page.get_by_text("Expected: Tom")).to_be_visible()
    go(tab.page, "Evaluations")
    tab.click("Run evaluation")
    with tab.stores(latest, [("complete", None)]):
        tab.press("Start")
    expect(tab.page.locator(".notice").first).to_contain_text("Private mode")
    tab.api.patch("settings", json={"mode": "intelligence", "compiler": NAME}).raise_for_status()
    with tab.stores(latest, [("complete", 1)]):
        tab.press("Grade the rest")
    expect(tab.page.get_by_text("1 of 1 answer correct")).to_be_visible()
    expect(tab.page.get_by_text("Answered: <b>Tom</b>")).to_be_visible()
    assert_usable(tab.page)
