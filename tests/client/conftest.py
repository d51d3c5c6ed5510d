import asyncio
import inspect
import json
from uuid import uuid4

import pytest
from click.testing import CliRunner

from quoth.cli.app import app
from quoth.client import AsyncClient, Client, calls
from tests.client.proxy import Proxy


class Awaited:
    """An `AsyncClient` that tests can call as they do a `Client`."""

    def __init__(self, *arguments, **options):
        self.client, self.runner = AsyncClient(*arguments, **options), asyncio.Runner()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()
        self.runner.close()

    def __getattr__(self, name):
        method = getattr(self.client, name)

        async def call(*arguments, **options):
            result = method(*arguments, **options)
            return [item async for item in result] if inspect.isasyncgen(result) else await result

        return lambda *arguments, **options: self.runner.run(call(*arguments, **options))


@pytest.fixture(scope="session")
def key(server):
    return server.create_project("Clients")[1]


@pytest.fixture
def user():
    return f"user-{uuid4().hex[:8]}"


@pytest.fixture(params=[Client, Awaited], ids=["sync", "async"])
def connect(request):
    return request.param


@pytest.fixture
def memory(connect, server, key):
    with connect(server.url, key) as client:
        yield client


@pytest.fixture
def proxy(server, monkeypatch):
    monkeypatch.setattr(calls, "FIRST_PAUSE", 0.001)
    with Proxy(server.url) as running:
        yield running


@pytest.fixture
def proxied(connect, proxy, key):
    with connect(proxy.url, key) as client:
        yield client


@pytest.fixture
def quoth(proxy, key):
    def run(*arguments, status=0, input=None, key=key):
        environment = {"QUOTH_URL": proxy.url, "QUOTH_API_KEY": key}
        done = CliRunner().invoke(app, arguments, input, environment, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return json.loads(done.stdout) if "--json" in arguments else done.output

    return run
