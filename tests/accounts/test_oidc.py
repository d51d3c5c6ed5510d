"""Single sign-on, against a real provider on loopback, configured as the environment says."""

import httpx
import pytest
from django.test import Client
from oidc_provider_mock import run_server_in_thread

from accounts import access, invitations
from accounts.models import User
from quoth.environment import BadSetting
from tests.cast import PASSWORD

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

NEW = "new@example.com"
CLIENT = {"QUOTH_OIDC_CLIENT_ID": "quoth", "QUOTH_OIDC_CLIENT_SECRET": "secret"}


@pytest.fixture(scope="module")
def issuer():
    with run_server_in_thread() as server:
        yield f"http://localhost:{server.server_port}"


@pytest.fixture
def arrive(issuer, project, configure, monkeypatch):
    """Go to the provider, be someone there, and come back."""
    monkeypatch.setenv("no_proxy", "*")
    configure(QUOTH_OIDC_ISSUER=issuer, QUOTH_OIDC_NAME="Okta", **CLIENT)

    def round_trip(email, verified=True, client=None, process="login"):
        client, claims = client or Client(), {"email": email, "email_verified": verified}
        httpx.put(f"{issuer}/users/someone", json=claims).raise_for_status()
        there = client.post(f"/accounts/oidc/sso/login/?process={process}").url
        assert "code_challenge=" in there
        back = httpx.post(there, data={"sub": "someone"}).headers["Location"]
        return client.get(back, follow=True)

    return round_trip


def signed_in_as(reply):
    return getattr(reply.wsgi_request.user, "email", None)


def invite(operator):
    return invitations.invite(operator, email=NEW, role="editor", origin="").link


def test_an_invited_address_gets_an_account_and_its_role(arrive, operator, client, trail):
    assert "Continue with Okta" in client.get(link := invite(operator)).text
    assert signed_in_as(arrive("New@Example.com")) == NEW
    assert access.caller_for_member(User.objects.get(), "support").role == "editor"
    assert trail()[-2:] == ["invitation.accepted", "provider.linked"]
    assert client.get(link).status_code == 404
    assert signed_in_as(arrive("renamed@example.com")) == NEW


def test_no_account_is_made_without_an_invitation(arrive):
    assert "You need an invitation" in arrive(NEW).text
    assert not User.objects.exists()


@pytest.mark.parametrize("email", [NEW, "owner@example.com"])
def test_an_unverified_address_opens_nothing(arrive, operator, owner, email):
    invite(operator)
    reply = arrive(email, verified=False)
    assert (reply.status_code, signed_in_as(reply), User.objects.count()) == (403, None, 1)


def test_a_verified_address_opens_its_account_but_not_past_a_second_factor(arrive, owner):
    assert signed_in_as(arrive(owner.email)) == owner.email
    owner.authenticator_set.create(type="totp", data={"secret": "A" * 32})
    reply = arrive(owner.email)
    assert signed_in_as(reply) is None
    assert "Enter your code" in reply.text


def test_an_account_from_a_copied_link_is_linked_only_from_inside(arrive, operator, client, trail):
    client.post(invite(operator), {"password": PASSWORD})
    assert "Link your account first" in arrive(NEW).text
    assert "Unlink" in arrive(NEW, client=client, process="connect").text
    assert signed_in_as(arrive(NEW)) == NEW
    client.post("/accounts/3rdparty/", {"account": User.objects.get().socialaccount_set.get().id})
    assert (trail()[-1], signed_in_as(arrive(NEW))) == ("provider.unlinked", None)


def test_a_provider_that_fails_is_explained(arrive, issuer, settings, client):
    (app,) = settings.SOCIALACCOUNT_PROVIDERS["openid_connect"]["APPS"]
    app["settings"]["server_url"] = f"{issuer}/mistyped"
    assert "Single sign-on failed" in client.post("/accounts/oidc/sso/login/").text


@pytest.mark.parametrize(
    ("environment", "named"),
    [
        ({"QUOTH_OIDC_ISSUER": "http://id.example.com", **CLIENT}, "https://"),
        ({"QUOTH_OIDC_ISSUER": "https://id.example.com"}, "QUOTH_OIDC_CLIENT_ID"),
        ({"QUOTH_SMTP_HOST": "mail.example.com"}, "QUOTH_SMTP_FROM"),
    ],
)
def test_a_half_made_setting_is_refused(configure, environment, named):
    with pytest.raises(BadSetting, match=named):
        configure(**environment)
