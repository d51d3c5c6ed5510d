import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import assert_usable, go


def remember(tab, *said):
    made = tab.api.post("records", json={"records": said}).raise_for_status()
    return [record["id"] for record in made.json()["records"]]


def recall(tab, query, **options):
    return tab.api.post("recall", json={"query": query, **options}).raise_for_status().json()["id"]


@pytest.mark.submits("rate_run: Save note")
@pytest.mark.submits(
    "rate_run", "save_case", "start_evaluation", "upload_cases", "delete_case", "delete_run"
)
def test_a_bad_recall_is_found_debugged_saved_as_a_case_and_evaluated(tab):
    def expected():
        cases = tab.get("cases")["results"]
        return [sorted(record["record_id"] for record in case["expected"]) for case in cases]

    page = tab.page
    cat, ill = remember(
        tab,
        {"text": "I adopted a cat.", "user_id": "ana"},
        {"text": "The cat needs an operation.", "user_id": "ana", "scope": "health"},
    )
    run = recall(tab, "cat", user_id="ana")
    tab.open("runs/")
    tab.click("cat")
    with tab.stores(lambda: tab.get(f"runs/{run}")["rating"], "down"):
        tab.press("Bad recall")
    tab.fill("Note", "It missed the operation.")
    with tab.stores(lambda: tab.get(f"runs/{run}")["note"], "It missed the operation."):
        tab.press("Save note")
    assert_usable(page)

    go(page, "Overview")
    expect(page.locator("#failing")).to_contain_text("1 voted down")
    assert_usable(page)
    page.locator("#failing").get_by_role("link", name="cat").click()
    tab.fill("Record", "operation")
    page.get_by_role("button", name="Explain").click()
    expect(page.get_by_text("It is in the scope health")).to_be_visible()
    tab.click("Save a case that expects it")
    page.get_by_role("checkbox", name="I adopted a cat.").check()
    assert_usable(page)
    with tab.stores(expected, [sorted([cat, ill])]):
        tab.press("Save case")

    go(page, "Evaluations")
    tab.click("Run evaluation")
    with tab.stores(lambda: [e["recall"] for e in tab.get("evaluations")["results"]], [0.5]):
        tab.press("Start")
    expect(page.locator(".stat-value").first).to_have_text("0.500")
    assert_usable(page)

    tab.click("Upload cases")
    file = f"query,user_id,expected\r\npets,ana,{cat}\r\n".encode()
    page.get_by_label("CSV or JSON Lines").set_input_files(
        {"name": "cases.csv", "mimeType": "text/csv", "buffer": file}
    )
    with tab.stores(expected, [[cat], sorted([cat, ill])]):
        tab.press("Upload")
    tab.click("Delete the case cat")
    with tab.stores(expected, [[cat]]):
        tab.press("Delete case")
    tab.open(f"runs/{run}/")
    tab.click("Delete")
    with tab.stores(lambda: tab.api.get(f"runs/{run}").status_code, 404):
        tab.press("Delete run")


def test_a_replay_shows_its_hits_at_once_and_stays_whole_when_compared(tab):
    page, said = tab.page, ("I adopted a cat.", "The cat is grey.", "My cat snores.")
    adopted, *_ = remember(tab, *({"text": text} for text in said))
    options = {"now": "2026-04-30T23:30:00-07:00", "workspace": "shop", "profile": True}
    run = recall(tab, "my\ncat", exclude={"record_ids": [adopted]}, **options)
    page.set_viewport_size({"width": 1280, "height": 720})
    tab.open(f"runs/{run}/")
    tab.click("Replay in the lab")
    expect(page.locator(".hit .quote").first).to_be_in_viewport(ratio=1)
    expect(page.locator("#options")).to_contain_text("Excluded 1 record")

    page.get_by_role("button", name="Compare").click()
    page.get_by_text("More differences").click()
    page.locator("#variant").get_by_label("Hits").fill("1")
    page.get_by_role("button", name="Recall", exact=True).click()
    page.get_by_role("button", name="Why not in B?").click()
    expect(page.locator("#verdicts")).to_contain_text("It ranks below the limit of 1.")
    assert_usable(page)
    tab.click("Save side B as a case that expects it")
    tab.press("Save case")
    (case,) = tab.get("cases")["results"]
    assert case["query"] == "my\ncat"
    assert case["parameters"] == options | {"exclude": {"record_ids": [adopted]}, "limit": 1}


@pytest.mark.submits("lab", "why_not")
def test_a_chat_too_long_for_an_address_is_asked_and_explained(tab):
    page, asked = tab.page, "When did I adopt my cat?"
    remember(tab, {"text": "I adopted a cat."})
    paste = "The committee met on the quay. " * 3000
    tab.open("lab/")
    page.get_by_role("button", name="Chat", exact=True).click()
    tab.fill("The chat so far", f"user: {paste}\n\n{asked}")
    with tab.stores(lambda: [run["query"] for run in tab.get("runs")["results"]], [asked]):
        tab.press("Recall")
    expect(page.locator("#asked")).to_have_text(f"Searched for {asked}")
    tab.fill("Record", "adopted")
    tab.press("Explain")
    expect(page.locator("#verdicts")).to_contain_text("Returned")
    assert_usable(page)
