import json
import time

import pytest
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from click.testing import CliRunner
from django.test import Client

from accounts import audit
from quoth.cli.app import app
from quoth.server import startup
from tests.dashboard.visiting import snippet
from tests.support.cast import PASSWORD

FRESH = "another long phrase"


def sign_in(user, password=PASSWORD, client=None, **headers):
    client = client or Client()
    form = {"login": user.email, "password": password}
    return client, client.post("/accounts/login/", form, headers=headers)


def is_in(client):
    return client.get("/account/").status_code == 200


def set_password(link):
    client = Client()
    if not (opened := client.get(link)).has_header("Location"):
        return False
    return client.post(opened.url, {"password1": FRESH, "password2": FRESH}).status_code == 302


def code(secret, ahead=0):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30 + ahead))


@pytest.fixture
def second_factor(owner):
    """The owner's secret and recovery codes."""
    client, _ = sign_in(owner)
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    secret = snippet(client.get("/accounts/2fa/totp/activate/"), "secret")
    reply = client.post("/accounts/2fa/totp/activate/", {"code": code(secret)}, follow=True)
    return secret, snippet(reply, "codes").split()


@pytest.fixture
def quoth(monkeypatch):
    """The command line, on the tests' database."""
    monkeypatch.setattr(startup, "prepare", lambda: None)
    return lambda *words: CliRunner().invoke(app, [*words, "--json"])


def test_guessing_locks_an_account_for_a_while(owner):
    for _ in range(5):
        sign_in(owner, "wrong")
    client, reply = sign_in(owner)
    assert "Too many failed" in reply.text
    assert not is_in(client)


@pytest.mark.parametrize(("proxies", "let_in"), [(0, False), (1, True), (2, False)])
def test_behind_a_trusted_proxy_addresses_are_limited_apart(owner, settings, proxies, let_in):
    settings.ALLAUTH_TRUSTED_PROXY_COUNT = proxies
    for number in range(10):
        guess = {"login": f"{number}@example.com", "password": "wrong"}
        Client().post("/accounts/login/", guess, headers={"X-Forwarded-For": "192.0.2.1"})
    assert is_in(sign_in(owner, x_forwarded_for="192.0.2.2")[0]) == let_in


def test_a_reset_link_comes_by_mail_works_once_and_ends_sessions(mailbox, owner, client, trail):
    before, _ = sign_in(owner)
    for address in ("nobody@example.com", owner.email):
        reply = client.post("/accounts/password/reset/", {"email": address}, follow=True)
        assert "Check your email" in reply.text
    assert [set_password(mailbox.link()) for _ in range(2)] == [True, False]
    assert [letter["To"] for letter in mailbox.letters] == [owner.email]
    assert (is_in(before), is_in(sign_in(owner, FRESH)[0])) == (False, True)
    assert trail()[-1] == "password.reset"


def test_without_mail_reset_names_the_command(owner, client):
    assert "quoth user recover" in client.get("/accounts/password/reset/").text
    reply = client.post("/accounts/password/reset/", {"email": owner.email}, follow=True)
    assert "sends no email" in reply.text


def test_a_password_and_its_audit_entry_change_together(owner, trail, monkeypatch):
    client, _ = sign_in(owner, client=Client(raise_request_exception=False))
    form = {"oldpassword": PASSWORD, "password1": FRESH, "password2": FRESH}
    with monkeypatch.context() as broken:
        broken.setattr(audit, "log", lambda *args, **detail: 1 / 0)
        assert client.post("/accounts/password/change/", form).status_code == 500
    assert sign_in(owner)[0].post("/accounts/password/change/", form).url == "/account/"
    assert trail()[-1] == "password.changed"


def test_nobody_can_claim_another_address(owner):
    client, _ = sign_in(owner)
    client.post("/accounts/email/", {"action_add": "", "email": "invited@example.com"})
    client.post("/accounts/email/", {"action_remove": "", "email": owner.email})
    assert [address.email for address in owner.emailaddress_set.all()] == [owner.email]


def test_a_second_factor_is_asked_for_and_a_recovery_code_works_once(owner, second_factor, trail):
    secret, codes = second_factor
    assert "authenticator.added" in trail()
    tries = [("wrong", False), (code(secret, 1), True), (codes[0], True), (codes[0], False)]
    for typed, let_in in tries:
        client, _ = sign_in(owner)
        assert not is_in(client)
        client.post("/accounts/2fa/authenticate/", {"code": typed})
        assert is_in(client) == let_in
    client.force_login(owner)
    assert "9 codes left" in client.get("/accounts/2fa/").text


def test_codes_are_replaced_and_the_factor_removed_only_after_a_password(
    owner, second_factor, trail
):
    client = Client()
    client.force_login(owner)
    assert (
        "Confirm that it is you" in client.post("/accounts/2fa/totp/deactivate/", follow=True).text
    )
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    before = len(trail())
    reply = client.post("/accounts/2fa/recovery-codes/generate/", follow=True)
    assert not set(snippet(reply, "codes").split()) & set(second_factor[1])
    client.post("/accounts/2fa/totp/deactivate/")
    assert trail()[before:][:2] == ["authenticator.added", "authenticator.removed"]
    assert is_in(sign_in(owner)[0])


@pytest.mark.parametrize(("options", "let_in"), [((), False), (("--remove-2fa",), True)])
def test_the_operator_recovers_an_owner(owner, second_factor, quoth, trail, options, let_in):
    link = json.loads(quoth("user", "recover", "Owner@example.com", *options).stdout)["link"]
    assert trail()[-1] == "account.recovered"
    assert set_password(link)
    assert is_in(sign_in(owner, FRESH)[0]) == let_in


def test_the_operator_finds_the_owner(owner, viewer, quoth):
    assert "quoth user list" in quoth("user", "recover", "nobody@example.com").stderr
    assert json.loads(quoth("user", "list").stdout) == [
        {"email": owner.email, "owns": ["Acme"]},
        {"email": viewer.email, "owns": []},
    ]


def test_the_operator_makes_an_organization_key(owner, quoth, client):
    made = json.loads(quoth("key", "create-for-organization", "--project", "support").stdout)
    reply = client.get("/api/v1/projects", headers={"Authorization": f"Bearer {made['key']}"})
    assert [project["slug"] for project in reply.json()["results"]] == ["support"]


def test_a_recovery_link_leads_to_where_the_server_last_listened(
    owner, quoth, monkeypatch, tmp_path
):
    monkeypatch.setenv("QUOTH_DATA_DIR", str(tmp_path))
    (tmp_path / "server.json").write_text('{"url": "http://127.0.0.1:9123"}')
    link = json.loads(quoth("user", "recover", owner.email, "--json").stdout)["link"]
    assert link.startswith("http://127.0.0.1:9123/accounts/")
