import gc
import signal

import pytest
from hypothesis import settings

from quoth.engine.embeddings.embedders import DEFAULT_MODEL
from quoth.engine.embeddings.embedding_jobs import EMBEDDERS
from tests.support import outside

pytest_plugins = ["tests.support.cast", "tests.support.node", "tests.support.server"]

SLOW = tuple(
    f"tests/{name}"
    for name in "cli dashboard/browser engine/embeddings nodes server test_permissions".split()
)

gc.set_threshold(50_000, 20, 20)  # Collecting walks every library that the tests have loaded.
# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Slow files go first, so that no worker is still on one when the others have finished."""
    items.sort(key=lambda item: not item.nodeid.startswith(SLOW))


@pytest.fixture(scope="session")
def default_model():
    slot = EMBEDDERS[DEFAULT_MODEL]
    if slot.get(wait=True) is None:
        outside.missing(slot.error)
    return DEFAULT_MODEL
