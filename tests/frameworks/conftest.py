import pytest

from quoth import Client
from tests.client.conftest import key, proxy, user  # noqa: F401


@pytest.fixture(scope="session")
def client(server, key):  # noqa: F811
    with Client(server.url, key) as connected:
        yield connected


@pytest.fixture
def stored(client, user):  # noqa: F811
    def read(whose=user):
        records = client.iter_records(user_id=whose, order="oldest")
        return [record.text for record in records]

    return read
