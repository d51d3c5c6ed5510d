from playwright.sync_api import expect

from tests.dashboard.browsing import assert_usable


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
