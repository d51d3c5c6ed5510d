"""The Overview offers this only where the English model runs, so it has a server of its own."""

import pytest

from quoth.engine.embeddings.embedders import MULTILINGUAL_MODEL
from tests.dashboard.sites import served_site


@pytest.fixture
def site(tmp_path, default_model):
    with served_site(tmp_path, QUOTH_EMBEDDING_MODEL=default_model, HF_HUB_OFFLINE="1") as server:
        yield server


@pytest.mark.submits("use_multilingual_model")
def test_the_overview_switches_to_the_multilingual_model(tab):
    said = [{"text": f"Я живу в Казани уже {years} лет, и мне там нравится."} for years in range(9)]
    tab.api.post("records", json={"records": said}).raise_for_status()
    tab.open()
    with tab.stores(lambda: tab.get("settings")["embedding_model"], MULTILINGUAL_MODEL):
        tab.press("Use the multilingual model")
