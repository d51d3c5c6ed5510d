from playwright.sync_api import expect

from tests.dashboard.browsing import assert_usable

DROP = """text => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "chat.csv"));
    const drop = new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true});
    document.querySelector(".drop-zone").dispatchEvent(drop);
}"""


def test_a_dropped_file_is_previewed_imported_and_undone(site, dashboard):
    page, sources = dashboard, f"{site.url}/p/{site.create_project('Histories')[0]}/sources/"
    page.goto(sources)
    page.evaluate(DROP, "")
    expect(page.get_by_role("alert")).to_contain_text("chat.csv: The file is empty.")
    page.evaluate(
        DROP,
        "Sender;Message;Date\nZoë;I keep bees;03/04/2024\nZoë;;\n" + (" " * 1023 + "\n") * 1100,
    )
    expect(page.get_by_text("I keep bees")).to_be_visible()

    page.get_by_label("End user").fill("zoe")
    page.get_by_role("button", name="Import 1 record").click()
    expect(page.get_by_text("Nothing in the file settles it.")).to_be_visible()
    assert_usable(page)
    page.get_by_label("4 March 2024").check()
    page.get_by_role("button", name="Import 1 record").click()
    expect(page.get_by_role("row", name="It has no text. line 3")).to_be_visible()
    page.get_by_role("link", name="See records").click()
    expect(page.get_by_role("row").filter(has_text="I keep bees")).to_contain_text("4 Mar 2024")

    page.goto(sources)
    page.get_by_role("link", name="chat.csv").click()
    page.get_by_role("link", name="Undo import").click()
    expect(page.get_by_text("This erases 1 record.")).to_be_visible()
    page.get_by_label("Reason").fill("The wrong file")
    page.get_by_role("button", name="Undo import").click()
    expect(page.get_by_text("It was undone.")).to_be_visible()
