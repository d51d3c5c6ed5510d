"""From a member's consent to the end of a connection."""

from datetime import timedelta

import pytest
import time_machine
from django.core.exceptions import ValidationError
from django.db import connection
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from accounts import access, connections, keys, team
from accounts.access import KeyRefused, caller_for_mcp
from accounts.models import ApiKey, AuditEntry, Connection, ConnectionToken, Member, User
from memory.services.projects import deletion
from quoth.server.backups import withdrawals
from quoth.server.http import parties
from tests.oauth.conftest import CALLBACK, App, query_of, register
from tests.support.cast import Api, join


def may(tokens):
    try:
        return set(caller_for_mcp(tokens["access_token"]).permissions)
    except KeyRefused:
        return set()


def error(reply):
    assert reply.status_code in (400, 401)
    return reply.json()["error"]


def later(**time):
    return time_machine.travel(timezone.now() + timedelta(**time))


def member(user):
    return Member.objects.get(user=user).id


def test_a_connection_is_a_key_with_the_members_choices(app, project, operator):
    back = app.allow("read", "write", user_id="ana")["Location"]
    given = query_of(back)
    assert back.startswith(f"{CALLBACK}?")
    assert (given["state"], given["iss"]) == ("a b&c", "http://testserver")
    reply = app.redeem(given["code"])
    tokens = reply.json()
    assert (tokens["scope"], tokens["expires_in"]) == ("read write", 3600)
    assert "no-store" in reply["Cache-Control"]
    caller = caller_for_mcp(tokens["access_token"])
    assert (caller.project, caller.user_id, caller.interface) == (project, "ana", "mcp")
    assert list(keys.listed(operator, working=True)) == [caller.key]
    assert AuditEntry.objects.get(action="key.connected").actor == "editor@example.com"
    assert keys.made_by(operator, "editor@example.com") == []
    with pytest.raises(ValidationError, match="renews its own"):
        keys.rotate(operator, caller.key.id)
    (holder,) = parties._of_keys([t.digest for t in ConnectionToken.objects.all()]).values()
    assert holder.party == (project.slug, str(caller.key.id))


def test_the_list_of_keys_marks_connections(app, operator):
    app.connect()
    admin = Api(keys.create(operator, name="Admin", permissions=["admin"])[1])
    listed = admin.get("keys").json()["results"]
    assert {key["name"]: key["connected_app"] for key in listed} == {"Chat": True, "Admin": False}


def test_an_access_token_opens_nothing_but_mcp(project, owner):
    token = App(project, owner).connect("read", "write", "delete")["access_token"]
    for path in "/api/v1/status", "/api/v1/keys", "/api/v1/projects", "/mem0/v1/ping/":
        refused = Client().get(path, headers={"Authorization": f"Bearer {token}"})
        assert (refused.status_code, "works only at /mcp" in refused.text) == (401, True)
    for path in f"/p/{project.slug}/", "/account/", App(project, owner).address():
        page = Client().get(path, headers={"Authorization": f"Bearer {token}"})
        assert page["Location"].startswith(reverse("account_login"))


def test_every_secret_that_quoth_issues_is_redacted_from_memory(app, operator):
    tokens = app.redeem(code := app.code()).json()
    secrets = [
        key := keys.create(operator, name="App")[1],
        keys.create_for_organization(access.manager_of(operator), name="All")[1],
        register(token_endpoint_auth_method="client_secret_post").json()["client_secret"],
        *(code, tokens["access_token"], tokens["refresh_token"]),
    ]
    api = Api(key)
    api.post("records", records=[{"text": f"I got {secret} today."} for secret in secrets])
    texts = {record["text"] for record in api.get("records").json()["results"]}
    assert texts == {"I got [redacted:api_key] today."}


def test_tokens_are_stored_as_hashes_and_each_has_one_use(app):
    tokens = app.redeem(code := app.code()).json()
    with connection.cursor() as cursor:
        tables = connection.introspection.table_names()
        stored = str([(cursor.execute(f"SELECT * FROM {t}"), cursor.fetchall()) for t in tables])
    for secret in code, tokens["access_token"], tokens["refresh_token"]:
        assert secret[-20:] not in stored
        assert Api(secret).get("records").status_code == 401
    assert not may({"access_token": code})
    assert not may({"access_token": tokens["refresh_token"]})
    assert error(app.refresh({"refresh_token": tokens["access_token"]})) == "invalid_grant"


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"code_verifier": "w" * 50}, "invalid_grant"),
        ({"code_verifier": "é\0"}, "invalid_grant"),
        ({"redirect_uri": "https://chat.example/other"}, "invalid_request"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"client_id": "https://other.example/app.json"}, "invalid_grant"),
        ({"client_id": "invented\0"}, "invalid_client"),
        ({"grant_type": "password"}, "unsupported_grant_type"),
    ],
)
def test_a_code_is_only_for_the_request_that_asked_for_it(app, change, code):
    assert error(app.redeem(given := app.code(), **change)) == code
    assert app.redeem(given).status_code == 200


