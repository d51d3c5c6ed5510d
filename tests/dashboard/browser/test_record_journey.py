from playwright.sync_api import expect

from tests.dashboard.browsing import assert_usable, go


def test_a_record_is_found_edited_and_erased(site, dashboard):
    page, (slug, key) = dashboard, site.create_project("Corrected")
    said = ["My locker code is 4471.", "I swim on Fridays."]
    with site.client(key) as api:
        api.post("records", json={"records": [{"text": t, "user_id": "ana"} for t in said]})

        def recalled(query):
            reply = api.post("recall", json={"query": query, "user_id": "ana"})
            return [hit["text"] for hit in reply.json()["hits"]]

        page.goto(f"{site.url}/p/{slug}/records/")
        page.get_by_role("searchbox", name="Search records").fill("locker")
        expect(page.get_by_role("link", name=said[1])).to_be_hidden()
        page.get_by_role("link", name=said[0]).click()
        page.get_by_role("link", name="Edit").click()
        page.get_by_role("textbox", name="Text").fill("My locker is by the door.")
        with page.expect_navigation():
            page.get_by_role("button", name="Save new version").click()
        page.get_by_role("tab", name="History").click()
        expect(page.locator("del").filter(has_text="4471")).to_be_visible()
        assert_usable(page)
        assert recalled("locker") == ["My locker is by the door."]

        page.get_by_role("button", name="More actions").click()
        page.get_by_role("link", name="Erase").click()
        expect(page.get_by_text("This erases 1 record. It cannot be undone.")).to_be_visible()
        page.get_by_label("Reason").fill("Request 12")
        assert_usable(page)
        with page.expect_navigation():
            page.locator("#dialog").get_by_role("button", name="Erase").click()
        expect(page.get_by_text("Erased 1 record.")).to_be_visible()
        expect(page.get_by_role("heading", name="No records match")).to_be_visible()
        assert (recalled("locker"), recalled("swim")) == ([], [said[1]])


def test_records_are_ticked_by_range_and_by_page(dashboard):
    go(dashboard, "Records")
    boxes, bar = dashboard.get_by_label("Tick record"), dashboard.locator(".if-ticked")
    boxes.nth(4).click()
    boxes.nth(1).click(modifiers=["Shift"])
    expect(bar).to_have_text("Apply to 4 ticked")
    dashboard.get_by_label("Tick this page").click()
    dashboard.get_by_role("button", name="Revoke").click()
    expect(dashboard.get_by_role("heading", name=f"{boxes.count()} records")).to_be_visible()


def test_the_dialog_offers_to_take_an_echo_and_a_run_can_be_deleted(site, dashboard):
    page, (slug, key) = dashboard, site.create_project("Echoes")
    said = ["My locker code is 4821.", "Got it: your locker code is 4821.", "Book me a table."]
    turns = [{"text": t, "role": "assistant" if "Got" in t else "user"} for t in said]
    with site.client(key) as api:
        stored = api.put("sessions/s", json={"user_id": "ana", "messages": turns}).json()
        run_id = api.post("recall", json={"query": "Any pets?", "user_id": "bo"}).json()["id"]

        page.goto(f"{site.url}/p/{slug}/selection/erase/?ids={stored['records'][0]['id']}")
        page.get_by_role("checkbox", name=said[1]).check()
        page.get_by_label("Reason").fill("Asked")
        assert_usable(page)
        page.get_by_role("button", name="Erase", exact=True).click()
        expect(page.get_by_text("Erased 1 record. Also erased 1 turn")).to_be_visible()
        assert [record["text"] for record in api.get("records").json()["results"]] == said[2:]

        page.goto(f"{site.url}/p/{slug}/runs/{run_id}/")
        page.get_by_role("link", name="Delete", exact=True).click()
        assert_usable(page)
        page.get_by_role("button", name="Delete run").click()
        expect(page.get_by_text("Run deleted.")).to_be_visible()
        assert api.get("runs").json()["results"] == []
