import pytest

from quoth.engine.served import ServedMemory


@pytest.fixture
def path(tmp_path):
    return tmp_path / "memory.db"


@pytest.fixture
def memory(path):
    """Keywords only, which is quick."""
    with ServedMemory(path, embedding_model="none") as opened:
        yield opened


@pytest.fixture
def hybrid(tmp_path, default_model):
    """With the real default model."""
    with ServedMemory(tmp_path / "hybrid.db", embedding_model=default_model) as opened:
        yield opened


@pytest.fixture(params=["memory", "hybrid"])
def either(request):
    return request.getfixturevalue(request.param)
