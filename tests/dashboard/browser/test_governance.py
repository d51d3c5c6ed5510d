"""Retention, webhooks and the activity pages, from a real browser."""

from contextlib import closing

import apsw
import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import assert_usable
from tests.support.receivers import Receiver
from tests.support.server import project_file


def remember(tab, text, **fields):
    tab.api.post("records", json={"records": [{"text": text, **fields}]}).raise_for_status()


@pytest.mark.submits(
    *("add_retention_rule", "edit_retention_rule", "remove_retention_rule"),
    *("apply_retention", "settings_retention"),
)
def test_rules_are_previewed_saved_applied_and_removed(tab):
    def rules():
        return [tuple(rule.values()) for rule in tab.get("settings")["retention"]]

    def texts():
        return sorted(record["text"] for record in tab.get("records")["results"])

    remember(tab, "Old", occurred_at="2020-01-01")
    remember(tab, "Contract", occurred_at="2020-01-01", scope="legal")
    tab.open("settings/retention/")
    expect(tab.page.get_by_text("Retention is off")).to_be_visible()
    tab.click("Add rule")
    tab.fill("Scope", "legal")
    with tab.stores(rules, [("legal", None, None)]):
        tab.press("Save")

    tab.click("Add rule")
    tab.fill("Erase after (days)", "30")
    tab.press("Save")
    expect(tab.page.get_by_role("dialog")).to_contain_text("would then erase 1 record.")
    assert_usable(tab.page)
    tab.fill("Erase after (days)", "60")
    tab.fill("Reason", "Our policy")
    tab.press("Turn this rule on")  # These days had not been previewed.
    with tab.stores(rules, [("legal", None, None), (None, None, 60)]):
        tab.press("Turn this rule on")

    tab.click("Apply now")
    expect(tab.page.get_by_role("dialog")).to_contain_text("This will erase 1 record.")
    remember(tab, "Imported since", occurred_at="2020-01-02")
    tab.press("Apply now")
    expect(tab.page.get_by_role("dialog")).to_contain_text("This will erase 2 records.")
    with tab.stores(texts, ["Contract"]):
        tab.press("Apply now")
    expect(tab.page.get_by_text("The rules erased 2 records.")).to_be_visible()
    assert_usable(tab.page)

    tab.choose("Every other scope", "Edit")
    tab.fill("Revoke after (days)", "10")
    theirs = [{"scope": "legal"}, {"erase_after_days": 90}]
    tab.api.patch("settings", json={"retention": theirs}).raise_for_status()
    with tab.stores(rules, [("legal", None, None), (None, 10, 90)]):
        tab.press("Save")

    tab.choose("legal", "Remove")
    tab.press("Remove rule")
    expect(tab.page.get_by_role("dialog")).to_contain_text("Contract")  # It loses its exemption.
    tab.fill("Reason", "The case is closed")
    with tab.stores(rules, [(None, 10, 90)]):
        tab.press("Remove rule")

    def days():
        return tab.get("settings")["keep_runs_days"], tab.get("settings")["keep_logs_days"]

    tab.api.patch("settings", json={"keep_logs_days": 9}).raise_for_status()
    tab.fill("Keep recall runs for (days)", "7")
    with tab.stores(days, (7, 9)):
        tab.press("Save")


@pytest.mark.submits(
    *("new_webhook", "edit_webhook", "test_webhook", "delivery"),
    *("pause_webhook", "retry_webhook", "rotate_webhook", "delete_webhook"),
)
def test_a_webhook_from_start_to_end(tab):
    def hooks(*fields):
        return lambda: [[hook[f] for f in fields] for hook in tab.get("webhooks")["results"]]

    def choose(action):
        tab.page.get_by_role("button", name="More actions").click()
        tab.page.locator(".menu:popover-open").get_by_text(action).click()

    def is_signed_twice():
        tab.api.post(f"{address}/test").raise_for_status()
        return " " in receiver.requests[-1][1]["webhook-signature"]

    with Receiver() as receiver:
        tab.open("settings/webhooks/")
        tab.click("Add webhook")
        tab.fill("Address", receiver.url)
        with tab.stores(hooks("url"), [[receiver.url]]):
            tab.press("Add webhook")
        address = f"webhooks/{hooks('id')()[0][0]}"

        tab.open(f"settings/{address}/")
        choose("Edit")
        tab.page.get_by_label("record.added").check()
        theirs = {"description": "Billing", "events": ["record.erased"]}
        tab.api.patch(address, json=theirs).raise_for_status()
        both = ["record.added", "record.erased"]
        with tab.stores(hooks("description", "events"), [["Billing", both]]):
            tab.press("Save")

        with tab.stores(lambda: len(tab.get(f"{address}/deliveries")["results"]), 1):
            tab.press("Send a test")
        tab.click("webhook.test")
        expect(tab.page.locator("#delivery-body")).to_contain_text(tab.slug)
        assert_usable(tab.page)
        with tab.stores(lambda: receiver.ids, receiver.ids * 2):
            tab.press("Send again")

        with tab.stores(hooks("status"), [["paused"]]):
            tab.page.get_by_role("button", name="More actions").click()
            tab.press("Pause")
        with tab.stores(hooks("status"), [["active"]]):
            tab.press("Resume")
        choose("Rotate secret")
        with tab.stores(is_signed_twice, True):
            tab.press("Rotate secret")

    tab.open(f"settings/{address}/")
    choose("Delete")
    tab.fill("Reason", "Not used")
    with tab.stores(hooks("id"), []):
        tab.press("Delete webhook")
    tab.open("activity/audit/accounts/")
    expect(tab.page.get_by_text("deleted the webhook to 127.0.0.1 in Desk").first).to_be_visible()
    assert_usable(tab.page)


def insert(tab, sql):
    remember(tab, "Hello")
    with closing(apsw.Connection(str(project_file(tab.site.data, tab.slug)))) as db:
        db.set_busy_timeout(20_000)
        db.execute(sql)


def test_the_cost_of_models_is_in_sight_on_a_laptop(tab):
    insert(
        tab,
        """INSERT INTO ledger VALUES (date(), 'openrouter', 'vendor/large-model-2026-05-preview',
        'consolidate', 12345, 1234, 123456789, 12345678, 1234.5, 12, 120, 23456, 1234)""",
    )
    tab.page.set_viewport_size({"width": 1280, "height": 720})
    tab.open("usage/")
    table = tab.page.get_by_role("region", name="Model tokens and cost")
    expect(table).to_contain_text("$1,234.50")
    assert table.evaluate("table => table.scrollWidth - table.clientWidth") == 0


@pytest.mark.submits("retry_jobs")
def test_failed_jobs_are_queued_again(tab):
    insert(
        tab,
        """INSERT INTO jobs (kind, payload, priority, status, due_at, error, created_at)
        VALUES ('embed', '[]', 0, 'failed', 0, 'No answer.', unixepoch() * 1000000)""",
    )
    tab.open("activity/jobs/")
    with tab.stores(lambda: tab.get("jobs", status="failed")["results"], []):
        tab.press("Retry failed jobs")
