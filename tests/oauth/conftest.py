"""An app and a member, through Django's test client."""

import base64
import hashlib
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from django.test import Client

CALLBACK = "https://chat.example/callback"
VERIFIER = "v" * 50
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode()[:43]


def register(**fields):
    described = {"client_name": "Chat", "redirect_uris": [CALLBACK]} | fields
    return Client().post("/oauth/register", described, "application/json")


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


class App:
    def __init__(self, project, user, client_id=None):
        self.project, self.browser = project, Client()
        self.client_id = client_id or register().json()["client_id"]
        self.browser.force_login(user)

    def address(self, **changes):
        query = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": CALLBACK,
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
            "resource": "http://testserver/mcp",
            "state": "a b&c",
        }
        given = {name: value for name, value in (query | changes).items() if value is not None}
        return f"/oauth/authorize?{urlencode(given)}"

    def ask(self, **changes):
        return self.browser.get(self.address(**changes))

    def allow(self, *permissions, user_id="", **changes):
        form = {"project": self.project.id, "permissions": permissions, "user_id": user_id}
        return self.browser.post(self.address(**changes), form)

    def code(self, *permissions, **choices):
        return query_of(self.allow(*permissions or ["read"], **choices)["Location"])["code"]

    def post(self, route, headers=None, **form):
        body = urlencode({"client_id": self.client_id} | form)
        kind = "application/x-www-form-urlencoded"
        return Client(enforce_csrf_checks=True).post(f"/oauth/{route}", body, kind, headers=headers)

    def redeem(self, code, **changes):
        form = {"code": code, "code_verifier": VERIFIER, "redirect_uri": CALLBACK}
        return self.post("token", **{"grant_type": "authorization_code"} | form | changes)

    def connect(self, *permissions, **choices):
        return self.redeem(self.code(*permissions, **choices)).json()

    def refresh(self, tokens, **form):
        token = tokens["refresh_token"]
        return self.post("token", grant_type="refresh_token", refresh_token=token, **form)


@pytest.fixture
def app(project, editor):
    return App(project, editor)
