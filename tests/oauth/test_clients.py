"""Discovery, and the apps that ask. Names and fetches go to stubs, so nothing is connected to."""

import base64
import json
from ipaddress import ip_address

import httpx
import pytest

from accounts.models import ApiKey
from memory.mcp import gate
from memory.oauth import clients
from memory.services.webhooks import destinations
from tests.oauth.conftest import CALLBACK, App, query_of, register

DOCUMENT = "https://chat.example/app.json"


class Web:
    def __init__(self):
        self.address, self.status, self.asked = "93.184.216.34", 200, []
        self.document = {"client_id": DOCUMENT, "client_name": "Chat", "redirect_uris": [CALLBACK]}

    def answer(self, request):
        self.asked.append(request)
        body = httpx.ByteStream(json.dumps(self.document).encode())
        return httpx.Response(self.status, headers={"Location": f"{DOCUMENT}?moved"}, stream=body)


@pytest.fixture
def web(monkeypatch):
    stub = Web()
    monkeypatch.setattr(destinations, "resolve", lambda host: [ip_address(stub.address)])
    monkeypatch.setattr(destinations, "transport", lambda: httpx.MockTransport(stub.answer))
    clients._published.cache_clear()
    return stub


@pytest.fixture
def published(web, project, editor):
    return App(project, editor, DOCUMENT)


def test_the_issuer_is_the_public_address(client, settings, db):
    settings.QUOTH_PUBLIC_URL = public = "https://quoth.example.com"
    pointer = f"{public}/.well-known/oauth-protected-resource/mcp"
    assert pointer in gate.challenge({"host": "localhost"}, "http")["WWW-Authenticate"]
    found = client.get(pointer.removeprefix(public)).json()
    assert (found["resource"], found["authorization_servers"]) == (f"{public}/mcp", [public])
    reply = client.get("/.well-known/oauth-authorization-server")
    assert (reply.json()["issuer"], reply["Access-Control-Allow-Origin"]) == (public, "*")


def test_registering_touches_no_database(db, django_assert_num_queries):
    with django_assert_num_queries(0):
        reply = register(client_name="Chat\u202e\n", logo_uri="https://chat.example/logo.png")
    assert (reply.status_code, reply.json()["client_name"]) == (201, "Chat")


@pytest.mark.parametrize(
    "uris",
    [
        [],
        "https://chat.example/",
        [CALLBACK] * 11,
        ["http://chat.example/callback"],
        ["javascript:alert(1)"],
        ["https://chat.example/#part"],
        ["https://good.example\\@chat.example/"],
        ["https://chat.example:99999/"],
        ["https://[::/"],
        ["https://ch\u0430t.example/"],
    ],
)
def test_an_unsafe_return_address_is_not_registered(db, uris):
    reply = register(redirect_uris=uris)
    assert (reply.status_code, reply.json()["error"]) == (400, "invalid_redirect_uri")


def test_an_app_that_asked_for_a_secret_needs_it(project, editor):
    made, twin = (register(token_endpoint_auth_method="client_secret_post").json() for _ in "12")
    app = App(project, editor, made["client_id"])
    code = app.code()
    assert app.redeem(code).status_code == 401
    assert app.redeem(code, client_secret=twin["client_secret"]).status_code == 401
    tokens = app.redeem(code, client_secret=made["client_secret"]).json()
    basic = base64.b64encode(f"{app.client_id}:{made['client_secret']}".encode()).decode()
    assert app.refresh(tokens, headers={"Authorization": f"Basic {basic}"}).status_code == 200


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"client_id": "invented"}, None),
        ({"client_id": None}, None),
        ({"redirect_uri": f"{CALLBACK}/more"}, None),
        ({"redirect_uri": "https://chat.example:8443/callback"}, None),
        ({"code_challenge": None}, "invalid_request"),
        ({"code_challenge": "é" * 43}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"response_type": "code token"}, "unauthorized_client"),
        ({"resource": "http://testserver/api/v1"}, "invalid_target"),
    ],
)
def test_a_bad_request_is_shown_and_never_redirected(app, change, code):
    for reply in app.ask(**change), app.allow("read", **change):
        assert reply.status_code == 400
        assert query_of(reply.context["error"].way_back or "").get("error") == code
    assert not ApiKey.objects.exists()


def test_a_program_on_the_members_computer_may_use_any_port(project, editor):
    app = App(
        project, editor, register(redirect_uris=["http://127.0.0.1/back"]).json()["client_id"]
    )
    assert "on this computer" in app.ask(redirect_uri="http://127.0.0.1:4711/back").text
    assert app.ask(redirect_uri="http://127.0.0.1:4711/other").status_code == 400


def test_an_app_may_be_known_by_the_address_of_its_description(published, web, client):
    assert client.get(published.address()).status_code == 302
    assert web.asked == []  # Not for a stranger.
    assert "published by <strong>chat.example" in published.ask().text
    assert published.refresh(published.connect()).status_code == 200
    (sent,) = web.asked
    assert (sent.url.host, sent.headers["Host"]) == (web.address, "chat.example")


@pytest.mark.parametrize("address", ["127.0.0.1", "10.0.0.7", "::ffff:192.168.0.1"])
def test_a_description_is_not_fetched_from_a_private_address(published, web, address):
    web.address = address
    assert "private address" in published.ask().text
    assert web.asked == []


@pytest.mark.parametrize(
    ("status", "change", "why"),
    [
        (302, {}, "status 302"),
        (200, {"client_id": "https://other.example/app.json"}, "not its own address"),
        (200, {"padding": "x" * clients.MOST_BYTES}, "longer than"),
        (200, {"token_endpoint_auth_method": "private_key_jwt"}, "must allow"),
        (200, {"redirect_uris": ["https://other.example/"]}, "Mismatching redirect"),
    ],
)
def test_a_bad_description_is_refused(published, web, status, change, why):
    web.status, web.document = status, web.document | change
    assert why in published.ask().text
    assert len(web.asked) == 1
