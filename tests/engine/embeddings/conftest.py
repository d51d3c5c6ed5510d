import pytest
from huggingface_hub import constants


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """Where graphs are kept, so that those of a test's folders stay out of the user's cache."""
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return tmp_path / "assets" / "quoth"
