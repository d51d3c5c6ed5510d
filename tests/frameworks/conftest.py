from importlib import import_module

import pytest

from quoth import Client
from tests.client.conftest import key, proxy, user  # noqa: F401
from tests.support import outside

MODULES = {"openai_agents": "agents", "pydantic_ai": "pydantic_ai", "langchain": "langchain"}


@pytest.fixture(autouse=True)
def no_traces(monkeypatch):
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.setenv("LANGCHAIN_TRACING_V2", "false")


def driver(framework):
    outside.package(MODULES[framework])
    return import_module(f"tests.frameworks.drive_{framework}")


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
