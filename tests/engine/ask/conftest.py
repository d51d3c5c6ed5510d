import pytest

from tests.support.providers import NAME, provider  # noqa: F401


@pytest.fixture
def asked(memory, provider):  # noqa: F811
    """In Intelligence mode, with what Ana and Ben said before it."""
    for user, text in (
        ("ana", "I moved to Porto last spring, and I don't miss Leeds."),
        ("ana", "My sister Inês breeds greyhounds."),
        ("ben", "I moved to Oslo, where my sister breeds huskies."),
    ):
        memory.remember(text, user_id=user)
    memory.configure(mode="intelligence", compiler=NAME)
    return memory
