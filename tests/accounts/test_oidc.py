"""Single sign-on, against a real provider on loopback, configured as the environment says."""

import threading

import httpx
import pytest
from django.test import Client

from accounts import access, invitations
from accounts.models import User
from quoth.environment import BadSetting
from tests.accounts.provider import CLIENT_ID, CLIENT_SECRET, Provider
from tests.support.cast import PASSWORD

NEW = "new@example.com"
CLIENT = {"QUOTH_OIDC_CLIENT_ID": CLIENT_ID, "QUOTH_OIDC_CLIENT_SECRET": CLIENT_SECRET}


@pytest.fixture(scope="module")
def provider():
    with Provider() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def arrive(provider, project, configure, monkeypatch):
    """Go to the provider, be someone there, and come back."""
    monkeypatch.setenv("no_proxy", "*")
    configure(QUOTH_OIDC_ISSUER=provider.issuer, QUOTH_OIDC_NAME="Okta", **CLIENT)

    def round_trip(email, verified=True, client=None, process="login"):
        provider.person = {"sub": "someone", "email": email, "email_verified": verified}
        client = client or Client()
        there = client.post(f"/accounts/oidc/sso/login/?process={process}").url
        return client.get(httpx.get(there).headers["Location"], follow=True)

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


def test_someone_with_no_password_can_add_a_second_factor(arrive, operator, client):
    invite(operator)
    arrive(NEW, client=client)
    assert 'id="secret"' in client.get("/accounts/2fa/totp/activate/", follow=True).text


def test_a_provider_that_refuses_or_is_missing_is_explained(arrive, provider, configure, client):
    configure(QUOTH_OIDC_CLIENT_SECRET="mistyped")
    assert "Single sign-on failed" in arrive(NEW).text
    configure(QUOTH_OIDC_ISSUER=f"{provider.issuer}/mistyped")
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
