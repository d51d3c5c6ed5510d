"""A project's settings, saved from a real browser."""

import pytest
from playwright.sync_api import expect

from tests.support.providers import NAME


@pytest.mark.submits("settings_memory")
def test_saving_leaves_alone_what_a_colleague_changed_meanwhile(tab):
    def switches():
        settings = tab.get("settings")
        return settings["redact_personal"], settings["keep_query_text"]

    tab.open("settings/memory/")
    tab.api.patch("settings", json={"keep_query_text": False}).raise_for_status()
    tab.page.get_by_label("Remove personal data").check()
    with tab.stores(switches, (True, False)):
        tab.press("Save")


@pytest.mark.submits("settings_quotas")
def test_a_quota_is_set_without_touching_the_others(tab):
    sql = """SELECT recalls_per_month, storage_megabytes FROM memory_quota
        JOIN accounts_project p ON p.id = project_id WHERE slug = ?"""
    tab.open("settings/quotas/")
    tab.site.submit(f"/p/{tab.slug}/settings/quotas/", storage_megabytes=50)
    tab.fill("Recalls a month", "1000")
    with tab.stores(lambda: tab.rows(sql, tab.slug), [(1000, 50)]):
        tab.press("Save")


@pytest.mark.submits("settings_mode", "try_compiler", "backfill", "purge_compiled")
def test_intelligence_mode_is_entered_backfilled_left_and_purged(tab):
    def mode():
        settings = tab.get("settings")
        return settings["mode"], settings["token_cap"]

    def facts():
        return [fact["text"] for fact in tab.get("facts")["results"]]

    tab.api.post("records", json={"records": [{"text": "The hives are by the wall."}]})
    tab.open("settings/mode/")
    tab.api.patch("settings", json={"token_cap": 90_000}).raise_for_status()
    tab.page.get_by_label("Intelligence:").check()
    tab.page.get_by_label("Compiler", exact=True).select_option(NAME)
    tab.press("Test connection")
    expect(tab.page.get_by_text("Connected.")).to_be_visible()
    with tab.stores(mode, ("intelligence", 90_000)):
        tab.press("Save")
    tab.click("Automation")
    tab.click("Backfill")
    with tab.stores(facts, ["The hives are by the wall."]):
        tab.press("Backfill")

    tab.open("settings/mode/")
    tab.page.get_by_label("Private:").check()
    tab.press("Save")
    tab.press("Switch to Private mode")
    expect(tab.page.get_by_text("Choose whether to keep them")).to_be_visible()
    tab.page.get_by_label("Keep them").check()
    with tab.stores(mode, ("private", 90_000)):
        tab.press("Switch to Private mode")
    tab.click("Purge")
    expect(tab.page.get_by_text("This removes 1 record.")).to_be_visible()
    tab.fill("Reason", "Tidy")
    with tab.stores(facts, []):
        tab.press("Purge")
    expect(tab.page.get_by_text("1 record purged.")).to_be_visible()


@pytest.mark.submits("start_key")
def test_the_quick_start_makes_a_key(tab):
    tab.open("start/")
    with tab.stores(lambda: tab.get("keys")["results"][0]["name"], "Quick start"):
        tab.press("Create a key")


@pytest.mark.submits("add_sample", "remove_sample")
def test_the_sample_is_added_and_removed(tab):
    """In an organization of its own, since other tests read the first one's sample."""
    sql = """SELECT count(*) FROM accounts_project JOIN accounts_organization o
        ON o.id = organization_id WHERE is_sample AND o.name = 'Sampled'"""
    made = tab.site.submit("/organizations/new/", organization="Sampled", project="Sampler")
    tab.open(made.headers["Location"])
    with tab.stores(lambda: tab.rows(sql), [(1,)]):
        tab.press("Open the sample project")
    tab.click("Remove sample")
    tab.fill("Reason", "Seen it")
    with tab.stores(lambda: tab.rows(sql), [(0,)]):
        tab.press("Remove project")
