import pytest

from quoth.types.common import clock
from tests.support.providers import NAME, provider  # noqa: F401


@pytest.fixture
def smart(memory, provider):  # noqa: F811
    """A memory in Intelligence mode."""
    memory.configure(mode="intelligence", compiler=NAME)
    return memory


@pytest.fixture
def later(monkeypatch):
    """`later(60)` moves the engine's clock a minute on."""

    def move(seconds):
        before = clock.now
        monkeypatch.setattr(clock, "now", lambda: before() + int(seconds * clock.SECOND))

    return move
