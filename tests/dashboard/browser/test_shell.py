"""What the scripts add: search, history, focus, themes and the phone's menu."""

import re

from playwright.sync_api import expect

from tests.dashboard.browsing import OWNER, assert_usable, go

LOST_OR_SMALL = """() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const box = (element) => element.getBoundingClientRect();
    const lost = all(".table td:not([data-blank])").filter(
        (cell) => !cell.checkVisibility() || box(cell).right > innerWidth);
    const small = all(".button, .chip, .segments > *, .tab-links > *, .tick label, select").filter(
        (target) => target.checkVisibility() && box(target).height < 44);
    return [...lost, ...small].map((element) => element.outerHTML);
}"""


def test_search_opens_a_record_by_keyboard_alone(dashboard):
    dashboard.keyboard.press("/")
    dashboard.keyboard.type("pickled plum")
    expect(dashboard.locator("#palette mark")).to_have_text(["pickled", "plum"])
    assert_usable(dashboard)
    dashboard.keyboard.press("Enter")
    expect(dashboard.locator(".drawer [aria-current]")).to_contain_text("I hit the wall")
    dashboard.get_by_role("tab", name="Conversation").press("ArrowRight")
    expect(dashboard.get_by_role("tabpanel", name="Provenance")).to_contain_text("quoth-sample")


def test_filters_and_the_open_record_survive_back_and_reload(dashboard):
    go(dashboard, "Records")
    dashboard.get_by_label("User", exact=True).fill("tomas")
    expect(dashboard).to_have_url(re.compile(r"/records/\?user_id=tomas$"))
    row = dashboard.locator("tbody a").first
    row.press("Enter")
    expect(dashboard.locator(".drawer")).to_be_visible()
    dashboard.keyboard.press("Escape")
    expect(row).to_be_focused()
    expect(dashboard).to_have_url(re.compile(r"\?user_id=tomas$"))

    dashboard.go_back()
    expect(dashboard.locator(".drawer [aria-current]")).to_contain_text("Seven days a week")
    expect(dashboard.get_by_label("User", exact=True)).to_have_value("tomas")


def test_an_error_in_a_folded_field_is_shown_and_then_cleared(dashboard):
    go(dashboard, "Retrieval lab")
    question, filters = dashboard.get_by_label("Question"), dashboard.locator("#id_filters")
    fold = dashboard.get_by_role("button", name="Filters and dates")
    fold.click()
    filters.fill('{"colour": "red"}')
    fold.click()
    question.fill("marathon")
    question.press("Enter")
    expect(dashboard.get_by_text("The colour is not a field")).to_be_visible()
    expect(filters).to_have_attribute("aria-invalid", "true")

    filters.clear()
    question.press("Enter")
    expect(filters).to_have_attribute("aria-invalid", "false")


def test_the_theme_is_kept_and_the_menu_works_on_a_phone(dashboard):
    dashboard.set_viewport_size({"width": 375, "height": 700})
    dashboard.get_by_role("button", name="Menu").click()
    dashboard.get_by_role("button", name=OWNER).click()
    dashboard.get_by_role("button", name="Dark").click()
    go(dashboard, "Records")
    expect(dashboard.get_by_role("heading", name="Records")).to_be_visible()
    expect(dashboard.locator("html")).to_have_css("color-scheme", "dark")


def test_an_ended_session_leads_to_sign_in_and_not_into_the_page(dashboard):
    dashboard.wait_for_load_state("networkidle")
    dashboard.context.clear_cookies()
    dashboard.keyboard.press("Control+k")
    expect(dashboard).to_have_url(re.compile("/accounts/login/"))


def test_a_phone_has_every_column_tick_all_and_targets_for_a_thumb(site, dashboard):
    dashboard.set_viewport_size({"width": 375, "height": 700})
    for name in "records", "runs", "entities", "team", "organization", "usage":
        dashboard.goto(f"{site.sample_url}{name}/")
        assert dashboard.evaluate(LOST_OR_SMALL) == [], name
        if name == "records":
            dashboard.get_by_text("Tick this page").click()
            expect(dashboard.locator("tbody input:not(:checked)")).to_have_count(0)
