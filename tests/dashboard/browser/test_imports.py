import base64
import hashlib
from contextlib import closing

import apsw
import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import assert_usable
from tests.support.providers import NAME
from tests.support.scenes.decisions import ANCHOR
from tests.support.server import project_file

DROP = """text => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "chat.csv"));
    const drop = new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true});
    document.querySelector(".drop-zone").dispatchEvent(drop);
}"""


def said(tab):
    records = tab.get("records", order="oldest")["results"]
    return [(one["speaker"], one["role"], one["occurred_at"][:10]) for one in records]


def drop(tab, text):
    tab.open("sources/")
    with tab.stores(
        lambda: [one["status"] for one in tab.get("imports")["results"][:1]], ["ready"]
    ):
        tab.page.evaluate(DROP, text)
    expect(tab.page.get_by_text("Nothing is stored yet")).to_be_visible()


@pytest.mark.submits("upload_import", "start_import", "undo_import")
def test_a_dropped_file_is_previewed_imported_and_undone(tab):
    page = tab.page
    tab.open("sources/")
    page.evaluate(DROP, "")
    expect(page.get_by_role("alert")).to_contain_text("chat.csv: The file is empty.")
    rows = "Sender;Message;Date\nZoë;I keep bees;03/04/2024\nZoë;;\nZoë;a;b;c;d\n"
    drop(tab, rows + (" " * 1023 + "\n") * 1100)
    tab.fill("End user", "zoe")
    tab.press("Import 1 record")
    expect(page.get_by_text("Nothing in the file settles it.")).to_be_visible()
    page.get_by_label("4 March 2024").check()
    with tab.stores(lambda: said(tab), [("Zoë", "user", "2024-03-04")]):
        tab.press("Import 1 record")

    expect(page.get_by_role("row", name="It has no text. line 3")).to_be_visible()
    page.set_viewport_size({"width": 900, "height": 900})
    long_reason = page.get_by_role("cell", name="more cells than the header")
    assert long_reason.evaluate("cell => cell.scrollWidth <= cell.clientWidth")
    tab.click("Undo import")
    expect(page.get_by_text("This erases 1 record.")).to_be_visible()
    tab.fill("Reason", "The wrong file")
    with tab.stores(lambda: said(tab), []):
        tab.press("Undo import")


@pytest.mark.submits("cancel_import")
def test_columns_speakers_and_compiling_are_chosen_and_a_repeat_is_named(tab):
    page = tab.page
    calls = "Date,Customer,Notes\n2024-03-14,Ana,Wants a hive\n2024-03-15,Sam Neil,Sent it\n"
    tab.api.patch("settings", json={"mode": "intelligence", "compiler": NAME}).raise_for_status()
    drop(tab, calls)
    expect(page.get_by_text("This project is in Intelligence mode.")).to_be_visible()
    page.get_by_label("Speaker", exact=True).select_option("Customer")
    tab.press("Import 2 records")  # Other columns are shown before they are stored.
    expect(page.get_by_text("Nobody is taken for the user")).to_be_visible()
    page.get_by_label("Ana", exact=True).select_option("The user")
    tab.press("Update preview")
    expect(page.get_by_text("Nobody is taken for the user")).to_be_hidden()
    page.get_by_label("Sam Neil", exact=True).select_option("The assistant")
    assert_usable(page)
    both = [("Ana", "user", "2024-03-14"), ("Sam Neil", "assistant", "2024-03-15")]
    with tab.stores(lambda: said(tab), both):
        tab.press("Import 2 records")
    expect(page.get_by_role("link", name="Undo import")).to_be_visible()
    assert tab.api.post("compiler/backfill", json={"dry_run": True}).json()["queued"] == 2

    drop(tab, calls)
    expect(page.get_by_text("It was imported before.")).to_be_visible()
    with tab.stores(lambda: tab.get("imports")["results"][0]["status"], "cancelled"):
        tab.press("Discard")


@pytest.mark.submits("remove_source", "retire_decision")
def test_a_source_is_removed_and_a_decision_retired(tab):
    def post(path, **body):
        return tab.api.post(path, json=body).raise_for_status().json()

    content = b"# Leave\n\nEveryone has 25 days.\n"
    files = [{"path": "leave.md", "content_hash": hashlib.sha256(content).hexdigest()}]
    sync = post("syncs", name="handbook", files=files)["id"]
    post(
        f"syncs/{sync}/files",
        files=[{"path": "leave.md", "content": base64.b64encode(content).decode()}],
    )
    post(f"syncs/{sync}/finish")
    tab.open("sources/")
    tab.click("handbook")
    tab.click("Remove")
    tab.fill("Reason", "Out of date")
    with tab.stores(lambda: tab.get("sources")["results"], []):
        tab.press("Remove source")

    post("code/decisions", text="Login is stateless.", workspace="shop", anchor=ANCHOR)
    tab.open("decisions/")
    tab.click("Login is stateless.")
    tab.click("Retire")
    tab.fill("Reason", "We have sessions now")
    with tab.stores(lambda: tab.get("code/decisions")["results"], []):
        tab.press("Retire")


@pytest.mark.submits("cancel_import: Stop")
def test_an_import_is_stopped_on_its_way(tab):
    drop(tab, "Speaker,Text\nAna,Hello\n")
    with closing(apsw.Connection(str(project_file(tab.site.data, tab.slug)))) as db:
        db.set_busy_timeout(20_000)
        db.execute("UPDATE imports SET status = 'reading'; BEGIN IMMEDIATE")  # So it stays.
        tab.page.route("**/progress/*", lambda poll: poll.fulfill(status=204))
        tab.page.reload()
    with tab.stores(lambda: tab.get("imports")["results"][0]["status"], "cancelled"):
        tab.press("Stop")
