"""The official SDK's OAuth client connects, while a member answers in a real browser."""

import queue
from contextlib import asynccontextmanager, contextmanager
from urllib.parse import parse_qsl, urlsplit

import anyio
import httpx
import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata
from playwright.sync_api import expect

from tests.dashboard.browsing import OWNER, assert_usable
from tests.support.cast import PASSWORD
from tests.support.server import eventually


class App:
    """It is also the SDK's storage. It returns to a page of Quoth's, to need no server."""

    def __init__(self, portal, url):
        self.portal, self.url, self.tokens, self.client = portal, url, None, None
        self.opened, self.returned = queue.Queue(), queue.Queue()
        described = OAuthClientMetadata(client_name="Chat", redirect_uris=[f"{url}/account/"])
        self.auth = OAuthClientProvider(f"{url}/mcp", described, self, self._open, self._wait)

    def call(self, tool, **arguments):
        """A future, since the call may wait for the member."""

        async def run():
            async with self._session() as session:
                return await session.call_tool(tool, arguments)

        return self.portal.start_task_soon(run)

    def status(self):
        headers = {"Authorization": f"Bearer {self.tokens.access_token}"}
        ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
        return httpx.post(
            f"{self.url}/mcp", json=ping, headers=headers, trust_env=False
        ).status_code

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client

    @asynccontextmanager
    async def _session(self):
        http = httpx2.AsyncClient(auth=self.auth, timeout=60, trust_env=False)
        transport = streamable_http_client(f"{self.url}/mcp", http_client=http)
        async with http, Client(transport) as session:
            yield session

    async def _open(self, address):
        self.opened.put(address)

    async def _wait(self):
        address = await anyio.to_thread.run_sync(lambda: self.returned.get(timeout=60))
        return AuthorizationCodeResult(**dict(parse_qsl(urlsplit(address).query)))


@contextmanager
def app_of(tab):
    with start_blocking_portal() as portal:
        yield App(portal, tab.site.url)


def statuses(tab):
    return lambda: [key["status"] for key in tab.get("keys")["results"] if key["name"] == "Chat"]


@pytest.mark.submits("authorize", "disconnect_app")
def test_an_app_is_connected_used_and_disconnected(tab):
    page = tab.page
    with app_of(tab) as app:
        stored = app.call("remember", text="I moved to Porto last week.")
        page.context.clear_cookies()
        page.goto(app.opened.get(timeout=60))
        tab.fill("Email", OWNER)
        tab.fill("Password", PASSWORD)
        tab.press("Sign in")
        expect(page.get_by_role("heading", name="Connect Chat?")).to_be_visible()
        assert "error=access_denied" in page.get_by_role("link", name="Cancel").get_attribute(
            "href"
        )
        assert_usable(page)
        page.get_by_label("Project").select_option(label=tab.name)
        tab.fill("End user", "ana")
        with tab.stores(statuses(tab), ["active"]):
            tab.press("Allow")
        app.returned.put(page.url)
        assert not stored.result(60).is_error
        assert [one["user_id"] for one in tab.get("records")["results"]] == ["ana"]

        first, app.auth.context.token_expiry_time = app.tokens, 1
        assert "Porto" in app.call("recall", query="Porto").result(60).content[0].text
        assert app.tokens.refresh_token != first.refresh_token
        assert app.call("recall", query="Porto", user_id="bram").result(60).is_error

    eventually(lambda: tab.get("keys")["results"][0]["last_used_at"])
    tab.open("keys/")
    expect(page.get_by_role("row").filter(has_text="Connected app")).to_contain_text(OWNER)
    tab.open("/account/")
    assert app.status() == 200
    with tab.stores(statuses(tab), ["revoked"]):
        tab.press("Disconnect")
    assert app.status() == 401
    assert first.access_token not in tab.site.log


def test_a_page_on_another_port_can_follow_a_401_to_registration(tab, console_errors):
    tab.page.goto(f"http://localhost:{tab.site.port}/healthz")
    script = """async url => {
        const json = {"Content-Type": "application/json", "MCP-Protocol-Version": "2025-11-25"};
        const headers = {...json, Authorization: "Bearer old"};
        const refused = await fetch(url + "/mcp", {method: "POST", headers, body: "{}"});
        const pointer = refused.headers.get("WWW-Authenticate").split('"')[1];
        const read = async address => (await fetch(address, {headers: json})).json();
        const [issuer] = (await read(pointer)).authorization_servers;
        const server = await read(issuer + "/.well-known/oauth-authorization-server");
        const body = JSON.stringify({redirect_uris: [location.href]});
        const post = {method: "POST", headers: json, body};
        const made = await fetch(server.registration_endpoint, post);
        return made.status;
    }"""
    assert tab.page.evaluate(script, tab.site.url) == 201
    tab.page.goto("about:blank")
    console_errors.clear()  # The 401, and the missing icon.
