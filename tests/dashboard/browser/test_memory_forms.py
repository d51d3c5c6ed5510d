"""Each form of the pages for records, users and facts."""

import pytest
from playwright.sync_api import expect

from quoth.engine.served import ServedMemory
from tests.dashboard.browsing import assert_usable
from tests.engine.facts.test_facts import judge
from tests.support.server import project_file


def store(tab, *texts, **fields):
    sent = [{"text": text, "user_id": "ana", **fields} for text in texts]
    return [one["id"] for one in tab.api.post("records", json={"records": sent}).json()["records"]]


def texts(tab, path="records", **query):
    return lambda: sorted(one["text"] for one in tab.get(path, **query)["results"])


def ask(tab, name):
    """Open a dialog by the button or link in front that has this name."""
    named = {"name": name, "exact": True}
    tab.page.get_by_role("button", **named).or_(tab.page.get_by_role("link", **named)).last.click()
    expect(tab.page.locator("dialog.dialog")).to_be_visible()


def confirm(tab, verb):
    tab.fill("Reason", "Because")
    tab.press(verb)


@pytest.mark.submits("add_record", "edit_record", "roll_back")
def test_a_record_is_added_saved_over_a_colleagues_edit_and_rolled_back(tab):
    def stored():
        return [(one["text"], one["tags"]) for one in tab.get("records")["results"]]

    tab.open("records/")
    ask(tab, "Add record")
    tab.fill("Text", "One\ntwo")
    with tab.stores(stored, [("One\ntwo", [])]):
        tab.press("Add record")

    ask(tab, "Edit")
    tab.fill("Text", "Mine")
    tab.api.patch(f"records/{tab.get('records')['results'][0]['id']}", json={"tags": ["vip"]})
    tab.press("Save new version")
    with tab.stores(stored, [("Mine", ["vip"])]):
        tab.press("Save over it")

    tab.page.get_by_role("tab", name="History").click()
    ask(tab, "Roll back")
    with tab.stores(stored, [("One\ntwo", [])]):
        confirm(tab, "Roll back")


def test_lines_are_stored_as_typed_and_those_left_alone_are_no_edit(tab):
    """A browser sends every line break of a form as CRLF, which Django's test client does not."""
    sent = {"text": "\nOne\r\nTwo\nThree\n", "metadata": {"note": "a\nb"}}
    (record_id,) = store(tab, sent["text"], metadata=sent["metadata"])
    tab.open(f"records/{record_id}/")

    def edited(field, typed):
        ask(tab, "Edit")
        tab.fill(field, typed)
        tab.press("Save new version")
        record = tab.get(f"records/{record_id}")
        return {name: record[name] for name in sent}

    assert edited("Tags", "checked") == sent
    assert edited("Text", "Four\n\nFive") == sent | {"text": "Four\n\nFive"}


@pytest.mark.submits("revoke", "restore", "move", "abandon")
def test_many_records_are_changed_and_counted_truly(tab):
    said = ["A", "B", "I'm vegetarian."]
    ids = store(tab, *said, session_id="s")
    tab.open("records/")
    ask(tab, "Revoke")
    store(tab, "Late")
    confirm(tab, "Revoke")
    expect(tab.page.get_by_role("heading", name="Revoke 4 records")).to_be_visible()
    with tab.stores(texts(tab), []):
        tab.press("Revoke")
    expect(tab.page.get_by_role("heading", name="Every record is archived")).to_be_visible()

    tab.page.set_viewport_size({"width": 375, "height": 800})
    tab.open(f"records/?record={ids[0]}")
    expect(tab.page.locator(".drawer .badge:visible").first).to_have_text("Revoked")
    tab.page.set_viewport_size({"width": 1440, "height": 900})

    tab.open("records/?status=all&q=s")
    ask(tab, "Restore")
    with tab.stores(texts(tab), said):
        confirm(tab, "Restore")

    tab.open("records/")
    ask(tab, "Move")
    tab.fill("To user", "bo")
    with tab.stores(texts(tab, user_id="bo"), said):
        confirm(tab, "Move")
    expect(tab.page.get_by_text("Moved 3 records.")).to_be_visible()

    tab.open(f"records/?record={ids[1]}")
    tab.page.get_by_role("button", name="More actions").click()
    ask(tab, "Abandon from here")
    with tab.stores(texts(tab), ["A"]):
        confirm(tab, "Abandon")