def test_a_code_that_comes_twice_ends_the_connection(app):
    tokens = app.redeem(code := app.code()).json()
    assert error(app.redeem(code)) == "invalid_grant"
    assert not may(tokens)


def test_everything_expires(app, operator):
    code, tokens = app.code(), app.connect()
    with later(minutes=6):
        assert error(app.redeem(code)) == "invalid_grant"
        assert keys.listed(operator, working=True).count() == 1
        assert may(tokens)
    with later(days=89):
        assert not may(tokens)
        assert may(tokens := app.refresh(tokens).json())
    with later(days=180):
        assert error(app.refresh(tokens)) == "invalid_grant"


def test_a_spent_refresh_token_ends_the_connection_unless_it_lost_a_race(app):
    with time_machine.travel(timezone.now(), tick=False):
        second = app.refresh(first := app.connect()).json()
        assert error(app.refresh(first)) == "invalid_grant"
        assert may(second)
    with later(minutes=1):
        assert error(app.refresh(first)) == "invalid_grant"
    assert not may(second)
    assert error(app.refresh(second)) == "invalid_grant"


def test_refreshing_can_narrow_but_not_widen_and_keeps_few_rows(app, monkeypatch):
    monkeypatch.setattr(connections, "KEPT_OF_A_KIND", 2)
    narrow = app.refresh(app.connect("read", "write"), scope="read").json()
    assert may(narrow) == {"read"}
    assert error(app.refresh(narrow, scope="delete")) == "invalid_scope"
    assert may(app.refresh(narrow, scope="read write delete admin").json()) == {"read", "write"}
    assert ConnectionToken.objects.count() == 5


def test_nobody_allows_more_than_they_hold_or_was_asked_for(app, other_project, admin, project):
    assert app.allow("read", "delete").status_code == 200
    assert app.allow("write", scope="read offline_access").status_code == 200
    assert app.allow("read", user_id="  ").status_code == 200
    assert App(project, admin).allow("admin").status_code == 200
    editor = User.objects.get(email="editor@example.com")
    assert App(other_project, editor).allow("read").status_code == 200
    Member.objects.create(organization=other_project.organization, user=editor, is_owner=True)
    assert "you can allow only read and write" in app.allow("delete").text
    assert not ApiKey.objects.exists()


def test_an_app_loses_what_its_member_loses(app, operator, editor):
    tokens = app.connect("read", "write")
    team.set_role(operator, member(editor), "viewer")
    assert may(tokens) == {"read"}
    team.set_role(operator, member(editor), "admin")
    assert app.refresh(tokens).json()["scope"] == "read"


def test_a_former_owner_keeps_what_the_new_role_allows(project, owner, operator):
    join(project, "owner", "partner")
    tokens = App(project, owner).connect("read", "delete")
    team.set_access(access.manager_of(operator), member(owner), False, {project.slug: "viewer"})
    assert may(tokens) == {"read"}


@pytest.mark.parametrize(
    "how", ["revoked", "by the app", "by the member", "removed", "left", "inactive", "deleted"]
)
def test_a_connection_ends_at_once(app, operator, editor, project, how):
    tokens = app.connect()
    assert may(tokens)
    key, joined = ApiKey.objects.get(), member(editor)
    {
        "revoked": lambda: keys.revoke(operator, key.id),
        "by the app": lambda: app.post("revoke", token=tokens["refresh_token"]),
        "by the member": lambda: app.browser.post(f"/account/apps/{key.id}/disconnect/"),
        "removed": lambda: (
            team.remove(operator, joined),
            team.set_role(operator, joined, "admin"),
        ),
        "left": lambda: team.leave(editor, project.organization),
        "inactive": lambda: User.objects.update(is_active=False),
        "deleted": lambda: deletion.delete(operator, reason="Done"),
    }[how]()
    assert not may(tokens)
    assert error(app.refresh(tokens)) == "invalid_grant"
    assert ConnectionToken.objects.exists() == (how != "deleted")


def test_others_cannot_end_it(app, project, viewer):
    tokens, other = app.connect(), App(project, viewer)
    assert other.post("revoke", token=tokens["access_token"]).status_code == 200
    address = f"/account/apps/{Connection.objects.get().pk}/disconnect/"
    assert other.browser.post(address).status_code == 404
    assert may(tokens)


def test_a_restore_revives_no_spent_or_revoked_token(app):
    idle, renewed, revoked = app.connect(), app.connect(), app.connect()
    backup = [*ApiKey.objects.all(), *ConnectionToken.objects.all()]
    app.refresh(renewed)
    app.post("revoke", token=revoked["access_token"])
    since = withdrawals.read(since=timezone.now())
    for row in backup:
        row.save()
    assert withdrawals.repeat(since) == ([], 2)
    assert [app.refresh(one).status_code for one in (idle, renewed, revoked)] == [200, 400, 400]
