"""Retake the dashboard's pictures in docs/images: pytest tests/dashboard/pictures.py

The suite leaves this file out, since its name is not a test's.
The Overview shows the times of real recalls, so run it on a machine that is otherwise idle.
"""

from pathlib import Path
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import expect

from tests.dashboard.sites import served_site
from tests.dashboard.visiting import snippet
from tests.support.server import eventually

IMAGES = Path(__file__).parents[2] / "docs" / "images"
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


def test_the_pictures_are_retaken(page, tmp_path):
    with served_site(tmp_path, QUOTH_EMBEDDING_MODEL="") as site:
        keys = urlsplit(site.sample_url).path + "keys/new/"
        key = snippet(site.submit(keys, name="App", permissions="admin"), "token")
        with site.client(key) as api:
            record = use(api)
        page.set_viewport_size({"width": 1360, "height": 850})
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
            page.screenshot(path=IMAGES / f"dashboard-{name}.png")
        page.goto("about:blank")
