"""A model that is slow to answer is stopped, resumed, paused and capped from a real browser."""

import threading

import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import assert_usable
from tests.support.providers import NAME, echo
from tests.support.server import eventually

HIVES = "The hives are by the wall."


@pytest.mark.submits(
    "stop_automation", "resume_automation", "pause_automation", "automation_budgets"
)
def test_compiling_is_stopped_resumed_paused_and_capped(tab):
    def compiling():
        found = tab.get("automations/compiling")
        return found["state"], found["waiting"]

    def facts():
        return [fact["text"] for fact in tab.get("facts")["results"]]

    page, ready = tab.page, threading.Event()
    tab.open("automation/")
    expect(page.get_by_text("No receipts yet")).to_be_visible()
    tab.site.model.will_answer(lambda shown: ready.wait(120) and echo(shown))
    tab.api.patch("settings", json={"mode": "intelligence", "compiler": NAME}).raise_for_status()
    tab.api.post("records", json={"records": [{"text": HIVES}]}).raise_for_status()
    eventually(lambda: compiling() == ("running", 1))
    page.reload()
    tab.click("Stop compiling")
    tab.fill("Reason", "The wrong model")
    assert_usable(page)
    with tab.stores(compiling, ("paused", 1)):
        tab.press("Stop")
    expect(page.get_by_text("1 record will wait until it is resumed.")).to_be_visible()
    ready.set()
    eventually(lambda: tab.get("compiler/ledger")["total"]["calls"] == 1)
    assert facts() == []

    with tab.stores(facts, [HIVES]):
        tab.press("Resume compiling")
    with tab.stores(lambda: tab.get("retention")["paused"], True):
        tab.press("Pause retention")
    tab.click("Budgets")
    tab.fill("Token cap (a month)", "1000")
    with tab.stores(lambda: tab.get("settings")["token_cap"], 1000):
        tab.press("Save")
    expect(page.get_by_text("240 of 1,000 tokens").first).to_be_visible()
    assert_usable(page)

    tab.click("Compiling: added 1 record")
    expect(page.get_by_role("link", name=HIVES)).to_have_count(2)
    assert_usable(page)
    tab.open("activity/audit/")
    expect(page.get_by_text("stopped compiling")).to_be_visible()
