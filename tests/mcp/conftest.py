"""The official SDK's client, made blocking, against the shared server."""

from contextlib import ExitStack, asynccontextmanager
from functools import partial
from uuid import uuid4

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


class Agent:
    """The client checks every reply against its tool's output schema."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def call(self, tool, /, **arguments):
        return self.portal.call(partial(self.client.call_tool, tool, arguments))

    def both(self, tool, /, **arguments):
        result = self.call(tool, **arguments)
        assert not result.is_error, result.content
        return result.content[0].text, result.structured_content

    def text(self, tool, /, **arguments):
        return self.both(tool, **arguments)[0]

    def data(self, tool, /, **arguments):
        return self.both(tool, **arguments)[1]

    def error(self, tool, /, **arguments):
        result = self.call(tool, **arguments)
        assert result.is_error, result.content
        return result.content[0].text

    def remember(self, text, **arguments):
        return self.data("remember", text=text, **arguments)["id"]


@pytest.fixture(scope="package")
def portal():
    with start_blocking_portal() as running:
        yield running


@pytest.fixture(scope="package")
def admin_key(server):
    return server.create_project("MCP")[1]


@pytest.fixture(scope="package")
def rest(server, admin_key):
    with server.client(admin_key) as client:
        yield client


@pytest.fixture
def key_with(rest):
    def make(*permissions, **limits):
        reply = rest.post("keys", json={"name": "Test", "permissions": permissions, **limits})
        return reply.raise_for_status().json()

    return make


@pytest.fixture
def user():
    return f"user-{uuid4().hex[:8]}"


@pytest.fixture
def attach(portal):
    with ExitStack() as stack:

        def enter(client):
            return Agent(portal, stack.enter_context(portal.wrap_async_context_manager(client)))

        yield enter


@pytest.fixture
def connect(server, attach):
    @asynccontextmanager
    async def over_http(key, mode="auto", headers=None):
        headers = {"Authorization": f"Bearer {key}", **(headers or {})}
        http = httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False)
        transport = streamable_http_client(f"{server.url}/mcp", http_client=http)
        async with http, Client(transport, mode=mode) as client:
            yield client

    return lambda key, **options: attach(over_http(key, **options))


@pytest.fixture
def agent(connect, admin_key, user):
    """With every permission, and an end user of its own."""
    return connect(admin_key, headers={"Quoth-User-Id": user})
