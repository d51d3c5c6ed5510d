from playwright.sync_api import expect

from tests.dashboard.browsing import assert_usable, go


def test_a_bad_recall_is_debugged_saved_as_a_case_and_evaluated(site, dashboard):
    page, (slug, key) = dashboard, site.create_project("Debugged")
    with site.client(key) as api:
        said = [
            {"text": "I adopted a cat.", "user_id": "ana"},
            {"text": "The cat needs an operation.", "user_id": "ana", "scope": "health"},
        ]
        api.post("records", json={"records": said})
        api.post("recall", json={"query": "cat", "user_id": "ana"})

    page.goto(f"{site.url}/p/{slug}/runs/")
    page.get_by_role("link", name="cat", exact=True).click()
    page.get_by_role("button", name="Bad recall").click()
    expect(page.get_by_role("button", name="Bad recall")).to_have_attribute("aria-pressed", "true")
    assert_usable(page)

    page.get_by_role("link", name="Replay in the lab").click()
    page.get_by_label("Record", exact=True).fill("operation")
    page.get_by_role("button", name="Explain").click()
    expect(page.get_by_text("It is in the scope health")).to_be_visible()
    page.get_by_role("link", name="Save a case that expects it").click()
    page.get_by_role("checkbox", name="I adopted a cat.").check()
    assert_usable(page)
    page.get_by_role("button", name="Save case").click()
    expect(page.get_by_role("heading", name="1 case")).to_be_visible()

    go(page, "Evaluations")
    page.get_by_role("link", name="Run evaluation").click()
    page.get_by_role("button", name="Start").click()
    expect(page.locator(".stat-value").first).to_have_text("0.500")
    assert_usable(page)


def test_a_chat_too_long_for_an_address_is_asked_and_explained(site, dashboard):
    page, (slug, key) = dashboard, site.create_project("Chatty")
    with site.client(key) as api:
        api.post("records", json={"records": [{"text": "I adopted a cat."}]})
    paste = "The committee met on the quay. " * 3000

    page.goto(f"{site.url}/p/{slug}/lab/")
    page.get_by_role("button", name="Chat", exact=True).click()
    page.get_by_label("The chat so far").fill(f"user: {paste}\n\nWhen did I adopt my cat?")
    page.get_by_role("button", name="Recall").click()
    expect(page.locator("#asked")).to_have_text("Searched for When did I adopt my cat?")
    page.get_by_label("Record", exact=True).fill("adopted")
    page.get_by_role("button", name="Explain").click()
    expect(page.locator("#verdicts")).to_contain_text("Returned")
    assert_usable(page)
