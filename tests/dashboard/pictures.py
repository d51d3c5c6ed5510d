"""Retake the dashboard's pictures in docs/images: python -m tests.dashboard.pictures

The Overview shows the times of real recalls, so run it on a machine that is otherwise idle.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import expect, sync_playwright

from tests.dashboard.sites import served_site
from tests.dashboard.visiting import snippet
from tests.support import outside
from tests.support.server import eventually

ASKED = {
    "maya": ["When did I move to Lisbon?", "What am I allergic to?", "What do I like to drink?"],
    "tomas": ["Who supplies the flour now?", "What broke in the oven?"],
    "kenji": ["How did the marathon go?", "What is ERR_POOL_TIMEOUT?"],
}
UNANSWERED = ["What is the wifi password?", "what's the password for the wifi", "Where is my visa?"]
ROUNDS = 30


def use(api):
    """Some traffic, once the sample is embedded. It gives the first question's best hit."""

    def recall(user_id, query):
        asked = {"user_id": user_id, "query": query}
        return api.post("recall", json=asked).raise_for_status().json()

    def is_idle():
        status = api.get("status").json()
        return status["embeddings"]["status"] == "ready" and not status["jobs"]["pending"]

    eventually(is_idle)
    for user_id, queries in ASKED.items():
        for query in queries * ROUNDS + UNANSWERED:
            recall(user_id, query)
    return recall("maya", ASKED["maya"][0])["hits"][0]["record_id"]


def take(folder):
    with (
        TemporaryDirectory() as scratch,
        served_site(Path(scratch), QUOTH_EMBEDDING_MODEL="") as site,
        sync_playwright() as playwright,
    ):
        keys = urlsplit(site.sample_url).path + "keys/new/"
        with site.client(
            snippet(site.submit(keys, name="App", permissions="admin"), "token")
        ) as api:
            record = use(api)
        program = outside.program("chromium", "chromium-browser", "google-chrome")
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_page(viewport={"width": 1360, "height": 850}, reduced_motion="reduce")
        page.context.add_cookies(site.cookies)
        for name, path, shown in (
            ("overview", "", "#failing li"),
            ("records", f"records/?record={record}", "dialog[open] .quote"),
            ("user", "entities/user/?id=maya", ".user-figures"),
            ("lab", "lab/?" + urlencode({"user_id": "maya", "query": ASKED["maya"][0]}), ".hit"),
        ):
            page.goto(site.sample_url + path, wait_until="networkidle")
            expect(page.locator(shown).first).to_be_visible()
            page.evaluate("document.activeElement.blur()")
            page.screenshot(path=folder / f"dashboard-{name}.png")


if __name__ == "__main__":
    take(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[2] / "docs" / "images")