@pytest.mark.submits("correct", "user_timezone", "erase")
def test_a_person_is_seen_corrected_exported_and_erased(tab):
    store(tab, "I'm vegetarian.", session_id="old", occurred_at="2026-01-01")
    store(tab, "I'm vegan now.", session_id="new")
    tab.open("entities/")
    tab.click("ana")
    assert_usable(tab.page)
    tab.page.get_by_role("link", name="Correct").first.click()
    expect(tab.page.locator("dialog.dialog")).to_be_visible()
    tab.fill("Text", "I'm vegan, but for honey.")
    with tab.stores(lambda: "honey" in tab.get("profile", user_id="ana")["context"], True):
        tab.press("Save correction")

    ask(tab, "Change")
    tab.page.get_by_role("combobox", name="Time zone").select_option("Asia/Tokyo")
    with tab.stores(lambda: tab.get("users/settings", user_id="ana")["timezone"], "Asia/Tokyo"):
        tab.press("Save")

    with tab.page.expect_download() as download:
        tab.click("Export")
    assert "honey" in download.value.path().read_text()

    tab.open("records/?user_id=ana")
    ask(tab, "Erase")
    tab.click("Erase the whole user")
    expect(tab.page.get_by_role("heading", name="Erase this user")).to_be_visible()
    with tab.stores(texts(tab, status="all"), []):
        confirm(tab, "Erase")
    expect(tab.page.get_by_text("Erased 2 records, with 2 derived records.")).to_be_visible()


@pytest.mark.submits("decide", "approve", "approve_many", "reject_many")
def test_proposals_are_reviewed_in_one_click_and_in_bulk(tab):
    tab.api.patch("settings", json={"require_approval": True})
    store(tab, "A", "B", "C", "D", "E", kind="fact")
    store(tab, "Works at Norvik.", kind="fact", metadata={"entities": [{"name": "Norvik"}]})
    rows, approved = tab.page.locator(".proposal"), texts(tab, "facts")
    rejected = texts(tab, kind="fact", status="rejected")
    tab.open("facts/review/")
    with tab.stores(approved, ["A"]):
        rows.nth(0).get_by_role("button", name="Approve").click()
    with tab.stores(rejected, ["B"]):
        rows.nth(1).get_by_role("button", name="Reject").click()
    expect(tab.page.get_by_role("link", name="Review 4")).to_be_visible()
    assert_usable(tab.page)

    ask(tab, "Edit")
    tab.fill("Text", "Works at Selda.")
    with tab.stores(lambda: [one["name"] for one in tab.get("facts/named")["results"]], ["Selda"]):
        tab.press("Approve")

    tab.page.get_by_label("Tick proposal 2").check()
    ask(tab, "Reject…")
    with tab.stores(rejected, ["B", "D"]):
        tab.press("Reject")
    ask(tab, "Approve…")
    with tab.stores(approved, ["A", "C", "E", "Works at Selda."]):
        tab.press("Approve")
    expect(tab.page.get_by_text("Approved 2 proposals.")).to_be_visible()


@pytest.mark.submits("endorse", "dispute", "withdraw")
def test_a_record_is_endorsed_disputed_and_kept(tab):
    (note,) = store(tab, "Releases are cut on Thursdays.", kind="note")

    def said():
        found = tab.get(f"records/{note}/assessments")["results"]
        return [(one["type"], one["status"], one["reason"]) for one in found]

    def choose(action):
        tab.open(f"records/?record={note}")
        tab.page.get_by_role("tab", name="Assessments").click()
        ask(tab, action)

    choose("Endorse")
    tab.fill("Reason", "I cut them.")
    with tab.stores(said, [("endorsement", "standing", "I cut them.")]):
        tab.press("Endorse")
    choose("Withdraw")
    with tab.stores(said, []):
        tab.press("Withdraw")
    choose("Dispute")
    tab.fill("Reason", "Fridays now.")
    with tab.stores(said, [("dispute", "standing", "Fridays now.")]):
        tab.press("Dispute")
    tab.open("facts/review/")
    assert_usable(tab.page)
    with tab.stores(said, [("dispute", "dismissed", "Fridays now.")]):
        tab.page.get_by_role("button", name="Keep").click()


@pytest.mark.submits("undo_verdict")
def test_a_verdict_is_undone(tab):
    store(tab, "Has a cat.", "Owns a cat.", kind="fact")
    with ServedMemory(project_file(tab.site.data, tab.slug), embedding_model="none") as memory:
        judge(memory, *memory.records(kind="fact", order="oldest").results, "duplicate")
    tab.open("facts/verdicts/")
    ask(tab, "Undo")
    with tab.stores(texts(tab, "facts"), ["Has a cat.", "Owns a cat."]):
        confirm(tab, "Undo")
