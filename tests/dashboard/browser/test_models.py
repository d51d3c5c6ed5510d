"""From text in Russian to a recall across languages, with one click."""

from playwright.sync_api import expect

from quoth.engine.embeddings.embedders import MULTILINGUAL_MODEL
from tests.dashboard.browser.test_first_run import set_up
from tests.dashboard.browsing import assert_usable
from tests.engine.embeddings.models import downloaded
from tests.support.server import Server, eventually

BEES = "Я держу пчёл на даче."
TEXTS = [BEES, *(f"Поезд уходит в {hour} часов." for hour in range(5, 10))]
TEXTS += ["We are painting the kitchen.", "She has a new job at the bank."]


def test_overview_proposes_the_multilingual_model_until_it_is_chosen(page, tmp_path, default_model):
    downloaded(MULTILINGUAL_MODEL)
    with Server(tmp_path, QUOTH_EMBEDDING_MODEL="") as server:
        page.goto(server.setup_link)
        set_up(page)
        slug, key = server.create_project("Dacha")
        with server.client(key) as api:
            api.post("records", json={"records": [{"text": text} for text in TEXTS], "wait": True})
            suggested = {"embedding_model": MULTILINGUAL_MODEL, "share_not_english": 0.75}
            assert api.get("attention").json()["suggested_model"] == suggested

            page.goto(f"{server.url}/p/{slug}/")
            notices = page.get_by_role("region", name="Needs attention")
            expect(notices).to_contain_text("About 75% of the text is not English")
            assert_usable(page)
            with page.expect_navigation():
                page.get_by_role("button", name="Use the multilingual model").click()
            expect(page.get_by_text("Switched to the multilingual model.")).to_be_visible()
            expect(page.get_by_text("is not English")).to_have_count(0)

            def serving():
                return api.get("status").json()["embeddings"]["serving_model"]

            eventually(lambda: serving() == MULTILINGUAL_MODEL)
            hits = api.post("recall", json={"query": "Who keeps bees?"}).json()["hits"]
            assert hits[0]["text"] == BEES
            page.goto(f"{server.url}/p/{slug}/settings/memory/")
            expect(page.get_by_label("Embedding model")).to_have_value(MULTILINGUAL_MODEL)
