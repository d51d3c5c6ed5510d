"""From the link that `quoth serve` prints to a recall in the lab, in a real browser."""

import os
import subprocess
import sys

from playwright.sync_api import expect

from tests.dashboard.browsing import OWNER, assert_usable, go, paste
from tests.support.cast import PASSWORD
from tests.support.server import Server


def test_the_first_run(page, tmp_path):
    with Server(tmp_path) as server:
        page.goto(server.setup_link)
        assert_usable(page)
        set_up(page)
        key = take_the_three_steps(page)
        open_the_sample(page)
        find_and_edit_a_record(page)
        recall_the_edit(page)
        remove_the_sample(page)
        run_the_labs_snippets(page, key)
        sign_out_and_in(page)
        page.goto("about:blank")
    assert "Traceback" not in server.log


def set_up(page):
    page.get_by_label("Email").fill(OWNER)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Create account").click()
    expect(page.get_by_role("heading", name="Give your agent a memory")).to_be_visible()


def take_the_three_steps(page):
    page.get_by_role("button", name="Create a key").click()
    key = page.locator("#key").inner_text()
    expect(page.get_by_text("Waiting for the first record")).to_be_visible()
    page.get_by_role("figure", name="Remember").get_by_role("button").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    paste(page.evaluate("navigator.clipboard.readText()"))
    expect(page.locator(".arrival")).to_contain_text("I moved to Porto last week.")
    assert "Porto" in paste(page.locator("#recall-call").inner_text())["context"]
    assert_usable(page)
    return key


def open_the_sample(page):
    page.get_by_role("button", name="Open the sample project").click()
    page.locator(".chart .u-over").hover()
    expect(page.locator(".chart-tip")).to_contain_text("Records: 0")
    assert_usable(page)


def find_and_edit_a_record(page):
    go(page, "Records")
    page.get_by_role("searchbox", name="Search records", exact=True).fill("omelettes")
    expect(page.locator("tbody mark")).to_have_text(["omelette"])
    assert_usable(page)
    page.locator("tbody a").click()
    expect(page.locator(".drawer")).to_contain_text("How was the journey?")
    assert_usable(page)
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Text", exact=True).fill("The nuns gave Biscuit a tortilla, not an omelette.")
    page.get_by_label("Metadata").fill("{oops")
    page.get_by_role("button", name="Save new version").click()
    expect(page.get_by_label("Metadata")).to_be_focused()
    assert_usable(page)
    page.get_by_label("Metadata").clear()
    page.get_by_role("button", name="Save new version").click()
    expect(page.get_by_text("Saved as version 2.")).to_be_visible()
    expect(page.locator(".drawer [aria-current]")).to_contain_text("tortilla")
    page.keyboard.press("Escape")


def recall_the_edit(page):
    go(page, "Retrieval lab")
    page.get_by_label("Question").fill("Who made the tortilla?")
    page.get_by_label("Ask as").fill("maya")
    page.keyboard.press("Enter")
    expect(page.locator(".hit", has_text="The nuns gave Biscuit a tortilla")).to_be_visible()
    page.locator(".hit summary").first.click()
    expect(page.locator(".hit details .bar").first).to_be_visible()
    expect(page.locator("#context")).to_contain_text("tortilla")
    assert_usable(page)


def remove_the_sample(page):
    go(page, "Overview")
    page.get_by_role("link", name="Remove sample").click()
    page.get_by_label("Reason").fill("Seen it")
    assert_usable(page)
    page.get_by_role("button", name="Remove project").click()
    expect(page.get_by_text("The sample project is gone.")).to_be_visible()


def run_the_labs_snippets(page, key):
    go(page, "Retrieval lab")
    page.get_by_role("link", name="Ask as ana").click()
    expect(page.get_by_label("Ask as")).to_have_value("ana")
    page.get_by_label("Question").fill("""Ana's "move" to $HOME `Porto`""")
    page.keyboard.press("Enter")
    context = page.locator("#context").text_content()
    curl, python = (page.locator(f"#{name}-call").text_content() for name in ("curl", "python"))
    assert paste(curl, QUOTH_API_KEY=key)["context"] == context
    environment = os.environ | {"QUOTH_API_KEY": key, "no_proxy": "*"}
    printed = subprocess.check_output([sys.executable, "-c", python], env=environment, text=True)
    assert repr(context) in printed


def sign_out_and_in(page):
    page.get_by_role("button", name=OWNER).click()
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Email").fill(OWNER)
    page.get_by_label("Password").fill(PASSWORD)
    assert_usable(page)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()
