"""From text in Russian to a recall across languages, with one click."""

import pytest
from playwright.sync_api import expect

from quoth.engine.embeddings.embedders import MULTILINGUAL_MODEL
from tests.dashboard.browsing import assert_usable
from tests.dashboard.sites import served_site
from tests.engine.embeddings.models import downloaded
from tests.support.server import eventually

BEES = "Я держу пчёл на даче."
TEXTS = [BEES, *(f"Поезд уходит в {hour} часов." for hour in range(5, 10))]
TEXTS += ["We are painting the kitchen.", "She has a new job at the bank."]


@pytest.fixture
def site(tmp_path, default_model):
    """The offer is made only where the English model runs."""
    downloaded(MULTILINGUAL_MODEL)
    with served_site(tmp_path, QUOTH_EMBEDDING_MODEL="") as server:
        yield server


@pytest.mark.submits("use_multilingual_model")
def test_overview_proposes_the_multilingual_model_until_it_is_chosen(tab):
    page, api = tab.page, tab.api
    api.post("records", json={"records": [{"text": text} for text in TEXTS], "wait": True})
    suggested = {"embedding_model": MULTILINGUAL_MODEL, "share_not_english": 0.75}
    assert tab.get("attention")["suggested_model"] == suggested

    tab.open()
    notices = page.get_by_role("region", name="Needs attention")
    expect(notices).to_contain_text("About 75% of the text is not English")
    assert_usable(page)
    with tab.stores(lambda: tab.get("settings")["embedding_model"], MULTILINGUAL_MODEL):
        tab.press("Use the multilingual model")
        expect(page.get_by_text("Switched to the multilingual model.")).to_be_visible()
    expect(page.get_by_text("is not English")).to_have_count(0)

    eventually(lambda: tab.get("status")["embeddings"]["serving_model"] == MULTILINGUAL_MODEL)
    hits = api.post("recall", json={"query": "Who keeps bees?"}).json()["hits"]
    assert hits[0]["text"] == BEES
    tab.open("settings/memory/")
    expect(page.get_by_label("Embedding model")).to_have_value(MULTILINGUAL_MODEL)
